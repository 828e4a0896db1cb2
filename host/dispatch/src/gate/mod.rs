//! The daemon's shared state, and keeping it in step with the configuration and the plugins.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};
use toolbay_policy::{ConfigError, Places, Policy};
use toolbay_sandbox::{Emitted, Sandbox};
use toolbay_search::Engine;
use toolbay_store::{Stamp, Store, Telemetry};

use crate::audit::Audit;
use crate::capsules::Concurrency;
use crate::catalog::{Catalog, Owners};
use crate::data::DataWatches;
use crate::documents::Collections;
use crate::filter::Filters;
use crate::model::Models;
use crate::module::{Compilation, Module};
use crate::registry::Registry;
use crate::schedule::Schedule;
use crate::stats::Counters;
use crate::{ModuleStatus, Shipped, Workspace, blocking};

/// How often the configuration and the plugin files are looked at. Unlike a file watcher, a `stat`
/// is not fooled by links, missing folders or network drives, and it cannot run out of watches.
const POLL: Duration = Duration::from_millis(400);

/// How far a client may fall behind with events.
const EVENTS_KEPT: usize = 4096;

/// Serves every workspace of one toolbay home.
pub struct Host {
    pub(crate) places: Places,
    shipped: &'static [Shipped],
    sandbox: Arc<Sandbox>,
    pub(crate) search: Arc<Engine>,
    pub(crate) registry: Registry,
    pub(crate) audit: Arc<Audit>,
    pub(crate) counters: Arc<Counters>,
    pub(crate) schedule: Schedule,
    pub(crate) telemetry: Telemetry,
    pub(crate) models: Models,
    pub(crate) filters: Filters,
    pub(crate) collections: Collections,
    pub(crate) data_watches: DataWatches,
    pub(crate) events: broadcast::Sender<Arc<Emitted>>,
    pub(crate) capsule_jobs: Concurrency,
    /// Also signals that some workspace has changed its persona or its filter.
    pub(crate) current: watch::Sender<Arc<Snapshot>>,
    /// Held while the daemon itself edits the configuration.
    pub(crate) editing: Mutex<()>,
    /// Held by whoever makes the next snapshot.
    owners: Mutex<Store<Owners>>,
}

/// The configuration and the tools at one moment.
pub(crate) struct Snapshot {
    pub config: Configuration,
    pub catalog: Catalog,
}

#[derive(Clone)]
pub(crate) struct Configuration {
    /// The last valid one.
    pub policy: Arc<Policy>,
    /// What every result says while the file is invalid.
    pub notice: Option<String>,
    stamp: Stamp,
}

/// What `daemon status` says of the host.
#[derive(Debug, Serialize, Deserialize)]
pub struct HostStatus {
    /// The configuration file.
    pub config: PathBuf,
    /// The workspaces in memory, the least recently used first.
    pub workspaces: Vec<String>,
    /// The plugins.
    pub modules: Vec<ModuleStatus>,
    /// What is wrong with the configuration or the plugins.
    pub warnings: Vec<String>,
}

impl Configuration {
    fn new(stamp: Stamp, loaded: Result<Policy, ConfigError>, last_valid: Arc<Policy>) -> Self {
        match loaded {
            Ok(policy) => Self { policy: policy.into(), notice: None, stamp },
            Err(error) => {
                let meanwhile = if last_valid.grants_nothing() {
                    "nothing is granted"
                } else {
                    "the last valid one applies"
                };
                let notice = format!(
                    "The configuration is invalid, so {meanwhile} until it is fixed. {error}"
                );
                Self { policy: last_valid, notice: Some(notice), stamp }
            }
        }
    }
}

impl Snapshot {
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.config.notice.iter().chain(self.config.policy.warnings()).chain(&self.catalog.problems)
    }
}

impl Host {
    /// Reads the configuration and starts compiling the plugins. It needs a Tokio runtime.
    pub fn start(places: Places, shipped: &'static [Shipped]) -> std::io::Result<Arc<Self>> {
        let cache = places.cache.clone();
        Self::start_with_compiled(places, shipped, &cache)
    }

    /// The same, with the compiled plugins of another cache folder.
    pub fn start_with_compiled(
        places: Places,
        shipped: &'static [Shipped],
        cache: &Path,
    ) -> std::io::Result<Arc<Self>> {
        let nothing = Arc::new(Policy::granting_nothing(&places));
        let config =
            Configuration::new(Stamp::of(&places.config), Policy::load(&places), nothing.clone());
        let (store, owners) = Store::open(places.state.join("tool-names.json"));
        let mut catalog = Catalog::new(Vec::new(), Owners::default());
        catalog.owners = owners.unwrap_or_default();
        let before = Configuration { policy: nothing, notice: None, stamp: config.stamp.clone() };

        let counters = Counters::open(&places);
        let host = Arc::new(Self {
            sandbox: Sandbox::new(cache)?,
            search: Engine::start(&places, config.policy.search())?,
            registry: Registry::new(&places),
            audit: Audit::new(&places, counters.clone()),
            counters,
            schedule: Schedule::open(&places),
            telemetry: Telemetry::new(&places),
            models: Models::new(&places),
            filters: Filters::default(),
            collections: Collections::default(),
            data_watches: DataWatches::default(),
            events: broadcast::Sender::new(EVENTS_KEPT),
            capsule_jobs: Concurrency::default(),
            current: watch::Sender::new(Arc::new(Snapshot { config: before, catalog })),
            editing: Mutex::default(),
            owners: Mutex::new(store),
            places,
            shipped,
        });
        host.publish(&host.owners.lock(), config);
        tokio::spawn(follow_with_indexes(Arc::downgrade(&host), host.current.subscribe()));
        tokio::spawn(poll(Arc::downgrade(&host)));
        Ok(host)
    }

    /// The workspace of a canonical folder, or `default`. It stays in memory while it is held.
    pub async fn open(self: &Arc<Self>, root: Option<PathBuf>) -> Arc<Workspace> {
        let host = self.clone();
        blocking(move || host.registry.open(root.as_deref())).await
    }

    /// Signals whenever some workspace's tools may have changed.
    pub fn changes(&self) -> watch::Receiver<impl Send + Sync + use<>> {
        self.current.subscribe()
    }

    /// Has every session compare its list of tools.
    pub(crate) fn announce(&self) {
        self.current.send_modify(|_| {});
    }

    /// Waits until every configured plugin's tools are known.
    pub async fn described(self: &Arc<Self>) {
        self.snapshot().await;
        let _ = self.current.subscribe().wait_for(|snapshot| snapshot.catalog.is_complete).await;
    }

    /// Waits for the plugins whose files have just changed. A command that follows a build means the new one.
    pub async fn reloaded(self: &Arc<Self>) {
        if self.snapshot().await.catalog.modules.iter().any(|module| module.is_outdated()) {
            self.refresh().await;
        }
        for replacement in
            self.snapshot().await.catalog.modules.iter().filter_map(|module| module.replacement())
        {
            replacement.plugin.wait().await;
            self.refresh().await;
        }
    }

    /// The configuration of this moment, or the last valid one.
    pub async fn policy(self: &Arc<Self>) -> Arc<Policy> {
        self.snapshot().await.config.policy.clone()
    }

    /// How long the daemon should stay up with no client. None while it has jobs to run.
    pub fn idle_exit(&self) -> Option<Duration> {
        (!self.schedule.has_work()).then(|| {
            Duration::from_secs(self.current.borrow().config.policy.daemon().idle_exit_seconds)
        })
    }

    /// Writes out the audit records and the statistics that are waiting. This blocks.
    pub fn flush(&self) {
        self.audit.flush();
        self.counters.flush();
    }

    /// A report for operators.
    pub async fn status(self: &Arc<Self>) -> HostStatus {
        let snapshot = self.snapshot().await;
        HostStatus {
            config: self.places.config.clone(),
            workspaces: self.registry.loaded().iter().map(|workspace| workspace.name()).collect(),
            modules: snapshot.catalog.modules.iter().map(|module| module.status()).collect(),
            warnings: snapshot.warnings().cloned().collect(),
        }
    }

    /// The state of this moment: an edit that was saved before a request applies to it.
    pub(crate) async fn snapshot(self: &Arc<Self>) -> Arc<Snapshot> {
        if self.current.borrow().config.stamp != Stamp::of(&self.places.config) {
            self.refresh().await;
        }
        self.current.borrow().clone()
    }

    async fn refresh(self: &Arc<Self>) {
        let host = self.clone();
        blocking(move || {
            let owners = host.owners.lock();
            let mut config = host.current.borrow().config.clone();
            let file = &host.places.config;
            if config.stamp != Stamp::of(file) {
                let mut attempts =
                    (0..10).map(|_| Stamp::read_settled(file, || Policy::load(&host.places)));
                if let Some((stamp, loaded)) = attempts.find_map(|settled| settled) {
                    config = Configuration::new(stamp, loaded, config.policy);
                }
            }
            host.publish(&owners, config);
        })
        .await;
    }

    /// Makes the next snapshot, loading the plugins that are new or have changed.
    fn publish(self: &Arc<Self>, store: &Store<Owners>, config: Configuration) {
        let before = self.current.borrow().clone();
        let files: Vec<_> = config.policy.plugin_files().collect();
        let shipped = self
            .shipped
            .iter()
            .filter(|shipped| files.iter().all(|(name, _)| *name != shipped.module));
        let shipped = shipped.map(|shipped| match before.catalog.module(shipped.module) {
            Some(module) if module.file.is_none() => (module.clone(), None),
            _ => Module::shipped(shipped),
        });
        let others = files.iter().map(|(name, path)| {
            Module::of_file(
                name,
                path,
                config.policy.plugin(name).digest,
                before.catalog.module(name),
                &self.sandbox,
            )
        });
        let (modules, compilations): (Vec<_>, Vec<_>) = shipped.chain(others).unzip();

        // With no valid configuration the modules are unknown, not gone.
        let mut catalog = Catalog::new(modules, before.catalog.owners.clone());
        if config.policy.grants_nothing() {
            catalog.owners = before.catalog.owners.clone();
        } else if catalog.owners != before.catalog.owners {
            store.save_or_log(&catalog.owners);
        }
        self.search.configure(config.policy.search());
        let snapshot = Snapshot { config, catalog };
        for warning in
            snapshot.warnings().filter(|warning| !before.warnings().any(|known| known == *warning))
        {
            tracing::warn!("{warning}");
        }
        self.current.send_replace(Arc::new(snapshot));

        // New plugins go one by one, so that the configuration's order decides a contested name.
        // So do shipped ones, so that git need not share the processor with the larger ones.
        let (known, new): (Vec<_>, Vec<_>) =
            compilations.into_iter().flatten().partition(Compilation::is_described);
        let (shipped, known): (Vec<_>, Vec<_>) =
            known.into_iter().partition(Compilation::is_shipped);
        for queue in known.into_iter().map(|compilation| vec![compilation]).chain([shipped, new]) {
            self.compile(queue);
        }
    }

    fn compile(self: &Arc<Self>, queue: Vec<Compilation>) {
        let host = self.clone();
        tokio::spawn(async move {
            for compilation in queue {
                // One that was listed already, and works, changes nothing that a snapshot holds.
                let was_listed = compilation.is_described();
                let module = compilation.run(host.sandbox.clone()).await;
                let is_serving = host
                    .current
                    .borrow()
                    .catalog
                    .module(&module.name)
                    .is_some_and(|serving| Arc::ptr_eq(serving, &module));
                if !(was_listed && is_serving && module.problem().is_none()) {
                    host.refresh().await;
                }
            }
        });
    }
}

async fn poll(host: Weak<Host>) {
    while let Some(host) = host.upgrade() {
        if host.snapshot().await.catalog.modules.iter().any(|module| module.is_outdated()) {
            host.refresh().await;
        }
        drop(host);
        tokio::time::sleep(POLL).await;
    }
}

async fn follow_with_indexes(host: Weak<Host>, mut changes: watch::Receiver<Arc<Snapshot>>) {
    while let (Ok(()), Some(host)) = (changes.changed().await, host.upgrade()) {
        blocking(move || host.update_indexes()).await;
    }
}
