//! The tools capability. The gate, the audit log, the limits and Python are a [`Toolbox`]'s.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_policy::Rights;
use toolbay_types::BoxError;

use super::error::{CapabilityError, denied};
use crate::guest::Guest;

/// The other tools, as one call may reach them.
#[async_trait]
pub trait Toolbox: Send + Sync {
    /// Runs a tool, on what the guest claims is a JSON object. Without `may_ask`, a tool that the user
    /// must confirm is refused.
    async fn call(
        &self,
        name: String,
        arguments: String,
        may_ask: bool,
    ) -> Result<Answer, BoxError>;

    /// Describes a tool, if the gate would allow it.
    async fn describe(&self, name: String) -> Result<ToolInfo, BoxError>;

    /// Whether any module has a tool.
    async fn has_tool(&self, name: String) -> bool;

    /// Counts a run of a workflow.
    fn workflow_ended(&self, name: &str, succeeded: bool);

    /// Fails if there is no Python interpreter.
    async fn check_python(&self) -> Result<(), BoxError>;

    /// Runs Python for a call that has these rights. The code can only call tools, as `call` would.
    async fn run_python(
        &self,
        rights: Arc<Rights>,
        script: Script,
        may_ask: bool,
    ) -> Result<ScriptOutcome, BoxError>;
}

/// Python code to run.
#[derive(Debug)]
pub struct Script {
    /// Its source.
    pub code: String,
    /// Its globals, as what the guest claims is a JSON object.
    pub variables: String,
}

/// What a [`Script`] has left.
#[derive(Debug)]
pub struct ScriptOutcome {
    /// Its variable `result`, as JSON.
    pub value: String,
    /// What it printed.
    pub output: String,
}

/// Another tool's result.
#[derive(Debug, Clone)]
pub struct Answer {
    /// As text.
    pub text: String,
    /// As JSON, if it has a structure.
    pub structured: Option<String>,
}

/// Another tool.
#[derive(Debug, Clone)]
pub struct ToolInfo {
    /// The name that it is listed under.
    pub name: String,
    /// The JSON Schema of its arguments.
    pub input_schema: String,
    /// It changes nothing.
    pub read_only: bool,
}

impl Guest {
    pub(crate) async fn call_tool(
        &mut self,
        name: String,
        arguments: String,
    ) -> Result<Answer, CapabilityError> {
        let toolbox = self.toolbox()?;
        // Other workspaces may be waiting for the lock, and a person can take minutes.
        toolbox.call(name, arguments, !self.holds_lock).await.map_err(CapabilityError::Failed)
    }

    pub(crate) async fn describe_tool(
        &mut self,
        name: String,
    ) -> Result<ToolInfo, CapabilityError> {
        let toolbox = self.toolbox()?;
        toolbox.describe(name).await.map_err(CapabilityError::Failed)
    }

    pub(crate) async fn has_tool(&mut self, name: String) -> Result<bool, CapabilityError> {
        let toolbox = self.toolbox()?;
        Ok(toolbox.has_tool(name).await)
    }

    pub(crate) async fn check_python(&mut self) -> Result<(), CapabilityError> {
        let toolbox = self.toolbox()?;
        toolbox.check_python().await.map_err(CapabilityError::Failed)
    }

    pub(crate) async fn run_python(
        &mut self,
        script: Script,
    ) -> Result<ScriptOutcome, CapabilityError> {
        let (toolbox, rights) = self.toolbox_and_rights()?;
        toolbox.run_python(rights, script, !self.holds_lock).await.map_err(CapabilityError::Failed)
    }

    pub(crate) fn toolbox(&self) -> Result<Arc<dyn Toolbox>, CapabilityError> {
        self.toolbox_and_rights().map(|(toolbox, _)| toolbox)
    }

    fn toolbox_and_rights(&self) -> Result<(Arc<dyn Toolbox>, Arc<Rights>), CapabilityError> {
        let toolbox = self.call.as_ref().and_then(|call| call.toolbox.clone());
        toolbox.zip(self.rights().filter(|rights| rights.tools().is_some())).ok_or_else(|| {
            denied("this call cannot call other tools: it does not declare the need.")
        })
    }
}
