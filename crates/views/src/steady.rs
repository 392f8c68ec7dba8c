//! The steady state.

use crate::{Refusal, Request, Sheet, Subject};

pub fn steady(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`steady` is not supported yet").into())
}
