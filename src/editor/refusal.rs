//! Why the server does not do what the page asks.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::{Diagnostic, Error};

pub(super) struct Refusal {
    status: StatusCode,
    message: String,
    diagnostics: Vec<Value>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), diagnostics: Vec::new() }
    }

    /// The request is well formed, but the model or the edit does not allow it.
    pub fn impossible(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn bug() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "halfarrow has a bug here; your text is untouched")
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let first = error.diagnostics().iter().find(|found| found.severity() == crate::Severity::Error);
        let diagnostics = error.diagnostics().iter().map(Diagnostic::for_editor).collect();
        Self { diagnostics, ..Self::impossible(first.map_or("", Diagnostic::message)) }
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("the request is malformed: {error}"))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = json!({ "message": self.message, "diagnostics": self.diagnostics });
        (self.status, [(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
    }
}
