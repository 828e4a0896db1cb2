//! A plugin's calls of other tools, and its runs of Python. Each call goes through the gate, as the
//! workspace that called the plugin.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use serde_json::json;
use toolbay_dispatch::{Gate, Window};
use toolbay_policy::{Rights, Route};
use toolbay_sandbox::toolbox::{Answer, Script, ScriptOutcome, ToolInfo, Toolbox};
use toolbay_sandbox::{MAX_NESTING, Queue};
use toolbay_types::BoxError;

use crate::call::bare_call;
use crate::interpreter::{self, Interpreter};
use crate::stopwatch::Stopwatch;

const MAX_CALLS: u32 = 1000;

pub(crate) struct NestedCalls {
    gate: Gate,
    interpreter: Arc<Interpreter>,
    /// Already one level deeper than the plugin's own call.
    window: Window,
    /// Shared by a plugin's call, its runs of Python, and all calls below those.
    calls_made: Arc<AtomicU32>,
    /// For a run of Python.
    stopwatch: Option<Arc<Stopwatch>>,
}

#[derive(Debug, thiserror::Error)]
enum NestedCallError {
    #[error(
        "Calls nest at most {MAX_NESTING} deep, and a run of Python counts as one. Look for a skill \
         or a script that calls itself."
    )]
    TooDeep,
    #[error("One call makes at most {MAX_CALLS} calls of other tools.")]
    TooMany,
    #[error("The arguments are not a JSON object: {0}.")]
    Arguments(serde_json::Error),
}

impl NestedCalls {
    pub fn new(gate: &Gate, interpreter: &Arc<Interpreter>, window: Window) -> Self {
        let (gate, interpreter) = (gate.clone(), interpreter.clone());
        let calls_made = window.caller.script_calls.clone().unwrap_or_default();
        Self { gate, interpreter, window, calls_made, stopwatch: None }
    }

    /// The window for one more level, if the pool has reserved an instance for that.
    fn deeper(&self, may_ask: bool) -> Result<Window, NestedCallError> {
        if self.window.caller.depth > MAX_NESTING {
            return Err(NestedCallError::TooDeep);
        }
        Ok(if may_ask { self.window.clone() } else { self.window.unattended() })
    }
}

#[async_trait]
impl Toolbox for NestedCalls {
    async fn call(
        &self,
        name: String,
        arguments: String,
        may_ask: bool,
    ) -> Result<Answer, BoxError> {
        let counted = |made: u32| (made < MAX_CALLS).then_some(made + 1);
        self.calls_made
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, counted)
            .map_err(|_| NestedCallError::TooMany)?;
        let window = self.deeper(may_ask)?;
        let arguments = serde_json::from_str(&arguments).map_err(NestedCallError::Arguments)?;
        let calling = self.gate.call(&window, &name, arguments);
        let reply = match &self.stopwatch {
            Some(stopwatch) => stopwatch.paused_for(calling).await,
            None => calling.await,
        };
        let (text, structured) = reply?.into_result()?;
        Ok(Answer { text, structured: structured.map(|value| value.to_string()) })
    }

    async fn describe(&self, name: String) -> Result<ToolInfo, BoxError> {
        let tool = self.gate.permitted_tool(&self.window.by_route(Route::Indirect), &name).await?;
        let input_schema = json!(tool.input_schema).to_string();
        Ok(ToolInfo { name: tool.name.clone(), input_schema, read_only: tool.read_only })
    }

    async fn has_tool(&self, name: String) -> bool {
        self.gate.has_tool(&self.window, &name).await
    }

    fn workflow_ended(&self, name: &str, succeeded: bool) {
        // Python code has no workflows to count.
        if self.stopwatch.is_none() {
            self.gate.counters().count_skill(self.window.workspace.name(), name, succeeded);
        }
    }

    async fn check_python(&self) -> Result<(), BoxError> {
        Ok(self.interpreter.check_installed().await?)
    }

    async fn run_python(
        &self,
        rights: Arc<Rights>,
        script: Script,
        may_ask: bool,
    ) -> Result<ScriptOutcome, BoxError> {
        let window = self.deeper(may_ask)?;
        let plugin = self.interpreter.loaded().await?;
        let slot = plugin.reserve(window.workspace.local(), Queue::Nested).await;
        // Compiling may have taken seconds, so the gate is asked again.
        let (context, permit) = self.gate.renew(&window, &rights.only_tools()).await?;

        let mut call = bare_call(&self.gate, &context, &rights.action().module, permit.redeem());
        // The code is not the plugin: it neither reads its settings nor speaks for it.
        (call.settings.settings, call.events) = ("{}".into(), Arc::new(drop));
        let stopwatch = Arc::new(Stopwatch::start());
        call.toolbox = Some(Arc::new(Self {
            stopwatch: Some(stopwatch.clone()),
            ..Self::new(&self.gate, &self.interpreter, window.for_script(self.calls_made.clone()))
        }));
        Ok(interpreter::run(slot, call, script, &stopwatch).await?)
    }
}
