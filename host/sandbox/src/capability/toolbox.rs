//! The tools capability. The gate, the audit log and the limit on nesting are a [`Toolbox`]'s.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_types::BoxError;

use super::error::{CapabilityError, denied};
use crate::guest::Guest;

const MAX_CALLS: u32 = 1000;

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

    /// Counts a run of a workflow.
    fn workflow_ended(&self, name: &str, succeeded: bool);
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

#[derive(Debug, thiserror::Error)]
#[error("One call makes at most {MAX_CALLS} calls of other tools.")]
struct TooManyCalls;

impl Guest {
    pub(crate) async fn call_tool(
        &mut self,
        name: String,
        arguments: String,
    ) -> Result<Answer, CapabilityError> {
        self.tool_calls = self.tool_calls.saturating_add(1);
        if self.tool_calls > MAX_CALLS {
            return Err(TooManyCalls.into());
        }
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

    pub(crate) fn toolbox(&self) -> Result<Arc<dyn Toolbox>, CapabilityError> {
        let call = self.call.as_ref().filter(|call| call.rights().tools().is_some());
        call.and_then(|call| call.toolbox.clone()).ok_or_else(|| {
            denied("this call cannot call other tools: it does not declare the need.")
        })
    }
}
