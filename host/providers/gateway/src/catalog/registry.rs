//! Every configured server's definitions, and how far their discovery has come.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde_json::json;
use toolbay_dispatch::{Catalog, shortened};
use toolbay_policy::{Places, Policy, ServerSettings, digest};
use toolbay_store::{Store, StoreError};

use super::definitions::{Changes, Definitions};
use super::module::ServerModule;
use super::offer::Offer;
use crate::files::ServerFiles;

/// How soon a failed discovery is tried again. With no new window, that doubles each time.
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// After these, only a new window, an edit or a command tries again.
const MAX_RETRIES: u32 = 5;

pub(crate) struct Registry {
    places: Places,
    /// Never held while a file is written.
    records: Mutex<IndexMap<String, Record>>,
    /// Held while definitions change, so that two servers cannot take one name.
    pinning: Mutex<()>,
}

struct Record {
    settings: Arc<ServerSettings>,
    /// Stands for all in the configuration that could mend a failed start.
    configured: String,
    store: Arc<Store<Definitions>>,
    definitions: Option<Arc<Definitions>>,
    discovery: Discovery,
    failures: u32,
    /// Made when it is next listed.
    module: Option<Arc<ServerModule>>,
}

#[derive(PartialEq)]
enum Discovery {
    /// No workspace has been looked for yet.
    Due,
    /// No open workspace has the server.
    Unwanted,
    Running,
    /// It runs, and nothing waits for it any longer.
    Slow,
    Failed {
        message: String,
        workspace: String,
        at: Instant,
    },
    Done,
}

/// What one start of a server has shown.
pub(crate) struct ObservedOffer {
    pub settings: Arc<ServerSettings>,
    pub offer: Offer,
    pub workspace: String,
    pub could_see_files: bool,
}

fn endpoint_of(settings: &ServerSettings) -> String {
    digest(json!(settings.endpoint).to_string())
}

impl Registry {
    pub fn new(places: Places) -> Self {
        Self { places, records: Mutex::default(), pinning: Mutex::default() }
    }

    /// Follows a configuration, and returns its servers' modules. This blocks.
    pub fn modules(&self, config: &Policy) -> Vec<Arc<ServerModule>> {
        let mut records = self.records.lock();
        records.retain(|name, _| config.server(name).is_some());
        let module = |(name, settings): (&str, &Arc<ServerSettings>)| {
            let record = records.entry(name.into()).or_insert_with(|| self.load(name, settings));
            let grants = config.personas().map(|persona| persona.grant(name));
            let credentials =
                settings.credentials().into_iter().map(|name| config.credential(name));
            let (grants, credentials) = (Vec::from_iter(grants), Vec::from_iter(credentials));
            record.configure(settings, format!("{} {credentials:?}", json!([settings, grants])));
            let module = record.module.take().unwrap_or_else(|| record.new_module(name));
            record.module.insert(module).clone()
        };
        config.servers().map(module).collect()
    }

    /// A server's module as it is listed now, or is about to be.
    pub fn module(&self, name: &str) -> Option<Arc<ServerModule>> {
        let records = self.records.lock();
        records
            .get(name)
            .map(|record| record.module.clone().unwrap_or_else(|| record.new_module(name)))
    }

    fn load(&self, name: &str, settings: &Arc<ServerSettings>) -> Record {
        let (store, definitions) = Store::open(ServerFiles::of(&self.places, name).definitions());
        Record {
            settings: settings.clone(),
            configured: String::new(),
            store: store.into(),
            definitions: definitions.map(Arc::new),
            discovery: Discovery::Due,
            failures: 0,
            module: None,
        }
    }

    /// The servers whose definitions are missing or outdated. With a workspace that has just been
    /// opened, also those that have failed elsewhere or a while ago.
    pub fn undiscovered(&self, opened: Option<&str>) -> Vec<String> {
        let is_wanted = |record: &Record| match &record.discovery {
            Discovery::Due | Discovery::Unwanted => true,
            Discovery::Failed { workspace, at, .. } => match opened {
                Some(opened) => opened != workspace || at.elapsed() > RETRY_AFTER,
                None => record.retry_after().is_some_and(|pause| at.elapsed() > pause),
            },
            Discovery::Running | Discovery::Slow | Discovery::Done => false,
        };
        let records = self.records.lock();
        records
            .iter()
            .filter(|(_, record)| is_wanted(record))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Whether a discovery may come due although nothing changes.
    pub fn is_waiting(&self) -> bool {
        self.records.lock().values().any(|record| match record.discovery {
            Discovery::Due | Discovery::Unwanted => true,
            Discovery::Failed { .. } => record.retry_after().is_some(),
            Discovery::Running | Discovery::Slow | Discovery::Done => false,
        })
    }

    /// Whether a module has changed since it was listed.
    pub fn is_outdated(&self) -> bool {
        self.records.lock().values().any(|record| record.module.is_none())
    }

    /// Whether requests are to wait for some discovery.
    pub fn is_discovering(&self) -> bool {
        self.records.lock().values().any(|record| record.discovery == Discovery::Running)
    }

    pub fn is_discovered(&self, name: &str) -> bool {
        self.records.lock().get(name).is_some_and(|record| record.discovery == Discovery::Done)
    }

    pub fn note_unwanted(&self, name: &str) {
        self.advance(name, |now| *now == Discovery::Due, Discovery::Unwanted);
    }

    /// False if another task has begun its discovery.
    pub fn note_running(&self, name: &str) -> bool {
        let may_begin = |now: &Discovery| {
            matches!(now, Discovery::Due | Discovery::Unwanted | Discovery::Failed { .. })
        };
        self.advance(name, may_begin, Discovery::Running)
    }

    pub fn note_slow(&self, name: &str) {
        self.advance(name, |now| *now == Discovery::Running, Discovery::Slow);
    }

    pub fn note_failed(&self, name: &str, workspace: String, message: String) {
        self.records.lock().entry(name.into()).and_modify(|record| record.failures += 1);
        let failed = Discovery::Failed { message, workspace, at: Instant::now() };
        self.advance(name, |now| matches!(now, Discovery::Running | Discovery::Slow), failed);
    }

    fn advance(&self, name: &str, from: impl Fn(&Discovery) -> bool, to: Discovery) -> bool {
        let mut records = self.records.lock();
        let record = records.get_mut(name).filter(|record| from(&record.discovery));
        record.map(|record| (record.discovery, record.module) = (to, None)).is_some()
    }

    /// Stores what a server has offered, and pins it if it is the first. Says whether its module
    /// has changed. This blocks.
    pub fn record(
        &self,
        name: &str,
        seen: ObservedOffer,
        catalog: &Catalog,
    ) -> Result<bool, StoreError> {
        let endpoint = endpoint_of(&seen.settings);
        self.change(name, catalog, |stored, taken| {
            let mut definitions = stored.cloned().unwrap_or_default();
            let is_common = match stored {
                // It has served no call yet.
                None => !seen.could_see_files,
                // The same list from a second workspace tells of neither.
                Some(stored) => {
                    stored.latest.resources == seen.offer.resources
                        && stored.resources_of.as_ref() != Some(&seen.workspace)
                }
            };
            definitions.resources_of = (!is_common).then(|| seen.workspace.clone());
            definitions.note_offer(seen.offer, seen.workspace, endpoint);
            if stored.is_none() {
                definitions.pin_latest(name, taken());
            }
            Some(definitions)
        })
    }

    /// Pins what was last seen, and says so, if that has this digest. This blocks.
    pub fn approve(&self, name: &str, digest: &str, catalog: &Catalog) -> Result<bool, StoreError> {
        let mut is_approved = false;
        self.change(name, catalog, |stored, taken| {
            let mut definitions = stored.filter(|stored| stored.digest() == digest)?.clone();
            definitions.pin_latest(name, taken());
            is_approved = true;
            Some(definitions)
        })?;
        Ok(is_approved)
    }

    /// Lets the next start alone decide which tools the server has. This blocks.
    pub fn forget_workspaces(&self, name: &str, catalog: &Catalog) -> Result<bool, StoreError> {
        self.change(name, catalog, |stored, _| {
            Some(Definitions { tools_in: IndexMap::new(), ..stored?.clone() })
        })
    }

    /// What approving would change.
    pub fn changes(&self, name: &str) -> Option<Changes> {
        let definitions = self.records.lock().get(name)?.definitions.clone()?;
        Some(definitions.changes())
    }

    /// Definitions count only once they are on disk: otherwise a restart would pin anything anew.
    fn change(
        &self,
        name: &str,
        catalog: &Catalog,
        edit: impl FnOnce(Option<&Definitions>, &dyn Fn() -> HashSet<String>) -> Option<Definitions>,
    ) -> Result<bool, StoreError> {
        let _pinning = self.pinning.lock();
        let found =
            self.records.lock().get(name).map(|it| (it.store.clone(), it.definitions.clone()));
        let Some((store, stored)) = found else { return Ok(false) };
        let taken = || {
            let records = self.records.lock();
            let all = records.values().filter_map(|record| record.definitions.as_ref());
            let pinned = all.flat_map(|all| all.pinned.values().map(|pin| pin.listed_as.clone()));
            pinned.chain(catalog.tools().map(|tool| tool.name.clone())).collect()
        };
        let Some(edited) = edit(stored.as_deref(), &taken) else { return Ok(false) };
        let is_edited = stored.as_deref() != Some(&edited);
        if is_edited {
            store.save(&edited)?;
        }
        let mut records = self.records.lock();
        let Some(record) = records.get_mut(name) else { return Ok(false) };
        let is_current = edited.endpoint == endpoint_of(&record.settings);
        let discovery = if is_current { Discovery::Done } else { Discovery::Due };
        let has_changed = is_edited || record.discovery != discovery;
        if has_changed {
            (record.definitions, record.discovery, record.module) =
                (Some(edited.into()), discovery, None);
        }
        Ok(has_changed)
    }
}

impl Record {
    fn configure(&mut self, settings: &Arc<ServerSettings>, configured: String) {
        if configured != self.configured {
            let stored = self.definitions.as_ref().map(|stored| &stored.endpoint);
            let is_current = stored == Some(&endpoint_of(settings));
            self.discovery = if is_current { Discovery::Done } else { Discovery::Due };
            (self.settings, self.configured, self.module) = (settings.clone(), configured, None);
            self.failures = 0;
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        (1..=MAX_RETRIES).contains(&self.failures).then(|| RETRY_AFTER * (1 << (self.failures - 1)))
    }

    fn new_module(&self, name: &str) -> Arc<ServerModule> {
        let mut module = ServerModule::new(name, &self.settings, self.definitions.as_deref());
        module.is_loading = self.definitions.is_none()
            && matches!(self.discovery, Discovery::Due | Discovery::Running);
        module.problem = self.problem(name);
        module.into()
    }

    fn problem(&self, name: &str) -> Option<String> {
        match (&self.discovery, &self.definitions) {
            (Discovery::Failed { message, .. }, _) => Some(message.clone()),
            (Discovery::Slow, None) => Some(format!(
                "The server {name} is starting for the first time. Its tools appear once it has."
            )),
            (_, None) => None,
            (_, Some(definitions)) => {
                let withheld = definitions.withheld().count();
                let names = definitions
                    .withheld()
                    .take(5)
                    .map(|tool| format!("{:?}", shortened(&tool.name)));
                (withheld > 0).then(|| {
                    format!(
                        "The server {name} has {withheld} new or changed tool(s), such as {}. They are \
                         withheld until the user runs `toolbay server approve {name}`.",
                        Vec::from_iter(names).join(", ")
                    )
                })
            }
        }
    }
}
