//! One call into a plugin: what it runs with, and what is made of its result.

use std::sync::Arc;

use serde_json::Value;
use toolbay_policy::{Permit, Refusal, Rights};
use toolbay_sandbox::{Authority, Call, CallError, Output, Queue, Reauthorize};

use crate::dispatch::{Failure, Scene};
use crate::module::Module;
use crate::{Reply, Tool, documents, model, toolbox};

impl Scene<'_> {
    pub fn prepare(&self, module: &Arc<Module>, permit: Rights) -> Result<Call, Failure> {
        let permit = self
            .with_data(&module.name, permit)
            .map_err(|message| Failure::failed("error", message))?;
        let has_library = permit.search() && permit.data().is_some();
        let call = Call {
            summarizer: permit.model().then(|| model::for_tool_call(self)),
            library: None,
            toolbox: permit.tools().map(|route| toolbox::for_call(self, route)),
            reporter: self.window.caller.reporter.clone(),
            canned: self.window.canned.clone(),
            events: {
                let events = self.host.events.clone();
                Arc::new(move |event| _ = events.send(event.into()))
            },
            authority: Authority::new(permit, Renewal(self.host.clone(), self.window.clone())),
            module: module.name.clone(),
            project: self.window.workspace.project(&self.standing),
            settings: self.snapshot.config.policy.plugin(&module.name),
            environment: self.window.environment.clone(),
        };
        Ok(Call {
            library: has_library.then(|| documents::for_call(self, module, call.clone())),
            ..call
        })
    }

    pub async fn reserve(
        &self,
        plugin: &Arc<toolbay_sandbox::Plugin>,
        has_tools: bool,
    ) -> toolbay_sandbox::Slot {
        let queue = match (self.window.caller.depth, has_tools) {
            (1.., _) => Queue::Nested,
            (0, true) => Queue::Chain,
            (0, false) => Queue::Single,
        };
        plugin.reserve(queue).await
    }

    /// `name` is what was called.
    pub fn failure(&self, name: &str, module: &str, error: &CallError) -> Failure {
        let stopped = |outcome, advice: &str| {
            Failure::failed(outcome, format!("{name} was stopped: {error}.\n{advice}"))
        };
        let raise =
            |key| format!("Ask for less, or the user can raise {key} under [plugins.{module}].");
        match error {
            CallError::Failed(message) => {
                // A granted folder that is missing is a likely cause, which the guest cannot know.
                let missing = self.standing.missing_folders(module);
                Failure::failed("error", [vec![message.clone()], missing].concat().join("\n"))
            }
            CallError::Denied(message) => Failure::refused("capability", message.clone()),
            CallError::Revoked(refusal) => self.refused(refusal),
            CallError::Deadline(_) => stopped("deadline", &raise("timeout_ms")),
            CallError::Memory(_) => stopped("memory", &raise("memory_mb")),
            CallError::Transfer => stopped("output", "Ask for less."),
            CallError::Crashed(_) => {
                stopped("crash", &format!("This is a bug in the plugin {module}."))
            }
        }
    }

    pub async fn run(
        &self,
        module: &Arc<Module>,
        plugin: toolbay_sandbox::Slot,
        tool: &Tool,
        permit: Rights,
        arguments: &Value,
    ) -> Result<Reply, Failure> {
        let call = self.prepare(module, permit)?;
        let Tool { name, module, .. } = tool;
        let output = plugin
            .call(call, name, &arguments.to_string())
            .await
            .map_err(|error| self.failure(name, module, &error))?;

        let unusable = |problem| {
            Failure::failed(
                "bad_result",
                format!(
                    "{name} gave an unusable result: {problem}.\nThis is a bug in the plugin {module}."
                ),
            )
        };
        let mut reply = match output {
            Output::Text(text) => Reply::text(text),
            Output::Structured(json) => Reply::json(&json).map_err(unusable)?,
            Output::Content(json) => Reply::blocks(&json).map_err(unusable)?,
        };
        match tool.check_result(reply.structured()) {
            // It is the cut that broke the schema, and only an error may do without one.
            Err(_) if reply.is_cut() => reply = Reply::error(reply.into_parts().0.join("\n")),
            checked => checked.map_err(unusable)?,
        }
        Ok(reply)
    }
}

pub(crate) struct Renewal(pub Arc<crate::Host>, pub crate::Window);

#[async_trait::async_trait]
impl Reauthorize for Renewal {
    async fn reauthorize(&self, rights: &Rights) -> Result<Permit, Refusal> {
        self.0.scene(&self.1).await.standing.authorize(rights.action(), rights.route())
    }
}
