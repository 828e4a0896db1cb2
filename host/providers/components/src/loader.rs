//! Loading the plugins that a configuration names, and compiling them in the background.

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use toolbay_dispatch::{Gate, Module};
use toolbay_policy::Policy;
use toolbay_sandbox::Sandbox;

use crate::compile_order::CompileOrder;
use crate::module::{Compilation, PluginModule};
use crate::shipped::Shipped;

pub(crate) struct Loader {
    gate: Gate,
    shipped: &'static [Shipped],
    sandbox: Arc<Sandbox>,
    order: CompileOrder,
    /// Those that were listed last, the shipped ones first.
    serving: Mutex<Vec<Arc<PluginModule>>>,
}

impl Loader {
    pub fn new(gate: Gate, shipped: &'static [Shipped], sandbox: Arc<Sandbox>) -> Arc<Self> {
        Arc::new(Self {
            gate,
            shipped,
            sandbox,
            order: CompileOrder::default(),
            serving: Mutex::default(),
        })
    }

    /// The modules of a configuration. Those that are new or have changed start compiling. This
    /// blocks.
    pub fn load(self: &Arc<Self>, config: &Policy) -> Vec<Arc<PluginModule>> {
        let before = self.serving();
        let serving = |name: &str| before.iter().find(|module| module.name == name);
        let files: Vec<_> = config.plugin_files().collect();
        let shipped = self
            .shipped
            .iter()
            .filter(|shipped| files.iter().all(|(name, _)| *name != shipped.module));
        let shipped = shipped.map(|shipped| match serving(shipped.module) {
            Some(module) if module.is_shipped() => (module.clone(), None),
            _ => PluginModule::shipped(shipped),
        });
        let added = files.iter().map(|(name, path)| {
            PluginModule::of_file(name, path, &config.plugin(name), serving(name), &self.sandbox)
        });
        let (modules, compilations): (Vec<_>, Vec<_>) = shipped.chain(added).unzip();
        self.serving.lock().clone_from(&modules);

        let (known, new): (Vec<_>, Vec<_>) =
            compilations.into_iter().flatten().partition(Compilation::is_described);
        let (shipped, at_once): (Vec<_>, Vec<_>) =
            known.into_iter().partition(|it| it.is_shipped() && !it.is_cached(&self.sandbox));
        // Separate tasks, so that a panic in one leaves the others to finish.
        for compilation in at_once {
            let loader = self.clone();
            tokio::spawn(async move { loader.compile(compilation).await });
        }
        tokio::spawn(self.clone().compile_in_order(new));
        tokio::spawn(self.clone().compile_as_needed(shipped));
        modules
    }

    /// Whether a plugin's file has changed. This blocks.
    pub fn is_outdated(&self) -> bool {
        self.serving().iter().any(|module| module.is_outdated())
    }

    /// Waits for the plugins that are to replace others, and has them listed.
    pub async fn finish_reloading(&self) {
        for replacement in self.serving().iter().filter_map(|module| module.replacement()) {
            // A broken replacement becomes a warning.
            let _ = replacement.loaded().await;
            self.gate.refresh().await;
        }
    }

    fn serving(&self) -> Vec<Arc<PluginModule>> {
        self.serving.lock().clone()
    }

    /// One by one, so that the configuration's order decides a contested name.
    async fn compile_in_order(self: Arc<Self>, queue: Vec<Compilation>) {
        for compilation in queue {
            self.compile(compilation).await;
        }
    }

    async fn compile_as_needed(self: Arc<Self>, mut compilations: Vec<Compilation>) {
        compilations.sort_by_key(Compilation::size);
        let in_turn = async |compilation: Compilation| {
            let _turn = self.order.turn(compilation.awaited()).await;
            self.compile(compilation).await;
        };
        join_all(compilations.into_iter().map(&in_turn)).await;
    }

    async fn compile(&self, compilation: Compilation) {
        let was_described = compilation.is_described();
        let module = compilation.run(self.sandbox.clone()).await;
        let is_serving = self.serving.lock().iter().any(|serving| Arc::ptr_eq(serving, &module));
        // A plugin that was already listed, and works, changes nothing in the catalog.
        if !(was_described && is_serving && module.works()) {
            self.gate.refresh().await;
        }
    }
}
