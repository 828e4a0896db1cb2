//! One workspace, and what is stored about it.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;
use toolbay_git::Checkout;
use toolbay_os::{Environment, ThreadShare, slashed_lossy};
use toolbay_policy::{Folder, Policy, SwitchError, WorkspacePolicy};
use toolbay_store::{Format, Store, StoreError};
use toolbay_types::OpenWindows;

use crate::origin::{self, Origin};
use crate::projects::{self, Projects};
use crate::window_list::WindowList;

/// How many calls one workspace may have running or waiting.
pub(crate) const MAX_CALLS: usize = 1024;

/// What a workspace's clients have chosen. None means: as configured or detected.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    /// For whoever reads the file, whose name is a hash.
    workspace: String,
    /// The persona that was loaded.
    pub persona: Option<String>,
    /// The project that was set.
    pub project: Option<String>,
    /// The issue that is being worked on.
    pub issue_key: Option<String>,
    /// The branch that was set.
    pub branch: Option<String>,
    /// When the latest piece of work began.
    pub started_at: Timestamp,
    /// The apps that have been given a `.capsule.json`. One that the user deletes stays deleted.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub capsule_files: BTreeSet<String>,
    /// Whether it is a subfolder that belongs to its repository's project. That is settled when it
    /// is first opened, because memory and jobs are stored under the project's name. In version 1,
    /// every folder was a project of its own.
    #[serde(default)]
    shares_project: bool,
}

impl Format for State {
    const VERSION: u32 = 2;
}

/// A folder that is open in some window, or the workspace `default`, which has none.
pub struct Workspace {
    root: Option<PathBuf>,
    origin: Mutex<Origin>,
    threads: ThreadShare,
    /// A permit for each call that is under way.
    pub(crate) calls: Semaphore,
    state: Mutex<State>,
    /// Held while a change is written, so that readers of the state never wait for the disk.
    store: Mutex<Store<State>>,
    /// What keeps its state from being stored, if anything.
    problem: Option<StoreError>,
    is_project: bool,
    /// One value of each type that a provider has asked for.
    locals: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    pub(crate) windows: watch::Sender<WindowList>,
    /// Signals a change of its persona or its filter.
    pub(crate) changed: watch::Sender<()>,
    /// By the persona that they were chosen for. Not stored: they would soon expire anyway.
    pub(crate) tool_filters: Mutex<HashMap<String, ActiveToolFilter>>,
}

/// The tools that a filter has left in a workspace's list.
pub struct ActiveToolFilter {
    /// Their names, the best first.
    pub tools: Vec<String>,
    /// The task that ends the filter.
    pub expiry: AbortOnDropHandle<()>,
}

impl Workspace {
    /// Loads a workspace, or starts one. This blocks.
    pub(crate) fn open(folder: Option<Folder>, states: &Path, projects: &Projects) -> Self {
        let root = folder.as_ref().map(|folder| folder.root.as_path());
        let key = root.map_or(projects::DEFAULT.into(), |root| {
            toolbay_policy::digest(root.as_os_str().as_encoded_bytes())
        });
        let (store, state) = Store::open(states.join(format!("{key}.json")));
        let state = state.unwrap_or_else(|| {
            let (workspace, started_at) = (name_of(root), Timestamp::now());
            let state = State {
                workspace,
                persona: None,
                project: None,
                issue_key: None,
                branch: None,
                started_at,
                capsule_files: BTreeSet::new(),
                shares_project: folder.as_ref().and_then(origin::repository_above).is_some(),
            };
            store.save_or_log(&state);
            state
        });
        Self {
            problem: store.problem().cloned(),
            is_project: root.is_some_and(origin::is_project),
            root: root.map(Path::to_owned),
            threads: threads_of(root),
            calls: Semaphore::new(MAX_CALLS),
            origin: Mutex::new(Origin::of(folder, state.shares_project, projects)),
            state: Mutex::new(state),
            store: Mutex::new(store),
            locals: Mutex::default(),
            windows: watch::Sender::default(),
            changed: watch::Sender::default(),
            tool_filters: Mutex::default(),
        }
    }

    /// Notes what its folder is now, and says whether that has changed. This blocks.
    pub(crate) fn set_folder(&self, folder: Option<Folder>, projects: &Projects) -> bool {
        let has_changed = self.origin.lock().folder != folder;
        if has_changed {
            let origin = Origin::of(folder, self.state().shares_project, projects);
            *self.origin.lock() = origin;
        }
        has_changed
    }

    /// The threads that may block on its files.
    pub fn threads(&self) -> &ThreadShare {
        &self.threads
    }

    /// Its canonical path, or `default`.
    pub fn name(&self) -> String {
        name_of(self.root())
    }

    /// Its canonical folder, if it has one.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// False for `/` and the home folder, which some clients name as their root. No background work
    /// is done there.
    pub fn is_project(&self) -> bool {
        self.is_project
    }

    /// A provider's own state for this workspace. It is made on first use, and dropped with the
    /// workspace.
    pub fn local<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut locals = self.locals.lock();
        locals.iter().find_map(|local| local.clone().downcast().ok()).unwrap_or_else(|| {
            let local = Arc::<T>::default();
            locals.push(local.clone());
            local
        })
    }

    /// The environment of its latest window.
    pub fn environment(&self) -> Environment {
        self.windows.borrow().latest_environment()
    }

    /// Whether an IDE has it open, and not just a passing command.
    pub fn is_open_in_an_ide(&self) -> bool {
        self.windows.borrow().has_ide()
    }

    /// Its windows at this moment.
    pub fn open_windows(&self) -> OpenWindows {
        let windows = self.windows.borrow();
        OpenWindows {
            workspace: self.name(),
            is_open_in_an_ide: windows.has_ide(),
            environments: windows.environments(),
        }
    }

    /// Signals when an IDE opens it, and when any of its windows closes.
    pub fn window_changes(&self) -> watch::Receiver<impl Send + Sync + use<>> {
        self.windows.subscribe()
    }

    /// Narrows a persona's list of tools, or with `None`, restores it. The caller announces that.
    pub fn set_tool_filter(&self, persona: &str, filter: Option<ActiveToolFilter>) {
        let mut tool_filters = self.tool_filters.lock();
        tool_filters.remove(persona);
        tool_filters.extend(filter.map(|filter| (persona.into(), filter)));
    }

    /// What its clients have chosen.
    pub fn state(&self) -> State {
        self.state.lock().clone()
    }

    /// What a configuration says of it, under the persona that it has now.
    pub fn policy(&self, policy: &Arc<Policy>) -> WorkspacePolicy {
        policy
            .for_workspace(self.origin.lock().folder.as_ref(), self.state.lock().persona.as_deref())
    }

    /// The same under another persona, if it may load that one.
    pub fn policy_as(
        &self,
        policy: &Arc<Policy>,
        persona: &str,
    ) -> Result<WorkspacePolicy, SwitchError> {
        policy.for_workspace_as(self.origin.lock().folder.as_ref(), persona)
    }

    /// Its project's name.
    pub fn project(&self, policy: &WorkspacePolicy) -> String {
        let chosen = self.state.lock().project.clone().filter(|_| !policy.is_pinned());
        let given = chosen.or_else(|| policy.configured_project().map(str::to_owned));
        given.unwrap_or_else(|| self.origin.lock().project(policy).to_owned())
    }

    /// The branch that was set, unless that is outdated, or else the one that is checked out now.
    /// This blocks.
    pub fn branch(&self) -> Option<String> {
        let set = self.state().branch.filter(|_| self.outdated_branch().is_none());
        set.or_else(|| Checkout::find(self.root()?)?.branch())
    }

    /// The branch that was set, if another has been checked out since. This blocks.
    pub fn outdated_branch(&self) -> Option<String> {
        let State { branch, started_at, .. } = self.state();
        let (set, checkout) = (branch?, Checkout::find(self.root()?)?);
        let has_switched = Timestamp::try_from(checkout.switched_at()?).ok()? > started_at;
        (has_switched && checkout.branch().as_ref() != Some(&set)).then_some(set)
    }

    pub(crate) fn problem(&self) -> Option<&StoreError> {
        self.problem.as_ref()
    }

    /// Changes the state, on disk first. This blocks.
    pub fn update(&self, change: impl FnOnce(&mut State)) -> Result<(), StoreError> {
        let store = self.store.lock();
        let mut state = self.state();
        change(&mut state);
        store.save(&state)?;
        *self.state.lock() = state;
        Ok(())
    }
}

/// The same as [`Workspace::threads`], for a workspace that may not be in memory.
pub fn threads_of(root: Option<&Path>) -> ThreadShare {
    ThreadShare::of(root.unwrap_or(projects::DEFAULT.as_ref()))
}

fn name_of(root: Option<&Path>) -> String {
    root.map_or(projects::DEFAULT.into(), |root| slashed_lossy(root).into())
}
