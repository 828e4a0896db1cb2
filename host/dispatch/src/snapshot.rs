//! The configuration and the tools at one moment.

use std::sync::Arc;

use toolbay_policy::{ConfigError, FolderTracker, Places, Policy};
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
    /// What every result says while the file is invalid.
    pub notice: Option<String>,
    stamp: Stamp,
}

impl Configuration {
    /// This blocks.
    pub fn load(places: &Places, folders: &mut FolderTracker) -> Self {
        Self::new(
            Stamp::of(&places.config),
            Policy::load_with(places, folders),
            Policy::granting_nothing(places).into(),
        )
    }

    /// Whether the file has changed since it was read. This is one `stat`.
    pub fn is_outdated(&self, places: &Places) -> bool {
        self.stamp != Stamp::of(&places.config)
    }

    /// Reads the file again if it has changed, once its writer is done. This blocks.
    pub fn reload(self, places: &Places, folders: &mut FolderTracker) -> Self {
        if !self.is_outdated(places) {
            return self;
        }
        let read = |_| {
            Stamp::wait_for_content(&places.config);
            Stamp::read_settled(&places.config, || Policy::load_with(places, folders))
        };
        match (0..10).find_map(read) {
            Some((stamp, loaded)) => Self::new(stamp, loaded, self.policy),
            None => self,
        }
    }

    /// With its `[[workspaces]]` entries where their paths lead now. This blocks.
    pub fn relocated(self, places: &Places, folders: &mut FolderTracker) -> Self {
        let policy = self.policy.relocated(places, folders).map_or(self.policy, Arc::new);
        Self { policy, ..self }
    }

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
        self.config
            .notice
            .iter()
            .chain(self.config.policy.warnings())
            .chain(self.catalog.problems())
    }
}
