//! A plugin's calls of other tools. Each goes the way of any call, as the workspace that called the plugin.

use std::sync::Arc;

use toolbay_policy::Route;
use toolbay_sandbox::toolbox::{Answer, ToolInfo, Toolbox};

use crate::dispatch::Scene;
use crate::window::Caller;
use crate::{Host, Window};

/// How many calls may wait for one another. The sandbox keeps room for that many.
const MAX_DEPTH: u8 = 4;

struct ForCall {
    host: Arc<Host>,
    window: Window,
}

pub(crate) fn for_call(scene: &Scene<'_>, route: Route) -> Arc<dyn Toolbox> {
    let outer = &scene.window.caller;
    // Progress is the outer call's to report.
    let caller =
        Caller { route, depth: outer.depth + 1, persona: outer.persona.clone(), reporter: None };
    Arc::new(ForCall { host: scene.host.clone(), window: scene.window.for_caller(caller) })
}

#[async_trait::async_trait]
impl Toolbox for ForCall {
    async fn call(
        &self,
        name: String,
        arguments: String,
    ) -> Result<Answer, toolbay_types::BoxError> {
        let answer: Result<_, String> = async move {
            if self.window.caller.depth > MAX_DEPTH {
                return Err(format!(
                    "Calls nest at most {MAX_DEPTH} deep. Look for a skill that calls itself."
                ));
            }
            let arguments = serde_json::from_str(&arguments)
                .map_err(|error| format!("The arguments are not a JSON object: {error}."))?;
            let reply = self.host.call_for_result(&self.window, &name, arguments).await;
            let (text, structured) = reply.map_err(|failure| failure.message)?.into_result()?;
            Ok(Answer { structured: structured.map(|_| text.clone()), text })
        }
        .await;
        Ok(answer?)
    }

    async fn describe(&self, name: String) -> Result<ToolInfo, toolbay_types::BoxError> {
        let answer: Result<_, String> = async move {
            let window = self
                .window
                .for_caller(Caller { route: Route::Indirect, ..self.window.caller.clone() });
            let tool = self
                .host
                .permitted_tool(&window, &name)
                .await
                .map_err(|failure| failure.message)?;
            let input_schema = serde_json::json!(tool.input_schema).to_string();
            Ok(ToolInfo { name: tool.name.clone(), input_schema, read_only: tool.read_only })
        }
        .await;
        Ok(answer?)
    }

    fn workflow_ended(&self, name: &str, succeeded: bool) {
        self.host.counters.count_skill(self.window.workspace.name(), name, succeeded);
    }
}
