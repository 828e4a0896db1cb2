//! A client's window onto a workspace, and whose environment the workspace's background work has.

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_os::Environment;
use toolbay_policy::Route;
use toolbay_types::{CannedReply, Reporter};

use crate::Workspace;

/// One client's view of a workspace. Every request carries one.
#[derive(Clone)]
pub struct Window {
    /// Shared with every other window on the same folder.
    pub workspace: Arc<Workspace>,
    /// The client's environment variables, which apply to its calls only.
    pub environment: Environment,
    /// Folders that the client also has open, and that are not served.
    pub other_roots: Vec<PathBuf>,
    /// What was wrong with the client's way of naming its workspace.
    pub warnings: Vec<String>,
    /// What stands in for the network, in a plugin's test.
    pub canned: Option<Arc<[CannedReply]>>,
    pub(crate) caller: Caller,
    _presence: Option<Arc<Presence>>,
}

/// Who makes a request through a window: its client, or a tool or a job on its behalf.
#[derive(Clone)]
pub(crate) struct Caller {
    pub route: Route,
    /// How many calls wait for this one.
    pub depth: u8,
    /// A job's persona, which holds whichever the workspace has now.
    pub persona: Option<String>,
    pub reporter: Option<Reporter>,
}

impl Caller {
    const CLIENT: Self = Self { route: Route::Direct, depth: 0, persona: None, reporter: None };
}

/// A window's entry among those of its workspace.
struct Presence {
    workspace: Arc<Workspace>,
    environment: Environment,
}

/// The windows of one workspace.
#[derive(Default)]
pub(crate) struct Windows {
    /// The oldest first, each with whether it is an IDE's rather than a passing command's.
    open: Vec<(Environment, bool)>,
    last_closed: Option<Environment>,
}

impl Window {
    /// Opens a window. The workspace knows of it until it is dropped.
    pub fn new(
        workspace: Arc<Workspace>,
        environment: Environment,
        other_roots: Vec<PathBuf>,
        warnings: Vec<String>,
    ) -> Self {
        workspace.windows.lock().open.push((environment.clone(), false));
        let presence = Presence { workspace: workspace.clone(), environment: environment.clone() };
        let caller = Caller::CLIENT;
        Self {
            workspace,
            environment,
            other_roots,
            warnings,
            canned: None,
            caller,
            _presence: Some(presence.into()),
        }
    }

    /// A window that has the environment of the workspace's latest one, and counts as none itself.
    pub(crate) fn beside(workspace: Arc<Workspace>) -> Self {
        let (environment, caller) = (workspace.environment(), Caller::CLIENT);
        Self {
            workspace,
            environment,
            other_roots: Vec::new(),
            warnings: Vec::new(),
            canned: None,
            caller,
            _presence: None,
        }
    }

    /// The same window under one persona, whichever its workspace has now. If the workspace may not load that
    /// one, it has nothing. It can change neither the persona nor the project.
    #[must_use]
    pub fn bound_to(&self, persona: &str) -> Self {
        self.for_caller(Caller {
            route: Route::Indirect,
            persona: Some(persona.into()),
            ..Caller::CLIENT
        })
    }

    /// The same window, for a request whose client wants to hear how it goes.
    #[must_use]
    pub fn reporting(&self, reporter: Reporter) -> Self {
        self.for_caller(Caller { reporter: Some(reporter), ..self.caller.clone() })
    }

    pub(crate) fn for_caller(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// Marks it as an IDE's.
    pub(crate) fn stay(&self) {
        let mut windows = self.workspace.windows.lock();
        windows
            .open
            .iter_mut()
            .filter(|(other, _)| Arc::ptr_eq(other, &self.environment))
            .for_each(|(_, stays)| *stays = true);
        self.workspace.capsules.wake();
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let mut windows = self.workspace.windows.lock();
        windows.open.retain(|(other, _)| !Arc::ptr_eq(other, &self.environment));
        windows.last_closed = Some(self.environment.clone());
        self.workspace.capsules.wake();
    }
}

impl Workspace {
    /// The environment of its latest window. A command counts only where no IDE is open.
    pub(crate) fn environment(&self) -> Environment {
        let windows = self.windows.lock();
        let latest =
            windows.open.iter().max_by_key(|(_, stays)| *stays).map(|(environment, _)| environment);
        latest.or(windows.last_closed.as_ref()).cloned().unwrap_or_default()
    }

    pub(crate) fn is_open_in_an_ide(&self) -> bool {
        self.windows.lock().open.iter().any(|(_, stays)| *stays)
    }

    pub(crate) fn has_window(&self, with: impl Fn(&Environment) -> bool) -> bool {
        self.windows.lock().open.iter().any(|(environment, _)| with(environment))
    }
}
