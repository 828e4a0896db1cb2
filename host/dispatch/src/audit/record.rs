//! One line of the audit log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolbay_policy::{Action, ActionKind, Route};

use crate::context::RequestContext;
use crate::failure::Failure;
use crate::outcome::{Decision, Outcome};

/// One line of the audit log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// The version of this format.
    pub version: u32,
    /// When the call arrived.
    pub time: Timestamp,
    /// The workspace's path, or `default`.
    pub workspace: String,
    /// The persona that the call was decided under.
    pub persona: String,
    /// The tool that was asked for.
    pub tool: String,
    /// Its module, if the tool exists.
    pub module: Option<String>,
    /// The SHA-256 of its plugin, if it has one.
    pub digest: Option<String>,
    /// Whether it was called by name or through another tool.
    pub route: Route,
    /// What the gate said.
    pub decision: Decision,
    /// Why it was refused, or how it ended.
    pub outcome: Outcome,
    /// What the user answered, if the gate asked. Version 1 has no such key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<Confirmation>,
    /// From arrival to answer, in microseconds.
    pub duration_us: u64,
}

/// The user's answer to the question whether a call may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confirmation {
    /// Yes.
    Accepted,
    /// No.
    Declined,
    /// The question was closed, timed out or did not reach the user.
    Unanswered,
}

impl Record {
    /// The version that is written.
    pub(super) const VERSION: u32 = 2;

    pub(crate) fn note_confirmation(&mut self, confirmation: Confirmation) {
        self.confirmation = Some(confirmation);
        (self.decision, self.outcome) = match confirmation {
            // Until the call ends.
            Confirmation::Accepted => (Decision::Allowed, Outcome::Cancelled),
            Confirmation::Declined | Confirmation::Unanswered => {
                (Decision::Refused, Outcome::Unconfirmed)
            }
        };
    }

    /// Writes down who decided, and on what.
    pub(crate) fn note_decision(&mut self, context: &RequestContext, action: Option<&Action>) {
        self.persona.clone_from(&context.persona().name);
        self.module = action.map(|action| action.module.clone());
        let module = action.and_then(|action| context.catalog().module(&action.module));
        self.digest = module.and_then(|module| module.digest()).map(str::to_owned);
        if let Some(tool) = action.filter(|action| action.kind == ActionKind::Tool) {
            self.tool.clone_from(&tool.name);
        }
    }

    pub(crate) fn conclude(&mut self, failure: Option<&Failure>) {
        self.outcome = failure.map_or(Outcome::Ok, Failure::outcome);
        self.decision = failure.map_or(Decision::Allowed, Failure::decision);
        if let Some(persona) = failure.and_then(|failure| failure.refused_by.clone()) {
            self.persona = persona;
        }
    }
}
