//! The balance of energy in a run, and the elements by their activity.

use crate::{Refusal, Request, Sheet, Subject};

pub fn energy(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`energy` is not supported yet").into())
}
