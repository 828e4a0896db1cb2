//! The provider, and the commands `index` and `analyze`.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_dispatch::services::CodeSearch;
use toolbay_dispatch::{
    Failure, Gate, Module, NativeModule, Next, Provider, RequestContext, ToolCall, Window,
    Workspace,
};
use toolbay_os::blocking;
use toolbay_policy::{Policy, Rights, Route};
use toolbay_search::{Index, Status};

use crate::module::{INDEXING, SEARCHING};
use crate::shared::{ProviderState, Sources, WorkspaceState};
use crate::tools;
use crate::tools::lookup::Request;
use crate::tools::search::relevant_code;
use crate::upkeep::{follow_changes, history_access, open_index, start_update};

/// Provides the module `workspace`, and keeps the indexes and capsules fresh.
pub struct Code {
    module: Arc<NativeModule<Request>>,
    shared: Arc<ProviderState>,
}

/// What `init` and `analyze` need to know of a workspace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Analysis {
    /// Its canonical path.
    pub workspace: String,
    /// Globs for the apps that detection finds.
    pub suggested_globs: Vec<String>,
}

impl Code {
    /// Opens no index yet.
    pub fn new(gate: &Gate, sources: Sources) -> Self {
        let shared = ProviderState { gate: gate.clone(), sources };
        Self { module: tools::module().into(), shared: shared.into() }
    }

    /// Indexes a workspace and says how far that is. With `awaited`, its vectors come first.
    pub async fn index_status(&self, window: &Window, awaited: bool) -> Result<Status, Failure> {
        self.ask_index(window, move |index| index.status(awaited)).await
    }

    /// Detects a workspace's apps.
    pub async fn analyze(&self, window: &Window) -> Result<Analysis, Failure> {
        let suggested_globs = self.ask_index(window, Index::suggested_globs).await?;
        Ok(Analysis { workspace: window.workspace.name(), suggested_globs })
    }

    /// Asks the workspace's index, which may block, and asks again if the rules have changed
    /// meanwhile.
    async fn ask_index<T: Send + 'static>(
        &self,
        window: &Window,
        ask: impl Fn(&Index) -> T + Copy + Send + 'static,
    ) -> Result<T, Failure> {
        let gate = &self.shared.gate;
        loop {
            let (context, permit) = match gate.permit(window, &INDEXING, Route::Direct).await {
                Ok(allowed) => allowed,
                Err(refusal) => return Err(refusal.with_notes(gate.context(window).await.notice())),
            };
            let view = open_index(&self.shared, window, permit.redeem().into()).await?;
            let history = history_access(&self.shared, window, &view).await;
            let asking = window.workspace.threads().run(move || {
                view.index.set_history_access(history);
                ask(&view.index)
            });
            let answer = asking.await;
            if gate.is_current(&context).await {
                return Ok(answer);
            }
        }
    }

    fn request(&self, context: RequestContext, rights: Rights) -> Request {
        Request { shared: self.shared.clone(), context, rights: rights.into() }
    }
}

#[async_trait]
impl Provider for Code {
    fn list(&self, config: &Policy) -> Vec<Arc<dyn Module>> {
        self.shared.sources.engine.configure(config.search());
        vec![self.module.clone()]
    }

    /// These tools need their rights before they can wait for the index and the model. They are
    /// safe to repeat, so a result is dropped and made again if the rules have changed by the time
    /// it is ready.
    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        let (context, retry) = (call.context.clone(), call.retry());
        let result = self.module.run(call, |context, rights| self.request(context, rights)).await;
        if self.shared.gate.is_current(&context).await { result } else { Ok(retry) }
    }

    async fn register_ide_window(&self, window: &Window, process: u32) {
        let (models, noted) = (self.shared.sources.models.clone(), window.clone());
        blocking(move || {
            models.note_ide_window(noted.workspace.name(), &noted.environment, process)
        })
        .await;
        if window.workspace.is_project() {
            WorkspaceState::of(&window.workspace).wants_index.store(true, Ordering::Relaxed);
            // The window's first request does not wait for its index to open.
            start_update(&self.shared, &window.workspace);
        }
    }

    async fn run_in_background(&self) {
        follow_changes(&self.shared).await;
    }

    fn describe_workspace(&self, workspace: &Workspace, description: &mut Value) {
        let index = WorkspaceState::of(workspace).indexes.lock().get(&None).cloned();
        description["index"] = json!(index.map(|index| index.status(false)));
    }
}

#[async_trait]
impl CodeSearch for Code {
    async fn relevant_code(&self, window: &Window, message: &str) -> Option<Vec<Value>> {
        if !window.workspace.is_project() {
            return None;
        }
        let gate = &self.shared.gate;
        let (context, permit) = gate.permit(window, &SEARCHING, Route::Indirect).await.ok()?;
        let hits =
            relevant_code(self.request(context.clone(), permit.redeem()), message).await.ok()?;
        gate.is_current(&context).await.then_some(hits)
    }
}
