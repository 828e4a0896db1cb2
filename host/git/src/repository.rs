//! The operations on a repository. Each opens it anew, off the async runtime, and so sees it as it
//! is now.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use toolbay_os::{Environment, KeyGuard, KeyedMutex, blocking, slashed_lossy, time_zone};
use toolbay_policy::{GitAccess, Rights};

use crate::checkout::{Checkout, path_filter};
use crate::error::{Error, Result, fail, refuse};
use crate::inert::is_partial_clone;
use crate::types::{
    Blame, Branch, Budget, Commit, Diff, File, History, LogQuery, Operation, Outcome, Sides,
    Status, Tag, Worktree,
};
use crate::view::{View, resolve_argument, workspace_of};

/// Where a repository is. It holds no authority: each operation takes the caller's rights.
#[derive(Clone)]
pub struct Repository {
    /// The folder that the caller named.
    folder: PathBuf,
    checkout: Checkout,
}

/// The right to be the only call that changes a checkout. Git itself would fail on the index's
/// lock.
pub struct WriteLock {
    repository: Repository,
    _guard: KeyGuard,
}

/// Tells the blocking work of a call that was dropped to stop.
#[derive(Default)]
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Repository {
    /// Finds the repository of a folder in the workspace. None, or the project's name, is the
    /// workspace's root.
    pub async fn find(
        rights: Arc<Rights>,
        project: String,
        folder: Option<String>,
    ) -> Result<Self> {
        require(&rights, GitAccess::Read)?;
        blocking(move || Self::locate(&rights, &project, folder.as_deref())).await
    }

    /// The branch and the uncommitted changes, with at most `limit` paths in each list.
    pub async fn status(&self, rights: Arc<Rights>, limit: u32) -> Result<Status> {
        self.read(rights, move |view| view.status(limit)).await
    }

    /// Where the workspace is one folder of the repository, how many paths outside it have changed.
    pub async fn changes_outside(&self, rights: Arc<Rights>) -> Result<u32> {
        if self.checkout.top().starts_with(workspace_of(&rights)?) {
            return Ok(0);
        }
        self.read(rights, View::changes_outside).await
    }

    /// Compares two states, optionally only under `path`.
    pub async fn diff(
        &self,
        rights: Arc<Rights>,
        sides: Sides,
        path: Option<String>,
        budget: Budget,
    ) -> Result<Diff> {
        self.read(rights, move |view| view.diff(&sides, path.as_deref(), budget)).await
    }

    /// Lists commits, newest first. The query's dates are in the time zone of `environment`.
    pub async fn log(
        &self,
        rights: Arc<Rights>,
        query: LogQuery,
        environment: Environment,
    ) -> Result<History> {
        self.read(rights, move |view| view.log(&query, &time_zone(&environment))).await
    }

    /// A commit, and how it differs from its first parent, optionally only under `path`.
    pub async fn show(
        &self,
        rights: Arc<Rights>,
        revision: String,
        path: Option<String>,
        budget: Budget,
    ) -> Result<(Commit, Diff)> {
        self.read(rights, move |view| view.show(&revision, path.as_deref(), budget)).await
    }

    /// Who last changed the lines `first` to `last`, counted from 1, of a working file.
    pub async fn blame(
        &self,
        rights: Arc<Rights>,
        path: String,
        first: u32,
        last: u32,
    ) -> Result<Blame> {
        self.read(rights, move |view| view.blame(&path, first, last)).await
    }

    /// The local branches, and the remote-tracking ones if asked.
    pub async fn branches(&self, rights: Arc<Rights>, with_remote: bool) -> Result<Vec<Branch>> {
        self.read(rights, move |view| view.branches(with_remote)).await
    }

    /// The branch that work is merged into, if one can be told.
    pub async fn default_branch(&self, rights: Arc<Rights>) -> Result<Option<String>> {
        self.read(rights, |view| Ok(view.default_branch())).await
    }

    /// The tags, by name.
    pub async fn tags(&self, rights: Arc<Rights>) -> Result<Vec<Tag>> {
        self.read(rights, View::tags).await
    }

    /// The main checkout and the linked worktrees.
    pub async fn worktrees(&self, rights: Arc<Rights>) -> Result<Vec<Worktree>> {
        self.read(rights, |view| Ok(view.worktrees())).await
    }

    /// A file as a revision has it.
    pub async fn read_file(
        &self,
        rights: Arc<Rights>,
        revision: String,
        path: String,
    ) -> Result<File> {
        self.read(rights, move |view| view.read_file(&revision, &path)).await
    }

    /// Waits until no other call changes this checkout. Rights that cannot do the operation are
    /// refused at once.
    pub async fn lock_for(&self, rights: &Rights, operation: &Operation) -> Result<WriteLock> {
        static LOCKS: KeyedMutex<PathBuf> = KeyedMutex::new();
        require(rights, access_for(operation))?;
        let guard = LOCKS.lock(self.checkout.git_folder.clone()).await;
        Ok(WriteLock { repository: self.clone(), _guard: guard })
    }

    async fn read<T: Send + 'static>(
        &self,
        rights: Arc<Rights>,
        work: impl FnOnce(&View) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let stop = StopOnDrop::default();
        let (Self { folder, checkout }, stopped) = (self.clone(), stop.0.clone());
        blocking(move || {
            let view = View::open(rights, folder, checkout, stopped)?;
            work(&view).map_err(|error| match error {
                // gix says in many ways that an object is missing.
                Error::Unreadable(_) if is_partial_clone(&view.git) => {
                    Error::Invalid(format!("{error}.\n{}", view.lacks("some objects")))
                }
                error => error,
            })
        })
        .await
    }

    fn locate(rights: &Arc<Rights>, project: &str, named: Option<&str>) -> Result<Self> {
        let workspace = workspace_of(rights)?;
        let mut folder = workspace.to_owned();
        // A package is often named after its project, and must not be taken for it.
        let is_project =
            |named: &&str| *named == project && Checkout::at(&workspace.join(named)).is_none();
        if let Some(named) = named.filter(|named| !is_project(named)) {
            folder = resolve_argument(named, workspace)?;
            if !folder.starts_with(workspace) {
                refuse!(
                    "{named} is outside the workspace. Leave repo out, or name a folder inside it."
                );
            }
            if let Err(hidden) = path_filter(rights.clone()).check(&folder, true) {
                refuse!("{named} {hidden}.");
            }
            if !folder.is_dir() {
                fail!(
                    "{named} is neither a folder of this workspace nor its project. Leave repo \
                     out to use the workspace."
                );
            }
        }
        let Some(checkout) = Checkout::find(&folder) else {
            fail!(
                "{} is not in a git repository. If one lies below it, give its folder as repo.",
                slashed_lossy(&folder)
            );
        };
        Ok(Self { folder, checkout })
    }
}

impl WriteLock {
    /// Changes the repository through the user's own git, hooks included.
    ///
    /// The lock may have taken long to get, so `rights` must have been decided after that.
    pub async fn apply(
        self,
        rights: Arc<Rights>,
        operation: Operation,
        environment: &Environment,
    ) -> Result<Outcome> {
        require(&rights, access_for(&operation))?;
        let repository = &self.repository;
        let plan = repository.read(rights.clone(), |view| view.plan(operation)).await?;
        let output = plan.run(repository.checkout.top(), environment).await?;
        Ok(Outcome { head: repository.read(rights, View::head).await?, output })
    }
}

fn access_for(operation: &Operation) -> GitAccess {
    match operation {
        Operation::Fetch(_) | Operation::Pull(_) | Operation::Push(_) => GitAccess::Remote,
        _ => GitAccess::Write,
    }
}

pub(crate) fn require(rights: &Rights, access: GitAccess) -> Result<()> {
    if rights.git() < Some(access) {
        refuse!(
            "this tool has no git \"{access}\" access. It is read-only, or does not declare the \
             need."
        );
    }
    Ok(())
}
