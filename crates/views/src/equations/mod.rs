//! The equations, symbolic in the parameters.

use crate::{Refusal, Request, Sheet, Subject};

pub fn dae(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`dae` is not supported yet").into())
}

pub fn ode(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`ode` is not supported yet").into())
}

pub fn descriptor(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`descriptor` is not supported yet").into())
}

pub fn ss(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`ss` is not supported yet").into())
}

pub fn tf(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`tf` is not supported yet").into())
}

pub fn ph(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`ph` is not supported yet").into())
}
