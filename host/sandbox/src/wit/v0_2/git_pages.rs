//! The functions of the `git` interface that page through a diff.

use toolbay_git::{Budget, Repository};
use wasmtime::component::Resource;

use super::bindings::toolbay::plugin::git as wit;
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::Convert;

impl wit::Host for Guest {
    async fn diff_from(
        &mut self,
        repository: Resource<Repository>,
        sides: wit::Sides,
        path: Option<String>,
        skip: u32,
        budget: wit::Budget,
    ) -> Answer<wit::Diff> {
        let (repository, call) = self.repository(&repository)?;
        let budget = Budget { skip, ..budget.convert() };
        self.answer_git(repository.diff(call.rights(), sides.convert(), path, budget).await)
    }

    async fn show_from(
        &mut self,
        repository: Resource<Repository>,
        revision: String,
        path: Option<String>,
        skip: u32,
        budget: wit::Budget,
    ) -> Answer<(wit::Commit, wit::Diff)> {
        let (repository, call) = self.repository(&repository)?;
        let budget = Budget { skip, ..budget.convert() };
        self.answer_git(repository.show(call.rights(), revision, path, budget).await)
    }
}
