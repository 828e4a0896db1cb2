//! The git capability. Reads run in this process on gix, which is set up to start no program and
//! write nothing. Writes go to the user's own git, so that hooks, signing and credentials work.

mod blame;
mod checkout;
mod command;
mod commit;
mod delta;
mod diff;
mod log;
mod patch;
mod refs;
mod repo;
mod status;
mod write;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use toolbay_policy::GitAccess;
use wasmtime::component::{HasSelf, Linker, Resource};

pub use self::checkout::Checkout;
use self::repo::Repo;
use crate::Call;
use crate::bindings::toolbay::plugin::git as wit;
use crate::guest::Guest;

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

/// A sentence for the user.
#[derive(Debug)]
enum Error {
    /// The policy forbids it.
    Denied(String),
    Failed(String),
}

type Result<T> = std::result::Result<T, Error>;

macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::capability::git::Error::Denied(format!($($message)*))) };
}
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::capability::git::Error::Failed(format!($($message)*))) };
}
use {fail, refuse};

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let chain =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let causes: Vec<String> = chain.map(ToString::to_string).collect();
        Self::Failed(format!("The repository cannot be read: {}", causes.join(": ")))
    }
}

/// A guest's `repository`: where it is. Each operation opens it anew, and so sees it as it is now.
#[derive(Clone)]
pub struct Handle {
    call: Arc<Call>,
    /// The folder that the guest named.
    folder: PathBuf,
    checkout: Checkout,
}

/// Tells the blocking work of a call that was dropped to stop.
#[derive(Default)]
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Handle {
    async fn read<T: Send + 'static>(
        self,
        work: impl FnOnce(&Repo) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let stop = StopOnDrop::default();
        let stopped = stop.0.clone();
        tokio::task::spawn_blocking(move || work(&Repo::open(self, stopped)?)).await?
    }

    async fn apply(self, operation: wit::Operation) -> Result<wit::Outcome> {
        use wit::Operation::{Fetch, Pull, Push};
        let needed = match operation {
            Fetch(_) | Pull(_) | Push(_) => GitAccess::Remote,
            _ => GitAccess::Write,
        };
        require(&self.call, needed)?;
        let _turn = command::take_turn(&self.checkout).await;
        let plan = self.clone().read(|repo| repo.plan(operation)).await?;
        let output = plan.run(self.checkout.top(), &self.call.environment).await?;
        Ok(wit::Outcome { head: self.read(Repo::head).await?, output })
    }
}

fn require(call: &Call, access: GitAccess) -> Result<()> {
    if call.rights.git() < Some(access) {
        refuse!(
            "this tool has no git \"{access}\" access. It is read-only, or does not declare the need."
        );
    }
    Ok(())
}

/// The outer error traps the guest; the inner one is its to handle.
type Answer<T> = wasmtime::Result<std::result::Result<T, String>>;

impl Guest {
    async fn read_git<T: Send + 'static>(
        &mut self,
        repository: &Resource<Handle>,
        work: impl FnOnce(&Repo) -> Result<T> + Send + 'static,
    ) -> Answer<T> {
        let handle = self.table.get(repository)?.clone();
        self.answer(handle.read(work).await)
    }

    fn answer<T>(&mut self, result: Result<T>) -> Answer<T> {
        self.refusal = None;
        Ok(result.map_err(|error| match error {
            Error::Denied(reason) => self.refusal.insert(format!("Denied: {reason}")).clone(),
            Error::Failed(message) => message,
        }))
    }
}

impl wit::Host for Guest {}

impl wit::HostRepository for Guest {
    async fn open(&mut self, folder: Option<String>) -> Answer<Resource<Handle>> {
        let Some(call) = self.call.clone() else {
            wasmtime::bail!("there is no repository outside a tool call");
        };
        let found =
            require(&call, GitAccess::Read).and_then(|()| Handle::find(call, folder.as_deref()));
        Ok(match self.answer(found)? {
            Ok(handle) => Ok(self.table.push(handle)?),
            Err(message) => Err(message),
        })
    }

    async fn status(&mut self, this: Resource<Handle>, limit: u32) -> Answer<wit::Status> {
        self.read_git(&this, move |repo| repo.status(limit)).await
    }

    async fn diff(
        &mut self,
        this: Resource<Handle>,
        sides: wit::Sides,
        path: Option<String>,
        budget: wit::Budget,
    ) -> Answer<wit::Diff> {
        self.read_git(&this, move |repo| repo.diff(&sides, path.as_deref(), budget)).await
    }

    async fn log(&mut self, this: Resource<Handle>, query: wit::LogQuery) -> Answer<wit::History> {
        self.read_git(&this, move |repo| repo.log(&query)).await
    }

    async fn show(
        &mut self,
        this: Resource<Handle>,
        revision: String,
        path: Option<String>,
        budget: wit::Budget,
    ) -> Answer<(wit::Commit, wit::Diff)> {
        self.read_git(&this, move |repo| repo.show(&revision, path.as_deref(), budget)).await
    }

    async fn blame(
        &mut self,
        this: Resource<Handle>,
        path: String,
        first: u32,
        last: u32,
    ) -> Answer<wit::Blame> {
        self.read_git(&this, move |repo| repo.blame(&path, first, last)).await
    }

    async fn branches(&mut self, this: Resource<Handle>, remote: bool) -> Answer<Vec<wit::Branch>> {
        self.read_git(&this, move |repo| repo.branches(remote)).await
    }

    async fn apply(
        &mut self,
        this: Resource<Handle>,
        operation: wit::Operation,
    ) -> Answer<wit::Outcome> {
        let handle = self.table.get(&this)?.clone();
        self.answer(handle.apply(operation).await)
    }

    async fn drop(&mut self, this: Resource<Handle>) -> wasmtime::Result<()> {
        self.table.delete(this)?;
        Ok(())
    }
}
