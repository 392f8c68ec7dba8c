//! Admits only the user's own page: it knows the token, and its `Host` and `Origin` are the server's.
//!
//! The token is the first part of every path, so that the page's relative addresses carry it and no cookie is needed.

use std::io;

use axum::http::header::{self, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};

use super::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; \
    font-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { port, token: secret.map(|byte| format!("{byte:02x}")).concat() })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The path after the token.
    pub fn admit<'a>(&self, request: &'a Parts) -> Result<&'a str, Refusal> {
        let values = |name| request.headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
        let mut hosts = values(HOST).chain(request.uri.authority().map(|authority| authority.as_str()));
        if !request.headers.contains_key(HOST) || !hosts.all(|host| self.is_own(host)) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "the editor answers only under its own `Host`"));
        }
        if !values(ORIGIN).all(|origin| origin.strip_prefix("http://").is_some_and(|host| self.is_own(host))) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "the editor answers only its own `Origin`"));
        }
        let path = request.uri.path().strip_prefix('/').unwrap_or_default();
        let (token, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        // Every byte is looked at, so that the time tells nothing.
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        if token.len() != self.token.len() || std::hint::black_box(difference) != 0 {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "open the address that `halfarrow edit` has printed, with its token",
            ));
        }
        Ok(rest)
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port == self.port.to_string()
    }
}

/// Keeps an answer from being framed, cached, sniffed or read by another site.
pub(super) fn protect(headers: &mut HeaderMap) {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (header::HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
}
