//! Why an operation failed.

use std::{fmt, io};

/// Why an operation failed. Each is shown as a sentence for the user.
///
/// It does not implement `std::error::Error`, so that `?` can convert each of gix's many error
/// types.
#[derive(Debug)]
pub enum Error {
    /// The policy forbids it, for this reason.
    Denied(String),
    /// The request does not fit the repository. The sentence names the next step.
    Invalid(String),
    /// The repository cannot be read.
    Unreadable(Box<dyn std::error::Error + Send + Sync>),
    /// The git program cannot be started.
    NotRun(io::Error),
    /// The git program failed.
    Failed {
        /// Its subcommand.
        command: String,
        /// The end of what it printed.
        output: String,
    },
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::Error::Denied(format!($($message)*))) };
}
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error::Invalid(format!($($message)*))) };
}
pub(crate) use {fail, refuse};

impl<E: std::error::Error + Send + Sync + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Unreadable(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Denied(sentence) | Self::Invalid(sentence) => formatter.write_str(sentence),
            Self::Unreadable(error) => {
                formatter.write_str("The repository cannot be read")?;
                let first: &dyn std::error::Error = error.as_ref();
                let mut causes = std::iter::successors(Some(first), |error| error.source());
                causes.try_for_each(|cause| write!(formatter, ": {cause}"))
            }
            Self::NotRun(error) => {
                write!(formatter, "git cannot be run: {error}. Is it on the IDE's PATH?")
            }
            Self::Failed { command, output } => write!(
                formatter,
                "git {command} failed. git_status shows the state that it left.\n{output}"
            ),
        }
    }
}
