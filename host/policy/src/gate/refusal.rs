//! Why the gate said no, and the way out.

use crate::capability::Remedy;
use crate::{Action, Need, Route, WorkspacePolicy};

/// Why the gate said no.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// The persona lacks the action's module.
    Module,
    /// The persona's `deny_tools` names it.
    Denied,
    /// The persona has `allow_tools`, which does not name it.
    NotAllowed,
    /// It needs a folder, and the workspace has none.
    NoFolder,
    /// It needs a cluster, and the configuration names none.
    NoCluster,
    /// It has this need, which is not granted.
    Grant(Need),
    /// It may change something, and was called for something that may not.
    NotReadOnly,
    /// It is destructive, and was called through another tool.
    Indirect,
    /// The persona's `confirm_tools` names it, and the user has not been asked.
    Unconfirmed,
}

/// A refusal, with a message that names the cause and the way out.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// Why.
    pub cause: Cause,
    /// The persona that it was decided under.
    pub persona: String,
    message: String,
}

impl WorkspacePolicy {
    /// `name` is the action's own, or that of a tool whose work it does.
    pub(super) fn refuse(&self, action: &Action, name: &str, cause: Cause) -> Refusal {
        Refusal {
            message: self.explain(action, name, &cause),
            cause,
            persona: self.persona().name.clone(),
        }
    }

    /// What the user can do where a question about a tool does not reach them.
    pub fn ways_around_confirming(&self, tool: &str) -> String {
        format!(
            "The user can run `toolbay call {tool}` with its arguments in a terminal, or take it \
             out of confirm_tools under [personas.{}] in {}.",
            self.persona().name,
            self.policy.file.display()
        )
    }

    fn explain(&self, action: &Action, name: &str, cause: &Cause) -> String {
        if self.policy.grants_nothing() {
            return format!("{name} is not available until the configuration is valid.");
        }
        let (persona, module) = (&self.persona().name, &action.module);
        let (why, edit) = match cause {
            Cause::Module => (
                format!(
                    "{name} belongs to the module {module}, which the persona {persona} does not \
                     have."
                ),
                format!("add \"{module}\" to add_modules under [personas.{persona}]"),
            ),
            Cause::Denied => (
                format!("{name} is denied to the persona {persona}."),
                format!("remove it from deny_tools under [personas.{persona}]"),
            ),
            Cause::NotAllowed => (
                format!("{name} is not among the allow_tools of the persona {persona}."),
                format!("add it to allow_tools under [personas.{persona}]"),
            ),
            Cause::Grant(need) => {
                let Remedy { need, names_module, setting, subtable } =
                    need.with_rules(|rules| rules.remedy());
                let whom = if names_module { format!(" to {module}") } else { String::new() };
                (
                    format!(
                        "{name} needs {need}, which the persona {persona} does not grant{whom}."
                    ),
                    format!("set {setting} under [personas.{persona}.grants.{module}{subtable}]"),
                )
            }
            Cause::NoCluster => {
                return format!(
                    "{name} needs a cluster, and none is named in the configuration.\n\
                     The user can name one with: toolbay cluster add NAME --context CONTEXT"
                );
            }
            Cause::NotReadOnly => {
                return format!(
                    "{name} is not read-only, and only read-only tools can be called from here."
                );
            }
            Cause::NoFolder => {
                return format!(
                    "{name} needs a folder, and this window has none (the workspace default).\n\
                     Open a folder, or start toolbay with --workspace DIR."
                );
            }
            Cause::Unconfirmed => {
                return format!(
                    "{name} runs only if the user confirms the call, and the user cannot be asked from here. \
                     That takes a client with MCP elicitation, or a terminal. A job cannot ask, nor can a plugin that has its data lock.\n{}",
                    self.ways_around_confirming(name)
                );
            }
            Cause::Indirect => {
                return format!(
                    "This call of {name} is destructive, so it does not run through another tool, where the IDE cannot ask for approval.\n\
                     Call {name} directly. The user can lift this with allow_indirect = true under [personas.{persona}]."
                );
            }
        };
        if self.is_bound {
            return format!(
                "{why}\nThis window or job is bound to that persona. In {}, the user can {edit}.",
                self.policy.file.display()
            );
        }
        let mut loadable = self.loadable();
        match loadable.find(|other| self.decide(other, action, name, Route::Direct).is_ok()) {
            Some(other) => format!(
                "{why}\nCall persona_load with \"{}\" to use it in this workspace.",
                other.name
            ),
            None => format!(
                "{why}\nNo persona that this workspace may load has it. In {}, the user can give this \
                 workspace another persona or switch_to, or, for every workspace of this persona, {edit}.",
                self.policy.file.display()
            ),
        }
    }
}
