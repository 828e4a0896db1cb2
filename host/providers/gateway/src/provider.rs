//! The provider.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_dispatch::{ContentProvider, Failure, Gate, Module, Next, Provider, ToolCall, Window};
use toolbay_llm::Models;
use toolbay_policy::Policy;

use crate::calls::{Call, Removed};
use crate::catalog::ServerModule;
use crate::content::Content;
use crate::discovery::Discovery;
use crate::pool::Pool;
use crate::services::Services;

/// Provides one module for each `[servers]` table.
pub struct Gateway {
    pub(crate) services: Arc<Services>,
    pub(crate) pool: Arc<Pool>,
    pub(crate) discovery: Arc<Discovery>,
    content: Content,
}

impl Gateway {
    /// It starts nothing.
    pub fn new(gate: &Gate, models: Arc<Models>) -> Self {
        let services = Arc::new(Services::new(gate.clone(), models));
        let pool = Arc::new(Pool::new(services.clone()));
        let content = Content { services: services.clone(), pool: pool.clone() };
        Self { discovery: Discovery::new(services.clone()), services, pool, content }
    }
}

#[async_trait]
impl Provider for Gateway {
    fn list(&self, config: &Policy) -> Vec<Arc<dyn Module>> {
        self.services.registry.modules(config).into_iter().map(|module| module as _).collect()
    }

    /// The server starts here and not in `wait`, because that takes a permit.
    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        let ToolCall { context, tool, permit, arguments, .. } = call;
        let module = ServerModule::find(&context, &tool.module);
        let definition = module.as_ref().and_then(|module| module.definition(&tool.name));
        let definition = definition.ok_or_else(|| Failure::error(Removed(tool.module.clone())))?;
        let call =
            Call::begin(&self.services, &self.pool, context, permit, Some(definition)).await?;
        call.call_tool(&definition.name, arguments).await.map(Next::Done)
    }

    fn is_outdated(&self) -> bool {
        self.services.registry.is_outdated()
    }

    async fn finish_reloading(&self) {
        self.discovery.begin_for_request(None).await;
    }

    async fn register_ide_window(&self, window: &Window, _: u32) {
        self.discovery.begin_for_request(Some(window)).await;
    }

    async fn run_in_background(&self) {
        self.discovery.keep_up().await;
    }

    fn content(&self) -> Option<&dyn ContentProvider> {
        Some(&self.content)
    }
}
