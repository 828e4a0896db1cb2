//! Why a session tool fails.

use toolbay_dispatch::{Failure, Outcome};
use toolbay_policy::SwitchError;
use toolbay_search::RankError;
use toolbay_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SessionError {
    #[error("The message is empty. Give the request to find tools for; tool_list shows them all.")]
    EmptyMessage,
    #[error("{0:?} is not a project's name. Give a name, not a path.")]
    ProjectName(String),
    #[error(
        "This workspace is pinned to the project {0}. Leave project out, or the user can set \
         switch_to beside its persona."
    )]
    Pinned(String),
    #[error(
        "This window is bound with --persona, and cannot change the project, {0}, for the \
         workspace's other windows. Leave project out."
    )]
    Bound(String),
    #[error("{0} is another root of this window. To start a session there, give it as root.")]
    OtherRoot(String),
    #[error(
        "A skill, a job or a plugin cannot change the persona or the project. Do that first, \
         with session_start."
    )]
    Indirect,
    #[error(transparent)]
    Switch(#[from] SwitchError),
    #[error("Nothing was changed: {0}")]
    NotStored(#[from] StoreError),
    #[error(transparent)]
    Ranking(#[from] RankError),
    #[error(transparent)]
    Refused(#[from] Failure),
}

impl From<SessionError> for Failure {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::EmptyMessage
            | SessionError::ProjectName(_)
            | SessionError::OtherRoot(_) => Self::failed(Outcome::Arguments, error),
            SessionError::Pinned(_) | SessionError::Bound(_) => {
                Self::refused(Outcome::Pinned, error)
            }
            SessionError::Indirect => Self::refused(Outcome::Indirect, error),
            SessionError::Switch(_) => Self::refused(Outcome::SwitchTo, error),
            SessionError::NotStored(_) | SessionError::Ranking(_) => Self::error(error),
            SessionError::Refused(refusal) => refusal,
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, SessionError>;
