//! The drawing of the bond graph and the charts.

use crate::{Refusal, Request, Sheet, Subject};

pub fn graph(_subject: &Subject, _request: &Request) -> Result<Sheet, Refusal> {
    Err(halfarrow_syntax::Diagnostic::error("`graph` is not supported yet").into())
}
