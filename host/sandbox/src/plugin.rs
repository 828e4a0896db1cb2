//! A compiled plugin, and the slot that one call of it runs in.

use std::sync::Arc;
use std::time::Duration;

use toolbay_os::blocking;
use toolbay_types::Manifest;
use wasmtime::Store;

use crate::deadline::run_in_time;
use crate::guest::Guest;
use crate::pool::{PoolPermit, Queue, Share};
use crate::wit::adapter::{Adapter, ExportError, Exported};
use crate::{Binary, Call, CallError, LoadError, Sandbox};

const MANIFEST_DEADLINE: Duration = Duration::from_secs(10);
const MANIFEST_MEMORY_MB: u64 = 256;

/// A plugin that is ready to be instantiated.
pub struct Plugin {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) adapter: Box<dyn Adapter>,
}

/// Room for one instance of a plugin. A call that has it starts without waiting, and consumes it.
pub struct Slot {
    plugin: Arc<Plugin>,
    /// With an instance that was made ahead. It is dropped before the room for it.
    pub(crate) prepared: Option<Store<Guest>>,
    permit: PoolPermit,
}

impl Plugin {
    pub(crate) fn new(sandbox: Arc<Sandbox>, adapter: Box<dyn Adapter>) -> Self {
        Self { sandbox, adapter }
    }

    /// Waits until the workspace of `share` has room for an instance.
    pub async fn reserve(self: &Arc<Self>, share: Arc<Share>, queue: Queue) -> Slot {
        let permit = self.sandbox.pool.reserve(share, Arc::as_ptr(self).addr(), queue).await;
        Slot { plugin: self.clone(), prepared: None, permit }
    }

    /// Asks the plugin for its manifest, in an instance that is granted nothing.
    pub async fn describe(self: &Arc<Self>, binary: &Binary) -> Result<Manifest, LoadError> {
        let slot = self.reserve(Arc::default(), Queue::Read).await;
        let json =
            slot.run(None, async |plugin, store| plugin.adapter.manifest(store).await).await?;
        let manifest = Manifest::parse(&json)?;
        let (sandbox, digest) = (self.sandbox.clone(), binary.digest().to_owned());
        blocking(move || sandbox.cache.store_manifest(&digest, &json)).await;
        Ok(manifest)
    }
}

impl Slot {
    /// `export` instantiates the plugin in the store, and calls one of its exports.
    pub(crate) async fn run<T>(
        mut self,
        call: Option<Call>,
        export: impl AsyncFnOnce(&Plugin, &mut Store<Guest>) -> Exported<T>,
    ) -> Result<T, CallError> {
        let (sandbox, call) = (&self.plugin.sandbox, call.map(Arc::new));
        let (deadline, memory_mb) =
            call.as_ref().map_or((MANIFEST_DEADLINE, MANIFEST_MEMORY_MB), |call| {
                (call.settings.timeout, call.settings.memory_mb)
            });
        let revoked = async {
            match &call {
                Some(call) => call.authority.revoked().await,
                None => std::future::pending().await,
            }
        };

        let guest = Guest::new(call.clone(), self.permit.share.clone(), memory_mb);
        let mut store = guest.into_store(&sandbox.engine, self.prepared.take());
        let running = export(&self.plugin, &mut store);
        let running =
            run_in_time(running, deadline, &mut self.permit, &sandbox.ticker, call.as_deref());
        let ended = tokio::select! {
            biased;
            result = running => result.ok_or(CallError::Deadline(deadline)),
            refusal = revoked => Err(CallError::Revoked(refusal)),
        };
        let guest = store.into_data();
        let printed = guest.console.text();
        let shows_printed = call.as_ref().is_some_and(|call| call.shows_printed);
        if let Some(call) = call.filter(|_| !printed.is_empty()) {
            tracing::info!(module = call.module, "the plugin printed {printed:?}");
        }

        ended?.map_err(|error| match error {
            ExportError::Missing(interface) => {
                CallError::Failed(format!("it does not export toolbay:plugin/{interface}"))
            }
            ExportError::Returned(message) => {
                let refusal = guest.refusal.or_else(|| guest.http.refusal());
                CallError::returned(message, refusal, if shows_printed { &printed } else { "" })
            }
            ExportError::Trap(trap) => CallError::from_trap(&trap, memory_mb, &printed),
        })
    }
}
