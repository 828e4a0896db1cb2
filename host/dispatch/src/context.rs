//! What one request is decided under.

use std::sync::Arc;

use toolbay_policy::{
    Action, Cause, Persona, Policy, Refusal, Route, SwitchError, WorkspacePolicy, suggestion,
};

use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::outcome::Outcome;
use crate::snapshot::Snapshot;
use crate::tool::Tool;
use crate::window::Window;
use crate::workspace::Workspace;

const MAX_NAME_BYTES: usize = 64;

/// One window's view of the configuration and the tools, at one moment. It grants nothing.
#[derive(Clone)]
pub struct RequestContext {
    /// Where the request is from.
    pub window: Window,
    /// What the configuration says of its workspace.
    pub policy: WorkspacePolicy,
    pub(crate) snapshot: Arc<Snapshot>,
    /// Why the workspace may not have the persona that the window is bound to.
    pub(crate) unloadable: Option<Arc<SwitchError>>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "This window is bound to the persona {0:.100}, which this workspace cannot have, so it has only the session tools here. {1}"
)]
struct UnloadablePersona(String, Arc<SwitchError>);

#[derive(Debug, thiserror::Error)]
#[error("{0} is no longer a root of this window, so the call was stopped.")]
struct RemovedRoot(String);

#[derive(Debug, thiserror::Error)]
#[error("There is no tool {name}.{hint} tool_list shows the tools of this workspace.")]
struct UnknownTool {
    name: String,
    hint: String,
}

impl RequestContext {
    /// The window's workspace.
    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.window.workspace
    }

    /// The persona in force.
    pub fn persona(&self) -> &Persona {
        self.policy.persona()
    }

    /// The workspace's project.
    pub fn project(&self) -> String {
        self.workspace().project(&self.policy)
    }

    /// Whether this is the name of the workspace's project or of its folder.
    pub fn is_called(&self, name: &str) -> bool {
        let folder = self.workspace().root().and_then(|root| root.file_name());
        self.project() == name || folder == Some(name.as_ref())
    }

    /// The whole configuration.
    pub fn config(&self) -> &Arc<Policy> {
        &self.snapshot.config.policy
    }

    /// What every result says while the configuration file is invalid.
    pub fn notice(&self) -> Option<String> {
        self.snapshot.config.notice.clone()
    }

    /// Every tool that exists, whether or not the persona permits it.
    pub fn catalog(&self) -> &Catalog {
        &self.snapshot.catalog
    }

    /// Stands for the configuration and the catalog, for a cache that must be dropped when either
    /// changes.
    pub fn generation(&self) -> u64 {
        self.snapshot.generation
    }

    /// Whether both have the same configuration and persona, and so lead to the same decisions.
    pub fn has_same_rules(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.config(), other.config()) && self.policy.has_same_rules(&other.policy)
    }

    /// Every tool that the gate allows.
    pub fn permitted(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.catalog().tools().filter(|tool| self.policy.allows(tool.action(), Route::Direct))
    }

    /// Finds a tool, whether or not the persona permits it.
    pub fn tool(&self, name: &str) -> Result<&Arc<Tool>, Failure> {
        self.catalog().tool(name).ok_or_else(|| self.unknown(shortened(name)))
    }

    /// Whether the gate would allow an action. Running it takes a permit from the gate itself.
    pub fn check(&self, action: &Action, route: Route) -> Result<(), Failure> {
        if self.window.is_removed() {
            return Err(Failure::refused(Outcome::NoFolder, RemovedRoot(self.workspace().name())));
        }
        let checked = self.policy.check(action, route);
        checked.or_else(|refusal| self.check_binding().and(Err(self.refused(refusal))))
    }

    /// Fails if the window is bound to a persona that its workspace may not load.
    pub fn check_binding(&self) -> Result<(), Failure> {
        match self.window.caller.persona.clone().zip(self.unloadable.clone()) {
            Some((persona, why)) => {
                Err(Failure::refused(Outcome::SwitchTo, UnloadablePersona(persona, why)))
            }
            None => Ok(()),
        }
    }

    /// A refusal, with what this window can do about it.
    fn refused(&self, refusal: Refusal) -> Failure {
        let may_be_filtered_out = refusal.cause == Cause::Indirect && self.is_narrowed();
        let advice = "If it is not in your list, call apply_tool_filter with an empty message.";
        Failure::from(refusal).with_notes(may_be_filtered_out.then(|| advice.into()))
    }

    fn unknown(&self, name: &str) -> Failure {
        let hint = suggestion(name, self.permitted().map(|tool| tool.name.as_str()));
        let modules =
            self.catalog().modules().filter(|module| self.persona().has_module(module.name()));
        Failure::refused(Outcome::UnknownTool, UnknownTool { name: name.into(), hint })
            .with_notes(modules.filter_map(|module| module.problem()))
    }
}

/// As much of a name from a client or a plugin as an error, the audit log or a count repeats.
pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}
