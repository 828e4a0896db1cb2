//! What the gate decides on.

use serde::{Deserialize, Serialize};

use crate::{Need, Needs};

/// One named thing that can be allowed or refused: a tool, a prompt, a resource or background work.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Action {
    /// Its name in `deny_tools` and in a refusal.
    pub name: String,
    /// Whether it is a tool.
    pub kind: ActionKind,
    /// The module whose grant it runs under.
    pub module: String,
    /// What it declares.
    pub needs: Needs,
    /// It claims to change nothing, and is held to that.
    pub read_only: bool,
    /// It may lose data.
    pub destructive: bool,
    /// The tools whose work it does. Denying one of them denies this too.
    pub acts_as: Vec<String>,
}

/// Whether the rules on tools apply to an action's own name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ActionKind {
    /// A tool.
    #[default]
    Tool,
    /// Work for the tool of its name, such as indexing. It is allowed where that tool is, and the
    /// user is not asked.
    Auxiliary,
    /// A prompt, a resource or other background work.
    Other,
}

/// How a call reaches a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// By its own name, which the IDE's approval prompt shows.
    Direct,
    /// Through another tool, or a job.
    Indirect,
    /// Through another tool or a job that may itself change nothing.
    Reading,
}

/// Whether the user has said yes to one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confirmed {
    /// The user has not been asked.
    No,
    /// The user has accepted this call, with these arguments.
    Yes,
}

impl Action {
    /// An action that is no tool, and changes nothing.
    pub fn reading(name: &str, module: &str, needs: Needs) -> Self {
        let (name, module) = (name.into(), module.into());
        Self { name, kind: ActionKind::Other, module, needs, read_only: true, ..Self::default() }
    }

    /// The tools that it calls, or whose work it does.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.acts_as.iter().chain((self.kind == ActionKind::Tool).then_some(&self.name))
    }

    /// The needs that the gate checks. A read-only action needs only to read.
    pub fn effective_needs(&self) -> impl Iterator<Item = Need> {
        self.needs.iter().map(|need| if self.read_only { need.for_reading() } else { need.clone() })
    }
}
