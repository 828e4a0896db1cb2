//! The git capability. `toolbay_git` checks the call's rights in each operation.

use toolbay_git::{Checkout, Error, Operation, Outcome, Repository};
use toolbay_os::blocking;

use super::error::CapabilityError;
use crate::Call;

/// The checkout that a workspace is in.
pub(crate) struct CheckoutState {
    pub branch: Option<String>,
    pub worktree: Option<String>,
    pub worktrees: Vec<String>,
}

impl Call {
    pub(crate) async fn checkout_state(&self) -> Option<CheckoutState> {
        let rights = Some(self.rights())
            .filter(|rights| rights.data().is_some() || rights.git().is_some())?;
        blocking(move || {
            let checkout = Checkout::find(rights.workspace()?)?;
            Some(CheckoutState {
                branch: checkout.branch(),
                worktree: checkout.worktree_name(),
                worktrees: checkout.linked_worktrees().into_keys().collect(),
            })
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
