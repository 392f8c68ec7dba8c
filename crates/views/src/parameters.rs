//! The table of a model's parameters.

use crate::{Refusal, Request, Sheet, Subject};

pub fn parameters(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`parameters` is not supported yet").into())
}
