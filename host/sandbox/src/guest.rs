//! The host's side of one instance: its authority, its resources and its limits.

use std::sync::Arc;

use toolbay_os::guest_path;
use toolbay_policy::Rights;
use wasmtime::component::{Instance, ResourceTable};
use wasmtime::{Engine, ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::capability::files::Scope;
use crate::capability::{cluster, http};
use crate::console::Console;
use crate::{Call, Share};

pub(crate) const MAX_MEMORIES: u32 = 2;
pub(crate) const MAX_TABLES: u32 = 8;
pub(crate) const MAX_CORE_INSTANCES: u32 = 128;
pub(crate) const MAX_TABLE_ELEMENTS: usize = 100_000;
/// Open files, streams and other handles.
const MAX_RESOURCES: usize = 256;
/// The most that a guest can hand to the host at once, its result included.
pub(crate) const MAX_TRANSFER_BYTES: usize = 64 << 20;
const SPARE_MEMORY_MB: u64 = 256;
const MAX_RANDOM_BYTES: u64 = 1 << 20;
/// A guest that has run through more epochs is busy, and takes turns with its workspace's others.
const BRIEF_EPOCHS: u32 = 2;

pub(crate) struct Guest {
    /// None while a plugin only describes itself.
    pub call: Option<Arc<Call>>,
    pub share: Arc<Share>,
    pub table: ResourceTable,
    pub wasi: WasiCtx,
    /// Made on first use, because most calls touch no file.
    pub files: Option<Scope>,
    pub http: http::State,
    pub clusters: cluster::State,
    /// Why the latest use of a capability was refused, if it was. WASI has only error numbers.
    pub refusal: Option<String>,
    pub console: Console,
    pub log_lines: u32,
    pub events: u32,
    pub rounds_asked: u32,
    pub holds_lock: bool,
    /// One that was made ahead of the call.
    pub instance: Option<Instance>,
    memory_used: usize,
    memory_cap: usize,
}

/// The trap of a guest that asked for more memory than its cap.
#[derive(Debug, thiserror::Error)]
#[error("out of memory")]
pub(crate) struct OutOfMemory;

impl Guest {
    pub fn rights(&self) -> Option<Arc<Rights>> {
        self.call.as_ref().map(|call| call.rights())
    }

    /// It has no environment, arguments, input or sockets.
    pub fn new(call: Option<Arc<Call>>, share: Arc<Share>, memory_mb: u64) -> Self {
        let console = Console::default();
        let mut wasi = WasiCtx::builder();
        wasi.stdout(console.clone()).stderr(console.clone()).max_random_size(MAX_RANDOM_BYTES);
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let rights = call.as_ref().map(|call| call.rights());
        if let Some(workspace) = rights.as_ref().and_then(|rights| rights.workspace()) {
            wasi.initial_cwd(guest_path(workspace));
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);

        Self {
            http: http::State::new(call.clone()),
            clusters: cluster::State::default(),
            call,
            share,
            table,
            wasi: wasi.build(),
            files: None,
            refusal: None,
            console,
            log_lines: 0,
            events: 0,
            rounds_asked: 0,
            holds_lock: false,
            instance: None,
            memory_used: 0,
            memory_cap: usize::try_from(memory_mb << 20).unwrap_or(usize::MAX),
        }
    }

    /// A store for an instance whose call is not known yet.
    pub fn spare_store(engine: &Engine) -> Store<Self> {
        Self::new(None, Arc::default(), SPARE_MEMORY_MB).into_store(engine, None)
    }

    /// Takes over the store and the instance that were prepared, if they are within its cap.
    pub fn into_store(mut self, engine: &Engine, prepared: Option<Store<Self>>) -> Store<Self> {
        let mut store = match prepared.filter(|store| store.data().memory_used <= self.memory_cap) {
            Some(mut store) => {
                (self.instance, self.memory_used) =
                    (store.data().instance, store.data().memory_used);
                *store.data_mut() = self;
                store
            }
            None => Store::new(engine, self),
        };
        store.limiter(|guest| guest);
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        store.set_epoch_deadline(1);
        let mut epochs = 0;
        store.epoch_deadline_callback(move |store| {
            let guest = store.data();
            epochs += 1;
            // Other workspaces may be waiting for the lock.
            Ok(if epochs <= BRIEF_EPOCHS || guest.holds_lock {
                // Tokio's own yield also lets the runtime poll its sockets and timers.
                UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))
            } else {
                UpdateDeadline::YieldCustom(1, Box::pin(guest.share.clone().next_turn()))
            })
        });
        store
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl ResourceLimiter for Guest {
    /// Traps rather than refuses, so that the user learns the cause whatever the guest would do.
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_used = self.memory_used.saturating_add(desired - current);
        if self.memory_used > self.memory_cap { Err(OutOfMemory.into()) } else { Ok(true) }
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }
}
