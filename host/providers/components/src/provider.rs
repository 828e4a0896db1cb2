//! The provider.

use std::io;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};
use toolbay_dispatch::services::Workflows;
use toolbay_dispatch::{
    ContentList, ContentProvider, Embedded, Failure, Gate, Message, Module, Next, Provider,
    RequestContext, Reservation, Tool, ToolCall, Window,
};
use toolbay_llm::Models;
use toolbay_policy::{Policy, Route};
use toolbay_sandbox::{Export, Sandbox};
use toolbay_search::Engine;
use toolbay_types::{CompletionRequest, ResourceInfo};

use crate::folder_watch::DataWatches;
use crate::interpreter::{FindInterpreter, Interpreter};
use crate::loader::Loader;
use crate::module::PluginModule;
use crate::runner::{Runner, queue_for};
use crate::shipped::Shipped;
use crate::{advice, completion, prompts, resources, watching};

/// Provides one module for each plugin, shipped or added.
pub struct Components {
    loader: Arc<Loader>,
    runner: Arc<Runner>,
    watches: DataWatches,
}

#[derive(Debug, thiserror::Error)]
#[error("No plugin serves the module {0}. This is a bug in toolbay.")]
struct NoPlugin(String);

impl Components {
    /// Starts a sandbox that keeps compiled plugins under `cache`. Compiling begins with the first
    /// listing. This blocks.
    pub fn new(
        gate: &Gate,
        shipped: &'static [Shipped],
        find_interpreter: FindInterpreter,
        cache: &Path,
        engine: Arc<Engine>,
        models: Arc<Models>,
    ) -> io::Result<Self> {
        let sandbox = Sandbox::new(cache, &gate.places().assets)?;
        let interpreter = Interpreter::new(gate, sandbox.clone(), find_interpreter);
        Ok(Self {
            loader: Loader::new(gate.clone(), shipped, sandbox),
            runner: Runner::new(gate.clone(), engine, models, interpreter).into(),
            watches: DataWatches::default(),
        })
    }

    /// What other providers get briefings, workflows and capsules through.
    pub fn runner(&self) -> Arc<Runner> {
        self.runner.clone()
    }
}

#[async_trait]
impl Provider for Components {
    fn list(&self, config: &Policy) -> Vec<Arc<dyn Module>> {
        self.loader.load(config).into_iter().map(|module| module as _).collect()
    }

    async fn wait(&self, context: &RequestContext, tool: &Tool) -> Result<Reservation, Failure> {
        let module = PluginModule::find(context, &tool.module);
        let module = module.ok_or_else(|| Failure::error(NoPlugin(tool.module.clone())))?;
        let slot = module.reserve(context, queue_for(context, tool.action())).await?;
        Ok(Reservation::new((module, slot)))
    }

    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        self.runner.run_tool(call).await.map(Next::Done)
    }

    fn is_outdated(&self) -> bool {
        self.loader.is_outdated()
    }

    async fn finish_reloading(&self) {
        self.loader.finish_reloading().await;
    }

    async fn advise(&self, context: &RequestContext, tool: &str, failure: &mut Failure) {
        advice::advise(&self.runner, context, tool, failure).await;
    }

    fn content(&self) -> Option<&dyn ContentProvider> {
        Some(self)
    }
}

#[async_trait]
impl ContentProvider for Components {
    fn content_list(&self, context: &RequestContext) -> ContentList {
        let mut prompts = prompts::exported(context);
        prompts.retain(|prompt| context.policy.allows(prompt.action(), Route::Direct));
        let with_resources = PluginModule::exporting(context, Export::Resources);
        ContentList {
            prompts,
            resources_of: with_resources.iter().map(|module| module.name.clone()).collect(),
        }
    }

    async fn generated_prompts(&self, context: &RequestContext) -> Vec<Arc<Tool>> {
        self.runner.permitted(context).await.into_iter().map(|workflow| workflow.prompt).collect()
    }

    async fn prompt(
        &self,
        context: &RequestContext,
        name: &str,
        arguments: &Map<String, Value>,
    ) -> Option<Result<Vec<Message>, Failure>> {
        prompts::get(&self.runner, context, name, arguments.clone()).await
    }

    async fn resources(&self, context: &RequestContext) -> Vec<ResourceInfo> {
        resources::list(&self.runner, context).await
    }

    async fn read_resource(
        &self,
        context: &RequestContext,
        uri: &str,
    ) -> Option<Result<Embedded, Failure>> {
        let module = resources::owner_of(context, uri)?;
        Some(resources::read(&self.runner, &context.window, &module.name, uri).await)
    }

    async fn complete(
        &self,
        context: &RequestContext,
        request: &CompletionRequest,
    ) -> Option<Result<Vec<String>, Failure>> {
        completion::complete(&self.runner, context, request).await
    }

    async fn watch(&self, window: &Window) {
        watching::watch(&self.runner, &self.watches, window).await;
    }
}
