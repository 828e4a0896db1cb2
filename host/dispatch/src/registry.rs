//! The workspaces that are in memory.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use toolbay_policy::{Folder, Places};

use crate::projects::Projects;
use crate::workspace::Workspace;

/// How many workspaces stay in memory with no window on them.
const IDLE_KEPT: usize = 16;

pub(crate) struct Registry {
    states: PathBuf,
    pub projects: Projects,
    /// The least recently used first.
    loaded: Mutex<Vec<Arc<Workspace>>>,
}

impl Registry {
    pub fn new(places: &Places) -> Self {
        Self {
            states: places.state.join("workspaces"),
            projects: Projects::open(places),
            loaded: Mutex::default(),
        }
    }

    /// The one workspace of a folder, and whether its folder has changed. This blocks, but never on
    /// the workspace's own files.
    pub fn open(&self, folder: Option<Folder>) -> (Arc<Workspace>, bool) {
        let mut loaded = self.loaded.lock();
        let root = folder.as_ref().map(|folder| folder.root.as_path());
        let (workspace, has_changed) =
            match loaded.iter().position(|workspace| workspace.root() == root) {
                Some(position) => {
                    let workspace = loaded.remove(position);
                    let has_changed = workspace.set_folder(folder, &self.projects);
                    (workspace, has_changed)
                }
                None => (Arc::new(Workspace::open(folder, &self.states, &self.projects)), false),
            };
        loaded.push(workspace.clone());
        drop(loaded);
        self.evict_idle();
        (workspace, has_changed)
    }

    /// Lets go of the workspaces that have had no window for longest. This blocks.
    pub fn evict_idle(&self) {
        let mut loaded = self.loaded.lock();
        // Those with a window are in use at this very moment, however long ago they were opened.
        let is_open = |workspace: &Arc<Workspace>| Arc::strong_count(workspace) > 1;
        let (open, mut evicted): (Vec<_>, Vec<_>) = loaded.drain(..).partition(is_open);
        *loaded = evicted.split_off(evicted.len().saturating_sub(IDLE_KEPT));
        loaded.extend(open);
        drop(loaded);
        if !std::mem::take(&mut evicted).is_empty() {
            toolbay_os::release_free_memory();
        }
    }

    pub fn loaded(&self) -> Vec<Arc<Workspace>> {
        self.loaded.lock().clone()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn evicts_the_least_recently_used_idle_workspace_and_keeps_its_state() {
        let home = tempfile::tempdir().unwrap();
        let registry = Registry::new(&Places::under(home.path()));
        let open = |name: &str| {
            registry.open(Some(Folder { root: home.path().join(name), linked: None })).0
        };
        let is_loaded = |name: &str| {
            registry.loaded().iter().any(|workspace| Path::new(&workspace.name()).ends_with(name))
        };

        let window = open("in-use");
        open("oldest").update(|state| state.issue_key = Some("A-1".into())).unwrap();
        open("revisited");
        for number in 0..IDLE_KEPT + 2 {
            open(&number.to_string());
            open("revisited");
        }

        assert!(is_loaded("revisited") && !is_loaded("oldest") && !is_loaded("0"));
        assert!(Arc::ptr_eq(&window, &open("in-use")));
        assert_eq!(open("oldest").state().issue_key.as_deref(), Some("A-1"));
    }
}
