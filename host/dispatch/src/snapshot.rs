//! The configuration and the tools at one moment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbay_policy::{FolderTracker, Persona, Places, Policy, Shortfall};
use toolbay_store::Stamp;

use crate::catalog::Catalog;

/// The configuration and the tools at one moment. It never changes; the gate publishes a new one.
pub(crate) struct Snapshot {
    pub config: Configuration,
    pub catalog: Catalog,
    /// How many snapshots came before it.
    pub generation: u64,
}

#[derive(Clone)]
pub(crate) struct Configuration {
    /// The last valid one.
    pub policy: Arc<Policy>,
    /// What every result says while a file is invalid.
    pub notice: Option<String>,
    /// The file and line at fault then. The message may quote a secret, and this does not.
    pub fault: Option<String>,
    /// The configuration file and the policies, as they were when they were read.
    stamps: Vec<(PathBuf, Stamp)>,
}

impl Configuration {
    /// This blocks.
    pub fn load(places: &Places, folders: &mut FolderTracker) -> Self {
        let policy = Policy::granting_nothing(places).into();
        let nothing = Self { policy, notice: None, fault: None, stamps: Vec::new() };
        nothing.read(nothing.stamps_now(places), places, folders)
    }

    /// Whether a file has changed since it was read. This is one `stat` for each.
    pub fn is_outdated(&self) -> bool {
        self.changed_files().next().is_some()
    }

    /// Reads the files again if one has changed, once its writer is done. This blocks.
    pub fn reload(self, places: &Places, folders: &mut FolderTracker) -> Self {
        if !self.is_outdated() {
            return self;
        }
        let read = |_| {
            self.changed_files().for_each(Stamp::wait_for_content);
            let stamps = self.stamps_now(places);
            let (_, read) =
                Stamp::read_settled(&places.config, || self.read(stamps, places, folders))?;
            (read.stamps == self.stamps_now(places)).then_some(read)
        };
        (0..10).find_map(read).unwrap_or(self)
    }

    /// With its `[[workspaces]]` entries where their paths lead now. This blocks.
    pub fn relocated(self, places: &Places, folders: &mut FolderTracker) -> Self {
        let policy = self.policy.relocated(places, folders).map_or(self.policy, Arc::new);
        Self { policy, ..self }
    }

    fn changed_files(&self) -> impl Iterator<Item = &Path> {
        let changed = self.stamps.iter().filter(|(file, stamp)| Stamp::of(file) != *stamp);
        changed.map(|(file, _)| file.as_path())
    }

    fn stamps_now(&self, places: &Places) -> Vec<(PathBuf, Stamp)> {
        // The configuration's stamp comes before its reading, which says what the others are.
        let own = (places.config.clone(), Stamp::of(&places.config));
        let policies = self.policy.policies_to_follow(places).into_iter();
        [own].into_iter().chain(policies.map(|file| (file.clone(), Stamp::of(&file)))).collect()
    }

    fn read(
        &self,
        stamps: Vec<(PathBuf, Stamp)>,
        places: &Places,
        folders: &mut FolderTracker,
    ) -> Self {
        let (policy, fault) = self.policy.reload(places, folders);
        if let Err(error) = policy.remember_system_policy(places) {
            tracing::warn!("cannot note that the system has a policy: {error}");
        }
        let meanwhile = if policy.grants_nothing() {
            "nothing is granted"
        } else {
            "the last valid one applies"
        };
        let notice = fault.as_ref().map(|fault| {
            format!("The configuration is invalid, so {meanwhile} until it is fixed. {fault}")
        });
        Self { policy: policy.into(), notice, fault: fault.map(|fault| fault.place()), stamps }
    }
}

impl Snapshot {
    /// What a persona's grant lacks for the tools of a module.
    pub fn shortfall(&self, persona: &Persona, module: &str) -> Option<Shortfall> {
        let tools = self.catalog.tools().filter(|tool| tool.module == module);
        self.config.policy.shortfall(persona, module, tools.map(|tool| tool.action().as_ref()))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.config
            .notice
            .iter()
            .chain(self.config.policy.warnings())
            .chain(self.catalog.problems())
    }
}
