//! A named group of tools, which a persona has or lacks as a whole.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbay_policy::Needs;

use crate::tool::Tool;

/// One module of a provider.
pub trait Module: Any + Send + Sync {
    /// Its name in personas and grants.
    fn name(&self) -> &str;

    /// Its tools. None while they are unknown: it is loading, or broken.
    fn tools(&self) -> Option<&[Arc<Tool>]>;

    /// What it declares for all that it does.
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Whether its tools are unknown, and may yet appear. Its provider then refreshes the gate when
    /// they do.
    fn is_loading(&self) -> bool {
        false
    }

    /// Whether it comes with toolbay. Another module gets a tool's name only by having had it
    /// first.
    fn is_shipped(&self) -> bool {
        true
    }

    /// What it says of itself as a whole, for the tool filter.
    fn instructions(&self) -> Option<&str> {
        None
    }

    /// The SHA-256 of its code, for the audit log.
    fn digest(&self) -> Option<&str> {
        None
    }

    /// Why it does not work, as a sentence.
    fn problem(&self) -> Option<String> {
        None
    }

    /// What operators should know: its problem, or a lesser one.
    fn warning(&self) -> Option<String> {
        self.problem()
    }

    /// What `daemon status` says of it, if anything.
    fn status(&self) -> Option<ModuleStatus> {
        None
    }
}

/// What `daemon status` says of a module.
#[derive(Debug, Serialize, Deserialize)]
pub struct ModuleStatus {
    /// The module's name.
    pub name: String,
    /// The plugin's own version.
    pub version: Option<String>,
    /// The version of the plugin API that it is built for.
    pub api_version: Option<Version>,
    /// The SHA-256 of its component.
    pub digest: Option<String>,
    /// The JSON Schema of its settings, if it declares one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings_schema: Option<Value>,
    /// Whether it can be called.
    pub state: ModuleState,
}

/// Whether a module can be called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModuleState {
    /// A call waits for it.
    Compiling,
    /// It works.
    Ready,
    /// It does not load.
    Broken,
}

impl fmt::Display for ModuleState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
