//! The windows that are open on one workspace.

use std::sync::Arc;

use toolbay_os::Environment;

/// A window is known by its environment, which no other client shares.
#[derive(Default)]
pub(crate) struct WindowList {
    /// The oldest first.
    open: Vec<OpenWindow>,
    last_closed: Option<Environment>,
}

struct OpenWindow {
    environment: Environment,
    /// False for a passing command.
    is_ide: bool,
}

impl WindowList {
    pub fn open(&mut self, environment: Environment) {
        self.open.push(OpenWindow { environment, is_ide: false });
    }

    pub fn mark_as_ide(&mut self, environment: &Environment) {
        for window in &mut self.open {
            window.is_ide |= Arc::ptr_eq(&window.environment, environment);
        }
    }

    pub fn close(&mut self, environment: &Environment) {
        // A client that removes a root and adds it again has two for a moment.
        let is_it = |window: &OpenWindow| Arc::ptr_eq(&window.environment, environment);
        if let Some(position) = self.open.iter().position(is_it) {
            self.open.remove(position);
        }
        self.last_closed = Some(environment.clone());
    }

    /// A command counts only where no IDE is open.
    pub fn latest_environment(&self) -> Environment {
        let latest = self.open.iter().max_by_key(|window| window.is_ide);
        latest
            .map(|window| &window.environment)
            .or(self.last_closed.as_ref())
            .cloned()
            .unwrap_or_default()
    }

    pub fn has_ide(&self) -> bool {
        self.open.iter().any(|window| window.is_ide)
    }

    pub fn environments(&self) -> Vec<Environment> {
        self.open.iter().map(|window| window.environment.clone()).collect()
    }
}
