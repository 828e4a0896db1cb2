//! A client's window onto a workspace, and whose environment the workspace's background work has.

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_sandbox::Environment;

use crate::Workspace;

/// One client's view of a workspace. Every request carries one.
#[non_exhaustive]
pub struct Window {
    /// Shared with every other window on the same folder.
    pub workspace: Arc<Workspace>,
    /// The client's environment variables, which apply to its calls only.
    pub environment: Environment,
    /// Folders that the client also has open, and that are not served.
    pub other_roots: Vec<PathBuf>,
    /// What was wrong with the client's way of naming its workspace.
    pub warnings: Vec<String>,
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
        Self { workspace, environment, other_roots, warnings }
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

impl Drop for Window {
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
