//! Why an HTTP request is refused, with the status and the text of each refusal.

use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use toolbay_dispatch::{Failure, PersonaEditError};

use crate::protocol::too_many_values;

#[derive(Debug, thiserror::Error)]
pub(super) enum HttpError {
    #[error(
        "This server does not go by that name. Use localhost, or add the name to http_hosts under [daemon]."
    )]
    UnknownHost,
    #[error("Requests from another origin are refused.")]
    ForeignOrigin,
    #[error("The body is cut short, or larger than {} MiB.", limit >> 20)]
    BodyTooLarge { limit: usize },
    #[error("The body took too long to arrive.")]
    BodyTimeout,

    #[error("The bearer token is missing, wrong or revoked. `toolbay token create` makes one.")]
    InvalidBearerToken,
    #[error("MCP is served at {path}.")]
    NotMcpPath { path: &'static str },
    #[error("This token's workspace, {}, is gone. Make a new token.", .0.display())]
    WorkspaceGone(std::path::PathBuf),
    #[error(
        "A token has at most {limit} sessions. End one, or wait five minutes for the idle ones to end."
    )]
    TooManySessions { limit: usize },
    #[error("A token has at most {limit} connections. Close some.")]
    TooManyConnections { limit: usize },
    #[error("This token has too many requests under way. Wait for some to end.")]
    TooManyRequests,
    #[error("{}", too_many_values())]
    TooManyValues,

    #[error("The token is missing, or is that of an earlier daemon. Run `toolbay console` again.")]
    InvalidConsoleToken,
    #[error("There is no such page.")]
    NoSuchPage,
    #[error("The request is malformed: {0}.")]
    Malformed(serde_json::Error),
    #[error("The audit log cannot be read: {0}.")]
    AuditLog(std::io::Error),
    #[error("That workspace is no longer open.")]
    WorkspaceClosed,
    #[error("The request came too late, so nothing was saved.")]
    Expired,
    #[error("The console does not call that tool.")]
    NotConsoleTool,
    /// With the texts of the tool's reply.
    #[error("{}", .0.join("\n"))]
    ToolFailed(Vec<String>),
    #[error(transparent)]
    Call(#[from] Failure),
    #[error(transparent)]
    PersonaEdit(#[from] PersonaEditError),
}

impl HttpError {
    fn status(&self) -> StatusCode {
        match self {
            Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::InvalidBearerToken | Self::InvalidConsoleToken => StatusCode::UNAUTHORIZED,
            Self::UnknownHost | Self::ForeignOrigin => StatusCode::FORBIDDEN,
            Self::NotMcpPath { .. } | Self::NoSuchPage => StatusCode::NOT_FOUND,
            Self::BodyTimeout | Self::Expired => StatusCode::REQUEST_TIMEOUT,
            Self::WorkspaceGone(_) => StatusCode::GONE,
            Self::BodyTooLarge { .. } | Self::TooManyValues => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooManySessions { .. }
            | Self::TooManyConnections { .. }
            | Self::TooManyRequests => StatusCode::TOO_MANY_REQUESTS,
            Self::AuditLog(_)
            | Self::WorkspaceClosed
            | Self::NotConsoleTool
            | Self::ToolFailed(_)
            | Self::Call(_)
            | Self::PersonaEdit(_) => StatusCode::UNPROCESSABLE_ENTITY,
        }
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let mut response = (self.status(), format!("{self}\n")).into_response();
        if response.status() == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
