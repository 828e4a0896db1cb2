//! A compiled plugin, and one call of it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use toolbay_os::blocking;
use toolbay_types::Manifest;
use wasmtime::Store;

use crate::guest::Guest;
use crate::wit::adapter::{Adapter, ExportError, Exported};
use crate::{Binary, Call, CallError, LoadError, Sandbox};

/// How many calls of one plugin run at once, so that a stuck one leaves room for the others.
const INSTANCES: usize = 16;
const MANIFEST_DEADLINE: Duration = Duration::from_secs(10);
const MANIFEST_MEMORY_MB: u64 = 256;

/// A plugin that is ready to be instantiated.
pub struct Plugin {
    sandbox: Arc<Sandbox>,
    pub(crate) adapter: Box<dyn Adapter>,
    slots: Semaphore,
}

impl Plugin {
    pub(crate) fn new(sandbox: Arc<Sandbox>, adapter: Box<dyn Adapter>) -> Self {
        Self { sandbox, adapter, slots: Semaphore::new(INSTANCES) }
    }

    /// Asks the plugin for its manifest, in an instance that is granted nothing.
    pub async fn describe(&self, binary: &Binary) -> Result<Manifest, LoadError> {
        let json =
            self.run(None, async |plugin, store| plugin.adapter.manifest(store).await).await?;
        let manifest = Manifest::parse(&json)?;
        let (sandbox, digest) = (self.sandbox.clone(), binary.digest().to_owned());
        blocking(move || sandbox.cache.store_manifest(&digest, &json)).await;
        Ok(manifest)
    }

    /// `ask` instantiates the plugin in the store, and calls one of its exports.
    pub(crate) async fn run<T>(
        &self,
        call: Option<Call>,
        ask: impl AsyncFnOnce(&Plugin, &mut Store<Guest>) -> Exported<T>,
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
        let mut store = Guest::store(&self.sandbox.engine, call.map(Arc::new), memory_mb);

        // Epochs make a busy guest yield; the timeout also ends one that waits in the host.
        let result = tokio::time::timeout(deadline, ask(self, &mut store)).await;

        let guest = store.into_data();
        let printed = guest.console.text();
        if let Some(call) = guest.call.filter(|_| !printed.is_empty()) {
            tracing::info!(module = call.module, "the plugin printed {printed:?}");
        }
        match result {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(ExportError::Missing(interface))) => {
                Err(CallError::Failed(format!("it does not export toolbay:plugin/{interface}")))
            }
            Ok(Err(ExportError::Returned(message))) => {
                Err(match guest.refusal.or_else(|| guest.http.refusal()) {
                    None => CallError::Failed(message),
                    Some(reason) if message.contains(&reason) => CallError::Denied(message),
                    Some(reason) => CallError::Denied(format!("{message}\n{reason}")),
                })
            }
            Ok(Err(ExportError::Trap(trap))) => {
                Err(CallError::from_trap(&trap, memory_mb, &printed))
            }
            Err(_) => Err(CallError::Deadline(deadline)),
        }
    }
}
