//! The report, which gathers the other views.

use crate::{Refusal, Request, Sheet, Subject};

pub fn report(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`report` is not supported yet").into())
}
