//! Which persona a workspace has, and which it may load.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::entries::{Choice, Entry, MatchingEntries};
use crate::layers::Level;
use crate::{Folder, Globs, Persona, Policy, suggestion};

/// What one policy says of one workspace: its persona, and what it may change about itself.
#[derive(Debug, Clone)]
pub struct WorkspacePolicy {
    pub(crate) policy: Arc<Policy>,
    pub(crate) root: Option<PathBuf>,
    persona: Arc<Persona>,
    pub(crate) matching: MatchingEntries,
    /// Whether it is for a window or a job that keeps this persona, whichever the workspace loads.
    pub(crate) is_bound: bool,
}

/// Why a workspace may not load a persona.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SwitchError {
    #[error("No persona can be loaded until the configuration is valid.")]
    InvalidConfiguration,
    #[error(
        "This window is bound to the persona {0} by --persona. Load another from a window without that flag."
    )]
    Bound(String),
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
    #[error(
        "This workspace may load only: {loadable}. The policy {} decides that, and the user's own file cannot widen it.",
        file.display()
    )]
    Policy { loadable: String, file: PathBuf },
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
        let matching = self.matching(folder);
        let choice = self.choice(matching.in_force());
        let name = chosen.filter(|name| choice.allows(name)).unwrap_or(choice.start);
        WorkspacePolicy {
            persona: self.personas[name].clone(),
            policy: self.clone(),
            root: folder.map(|folder| folder.root.clone()),
            matching,
            is_bound: false,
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
        workspace.may_load(persona).map(|()| WorkspacePolicy { is_bound: true, ..workspace })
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
        Arc::ptr_eq(&self.persona, &other.persona) && self.matching == other.matching
    }

    /// The personas that the workspace may load, the one in force included.
    pub fn loadable(&self) -> impl Iterator<Item = &Persona> {
        let choice = self.choice();
        self.policy.personas().filter(move |persona| choice.allows(&persona.name))
    }

    /// Whether the configuration fixes the persona and the project.
    pub fn is_pinned(&self) -> bool {
        self.choice().switch_to.is_none()
    }

    /// Where the persona in force comes from, to follow "because".
    pub fn origin(&self) -> String {
        let (policy, name) = (&self.policy, &self.persona.name);
        let in_policy = |level: Option<Level>| {
            let file = level.and_then(|level| policy.policy_file(level));
            file.map(|file| format!(" in the policy {}", file.display())).unwrap_or_default()
        };
        match self.entry(self.matching.in_force().persona) {
            _ if self.choice().start != name => "it was loaded here".into(),
            Some(entry) if name != policy.default_persona() || entry.level != Level::User => {
                let (folder, file) = (entry.path().display(), in_policy(Some(entry.level)));
                format!("the [[workspaces]] entry of {folder}{file} names it")
            }
            _ => {
                let sets_it = |level: &Level| {
                    let defaults = &policy.defaults[*level as usize];
                    defaults.set_by.is_some() && defaults.persona == *name
                };
                format!("it is the default{}", in_policy(Level::ALL.into_iter().find(sets_it)))
            }
        }
    }

    /// The folder of the nearest entry that sets `persona` or `switch_to`.
    pub fn folder_with_personas(&self) -> Option<&Path> {
        self.entry(self.matching.in_force().choice).map(Entry::path)
    }

    /// The project that the configuration gives the workspace.
    pub fn configured_project(&self) -> Option<&str> {
        self.entry(self.matching.project)?.project.as_deref()
    }

    /// The workspace's `app_globs` and `ignore`.
    pub fn globs(&self) -> (Globs, Globs) {
        let app_globs = self.entry(self.matching.app_globs).map(|entry| entry.app_globs.clone());
        (
            app_globs.unwrap_or_default(),
            self.entry(self.matching.ignore).map(|entry| entry.ignore.clone()).unwrap_or_default(),
        )
    }

    /// The folders whose apps get their capsules first, relative to the workspace.
    pub fn priority_paths(&self) -> Vec<PathBuf> {
        let paths = self
            .entry(self.matching.priority_paths)
            .into_iter()
            .flat_map(|entry| &entry.priority_paths);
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
            let shares_files = |root: &PathBuf| {
                entry
                    .location
                    .folders
                    .iter()
                    .any(|folder| root.starts_with(folder) || folder.starts_with(root))
            };
            self.root.as_ref().is_some_and(shares_files)
        };
        let mut entries = self.policy.workspaces.iter().enumerate();
        self.policy.ai().is_none_or(|ai| ai.enabled)
            && entries.all(|(index, entry)| {
                entry.allows_ai || self.matching.without_ai != Some(index) && !overlaps(entry)
            })
    }

    /// Whether the workspace may load a persona, and if not, why.
    pub fn may_load(&self, name: &str) -> Result<(), SwitchError> {
        if self.is_bound && name != self.persona.name {
            return Err(SwitchError::Bound(self.persona.name.clone()));
        }
        if self.choice().allows(name) {
            return Ok(());
        }
        if self.policy.grants_nothing() {
            return Err(SwitchError::InvalidConfiguration);
        }
        let names: Vec<&str> = self.loadable().map(|persona| persona.name.as_str()).collect();
        let (name, loadable, file) = (name.to_owned(), names.join(", "), self.policy.file.clone());
        Err(if !self.policy.personas.contains_key(&name) {
            SwitchError::Unknown { hint: suggestion(&name, names), name, loadable }
        } else if let Some(file) = self.policy_against(&name) {
            SwitchError::Policy { loadable, file: file.to_owned() }
        } else if self.is_pinned() {
            SwitchError::Pinned { name, loadable, file }
        } else {
            SwitchError::NotListed { name, loadable, file }
        })
    }

    /// The first policy that keeps a persona out of the workspace.
    fn policy_against(&self, persona: &str) -> Option<&Path> {
        let excludes = |level: &Level| {
            let source = self.matching.personas[*level as usize];
            self.policy.is_chosen(source) && !self.policy.choice(source).allows(persona)
        };
        self.policy.policy_file(Level::ALL.into_iter().find(excludes)?)
    }

    fn choice(&self) -> Choice<'_> {
        self.policy.choice(self.matching.in_force())
    }

    pub(crate) fn entry(&self, index: Option<usize>) -> Option<&Entry> {
        index.map(|index| &self.policy.workspaces[index])
    }
}
