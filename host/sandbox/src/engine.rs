//! The engine, its pool of instances, and compiling.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use toolbay_types::Manifest;
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

use crate::cache::Cache;
use crate::epoch::Ticker;
use crate::guest::{self, Guest};
use crate::pool::{INSTANCES, Pool};
use crate::{Binary, LoadError, Plugin, wit};

/// Compiles plugins, and holds what their calls share.
pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) ticker: Ticker,
    pub(crate) pool: Arc<Pool>,
    pub(crate) cache: Cache,
    linker: Linker<Guest>,
}

impl Sandbox {
    /// Starts an engine that keeps compiled plugins under `cache`, and finds installed ones under `assets`.
    pub fn new(cache: &Path, assets: &Path) -> io::Result<Arc<Self>> {
        let failed = |error| io::Error::other(format!("cannot start the sandbox: {error:#}"));
        let engine = Engine::new(&config()).map_err(failed)?;
        let mut linker = Linker::new(&engine);
        wit::link(&mut linker).map_err(failed)?;
        Ok(Arc::new(Self {
            ticker: Ticker::start(engine.clone())?,
            pool: Pool::new(),
            cache: Cache::new(cache, assets, &engine),
            engine,
            linker,
        }))
    }

    /// The manifest of a plugin that has described itself before. It needs no compiling.
    pub fn known_manifest(&self, binary: &Binary) -> Option<Manifest> {
        self.cache.manifest(binary)
    }

    /// Whether a plugin can be loaded without compiling. This blocks.
    pub fn is_compiled(&self, binary: &Binary) -> bool {
        self.cache.has_component(binary)
    }

    /// Compiles plugins into the assets, in place of those that are there. This blocks for seconds.
    pub fn install(&self, binaries: &[Binary]) -> io::Result<()> {
        for binary in binaries.iter().filter(|it| !self.cache.is_installed(&self.engine, it)) {
            let cached = self.cache.component(&self.engine, binary);
            let component = cached.map_or_else(|| self.compile_anew(binary), Ok);
            self.cache.install(binary, &component.map_err(io::Error::other)?)?;
        }
        self.cache.uninstall_all_but(binaries)
    }

    /// Compiles a plugin, or loads it from the cache. This blocks, the first time for seconds.
    pub fn compile(self: &Arc<Self>, binary: &Binary) -> Result<Arc<Plugin>, LoadError> {
        let component = match self.cache.component(&self.engine, binary) {
            Some(component) => component,
            None => {
                let component = self.compile_anew(binary)?;
                self.cache.store_component(binary, &component);
                // From the cache it is mapped, and takes memory only where it is used.
                let component = self.cache.component(&self.engine, binary).unwrap_or(component);
                toolbay_os::release_free_memory();
                component
            }
        };
        let linked =
            self.linker.instantiate_pre(&component).and_then(|linked| binary.api.adapt(linked));
        let linked = linked.map_err(|error| LoadError::Link(error.into()))?;
        Ok(Plugin::new(self.clone(), linked).into())
    }

    fn compile_anew(&self, binary: &Binary) -> Result<Component, LoadError> {
        // In a shared pool of threads, a small plugin would wait until a large one is done.
        let threads = ThreadPoolBuilder::new().build();
        let threads = threads.map_err(|error| LoadError::Compile(error.into()))?;
        let compile = || threads.install(|| Component::from_binary(&self.engine, &binary.bytes));
        let compiled = catch_unwind(AssertUnwindSafe(compile))
            .map_err(|_| LoadError::Compile("the compiler has crashed on it".into()))?;
        compiled.map_err(|error| LoadError::Compile(error.into()))
    }
}

fn config() -> Config {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(INSTANCES)
        .total_stacks(INSTANCES)
        // With these bounds on each component, a call that has a slot always finds room.
        .max_memories_per_component(guest::MAX_MEMORIES)
        .total_memories(INSTANCES * guest::MAX_MEMORIES)
        .max_tables_per_component(guest::MAX_TABLES)
        .total_tables(INSTANCES * guest::MAX_TABLES)
        .max_core_instances_per_component(guest::MAX_CORE_INSTANCES)
        .total_core_instances(INSTANCES * guest::MAX_CORE_INSTANCES)
        .table_elements(guest::MAX_TABLE_ELEMENTS)
        // Resetting these pages by hand is cheaper than faulting them in again.
        .linear_memory_keep_resident(2 << 20)
        .table_keep_resident(64 << 10)
        .pagemap_scan(wasmtime::Enabled::Auto)
        .max_unused_warm_slots(8);

    let mut config = Config::new();
    config
        .allocation_strategy(InstanceAllocationStrategy::Pooling(pool))
        .epoch_interruption(true)
        .wasm_backtrace_max_frames(None)
        // Python recurses a thousand deep before it stops by itself. The rest is for the host's calls.
        .max_wasm_stack(2 << 20)
        .async_stack_size(4 << 20)
        // No guest toolchain needs these, and each is more compiler to trust.
        .wasm_memory64(false)
        .wasm_relaxed_simd(false)
        .wasm_tail_call(false);
    config
}
