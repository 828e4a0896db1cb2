//! Which persona a workspace has, and which it may load.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::policy::{Choice, Entry};
use crate::{Globs, Persona, Policy, suggestion};

/// The folder of a workspace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    /// Its canonical path.
    pub root: PathBuf,
    /// Set if it lies in a linked git worktree.
    pub linked: Option<LinkedWorktree>,
}

/// How a folder in a linked git worktree relates to the main checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LinkedWorktree {
    /// The top of the linked worktree.
    pub top: PathBuf,
    /// The same folder in the main checkout.
    pub origin: PathBuf,
}

/// What one policy says of one workspace: its persona, and what it may change about itself.
#[derive(Debug, Clone)]
pub struct WorkspacePolicy {
    pub(crate) policy: Arc<Policy>,
    pub(crate) root: Option<PathBuf>,
    persona: Arc<Persona>,
    entry: Option<usize>,
    /// The entry whose `app_globs` apply.
    apps_entry: Option<usize>,
}

/// Why a workspace may not load a persona.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SwitchError {
    #[error("No persona can be loaded until the configuration is valid.")]
    InvalidConfiguration,
    #[error("There is no persona {name:.100}.{hint} This workspace may load: {loadable}.")]
    Unknown { name: String, hint: String, loadable: String },
    #[error(
        "This workspace is pinned to the persona {loadable}. To allow {name}, the user can add it to switch_to in {}.",
        file.display()
    )]
    Pinned { name: String, loadable: String, file: PathBuf },
    #[error(
        "This workspace may load only: {loadable}. To allow {name}, the user can add it to switch_to in {}.",
        file.display()
    )]
    NotListed { name: String, loadable: String, file: PathBuf },
}

impl Policy {
    /// The policy of a workspace that has last loaded the persona `chosen`.
    ///
    /// A choice that the configuration does not allow, or no longer does, is passed over.
    pub fn for_workspace(
        self: &Arc<Self>,
        folder: Option<&Folder>,
        chosen: Option<&str>,
    ) -> WorkspacePolicy {
        let entry = folder.and_then(|folder| self.entry_for(folder, |entry| !entry.is_only_apps));
        let choice = self.choice(entry);
        let name = chosen.filter(|name| choice.allows(name)).unwrap_or(&choice.start);
        WorkspacePolicy {
            persona: self.personas[name].clone(),
            policy: self.clone(),
            root: folder.map(|folder| folder.root.clone()),
            entry,
            apps_entry: folder.and_then(|folder| self.entry_for(folder, |_| true)),
        }
    }

    /// The policy for work that is bound to one persona, whichever the workspace has now.
    /// It fails if the workspace may not load that persona.
    pub fn for_workspace_as(
        self: &Arc<Self>,
        folder: Option<&Folder>,
        persona: &str,
    ) -> Result<WorkspacePolicy, SwitchError> {
        let workspace = self.for_workspace(folder, Some(persona));
        workspace.may_load(persona).map(|()| workspace)
    }

    /// The path of the `[[workspaces]]` entry that decides a folder's persona.
    pub fn entry_above(&self, folder: &Folder) -> Option<&Path> {
        let index = self.entry_for(folder, |entry| !entry.is_only_apps)?;
        Some(&self.workspaces[index].path)
    }

    fn entry_for(&self, folder: &Folder, counts: impl Fn(&Entry) -> bool) -> Option<usize> {
        let longest_match = |path: &Path| {
            let entries = self.workspaces.iter().enumerate();
            let matches =
                entries.filter(|(_, entry)| counts(entry) && path.starts_with(&entry.path));
            matches.max_by_key(|(_, entry)| entry.path.as_os_str().len()).map(|(index, _)| index)
        };
        let own = longest_match(&folder.root);
        let Some(linked) = &folder.linked else {
            return own;
        };
        own.filter(|&index| self.workspaces[index].path.starts_with(&linked.top))
            .or_else(|| longest_match(&linked.origin))
            .or(own)
    }

    fn choice(&self, entry: Option<usize>) -> &Choice {
        entry.map_or(&self.default, |index| &self.workspaces[index].choice)
    }
}

impl Choice {
    fn allows(&self, persona: &str) -> bool {
        self.start == persona || self.switch_to.iter().any(|name| name == persona)
    }
}

impl WorkspacePolicy {
    /// The whole configuration.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The persona in force.
    pub fn persona(&self) -> &Persona {
        &self.persona
    }

    /// Whether both lead to the same decisions.
    pub fn has_same_rules(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.persona, &other.persona) && self.entry == other.entry
    }

    /// The personas that the workspace may load, the one in force included.
    pub fn loadable(&self) -> impl Iterator<Item = &Persona> {
        let choice = self.policy.choice(self.entry);
        self.policy.personas().filter(|persona| choice.allows(&persona.name))
    }

    /// Whether the configuration fixes the persona and the project.
    pub fn is_pinned(&self) -> bool {
        self.policy.choice(self.entry).pinned
    }

    /// Where the persona in force comes from, to follow "because".
    pub fn origin(&self) -> String {
        let entry = self.entry.map(|index| &self.policy.workspaces[index]);
        match (self.policy.choice(self.entry).start == self.persona.name, entry) {
            (false, _) => "it was loaded here".into(),
            (true, Some(entry)) if entry.choice.start != self.policy.default.start => {
                format!("the [[workspaces]] entry of {} names it", entry.path.display())
            }
            (true, _) => "it is the default".into(),
        }
    }

    /// The project that the configuration gives the workspace.
    pub fn configured_project(&self) -> Option<&str> {
        let Entry { project, .. } = &self.policy.workspaces[self.entry?];
        project.as_deref()
    }

    /// The workspace's `app_globs` and `ignore`.
    pub fn globs(&self) -> (Globs, Globs) {
        let entry = |index: Option<usize>| index.map(|index| &self.policy.workspaces[index]);
        let app_globs = entry(self.apps_entry).map(|entry| entry.app_globs.clone());
        (
            app_globs.unwrap_or_default(),
            entry(self.entry).map(|entry| entry.ignore.clone()).unwrap_or_default(),
        )
    }

    /// The folders whose apps get their capsules first, relative to the workspace.
    pub fn priority_paths(&self) -> Vec<PathBuf> {
        let paths =
            self.entry.iter().flat_map(|&index| &self.policy.workspaces[index].priority_paths);
        let relative = |path: &PathBuf| {
            let root = self.root.as_ref()?;
            crate::paths::expand(path, root).strip_prefix(root).ok().map(Path::to_owned)
        };
        paths.filter_map(relative).collect()
    }

    /// False if the configuration keeps the workspace from any model. `ai = false` on a folder
    /// also binds a workspace above or below it, which has some of the same files.
    pub fn allows_ai(&self) -> bool {
        let overlaps = |entry: &Entry| {
            self.root
                .as_ref()
                .is_some_and(|root| root.starts_with(&entry.path) || entry.path.starts_with(root))
        };
        let mut entries = self.policy.workspaces.iter().enumerate();
        self.policy.ai().is_none_or(|ai| ai.enabled)
            && entries.all(|(index, entry)| {
                entry.allows_ai || self.entry != Some(index) && !overlaps(entry)
            })
    }

    /// Whether the workspace may load a persona, and if not, why.
    pub fn may_load(&self, name: &str) -> Result<(), SwitchError> {
        if self.policy.choice(self.entry).allows(name) {
            return Ok(());
        }
        if self.policy.grants_nothing() {
            return Err(SwitchError::InvalidConfiguration);
        }
        let names: Vec<&str> = self.loadable().map(|persona| persona.name.as_str()).collect();
        let (name, loadable, file) = (name.to_owned(), names.join(", "), self.policy.file.clone());
        Err(if !self.policy.personas.contains_key(&name) {
            SwitchError::Unknown { hint: suggestion(&name, names), name, loadable }
        } else if self.is_pinned() {
            SwitchError::Pinned { name, loadable, file }
        } else {
            SwitchError::NotListed { name, loadable, file }
        })
    }
}
