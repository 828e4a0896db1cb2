//! Why a server cannot be reached.

/// Why there is no client for a URL.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Unreachable {
    #[error("it is not a public address")]
    NotPublic,
    #[error("{0}")]
    Lookup(std::io::Error),
    #[error("{0}")]
    Connection(String),
    #[error("the window's proxy variable is malformed")]
    Proxy,
    #[error("{}", root_cause(.0))]
    Setup(reqwest::Error),
}

/// The innermost cause of a network error. The outer ones say only where it passed through.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
