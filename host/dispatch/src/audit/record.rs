//! One line of the audit log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolbay_policy::Route;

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
    /// From arrival to answer, in microseconds.
    pub duration_us: u64,
}

impl Record {
    pub(crate) fn conclude(&mut self, failure: Option<&Failure>) {
        self.outcome = failure.map_or(Outcome::Ok, Failure::outcome);
        self.decision = failure.map_or(Decision::Allowed, Failure::decision);
        if let Some(persona) = failure.and_then(|failure| failure.refused_by.clone()) {
            self.persona = persona;
        }
    }
}
