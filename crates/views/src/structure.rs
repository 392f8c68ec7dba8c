//! The lists that describe a model: its causality, its structure and its parameters.

use crate::{Refusal, Request, Sheet, Subject};

pub fn causality(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`causality` is not supported yet").into())
}

pub fn structure(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`structure` is not supported yet").into())
}
