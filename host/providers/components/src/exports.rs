//! Running a plugin's optional exports through the gate.

use std::sync::Arc;

use serde_json::Value;
use toolbay_dispatch::{
    Allowed, Failure, Module, Outcome, RequestContext, Resolved, Window, Work, prompt_label,
    resource_label, scheme_of,
};
use toolbay_policy::{Action, Need, Route};
use toolbay_sandbox::{Call, CallError, Queue, Slot};

use crate::failure::failure_of;
use crate::module::PluginModule;
use crate::runner::{Runner, queue_for};

/// What an export is run for. That decides what the gate is asked, and whether the run is audited.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// The host's own reading, such as a briefing.
    Reading,
    /// Advice on an error.
    Advice,
    /// A client's request for this prompt, with these arguments.
    Prompt(&'a str, &'a Value),
    /// A client's request for the resource at this URI.
    Resource(&'a str),
}

struct ExportCall<'a, Function> {
    runner: &'a Runner,
    module: &'a str,
    purpose: Purpose<'a>,
    function: Function,
}

#[derive(Debug, thiserror::Error)]
#[error("There is no such {kind}: {name}.")]
struct NotFound {
    kind: &'static str,
    name: String,
}

impl Runner {
    /// Runs an export that counts as reading, and is not audited.
    pub(crate) async fn run_read_only_export<
        T: Send,
        Running: Future<Output = Result<T, CallError>> + Send,
    >(
        &self,
        window: &Window,
        module: &str,
        function: impl FnOnce(Slot, Call) -> Running + Send + Sync,
    ) -> Result<T, Failure> {
        self.run_export(window, module, Purpose::Reading, function).await
    }

    /// `function` calls the export in the slot that was reserved for it.
    pub(crate) async fn run_export<
        T: Send,
        Running: Future<Output = Result<T, CallError>> + Send,
    >(
        &self,
        window: &Window,
        module: &str,
        purpose: Purpose<'_>,
        function: impl FnOnce(Slot, Call) -> Running + Send + Sync,
    ) -> Result<T, Failure> {
        let work = ExportCall { runner: self, module, purpose, function };
        match purpose {
            // The host wants these for itself, and soon.
            Purpose::Reading | Purpose::Advice => self.gate.run(&window.unattended(), work).await,
            Purpose::Prompt(name, _) => {
                self.gate.run_audited(window, prompt_label(name), work).await
            }
            Purpose::Resource(uri) => {
                self.gate.run_audited(window, resource_label(uri), work).await
            }
        }
    }
}

impl<Function> ExportCall<'_, Function> {
    fn action(&self, module: &PluginModule) -> Option<Arc<Action>> {
        let described = module.description()?;
        match self.purpose {
            Purpose::Reading | Purpose::Resource(_) => Some(described.reading.clone()),
            // An error can quote what its tool has read, so only a plugin that could call the tool
            // hears it.
            Purpose::Advice => Some(
                Action::reading("Advice", self.module, module.needs().with(Need::Tools)).into(),
            ),
            Purpose::Prompt(name, _) => {
                Some(described.prompts.iter().find(|prompt| prompt.name == name)?.action().clone())
            }
        }
    }

    /// What an error calls it, and of what kind that is.
    fn subject(&self) -> (&'static str, &str) {
        match self.purpose {
            Purpose::Reading | Purpose::Advice => ("module", self.module),
            Purpose::Prompt(name, _) => ("prompt", name),
            Purpose::Resource(uri) => ("resource", scheme_of(uri)),
        }
    }
}

impl<T: Send, Running, Function> Work for ExportCall<'_, Function>
where
    Function: FnOnce(Slot, Call) -> Running + Send + Sync,
    Running: Future<Output = Result<T, CallError>> + Send,
{
    type Target = PluginModule;
    type Reservation = Slot;
    type Output = T;

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<PluginModule>>, Failure> {
        let module = PluginModule::find(context, self.module);
        let Some((action, target)) =
            module.and_then(|module| Some((self.action(&module)?, module)))
        else {
            let (kind, name) = self.subject();
            return Err(Failure::refused(
                Outcome::UnknownTool,
                NotFound { kind, name: name.into() },
            ));
        };
        Ok(Some(Resolved { target, action, route: Route::Direct }))
    }

    fn arguments(&mut self, _: &PluginModule) -> Result<Option<&Value>, Failure> {
        Ok(match self.purpose {
            Purpose::Prompt(_, arguments) => Some(arguments),
            Purpose::Reading | Purpose::Advice | Purpose::Resource(_) => None,
        })
    }

    async fn wait(
        &mut self,
        context: &RequestContext,
        module: &Arc<PluginModule>,
    ) -> Result<Slot, Failure> {
        let queue = match self.action(module).map(|action| queue_for(context, &action)) {
            // An advisor must have the need `tools`, but calls none.
            Some(Queue::Chain) if matches!(self.purpose, Purpose::Advice) => Queue::Read,
            queue => queue.unwrap_or(Queue::Read),
        };
        module.reserve(context, queue).await
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<T, Failure> {
        let Allowed { context, target: module, reservation: slot, permit } = allowed;
        let mut call = self.runner.prepare(&context, &module, permit).await?;
        if matches!(self.purpose, Purpose::Advice) {
            // If a call by the advisor failed, the advisor would be asked about that in turn.
            (call.toolbox, call.reporter) = (None, None);
        }
        let name = self.subject().1.to_owned();
        let error = match (self.function)(slot, call).await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        Err(failure_of(&context, &name, &module.name, error).await)
    }
}
