//! A folder with a persona of its own, as a call from another workspace meets it.
//!
//! Such a call may do there only what a window on that folder could do too.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{Folder, WorkspacePolicy};

impl WorkspacePolicy {
    /// The policy of the entry that binds a path, if it does not let this workspace's persona in.
    /// Its root is the entry's folder.
    pub(crate) fn pin_at(&self, touched: &Folder) -> Option<Self> {
        let mut pin = self.policy.for_workspace(Some(touched), Some(&self.persona().name));
        let is_other = pin.persona().name != self.persona().name;
        let entry = pin.entry(pin.matching.in_force().choice).filter(|_| is_other)?;
        let inherited = || {
            let linked = self.policy.linked_worktree(touched)?;
            linked.counterpart(entry.folder_above(&linked.origin)?).or(Some(linked.top))
        };
        pin.root = entry.folder_above(&touched.root).cloned().or_else(inherited);
        Some(pin)
    }

    /// The folders of the entries that may keep this workspace's persona out. Usually there are none.
    pub fn pinned_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let entries = self.policy.workspaces.iter().filter(|entry| {
            entry.personas.are_set() && !entry.personas.names(&self.persona().name)
        });
        entries.flat_map(|entry| &entry.location.folders)
    }

    /// The policies of the pinned folders in the workspace.
    pub fn inner_pins(&self) -> impl Iterator<Item = Self> {
        let is_inside =
            |folder: &&PathBuf| self.root.as_ref().is_some_and(|root| folder.starts_with(root));
        self.pinned_folders().filter(is_inside).filter_map(|folder| self.pin_of(folder))
    }

    /// Changes whenever a pinned folder would let a module of this workspace see other files.
    pub fn pins_fingerprint(&self, module: &str) -> Vec<String> {
        let describe = |pin: Self| {
            let persona = pin.persona();
            let grant = persona.has_module(module).then(|| persona.grant(module));
            let tools = (&persona.allow_tools, &persona.deny_tools, &persona.confirm_tools);
            let limits = json!([grant, tools, persona.deny_paths]);
            format!("{:?} {limits}", pin.root)
        };
        self.pinned_folders().filter_map(|folder| self.pin_of(folder)).map(describe).collect()
    }

    fn pin_of(&self, folder: &Path) -> Option<Self> {
        self.pin_at(&Folder { root: folder.to_owned(), linked: None })
    }
}
