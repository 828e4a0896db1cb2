//! Why the gate said no, and the way out.

use std::path::Path;

use crate::capability::Remedy;
use crate::{Action, Need, Persona, Route, WorkspacePolicy};

const NAME_A_CLUSTER: &str =
    "The user can name one with: toolbay cluster add NAME --context CONTEXT";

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
        let call =
            format!("The user can run `toolbay call {tool}` with its arguments in a terminal");
        match self.policy_that(|persona| persona.confirm_tools.contains(tool)) {
            Some(file) => format!("{call}. The policy {} demands the question.", file.display()),
            None => format!(
                "{call}, or take it out of confirm_tools under [personas.{}] in {}.",
                self.persona().name,
                self.policy.file.display()
            ),
        }
    }

    /// The first policy that leaves the persona so.
    pub fn policy_that(&self, is_so: impl Fn(&Persona) -> bool) -> Option<&Path> {
        let limit = self.persona().limits.iter().find(|limit| is_so(&limit.persona))?;
        Some(&limit.file)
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
                     {NAME_A_CLUSTER}"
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
                let way_out = match self.policy_that(|persona| !persona.allow_indirect) {
                    Some(file) => format!("The policy {} decides this.", file.display()),
                    None => format!(
                        "The user can lift this with allow_indirect = true under [personas.{persona}]."
                    ),
                };
                return format!(
                    "This call of {name} is destructive, so it does not run through another tool, where the IDE cannot ask for approval.\n\
                     Call {name} directly. {way_out}"
                );
            }
        };
        format!("{why}\n{}", self.way_out(action, name, &edit))
    }

    /// `edit` is the change to the persona that would allow the action.
    fn way_out(&self, action: &Action, name: &str, edit: &str) -> String {
        let allows = |persona: &Persona| self.decide(persona, action, name, Route::Direct).is_ok();
        let other = self.loadable().find(|other| !self.is_bound && allows(other));
        let load = other.map(|other| {
            format!("Call persona_load with \"{}\" to use it in this workspace.", other.name)
        });
        let load = load.or_else(|| {
            let lacks_cluster = |other: &&_| {
                matches!(self.decide(other, action, name, Route::Direct), Err(Cause::NoCluster))
            };
            let other = &self.loadable().filter(|_| !self.is_bound).find(lacks_cluster)?.name;
            Some(format!(
                "The persona {other} has its module, but no cluster is named. {NAME_A_CLUSTER}"
            ))
        });
        let own_file = self.policy.file.display();
        match (self.policy_that(|persona| !allows(persona)).map(Path::display), load) {
            (Some(policy), Some(load)) => format!("The policy {policy} decides this. {load}"),
            (Some(policy), None) => format!(
                "The policy {policy} decides this, and the user's own file cannot widen it. \
                 Whoever keeps the policy can {edit}."
            ),
            (None, Some(load)) => load,
            (None, None) if self.persona().limited_by().is_some() => {
                format!("The policy allows it, but {own_file} narrows the persona.")
            }
            (None, None) if self.is_bound => format!(
                "This window or job is bound to that persona. In {own_file}, the user can {edit}."
            ),
            (None, None) => format!(
                "No persona that this workspace may load has it. In {own_file}, the user can give this \
                 workspace another persona or switch_to, or, for every workspace of this persona, {edit}."
            ),
        }
    }
}
