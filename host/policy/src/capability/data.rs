//! The data capability: folders that a module has to itself.

use std::path::{Path, PathBuf};

use toml_edit::{TableLike, value};

use super::{Folders, Remedy, Rules, Unmet, granted_if, levels_up_to};
use crate::{Access, Capability, Grant, GrantEditError, HttpTerms, Need, Rights, WorkspacePolicy};

pub(super) struct Data(pub Access);

/// Where a module keeps its data, for one window.
#[derive(Debug, Clone)]
pub struct DataFolders {
    /// For all workspaces.
    pub shared: PathBuf,
    /// Whether the user has chosen that one. It then gets no exemption from what toolbay hides.
    pub is_shared_chosen: bool,
    /// For this workspace.
    pub workspace: PathBuf,
    /// For its project.
    pub project: PathBuf,
    /// For what can be made again.
    pub scratch: PathBuf,
}

impl Rules for Data {
    fn check(&self, grant: &Grant, _: &WorkspacePolicy) -> Result<(), Unmet> {
        granted_if(self.is_answered_by(grant))
    }

    fn remedy(&self) -> Remedy {
        Remedy::new(format!("to {} its data", self.0), format!("data = \"{}\"", self.0))
    }

    fn parts(&self) -> Vec<Need> {
        levels_up_to(self.0, Need::Data)
    }

    fn question(&self) -> String {
        format!("{} a data folder of its own", self.0)
    }

    fn is_answered_by(&self, grant: &Grant) -> bool {
        grant.data >= Some(self.0)
    }

    fn grant(&self, table: &mut dyn TableLike, _: &HttpTerms) -> Result<(), GrantEditError> {
        table.insert("data", value(self.0.to_string()));
        Ok(())
    }
}

impl Rights {
    /// The call's access to its module's data.
    ///
    /// A read-only tool may keep its own records up to date, where the persona allows that.
    pub fn data(&self) -> Option<Access> {
        let Need::Data(declared) = self.action().needs.get(Capability::Data)? else { return None };
        self.grant().data.min(Some(*declared))
    }

    /// Where its data is.
    pub fn data_folders(&self) -> Option<&DataFolders> {
        self.data_folders.as_ref()
    }

    /// Says where its data is. Without access to data, that changes nothing.
    #[must_use]
    pub fn with_data(mut self, folders: DataFolders) -> Self {
        self.data_folders = self.data().map(|_| folders);
        self.folders.take();
        self
    }

    /// Whether a path lies in a folder that toolbay keeps for this call, among its own files.
    pub fn is_own_data(&self, path: &Path) -> bool {
        self.data_folders.as_ref().is_some_and(|folders| {
            let shared = Some(&folders.shared).filter(|_| !folders.is_shared_chosen);
            shared
                .into_iter()
                .chain([&folders.workspace, &folders.project, &folders.scratch])
                .any(|folder| path.starts_with(folder))
        })
    }

    /// Its data folders, as folders that it may read and write.
    pub(super) fn folders_of_data(&self) -> Folders {
        let Some(DataFolders { shared, workspace, project, scratch, .. }) = &self.data_folders
        else {
            return Folders::default();
        };
        let read = Vec::from([shared, workspace, project, scratch].map(PathBuf::clone));
        let write =
            if self.data() == Some(Access::Write) { read.clone() } else { vec![scratch.clone()] };
        Folders { read, write }
    }
}
