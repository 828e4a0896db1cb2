//! The gate's state, and keeping it in step with the configuration and the providers.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};
use toolbay_git::folder_at;
use toolbay_os::blocking;
use toolbay_policy::{FolderTracker, Places, Policy};
use toolbay_store::Store;

use crate::audit::authority::Authority;
use crate::audit::log::Audit;
use crate::catalog::{Catalog, Owners};
use crate::content_provider::Event;
use crate::context::RequestContext;
use crate::provider::Provider;
use crate::registry::Registry;
use crate::snapshot::{Configuration, Snapshot};
use crate::stats::{Counters, Statistics};
use crate::window::Window;
use crate::workspace::{Workspace, threads_of};

/// The longest that work waits before it starts, and that a native tool then runs.
pub(crate) const DEADLINE: Duration = Duration::from_mins(5);
/// How far a client may fall behind with events.
const EVENTS_KEPT: usize = 4096;

/// A provider's handle on dispatch, for work of its own: nested calls, exports and background
/// tasks.
///
/// It gives no access to another provider, and no authority but through a decision.
#[derive(Clone)]
pub struct Gate(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub places: Places,
    pub registry: Registry,
    pub audit: Arc<Audit>,
    pub counters: Arc<Counters>,
    pub events: broadcast::Sender<Arc<dyn Event>>,
    /// Also signals that some workspace has changed its persona or its filter.
    pub current: watch::Sender<Arc<Snapshot>>,
    /// Signals the changes that concern every workspace.
    pub changed_everywhere: watch::Sender<()>,
    /// Weak, because the providers hold the gate.
    providers: OnceLock<Weak<[Arc<dyn Provider>]>>,
    /// Held by whoever makes the next snapshot.
    publisher: Mutex<Publisher>,
}

struct Publisher {
    store: Store<Owners>,
    owners: Owners,
    folders: FolderTracker,
    authority: Authority,
    /// The warnings of the last snapshot, which are in the log already.
    logged: Vec<String>,
}

impl Gate {
    /// A gate with no tools yet. This blocks.
    pub(crate) fn new(places: Places) -> Self {
        let mut folders = FolderTracker::default();
        let snapshot = Snapshot {
            config: Configuration::load(&places, &mut folders),
            catalog: Catalog::default(),
            generation: 0,
        };
        let (store, owners) = Store::open(places.state.join("tool-names.json"));
        let counters = Counters::open(&places);
        Self(Arc::new(Shared {
            registry: Registry::new(&places),
            audit: Audit::new(&places, counters.clone()),
            counters,
            events: broadcast::Sender::new(EVENTS_KEPT),
            current: watch::Sender::new(snapshot.into()),
            changed_everywhere: watch::Sender::default(),
            providers: OnceLock::new(),
            publisher: Mutex::new(Publisher {
                store,
                owners: owners.unwrap_or_default(),
                folders,
                authority: Authority::open(&places),
                logged: Vec::new(),
            }),
            places,
        }))
    }

    /// Lists the providers' tools for the first time. This blocks.
    pub(crate) fn connect(&self, providers: &Arc<[Arc<dyn Provider>]>) {
        self.0.providers.get_or_init(|| Arc::downgrade(providers));
        self.publish();
    }

    /// None are left once the dispatcher is dropped.
    pub(crate) fn providers(&self) -> Arc<[Arc<dyn Provider>]> {
        self.0.providers.get().and_then(Weak::upgrade).unwrap_or_default()
    }

    /// Where this toolbay home keeps its files.
    pub fn places(&self) -> &Places {
        &self.0.places
    }

    /// The configuration as it was last read. To decide anything, use [`context`](Self::context).
    pub fn last_config(&self) -> Arc<Policy> {
        self.0.current.borrow().config.policy.clone()
    }

    /// What a request through this window is decided under now.
    pub async fn context(&self, window: &Window) -> RequestContext {
        self.context_in(window, self.snapshot().await)
    }

    pub(crate) fn context_in(&self, window: &Window, snapshot: Arc<Snapshot>) -> RequestContext {
        let (workspace, config) = (&window.workspace, &snapshot.config.policy);
        let policy = match &window.caller.persona {
            None => Ok(workspace.policy(config)),
            Some(persona) => workspace.policy_as(config, persona),
        };
        // A window that is bound to a persona which its workspace may not load is left with nothing.
        let (policy, unloadable) = match policy {
            Ok(policy) => (policy, None),
            Err(why) => (
                workspace.policy(&Policy::granting_nothing(self.places()).into()),
                Some(why.into()),
            ),
        };
        RequestContext { window: window.clone(), policy, snapshot, unloadable }
    }

    /// Whether a context's configuration and persona still hold.
    pub async fn is_current(&self, context: &RequestContext) -> bool {
        self.context(&context.window).await.has_same_rules(context)
    }

    /// The workspace of a canonical folder, or `default`. It stays in memory while it is held.
    pub async fn open_workspace(&self, root: Option<PathBuf>) -> Arc<Workspace> {
        let (gate, threads) = (self.clone(), threads_of(root.as_deref()));
        let open = move || {
            gate.follow_links();
            let (workspace, has_changed) = gate.0.registry.open(root.as_deref().map(folder_at));
            if has_changed {
                gate.announce(&workspace);
            }
            workspace
        };
        threads.run_with_priority(open).await
    }

    /// The workspaces in memory, the least recently used first.
    pub async fn workspaces(&self) -> Vec<Arc<Workspace>> {
        // The registry is locked while a workspace is read from disk.
        let state = self.0.clone();
        blocking(move || state.registry.loaded()).await
    }

    /// Offers an event to every window.
    pub fn emit(&self, event: impl Event + 'static) {
        // It fails only if nobody listens.
        let _ = self.0.events.send(Arc::new(event));
    }

    /// Waits until every module's tools are known, or for as long as a call may wait.
    pub async fn wait_for_modules(&self) {
        self.snapshot().await;
        let mut snapshots = self.0.current.subscribe();
        let complete = snapshots.wait_for(|snapshot| snapshot.catalog.is_complete());
        let _ = tokio::time::timeout(DEADLINE, complete).await;
    }

    /// Reads the configuration if it has changed, and has the providers list their modules again.
    pub async fn refresh(&self) {
        let gate = self.clone();
        blocking(move || gate.publish()).await;
    }

    /// The counts of calls, skills and filter requests.
    pub fn counters(&self) -> &Arc<Counters> {
        &self.0.counters
    }

    /// The counts, with the calls whose audit records were still waiting. This blocks.
    pub fn statistics(&self) -> Statistics {
        self.0.audit.flush();
        self.0.counters.statistics()
    }

    /// What is wrong for a window, besides an invalid configuration, which every result reports.
    /// This blocks.
    pub fn warnings(&self, context: &RequestContext) -> Vec<String> {
        let (persona, catalog) = (context.persona(), context.catalog());
        let mut warnings =
            [&context.window.warnings, context.config().warnings(), catalog.problems()].concat();
        warnings.extend(context.check_binding().err().map(|failure| failure.to_string()));
        warnings.extend(catalog.unknown_names_in(persona));
        warnings.extend(
            persona.modules.iter().flat_map(|module| context.policy.missing_folders(module)),
        );
        warnings.extend(context.workspace().problem().map(ToString::to_string));
        warnings.extend(self.0.audit.warnings());
        warnings.extend(self.providers().iter().flat_map(|provider| provider.warnings()));
        warnings
    }

    /// The state of this moment: an edit that was saved before a request applies to it.
    pub(crate) async fn snapshot(&self) -> Arc<Snapshot> {
        // These `stat`s stay on the runtime's thread. Every request needs them, and handing them to
        // another thread would cost many times more.
        if self.0.current.borrow().config.is_outdated() {
            self.refresh().await;
        }
        self.0.current.borrow().clone()
    }

    /// Applies the `[[workspaces]]` entries to where their paths lead now. This blocks.
    pub(crate) fn follow_links(&self) {
        let publisher = &mut *self.0.publisher.lock();
        if publisher.folders.has_moved() {
            let config = self.0.current.borrow().config.clone();
            let config = config.relocated(self.places(), &mut publisher.folders);
            self.publish_from(config, publisher);
        }
    }

    /// Makes the next snapshot. This blocks.
    fn publish(&self) {
        let publisher = &mut *self.0.publisher.lock();
        let config = self.0.current.borrow().config.clone();
        self.publish_from(config, publisher);
    }

    fn publish_from(&self, config: Configuration, publisher: &mut Publisher) {
        let Some(providers) = self.0.providers.get().and_then(Weak::upgrade) else { return };
        let before = self.0.current.borrow().clone();
        let config = config.reload(self.places(), &mut publisher.folders);

        let modules = providers.iter().enumerate().flat_map(|(position, provider)| {
            provider.list(&config.policy).into_iter().map(move |module| (position, module))
        });
        let mut owners = publisher.owners.clone();
        let catalog = Catalog::new(modules.collect(), &mut owners);
        // With no valid configuration the modules are unknown, not gone.
        if !config.policy.grants_nothing() && owners != publisher.owners {
            publisher.store.save_or_log(&owners);
            publisher.owners = owners;
        }

        let added = catalog.modules().filter(|module| !module.is_shipped());
        let components = added.filter_map(|module| Some((module.name(), module.digest()?)));
        publisher.authority.note(
            &config.policy,
            config.fault.as_deref(),
            components,
            self.places(),
        );

        let snapshot = Snapshot { config, catalog, generation: before.generation + 1 };
        for warning in snapshot.warnings().filter(|warning| !publisher.logged.contains(warning)) {
            tracing::warn!("{warning}");
        }
        publisher.logged = snapshot.warnings().cloned().collect();
        self.0.current.send_replace(snapshot.into());
        self.0.changed_everywhere.send_replace(());
    }
}
