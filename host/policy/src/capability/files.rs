//! The files capability: reading and writing in the granted folders.

use std::path::{Path, PathBuf};

use toml_edit::{Array, TableLike, value};
use toolbay_os::respell;

use super::{Remedy, Rules, Unmet, levels_up_to};
use crate::{
    Access, Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy, paths,
};

pub(super) struct Files(pub Access);

/// The folders that a call may use, as absolute paths. They need not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Folders {
    /// For reading; it includes those for writing.
    pub read: Vec<PathBuf>,
    /// For writing.
    pub write: Vec<PathBuf>,
}

impl Rules for Files {
    fn check(&self, grant: &Grant, workspace: &WorkspacePolicy) -> Result<(), Unmet> {
        let has_root = workspace.root.is_some();
        let mut folders = grant.folders(self.0);
        if folders.any(|folder| has_root || stands_alone(folder)) {
            return Ok(());
        }
        Err(if has_root { Unmet::NotGranted } else { Unmet::NoFolder })
    }

    fn remedy(&self) -> Remedy {
        Remedy::new(format!("to {} files", self.0), format!("{} = [\"<folder>\"]", self.0))
    }

    fn parts(&self) -> Vec<Need> {
        levels_up_to(self.0, Need::Files)
    }

    fn question(&self) -> String {
        format!("{} the workspace's files", self.0)
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.folders(self.0).next().is_some()
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert(&self.0.to_string(), value(Array::from_iter(["."])));
        Ok(())
    }
}

/// Whether a granted path means something in a window that has no folder.
fn stands_alone(granted: &Path) -> bool {
    granted.is_absolute() || granted.starts_with("~")
}

impl Rights {
    /// Whether the call may use any file at all.
    pub fn has_files(&self) -> bool {
        self.need(Capability::Files).is_some() || self.data_folders.is_some()
    }

    /// The folders that the call may use. The first use blocks, to resolve their links.
    pub fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| {
            let data = self.folders_of_data();
            Folders {
                read: self.confine([self.locate_granted(Access::Read), data.read].concat()),
                write: self.confine([self.locate_granted(Access::Write), data.write].concat()),
            }
        })
    }

    /// The same rights, with no file outside one folder.
    #[must_use]
    pub fn within(mut self, folder: &Path) -> Self {
        self.bounds.push(folder.to_owned());
        self.folders.take();
        self
    }

    /// Whether the host may create a `.capsule.json` in the folders that the call can read.
    pub fn capsule_file(&self) -> bool {
        self.grant().capsule_file == Some(true)
    }

    fn locate_granted(&self, access: Access) -> Vec<PathBuf> {
        let is_needed =
            matches!(self.need(Capability::Files), Some(Need::Files(needed)) if needed >= access);
        if is_needed { self.granted_folders(access) } else { Vec::new() }
    }

    /// Where the module's folders are, whatever the call needs. This blocks.
    pub(super) fn granted_folders(&self, access: Access) -> Vec<PathBuf> {
        let locate = |grant: &Grant| -> Vec<PathBuf> {
            grant.folders(access).filter_map(|folder| self.policy().locate(folder)).collect()
        };
        let mut folders = locate(self.grant());
        // A folder that narrows a policy's may be a link that leads out of it.
        for limit in &self.policy().persona().limits {
            let allowed = locate(limit.persona.grant(&self.action().module));
            folders.retain(|folder| allowed.iter().any(|outer| folder.starts_with(outer)));
        }
        folders
    }

    fn confine(&self, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
        for bound in &self.bounds {
            let outer = folders.iter_mut().filter(|folder| bound.starts_with(folder));
            outer.for_each(|folder| folder.clone_from(bound));
            folders.retain(|folder| folder.starts_with(bound));
        }
        folders
    }
}

impl WorkspacePolicy {
    /// Where a granted folder is. Inside the workspace no link is followed: a repository could ship
    /// `notes` as a link to anywhere, and nothing in a workspace may widen a grant. This blocks.
    pub fn locate(&self, granted: &Path) -> Option<PathBuf> {
        let Some(root) = &self.root else {
            return stands_alone(granted)
                .then(|| paths::resolve(&paths::expand(granted, Path::new("/"))));
        };
        let mut spellings = paths::spellings(&paths::expand(granted, root));
        let is_final =
            |path: &PathBuf| path.starts_with(root) || !path.ancestors().any(Path::is_symlink);
        spellings.find(is_final).map(|path| respell(&path).unwrap_or(path))
    }

    /// The folders granted to a module that lead nowhere. This blocks.
    pub fn missing_folders(&self, module: &str) -> Vec<String> {
        let grant = self.persona().grants.get(module).into_iter();
        let granted = grant.flat_map(|grant| grant.read.iter().chain(&grant.write).flatten());
        let warn = |folder: PathBuf| {
            let problem = match paths::canonical(&folder) {
                Ok(real) if real == folder => return None,
                Ok(_) => "is a link, which grants nothing; grant its target instead",
                Err(_) => "does not exist",
            };
            Some(format!("The folder {}, granted to {module}, {problem}.", folder.display()))
        };
        granted.filter_map(|folder| self.locate(folder)).filter_map(warn).collect()
    }
}
