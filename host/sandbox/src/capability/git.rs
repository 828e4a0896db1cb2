//! The git capability. `toolbay_git` checks the call's rights in each operation.

use std::time::UNIX_EPOCH;

use toolbay_git::{Checkout, Error, Operation, Outcome, Repository};
use toolbay_os::blocking;

use super::error::CapabilityError;
use crate::Call;

/// The checkout that a workspace is in.
pub(crate) struct CheckoutState {
    pub branch: Option<String>,
    pub worktree: Option<LinkedWorktree>,
}

pub(crate) struct LinkedWorktree {
    pub name: String,
    /// In milliseconds since 1970.
    pub added: u64,
}

impl Call {
    pub(crate) async fn checkout_state(&self) -> Option<CheckoutState> {
        let rights = Some(self.rights())
            .filter(|rights| rights.data().is_some() || rights.git().is_some())?;
        blocking(move || {
            let checkout = Checkout::find(rights.workspace()?)?;
            let worktree = checkout.worktree_identity().map(|(name, added)| {
                let added = added.duration_since(UNIX_EPOCH).unwrap_or_default();
                LinkedWorktree { name, added: added.as_millis() as u64 }
            });
            Some(CheckoutState { branch: checkout.branch(), worktree })
        })
        .await
    }

    pub(crate) async fn open_repository(
        &self,
        folder: Option<String>,
    ) -> Result<Repository, Error> {
        Repository::find(self.rights(), self.project.clone(), folder).await
    }

    pub(crate) async fn change_repository(
        &self,
        repository: &Repository,
        operation: Operation,
    ) -> Result<Outcome, Error> {
        let lock = repository.lock_for(&self.rights(), &operation).await?;
        lock.apply(self.authority.renew().await, operation, &self.environment).await
    }
}

impl CapabilityError {
    pub(crate) fn of_git(error: Error) -> Self {
        match error {
            Error::Denied(reason) => Self::Denied(reason),
            other => Self::Failed(other.to_string().into()),
        }
    }
}
