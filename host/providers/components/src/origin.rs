//! What a plugin was loaded from, and on which terms.

use std::path::{Path, PathBuf};

use toolbay_policy::PluginSettings;
use toolbay_sandbox::signature;
use toolbay_store::Stamp;

pub(crate) struct Origin {
    pub file: PathBuf,
    /// The digest that the configuration demanded.
    pinned: Option<String>,
    keys: Vec<(PathBuf, Stamp)>,
    /// The component, and its signatures if they count.
    contents: Vec<(PathBuf, Stamp)>,
}

impl Origin {
    /// The files as they are now. This blocks.
    pub fn of(file: &Path, plugin: &PluginSettings) -> Self {
        let stamped = |file: PathBuf| {
            let stamp = Stamp::of(&file);
            (file, stamp)
        };
        let signatures = signature::files_beside(file).into_iter();
        let signatures = signatures.filter(|_| !plugin.signed_by.is_empty());
        Self {
            file: file.to_owned(),
            pinned: plugin.digest.clone(),
            keys: plugin.signed_by.iter().cloned().map(stamped).collect(),
            contents: signatures.chain([file.to_owned()]).map(stamped).collect(),
        }
    }

    /// Whether what was accepted under one would be accepted under the other.
    pub fn has_same_terms(&self, other: &Self) -> bool {
        (&self.file, &self.pinned, &self.keys) == (&other.file, &other.pinned, &other.keys)
    }

    /// Whether one of the files has changed. This blocks.
    pub fn is_outdated(&self) -> bool {
        self.contents.iter().chain(&self.keys).any(|(file, stamp)| Stamp::of(file) != *stamp)
    }
}
