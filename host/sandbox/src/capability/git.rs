//! The git capability. `toolbay_git` checks the call's rights in each operation.

use toolbay_git::{Error, Operation, Outcome, Repository};

use super::error::CapabilityError;
use crate::Call;

impl Call {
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
