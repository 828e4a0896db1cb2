//! Running a plugin's tool: what it is given, and what is made of its result.

use std::sync::Arc;

use toolbay_dispatch::{Failure, Gate, Output, RequestContext, ToolCall};
use toolbay_llm::Models;
use toolbay_policy::{Action, Capability, Need, Permit, Route};
use toolbay_sandbox::{self as sandbox, Call, Queue, Slot};
use toolbay_search::Engine;

use crate::call::bare_call;
use crate::client::CallClient;
use crate::data::redeem_with_data;
use crate::documents::{CallLibrary, DocumentStores};
use crate::failure::failure_of;
use crate::interpreter::Interpreter;
use crate::module::PluginModule;
use crate::summarizer::CallSummarizer;
use crate::toolbox::NestedCalls;

/// Runs plugins. Other providers get briefings, workflows and capsules through it.
pub struct Runner {
    pub(crate) gate: Gate,
    models: Arc<Models>,
    stores: Arc<DocumentStores>,
    interpreter: Arc<Interpreter>,
}

/// Which of a plugin's queues an action waits in.
pub(crate) fn queue_for(context: &RequestContext, action: &Action) -> Queue {
    match context.window.caller.depth {
        0 if action.needs.has(Capability::Tools) => Queue::Chain,
        0 if action.read_only => Queue::Read,
        0 => Queue::Write,
        1.. => Queue::Nested,
    }
}

impl Runner {
    pub(crate) fn new(
        gate: Gate,
        engine: Arc<Engine>,
        models: Arc<Models>,
        interpreter: Arc<Interpreter>,
    ) -> Self {
        Self {
            stores: DocumentStores::new(gate.places(), engine).into(),
            gate,
            models,
            interpreter,
        }
    }

    /// Starts a permit's action: a call with all that its rights let it reach.
    pub(crate) async fn prepare(
        &self,
        context: &RequestContext,
        module: &Arc<PluginModule>,
        permit: Permit,
    ) -> Result<Call, Failure> {
        let (gate, window) = (&self.gate, &context.window);
        let rights = redeem_with_data(gate, context, permit).await?;
        let mut call = bare_call(gate, context, &module.name, rights);
        call.client = Some(Arc::new(CallClient {
            gate: gate.clone(),
            models: self.models.clone(),
            window: window.clone(),
            module: module.name.clone(),
        }));
        let rights = call.rights();
        for capability in rights.action().needs.iter().map(Need::capability) {
            match capability {
                Capability::Model => {
                    call.summarizer = Some(Arc::new(CallSummarizer {
                        gate: gate.clone(),
                        models: self.models.clone(),
                        context: context.clone(),
                        action: rights.action().clone(),
                        route: rights.route(),
                    }));
                }
                Capability::Search if rights.data().is_some() => {
                    // Extraction may outlast the call, and must not keep its window open.
                    let mut context = context.clone();
                    context.window = window.detached();
                    let (gate, stores, module) =
                        (gate.clone(), self.stores.clone(), module.clone());
                    call.library = Some(Arc::new(CallLibrary { gate, stores, context, module }));
                }
                Capability::Tools => {
                    let nested =
                        |route| NestedCalls::new(gate, &self.interpreter, window.nested(route));
                    call.toolbox = rights.tools().map(|route| Arc::new(nested(route)) as _);
                }
                // Without data, a plugin has no documents to search.
                Capability::Search => {}
                // The sandbox serves these by itself.
                Capability::Files
                | Capability::Git
                | Capability::Data
                | Capability::Cluster
                | Capability::Http
                | Capability::Sampling
                | Capability::Server => {}
            }
        }
        Ok(call)
    }

    pub(crate) async fn run_tool(&self, call: ToolCall) -> Result<Output, Failure> {
        let ToolCall { context, tool, permit, reservation, arguments } = call;
        let (module, slot): (Arc<PluginModule>, Slot) = reservation.into_inner()?;
        let mut call = self.prepare(&context, &module, permit).await?;
        // A person at a terminal may be the plugin's author. A model would only be distracted.
        let caller = &context.window.caller;
        call.shows_printed = caller.client.is_none() && caller.route == Route::Direct;
        match slot.call(call, &tool.name, &arguments.to_string()).await {
            Ok(sandbox::Output::Text(text)) => Ok(Output::Text(text)),
            Ok(sandbox::Output::Structured(json)) => Ok(Output::Json(json)),
            Ok(sandbox::Output::Content(json)) => Ok(Output::Blocks(json)),
            Err(error) => Err(failure_of(&context, &tool.name, &tool.module, error).await),
        }
    }
}
