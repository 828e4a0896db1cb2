//! The names of detected projects. Two folders of one name are two projects.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_policy::{Places, Policy};
use toolbay_store::{Format, Store};

/// The name of the workspace that has no folder, and of its project.
pub(crate) const DEFAULT: &str = "default";

/// Who has each plain name, by the name in lower case. A claim outlives its folder, so that
/// another folder never inherits what was stored for the project.
#[derive(Default, Serialize, Deserialize)]
struct Claims {
    folders: BTreeMap<String, String>,
}

impl Format for Claims {
    const VERSION: u32 = 1;
}

pub(crate) struct Projects {
    store: Store<Claims>,
    claims: Mutex<Claims>,
}

/// The names that a folder's project can have.
#[derive(Debug)]
pub(crate) struct Detected {
    /// The folder's own name, if it was the first to have it.
    plain: Option<String>,
    unique: String,
}

impl Projects {
    pub fn open(places: &Places) -> Self {
        let (store, claims) = Store::open(places.state.join("projects.json"));
        Self { store, claims: Mutex::new(claims.unwrap_or_default()) }
    }

    pub fn detect(&self, folder: Option<&Path>) -> Detected {
        let Some(folder) = folder else {
            return Detected { plain: None, unique: DEFAULT.into() };
        };
        let name = folder.file_name().map_or("root".into(), |name| name.to_string_lossy());
        let path = folder.to_string_lossy();
        let mut claims = self.claims.lock();
        if let Entry::Vacant(unclaimed) = claims.folders.entry(name.to_lowercase()) {
            unclaimed.insert(path.to_string());
            self.store.save_or_log(&claims);
        }
        let is_first = claims.folders[&name.to_lowercase()] == path && name != DEFAULT;
        let unique = format!("{name}-{}", &toolbay_policy::digest(path.as_bytes())[..6]);
        Detected { plain: is_first.then(|| name.into_owned()), unique }
    }
}

impl Detected {
    /// Naming a folder after a configured project does not make it part of that project.
    pub fn name(&self, policy: &Policy) -> &str {
        self.plain
            .as_deref()
            .filter(|name| !policy.configures_project(name))
            .unwrap_or(&self.unique)
    }
}
