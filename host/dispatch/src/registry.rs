//! The workspaces that are in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use toolbay_policy::Places;

use crate::projects::Projects;
use crate::workspace::Workspace;

/// How many workspaces stay in memory with no window on them.
const IDLE_KEPT: usize = 16;

pub(crate) struct Registry {
    states: PathBuf,
    projects: Projects,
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

    /// The one workspace of a canonical folder. This blocks.
    pub fn open(&self, root: Option<&Path>) -> Arc<Workspace> {
        let mut loaded = self.loaded.lock();
        let workspace = match loaded.iter().position(|workspace| workspace.root() == root) {
            Some(position) => {
                loaded[position].revisit(&self.projects);
                loaded.remove(position)
            }
            None => Arc::new(Workspace::open(root, &self.states, &self.projects)),
        };
        // Those with a window are in use at this very moment, however long ago they were opened.
        let is_open = |workspace: &Arc<Workspace>| Arc::strong_count(workspace) > 1;
        let (open, idle): (Vec<_>, Vec<_>) = loaded.drain(..).partition(is_open);
        let excess = idle.len().saturating_sub(IDLE_KEPT);
        loaded.extend(idle.into_iter().skip(excess).chain(open).chain([workspace.clone()]));
        workspace
    }

    pub fn loaded(&self) -> Vec<Arc<Workspace>> {
        self.loaded.lock().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_the_least_recently_used_idle_workspace_and_keeps_its_state() {
        let home = tempfile::tempdir().unwrap();
        let registry = Registry::new(&Places::under(home.path()));
        let open = |name: &str| registry.open(Some(&home.path().join(name)));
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
