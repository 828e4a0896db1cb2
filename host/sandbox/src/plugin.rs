//! A compiled plugin, and one call of it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, broadcast};
use toolbay_os::Environment;
use toolbay_policy::{PluginSettings, Rights};
use wasmtime::component::InstancePre;
use wasmtime::{Store, Trap};

use crate::bindings::PluginPre;
use crate::bindings::exports::toolbay::plugin::tools;
use crate::guest::{Guest, MAX_TRANSFER_BYTES, OutOfMemory};
use crate::search::Library;
use crate::toolbox::Toolbox;
use crate::{Binary, CannedReply, Emitted, LoadError, Manifest, Reporter, Sandbox, Summarizer};

/// How many calls of one plugin run at once, so that a stuck one leaves room for the others.
const INSTANCES: usize = 16;
const MANIFEST_DEADLINE: Duration = Duration::from_secs(10);
const MANIFEST_MEMORY_MB: u64 = 256;

/// Everything that one call runs with.
#[derive(Debug, Clone)]
pub struct Call {
    /// What the gate allowed.
    pub rights: Arc<Rights>,
    /// The module's name in the configuration.
    pub module: String,
    /// The workspace's project.
    pub project: String,
    /// The module's settings and limits.
    pub settings: PluginSettings,
    /// For the programs that the host runs on the call's behalf.
    pub environment: Environment,
    /// For a call whose permit has the model.
    pub summarizer: Option<Arc<dyn Summarizer>>,
    /// For one whose permit has search.
    pub library: Option<Arc<dyn Library>>,
    /// For one whose permit has other tools.
    pub toolbox: Option<Arc<dyn Toolbox>>,
    /// Another call waits for it. In a queue behind that one's kind, it might never start.
    pub is_nested: bool,
    /// Where its progress and its log go, if the client wants them.
    pub reporter: Option<Reporter>,
    /// What stands in for the network, in a plugin's test.
    pub canned: Option<Arc<[CannedReply]>>,
    /// Where its events go.
    pub events: broadcast::Sender<Arc<Emitted>>,
}

/// What a tool answered.
#[derive(Debug)]
pub enum Output {
    /// Text.
    Text(String),
    /// What the guest claims is a JSON object.
    Structured(String),
    /// What the guest claims is a JSON list of content blocks.
    Content(String),
}

/// Why a call gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The tool's own message.
    #[error("{0}")]
    Failed(String),
    /// The tool failed because the host refused it something: its message, and the host's reason.
    #[error("{0}")]
    Denied(String),
    /// It ran past its deadline.
    #[error("it ran past its deadline of {} ms", .0.as_millis())]
    Deadline(Duration),
    /// It ran past its memory cap, in MiB.
    #[error("it used more than its {0} MiB of memory")]
    Memory(u64),
    /// It handed the host more than the host accepts.
    #[error("it produced more than {} MiB at once", MAX_TRANSFER_BYTES >> 20)]
    Transfer,
    /// It trapped.
    #[error("it crashed: {0}")]
    Crashed(String),
}

/// A plugin that is ready to be instantiated.
pub struct Plugin {
    sandbox: Arc<Sandbox>,
    linked: PluginPre<Guest>,
    slots: Semaphore,
}

impl Plugin {
    pub(crate) fn new(sandbox: Arc<Sandbox>, linked: PluginPre<Guest>) -> Self {
        Self { sandbox, linked, slots: Semaphore::new(INSTANCES) }
    }

    /// Asks the plugin for its manifest, in an instance that is granted nothing.
    pub async fn describe(&self, binary: &Binary) -> Result<Manifest, LoadError> {
        let ask = async |store: &mut Store<Guest>| {
            let plugin = self.linked.instantiate_async(&mut *store).await?;
            plugin.toolbay_plugin_tools().call_manifest(store).await.map(Ok)
        };
        let json = self.run(None, ask).await;
        let json = json.map_err(|error| LoadError::Manifest(error.to_string()))?;
        let manifest = Manifest::parse(&json)?;
        self.sandbox.cache.store_manifest(binary, &json);
        Ok(manifest)
    }

    /// Runs a tool in a fresh instance. Dropping the future stops the guest.
    pub async fn call(&self, call: Call, tool: &str, arguments: &str) -> Result<Output, CallError> {
        let ask = async |store: &mut Store<Guest>| {
            let plugin = self.linked.instantiate_async(&mut *store).await?;
            plugin.toolbay_plugin_tools().call_call(store, tool, arguments).await
        };
        Ok(match self.run(Some(call.into()), ask).await? {
            tools::Output::Text(text) => Output::Text(text),
            tools::Output::Structured(json) => Output::Structured(json),
            tools::Output::Content(json) => Output::Content(json),
        })
    }

    pub(crate) fn instance_pre(&self) -> InstancePre<Guest> {
        self.linked.instance_pre().clone()
    }

    /// `ask` instantiates the plugin in the store, and calls one of its exports.
    pub(crate) async fn run<T>(
        &self,
        call: Option<Arc<Call>>,
        ask: impl AsyncFnOnce(&mut Store<Guest>) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<T, CallError> {
        let (deadline, memory_mb) =
            call.as_ref().map_or((MANIFEST_DEADLINE, MANIFEST_MEMORY_MB), |call| {
                (call.settings.timeout, call.settings.memory_mb)
            });
        // Declared before the store, so that they are given back after its instance is.
        let is_nested = call.as_ref().is_some_and(|call| call.is_nested);
        let starts_chain = !is_nested && call.as_ref().is_some_and(|call| call.toolbox.is_some());
        let _chain = if starts_chain { Some(self.sandbox.chains.acquire().await) } else { None };
        let _own_slot = if is_nested { None } else { Some(self.slots.acquire().await) };
        let _slot = self.sandbox.slots.acquire().await;
        let _ticking = self.sandbox.ticker.keep_ticking();
        let mut store = Guest::store(&self.sandbox.engine, call, memory_mb);

        // Epochs make a busy guest yield; the timeout also ends one that waits in the host.
        let result = tokio::time::timeout(deadline, ask(&mut store)).await;

        let guest = store.into_data();
        let printed = guest.console.text();
        if let Some(call) = guest.call.filter(|_| !printed.is_empty()) {
            tracing::info!(module = call.module, "the plugin printed {printed:?}");
        }
        match result {
            Ok(Ok(Ok(answer))) => Ok(answer),
            Ok(Ok(Err(message))) => Err(match guest.refusal.or_else(|| guest.http.refusal()) {
                None => CallError::Failed(message),
                Some(reason) if message.contains(&reason) => CallError::Denied(message),
                Some(reason) => CallError::Denied(format!("{message}\n{reason}")),
            }),
            Ok(Err(trap)) => Err(CallError::from_trap(&trap, memory_mb, &printed)),
            Err(_) => Err(CallError::Deadline(deadline)),
        }
    }
}

impl CallError {
    fn from_trap(error: &wasmtime::Error, memory_mb: u64, printed: &str) -> Self {
        if error.is::<OutOfMemory>() {
            return Self::Memory(memory_mb);
        }
        let cause = match error.downcast_ref::<Trap>() {
            Some(trap) => trap.to_string(),
            None => error.root_cause().to_string(),
        };
        // Wasmtime's type for this error is private.
        if cause.contains("fuel allocated for hostcalls") {
            return Self::Transfer;
        }
        Self::Crashed(if printed.is_empty() {
            cause
        } else {
            format!("{cause}. It printed:\n{printed}")
        })
    }
}
