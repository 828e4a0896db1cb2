//! Why a server gave no result.

use std::fmt;
use std::time::Duration;

use toolbay_dispatch::{Failure, Outcome};

/// What went wrong. Each message completes a sentence about the server.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Cause {
    #[error("cannot be started: {0}.")]
    NotStarted(String),
    #[error(
        "ended before it had answered. The request is not repeated, and may have taken effect."
    )]
    Ended,
    #[error("ended while it was starting.")]
    EndedAtStart,
    #[error(
        "gave no answer in {0:.0?}. The request is cancelled, and may have taken effect. \
         timeout_ms in its table sets that limit."
    )]
    TimedOut(Duration),
    #[error("has stopped answering, and was not called. The next call starts it again.")]
    Deaf,
    #[error("cannot be reached: {0:.500}.")]
    Unreachable(String),
    #[error("wants a sign-in, or has refused its credential.")]
    Unauthorized,
    #[error("answered with an error: {0:.4000}")]
    Rejected(String),
    #[error("gave an unusable answer: {0:.500}.")]
    Unusable(String),
    #[error("keeps failing, and is not started again for {0} seconds. Last time, it {1}")]
    BackingOff(u64, Box<Cause>),
    #[error("has changed or dropped the tool {0} since it was approved, so it was not called.")]
    Withheld(String),
}

impl Cause {
    pub fn not_started(reason: impl fmt::Display) -> Self {
        Self::NotStarted(reason.to_string().trim_end_matches('.').into())
    }

    pub fn unusable(reason: impl fmt::Display) -> Self {
        Self::Unusable(reason.to_string())
    }
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) struct ServerError {
    pub server: String,
    pub cause: Cause,
    /// The end of its log.
    pub last_lines: Vec<String>,
}

impl fmt::Display for ServerError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { server, cause, last_lines } = self;
        write!(formatter, "The server {server} {cause}")?;
        match cause {
            Cause::Withheld(_) => write!(
                formatter,
                " The user can see the difference with `toolbay server approve {server}`."
            )?,
            Cause::Unauthorized => write!(
                formatter,
                " The user can run `toolbay server login {server}`, or correct the credential under \
                 [servers.{server}]."
            )?,
            _ => {}
        }
        if !last_lines.is_empty() {
            write!(formatter, "\nIts last lines, of `toolbay server logs {server}`:")?;
        }
        last_lines.iter().try_for_each(|line| write!(formatter, "\n  {line}"))
    }
}

impl From<ServerError> for Failure {
    fn from(error: ServerError) -> Self {
        match error.cause {
            Cause::Withheld(_) => Self::refused(Outcome::Unconfirmed, error),
            Cause::Ended => Self::failed(Outcome::Crash, error),
            Cause::TimedOut(_) | Cause::Deaf => Self::failed(Outcome::Deadline, error),
            Cause::Unusable(_) => Self::failed(Outcome::BadResult, error),
            Cause::NotStarted(_) | Cause::EndedAtStart | Cause::BackingOff(..) => {
                Self::failed(Outcome::BrokenPlugin, error)
            }
            Cause::Unreachable(_) | Cause::Unauthorized | Cause::Rejected(_) => Self::error(error),
        }
    }
}
