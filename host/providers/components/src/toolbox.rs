//! A plugin's calls of other tools. Each goes through the gate, as the workspace that called the
//! plugin.

use async_trait::async_trait;
use serde_json::json;
use toolbay_dispatch::{Gate, Window};
use toolbay_policy::Route;
use toolbay_sandbox::MAX_NESTING;
use toolbay_sandbox::toolbox::{Answer, ToolInfo, Toolbox};
use toolbay_types::BoxError;

pub(crate) struct NestedCalls {
    pub gate: Gate,
    /// Already one level deeper than the plugin's own call.
    pub window: Window,
}

#[derive(Debug, thiserror::Error)]
enum NestedCallError {
    #[error("Calls nest at most {MAX_NESTING} deep. Look for a skill that calls itself.")]
    TooDeep,
    #[error("The arguments are not a JSON object: {0}.")]
    Arguments(serde_json::Error),
}

#[async_trait]
impl Toolbox for NestedCalls {
    async fn call(
        &self,
        name: String,
        arguments: String,
        may_ask: bool,
    ) -> Result<Answer, BoxError> {
        if self.window.caller.depth > MAX_NESTING {
            return Err(NestedCallError::TooDeep.into());
        }
        let arguments = serde_json::from_str(&arguments).map_err(NestedCallError::Arguments)?;
        let window = if may_ask { &self.window } else { &self.window.unattended() };
        let (text, structured) = self.gate.call(window, &name, arguments).await?.into_result()?;
        Ok(Answer { structured: structured.map(|_| text.clone()), text })
    }

    async fn describe(&self, name: String) -> Result<ToolInfo, BoxError> {
        let tool = self.gate.permitted_tool(&self.window.by_route(Route::Indirect), &name).await?;
        let input_schema = json!(tool.input_schema).to_string();
        Ok(ToolInfo { name: tool.name.clone(), input_schema, read_only: tool.read_only })
    }

    fn workflow_ended(&self, name: &str, succeeded: bool) {
        self.gate.counters().count_skill(self.window.workspace.name(), name, succeeded);
    }
}
