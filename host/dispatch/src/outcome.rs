//! How a call ended, as the audit log spells it.

use std::fmt;

use serde::{Deserialize, Serialize};
use toolbay_policy::Cause;

/// What the gate said.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The call could go ahead.
    Allowed,
    /// It could not.
    Refused,
}

/// Why a call was refused, or how it ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It gave a result.
    Ok,
    /// Its client stopped waiting.
    Cancelled,
    /// The tool reported an error.
    Error,
    /// Its arguments were unusable.
    Arguments,
    /// The tool's result was unusable.
    BadResult,
    /// The tool's plugin does not load.
    BrokenPlugin,
    /// The tool failed because a capability refused it something.
    Capability,
    /// It ran past its deadline.
    Deadline,
    /// It ran past its memory cap.
    Memory,
    /// It produced too much at once.
    Output,
    /// The tool crashed.
    Crash,
    /// No module has such a tool, prompt or resource.
    UnknownTool,
    /// The persona lacks the tool's module.
    Module,
    /// The persona's `deny_tools` names the tool.
    DenyTools,
    /// The persona's `allow_tools` does not name it.
    AllowTools,
    /// The tool needs a folder, and the window has none.
    NoFolder,
    /// The persona does not grant something that the tool needs.
    Grant,
    /// Only a read-only tool could be called from there.
    ReadOnly,
    /// It could not be done through another tool or a job.
    Indirect,
    /// The persona's `confirm_tools` names the tool, and the user has not said yes.
    Unconfirmed,
    /// The workspace is pinned to its project.
    Pinned,
    /// It takes a persona that is not loaded, or may not be.
    SwitchTo,
    /// One that a later toolbay has written.
    #[serde(other)]
    Unknown,
}

impl From<&Cause> for Outcome {
    fn from(cause: &Cause) -> Self {
        match cause {
            Cause::Module => Self::Module,
            Cause::Denied => Self::DenyTools,
            Cause::NotAllowed => Self::AllowTools,
            Cause::NoFolder => Self::NoFolder,
            Cause::NoCluster | Cause::Grant(_) => Self::Grant,
            Cause::NotReadOnly => Self::ReadOnly,
            Cause::Indirect => Self::Indirect,
            Cause::Unconfirmed => Self::Unconfirmed,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_released_spelling_is_read_and_written_unchanged() {
        let released = "ok cancelled error arguments bad_result broken_plugin capability deadline \
                        memory output crash unknown_tool module deny_tools no_folder grant \
                        read_only indirect pinned switch_to";
        for spelling in released.split(' ') {
            let outcome: Outcome = serde_json::from_value(spelling.into()).unwrap();
            assert_eq!(outcome.to_string(), spelling);
        }
    }
}
