//! What the gate hands out. Only the gate can make one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::{
    Action, ActionKind, Capability, Confirmed, DataFolders, DenyPaths, Folders, Grant, Need,
    OwnFiles, Route, WorkspacePolicy,
};

/// Permission to run one action, once, now. It cannot be copied, and the run consumes it.
#[derive(Debug)]
#[must_use]
pub struct Permit(Rights);

/// What a running action may touch: what it declares and the persona grants, and no more.
///
/// The methods for each capability are in that capability's module.
#[derive(Debug)]
pub struct Rights {
    policy: WorkspacePolicy,
    action: Arc<Action>,
    route: Route,
    confirmed: Confirmed,
    pub(crate) data_folders: Option<DataFolders>,
    /// Its files must lie in every one of these folders.
    pub(crate) bounds: Vec<PathBuf>,
    /// Found on first use, so that deciding touches no disk.
    pub(crate) folders: OnceLock<Folders>,
}

impl Permit {
    pub(super) fn new(
        policy: WorkspacePolicy,
        action: Arc<Action>,
        route: Route,
        confirmed: Confirmed,
    ) -> Self {
        Self(Rights {
            policy,
            action,
            route,
            confirmed,
            data_folders: None,
            bounds: Vec::new(),
            folders: OnceLock::new(),
        })
    }

    /// The action that it is for.
    pub fn action(&self) -> &Action {
        &self.0.action
    }

    /// Starts the action.
    pub fn redeem(self) -> Rights {
        self.0
    }
}

impl Rights {
    /// These rights, in the same data folders and bounds as those that the action began with.
    #[must_use]
    pub fn with_scope_of(mut self, earlier: &Self) -> Self {
        self.bounds.clone_from(&earlier.bounds);
        match earlier.data_folders.clone() {
            Some(folders) => self.with_data(folders),
            None => self,
        }
    }

    /// What an action would get in a window on a pinned folder, if it is allowed there.
    pub(crate) fn within_pin(&self, pin: WorkspacePolicy, action: &Arc<Action>) -> Option<Self> {
        // A server's process cannot be held to a second persona's rules for each of its tools.
        if action.needs.has(Capability::Server) {
            return None;
        }
        let is_confirmed = match action.kind {
            // Background work cannot ask for confirmation, and its results reach later calls that
            // do not ask. So it skips a folder that wants one.
            ActionKind::Auxiliary => !pin.persona().confirm_tools.contains(&action.name),
            ActionKind::Tool | ActionKind::Other => {
                pin.check_confirmation(action, self.confirmed).is_ok()
            }
        };
        let is_allowed = is_confirmed && pin.allows(action, self.route);
        is_allowed.then(|| Permit::new(pin, action.clone(), self.route, self.confirmed).redeem())
    }

    pub(crate) fn for_action(&self, action: Arc<Action>) -> Self {
        Permit::new(self.policy.clone(), action, self.route, self.confirmed).redeem()
    }

    /// The action that is running.
    pub fn action(&self) -> &Arc<Action> {
        &self.action
    }

    /// How the action was reached.
    pub fn route(&self) -> Route {
        self.route
    }

    /// Whether the user has confirmed the call.
    pub fn confirmed(&self) -> Confirmed {
        self.confirmed
    }

    /// The policy that it was decided under.
    pub fn policy(&self) -> &WorkspacePolicy {
        &self.policy
    }

    /// The persona that it was decided under.
    pub fn persona(&self) -> &str {
        &self.policy.persona().name
    }

    /// The workspace's canonical root, if it has one.
    pub fn workspace(&self) -> Option<&Path> {
        self.policy.root.as_deref()
    }

    /// What the persona keeps from every tool.
    pub fn deny_paths(&self) -> &DenyPaths {
        &self.policy.persona().deny_paths
    }

    /// What toolbay keeps from every tool.
    pub fn own_files(&self) -> &OwnFiles {
        &self.policy.policy.own_files
    }

    pub(crate) fn need(&self, capability: Capability) -> Option<Need> {
        self.action.effective_needs().find(|need| need.capability() == capability)
    }

    pub(crate) fn grant(&self) -> &Grant {
        self.policy.persona().grant(&self.action.module)
    }
}
