//! One workspace, and what is stored about it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_git::{Checkout, folder_at};
use toolbay_policy::{Folder, Policy, WorkspacePolicy};
use toolbay_search::Index;
use toolbay_store::{Format, Store};

use crate::capsules::Capsules;
use crate::filter::Narrowing;
use crate::projects::{self, Detected, Projects};
use crate::window::Windows;

/// What a workspace's clients have chosen. None means: as configured or detected.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    /// For whoever reads the file, whose name is a hash.
    workspace: String,
    pub persona: Option<String>,
    pub project: Option<String>,
    pub issue_key: Option<String>,
    pub branch: Option<String>,
    pub started_at: Timestamp,
    /// The apps that have been given a `.capsule.json`. One that the user deletes stays deleted.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub capsule_files: BTreeSet<String>,
}

impl Format for State {
    const VERSION: u32 = 1;
}

/// A folder that is open in some window, or the workspace `default`, which has none.
pub struct Workspace {
    root: Option<PathBuf>,
    origin: Mutex<Origin>,
    state: Mutex<State>,
    /// Held while a change is written, so that readers of the state never wait for the disk.
    store: Mutex<Store<State>>,
    /// Opened once it is wanted and permitted, and closed with the workspace.
    pub(crate) index: Mutex<Option<Arc<Index>>>,
    wants_index: AtomicBool,
    pub(crate) capsules: Capsules,
    pub(crate) windows: Mutex<Windows>,
    /// Not stored: it would soon expire anyway.
    pub(crate) narrowing: Mutex<Option<Narrowing>>,
}

/// What a workspace's folder is. That can change: an empty one may become a linked worktree.
struct Origin {
    folder: Option<Folder>,
    project: Detected,
}

impl Origin {
    fn of(root: Option<&Path>, projects: &Projects) -> Self {
        let folder = root.map(folder_at);
        // All worktrees of a repository are one project.
        let linked = folder.as_ref().and_then(|folder| folder.linked.as_ref());
        let project = projects.detect(linked.map(|linked| linked.origin.as_path()).or(root));
        Self { folder, project }
    }
}

impl Workspace {
    /// Loads a workspace, or starts one. This blocks.
    pub(crate) fn open(root: Option<&Path>, states: &Path, projects: &Projects) -> Self {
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
            };
            store.save_or_log(&state);
            state
        });
        Self {
            root: root.map(Path::to_owned),
            origin: Mutex::new(Origin::of(root, projects)),
            state: Mutex::new(state),
            store: Mutex::new(store),
            index: Mutex::default(),
            wants_index: AtomicBool::new(false),
            capsules: Capsules::default(),
            windows: Mutex::default(),
            narrowing: Mutex::default(),
        }
    }

    /// Looks at the folder again. This blocks.
    pub(crate) fn revisit(&self, projects: &Projects) {
        let origin = Origin::of(self.root(), projects);
        *self.origin.lock() = origin;
    }

    /// Its canonical path, or `default`.
    pub fn name(&self) -> String {
        name_of(self.root())
    }

    pub(crate) fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Some clients name the home folder as their root. Nothing is done there unless it is asked for.
    pub(crate) fn is_project(&self) -> bool {
        let home = std::env::home_dir().map(|home| toolbay_policy::paths::resolve(&home));
        self.root().is_some_and(|root| root.parent().is_some() && Some(root) != home.as_deref())
    }

    /// A window or a search wants an index. A passing command does not.
    pub(crate) fn want_index(&self) {
        self.wants_index.store(true, Ordering::Relaxed);
    }

    pub(crate) fn wants_index(&self) -> bool {
        self.wants_index.load(Ordering::Relaxed)
    }

    pub(crate) fn state(&self) -> State {
        self.state.lock().clone()
    }

    pub(crate) fn standing(&self, policy: &Arc<Policy>) -> WorkspacePolicy {
        policy
            .for_workspace(self.origin.lock().folder.as_ref(), self.state.lock().persona.as_deref())
    }

    /// The same under a persona that some work is bound to, if it is.
    pub(crate) fn standing_as(
        &self,
        policy: &Arc<Policy>,
        bound: Option<&str>,
    ) -> Result<WorkspacePolicy, String> {
        match bound {
            Some(persona) => policy
                .for_workspace_as(self.origin.lock().folder.as_ref(), persona)
                .map_err(|error| error.to_string()),
            None => Ok(self.standing(policy)),
        }
    }

    pub(crate) fn project(&self, standing: &WorkspacePolicy) -> String {
        let chosen = self.state.lock().project.clone().filter(|_| !standing.is_pinned());
        let given = chosen.or_else(|| standing.configured_project().map(str::to_owned));
        given.unwrap_or_else(|| self.origin.lock().project.name(standing.policy()).to_owned())
    }

    /// The branch that was set, or else the one that is checked out now.
    pub(crate) fn branch(&self) -> Option<String> {
        self.state().branch.or_else(|| Checkout::find(self.root()?)?.branch())
    }

    /// What keeps its state from being stored, if anything.
    pub(crate) fn problem(&self) -> Option<String> {
        self.store.lock().problem().map(ToString::to_string)
    }

    /// Changes the state, on disk first. This blocks.
    pub(crate) fn update(&self, change: impl FnOnce(&mut State)) -> Result<(), String> {
        let store = self.store.lock();
        let mut state = self.state();
        change(&mut state);
        store.save(&state).map_err(|error| error.to_string())?;
        *self.state.lock() = state;
        Ok(())
    }
}

fn name_of(root: Option<&Path>) -> String {
    root.map_or(projects::DEFAULT.into(), |root| root.display().to_string())
}
