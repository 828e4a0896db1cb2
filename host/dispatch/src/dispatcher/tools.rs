//! Starting the providers, and listing and calling their tools.

use std::any::Any;
use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::task::JoinSet;
use toolbay_os::blocking;
use toolbay_policy::{Places, Policy};

use crate::context::RequestContext;
use crate::failure::Failure;
use crate::gate::state::Gate;
use crate::outcome::Outcome;
use crate::provider::Provider;
use crate::result::reply::Reply;
use crate::tool::Tool;
use crate::window::Window;

/// How often the configuration and the providers' files are looked at. Unlike a file watcher, a
/// `stat` is not fooled by links, missing folders or network drives, and it cannot run out of
/// watches.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// Serves every workspace of one toolbay home. It knows no protocol, and has no current workspace.
pub struct Dispatcher {
    pub(crate) gate: Gate,
    pub(crate) providers: Arc<[Arc<dyn Provider>]>,
}

/// The providers, in the order that their tools are listed.
pub type Providers = Vec<Arc<dyn Provider>>;

impl Dispatcher {
    /// Reads the configuration, and lists the tools of the providers that `register` makes.
    /// `register` may block.
    pub async fn start(
        places: Places,
        register: impl FnOnce(&Gate) -> io::Result<Providers> + Send + 'static,
    ) -> io::Result<Arc<Self>> {
        blocking(move || {
            let gate = Gate::new(places);
            let providers = register(&gate)?.into();
            gate.connect(&providers);
            Ok(Arc::new(Self { gate, providers }))
        })
        .await
    }

    /// Follows the configuration and does the providers' background work, until the future is
    /// dropped.
    pub async fn run_in_background(self: Arc<Self>) {
        // A task for each, so that a panic in one leaves the others running.
        let mut tasks = JoinSet::new();
        for provider in &*self.providers {
            let provider = provider.clone();
            tasks.spawn(async move { provider.run_in_background().await });
        }
        tasks.spawn(self.gate.clone().keep_up());
        tasks.spawn(async move {
            loop {
                self.refresh_if_outdated().await;
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        });
        while let Some(ended) = tasks.join_next().await {
            if let Err(error) = ended {
                tracing::error!("background work has stopped: {error}");
            }
        }
    }

    /// The gate, for workspaces and for changes to the lists.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// The registered provider of a type, for a command that is particular to it.
    pub fn provider<T: Provider>(&self) -> Option<&T> {
        self.providers.iter().find_map(|provider| (&**provider as &dyn Any).downcast_ref())
    }

    /// The configuration of this moment, or the last valid one.
    pub async fn config(&self) -> Arc<Policy> {
        self.gate.snapshot().await.config.policy.clone()
    }

    /// Marks a window as that of an IDE, which runs in `process`, and starts its workspace's
    /// background work.
    pub async fn register_ide_window(&self, window: &Window, process: u32) {
        for provider in &*self.providers {
            provider.register_ide_window(window, process).await;
        }
        window.workspace.windows.send_modify(|windows| windows.mark_as_ide(&window.environment));
    }

    /// The tools that a window's client should list. This never waits for a module to load.
    pub async fn list(&self, window: &Window) -> Vec<Arc<Tool>> {
        let context = self.gate.context(window).await;
        if window.each_root().len() > 1 { self.list_roots(&context) } else { context.listed() }
    }

    /// Calls a tool. A refusal or a failure is a reply too; only a name that no tool has is an
    /// error.
    pub async fn call(
        &self,
        window: &Window,
        name: &str,
        mut arguments: Map<String, Value>,
    ) -> Result<Reply, Failure> {
        let root = self.take_root(window, name, &mut arguments).await;
        let (window, result) = match root {
            Ok(root) => {
                let window = root.map_or(Cow::Borrowed(window), Cow::Owned);
                let result = self.gate.call(&window, name, arguments).await;
                (window, result)
            }
            Err(failure) => (Cow::Borrowed(window), Err(failure)),
        };
        let snapshot = self.gate.0.current.borrow().clone();
        let notice = snapshot.config.notice.clone();
        match result {
            Ok(reply) => Ok(reply.with_notice(notice)),
            Err(failure)
                if failure.outcome() == Outcome::UnknownTool
                    && snapshot.catalog.tool(name).is_none() =>
            {
                Err(failure.with_notes(notice))
            }
            Err(failure) => {
                let context = self.gate.context(&window).await;
                let notes = self.root_notes(&context, name, &failure);
                Ok(context.error_reply(failure.with_notes(notes).to_string()).with_notice(notice))
            }
        }
    }

    /// Records a request that has failed before it reached the gate.
    pub(super) fn record_unstarted(
        &self,
        context: &RequestContext,
        label: String,
        failure: &Failure,
    ) {
        let mut entry = self.gate.0.audit.begin(context.workspace().name());
        entry.record.tool = label;
        entry.record.note_decision(context, None);
        entry.record.conclude(Some(failure));
    }

    /// Everything that is wrong for a window.
    pub async fn warnings(&self, window: &Window) -> Vec<String> {
        let (gate, context) = (self.gate.clone(), self.gate.context(window).await);
        let collect = move || context.notice().into_iter().chain(gate.warnings(&context)).collect();
        window.workspace.threads().run(collect).await
    }

    /// Waits for the modules whose files have just changed. A command that follows a build means
    /// the new one.
    pub async fn finish_reloading(&self) {
        self.refresh_if_outdated().await;
        for provider in &*self.providers {
            provider.finish_reloading().await;
        }
    }

    /// How long the daemon should stay up with no client. None while a provider has work to do.
    pub fn idle_exit(&self) -> Option<Duration> {
        let is_idle = !self.providers.iter().any(|provider| provider.has_background_work());
        is_idle.then(|| Duration::from_secs(self.gate.last_config().daemon().idle_exit_seconds))
    }

    /// Writes out the audit records and the statistics that are waiting.
    pub async fn flush(&self) {
        let state = self.gate.0.clone();
        blocking(move || {
            state.audit.flush();
            state.counters.flush();
        })
        .await;
    }

    async fn refresh_if_outdated(&self) {
        self.gate.snapshot().await;
        let providers = self.providers.clone();
        if blocking(move || providers.iter().any(|provider| provider.is_outdated())).await {
            self.gate.refresh().await;
        }
    }
}
