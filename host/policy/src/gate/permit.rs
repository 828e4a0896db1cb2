//! What the gate hands out. Only it can make one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Access, DenyPaths, GitAccess, OwnFiles, Route, cluster, http};

/// The authority for one call: what the tool declares and the persona grants, and no more.
#[derive(Debug, Clone)]
pub struct Permit {
    pub(super) persona: String,
    pub(super) workspace: Option<PathBuf>,
    pub(super) folders: Folders,
    pub(super) git: Option<GitAccess>,
    pub(super) data: Option<Access>,
    pub(super) data_folders: Option<DataFolders>,
    pub(super) http: http::Rules,
    pub(super) clusters: Vec<cluster::Rules>,
    pub(super) search: bool,
    pub(super) model: bool,
    pub(super) tools: Option<Route>,
    pub(super) capsule_file: bool,
    pub(super) deny_paths: Arc<DenyPaths>,
    pub(super) own_files: Arc<OwnFiles>,
}

/// The folders that a call may use, as absolute paths. They need not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Folders {
    /// For reading; it includes those for writing.
    pub read: Vec<PathBuf>,
    /// For writing.
    pub write: Vec<PathBuf>,
}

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

impl Permit {
    /// The persona that permitted the call.
    pub fn persona(&self) -> &str {
        &self.persona
    }

    /// The workspace's canonical root, if it has one.
    pub fn workspace(&self) -> Option<&Path> {
        self.workspace.as_deref()
    }

    /// The folders that the call may use.
    pub fn folders(&self) -> &Folders {
        &self.folders
    }

    /// The call's access to git.
    pub fn git(&self) -> Option<GitAccess> {
        self.git
    }

    /// The call's access to its module's data.
    pub fn data(&self) -> Option<Access> {
        self.data
    }

    /// Where that is.
    pub fn data_folders(&self) -> Option<&DataFolders> {
        self.data_folders.as_ref()
    }

    /// Says where its data is. Without access to data, that changes nothing.
    #[must_use]
    pub fn with_data(mut self, folders: DataFolders) -> Self {
        if let Some(access) = self.data {
            let kept = [&folders.shared, &folders.workspace, &folders.project].map(PathBuf::clone);
            self.folders.write.extend(
                kept.iter().filter(|_| access == Access::Write).chain([&folders.scratch]).cloned(),
            );
            self.folders.read.extend(kept.into_iter().chain([folders.scratch.clone()]));
            self.data_folders = Some(folders);
        }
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

    /// The requests that the call may send.
    pub fn http(&self) -> &http::Rules {
        &self.http
    }

    /// The clusters that the call may reach.
    pub fn clusters(&self) -> &[cluster::Rules] {
        &self.clusters
    }

    /// Whether the call may use the search engine.
    pub fn search(&self) -> bool {
        self.search
    }

    /// Whether the call may ask a language model.
    pub fn model(&self) -> bool {
        self.model
    }

    /// The route by which the call may reach other tools.
    pub fn tools(&self) -> Option<Route> {
        self.tools
    }

    /// Whether the host may create a `.capsule.json` in the folders that the call can read.
    pub fn capsule_file(&self) -> bool {
        self.capsule_file
    }

    /// The same, with no file outside one folder.
    #[must_use]
    pub fn within(&self, folder: &Path) -> Self {
        let narrow = |granted: &[PathBuf]| {
            let inner = granted
                .iter()
                .map(|granted| if folder.starts_with(granted) { folder } else { granted });
            inner.filter(|inner| inner.starts_with(folder)).map(Path::to_owned).collect()
        };
        Self {
            folders: Folders {
                read: narrow(&self.folders.read),
                write: narrow(&self.folders.write),
            },
            ..self.clone()
        }
    }

    /// What the persona keeps from every tool.
    pub fn deny_paths(&self) -> &DenyPaths {
        &self.deny_paths
    }

    /// What toolbay keeps from every tool.
    pub fn own_files(&self) -> &OwnFiles {
        &self.own_files
    }
}
