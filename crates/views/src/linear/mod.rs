//! The numerical analysis of the linearised model.

use crate::{Refusal, Request, Sheet, Subject};

pub fn linearize(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`linearize` is not supported yet").into())
}

pub fn poles(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`poles` is not supported yet").into())
}

pub fn bode(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`bode` is not supported yet").into())
}

pub fn nyquist(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`nyquist` is not supported yet").into())
}

pub fn nichols(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`nichols` is not supported yet").into())
}

pub fn step(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`step` is not supported yet").into())
}

pub fn impulse(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`impulse` is not supported yet").into())
}
