//! Why a capability did not do what a guest asked.

use std::fmt;

use toolbay_types::BoxError;

/// It does not implement `std::error::Error`, so that `?` can convert each capability's own errors.
#[derive(Debug)]
pub(crate) enum CapabilityError {
    /// The policy forbids it, for this reason. If the guest then fails, the call counts as refused.
    Denied(String),
    Failed(BoxError),
}

pub(crate) type Result<T> = std::result::Result<T, CapabilityError>;

pub(crate) fn denied(reason: impl fmt::Display) -> CapabilityError {
    CapabilityError::Denied(reason.to_string())
}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for CapabilityError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl fmt::Display for CapabilityError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Denied(reason) => write!(formatter, "Denied: {reason}"),
            Self::Failed(error) => error.fmt(formatter),
        }
    }
}
