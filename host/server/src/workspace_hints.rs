//! Choosing a client's workspace from its flag, roots, environment and working folder.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbay_dispatch::{Dispatcher, Window};
use toolbay_os::{HOME_VARIABLE, ThreadShare, own_environment, path_of_uri, plain};
use toolbay_policy::paths;

use crate::protocol::ResumeState;

const FOLDER_VARIABLES: [&str; 2] = ["CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"];
/// How many of a client's roots are looked at.
const MAX_NAMED: usize = 1000;

/// What a client's process knows about its workspace. The daemon's own environment and working folder are never used.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WorkspaceHints {
    /// The value of `--workspace`.
    flag: Option<OsString>,
    /// The value of `--persona`.
    #[serde(default)]
    pub(crate) persona: Option<String>,
    working_folder: OsString,
    environment: Arc<[(OsString, OsString)]>,
    pub(crate) process: u32,
}

pub(crate) struct Selection {
    /// Canonical; none for the workspace `default`.
    pub folder: Option<PathBuf>,
    /// All folders that the client has open, each once.
    pub client_folders: Vec<PathBuf>,
    pub warnings: Vec<String>,
    /// Whether `--workspace` named the folder, in which case the client's roots cannot change it.
    pub is_from_flag: bool,
}

impl Selection {
    pub fn folders_besides(&self, folder: Option<&Path>) -> Vec<PathBuf> {
        self.client_folders
            .iter()
            .filter(|other| Some(other.as_path()) != folder)
            .cloned()
            .collect()
    }
}

/// Why a hint is ignored.
#[derive(Debug, thiserror::Error)]
enum UnusableFolder {
    #[error("it is empty")]
    Empty,
    #[error("the client did not fill in the variable")]
    UnexpandedVariable,
    #[error("there is no such folder")]
    Missing,
}

impl WorkspaceHints {
    /// The hints of this process, with the value of its `--workspace`.
    pub fn of_this_process(flag: Option<PathBuf>) -> Self {
        Self {
            flag: flag.map(PathBuf::into_os_string),
            persona: None,
            working_folder: std::env::current_dir().unwrap_or_else(|_| "/".into()).into(),
            environment: own_environment().collect(),
            process: std::process::id(),
        }
    }

    /// The same hints, for a window that is bound to one persona.
    #[must_use]
    pub fn with_persona(self, persona: Option<String>) -> Self {
        Self { persona, ..self }
    }

    /// The canonical folder that the hints name, or none for the workspace `default`.
    pub fn workspace(&self) -> Option<PathBuf> {
        self.select(&[]).folder
    }

    /// Takes the first hint that names a folder: the flag, the roots, the IDE's variables, and
    /// the working folder. This blocks.
    fn select(&self, roots: &[String]) -> Selection {
        let mut warnings = Vec::new();
        let mut usable = |source: &str, named: &OsStr| {
            let folder = self.folder(named);
            folder
                .map_err(|why| warnings.push(format!("{source} {named:?} is ignored: {why}.")))
                .ok()
        };
        let flag = self.flag.as_ref().and_then(|flag| usable("--workspace", flag));
        let is_from_flag = flag.is_some();
        let mut client_folders: Vec<PathBuf> = roots
            .iter()
            .take(MAX_NAMED)
            .filter_map(|root| usable("The root", root.as_ref()))
            .collect();

        for name in FOLDER_VARIABLES {
            let Some(value) = self.variable(name).filter(|_| client_folders.is_empty()) else {
                continue;
            };
            // Cursor joins several folders with commas, which a single folder's name may hold too.
            let list = value.to_str().filter(|_| self.folder(value).is_err());
            let named: Vec<&OsStr> =
                list.map_or(vec![value], |list| list.split(',').map(OsStr::new).collect());
            client_folders = match &flag {
                None => named.into_iter().filter_map(|named| usable(name, named)).collect(),
                // A variable that lacks the flag's folder is another window's, and only inherited.
                Some(flag) => {
                    let folders = named.into_iter().filter_map(|named| self.folder(named).ok());
                    Some(Vec::from_iter(folders))
                        .filter(|all| all.contains(flag))
                        .unwrap_or_default()
                }
            };
        }
        let mut seen = HashSet::new();
        client_folders.retain(|folder| seen.insert(folder.clone()));
        let folder = flag.or_else(|| client_folders.first().cloned());

        // A client with no project starts in `/` or the home folder. Neither counts as a workspace.
        let home = self
            .variable(HOME_VARIABLE)
            .map(PathBuf::from)
            .or_else(std::env::home_dir)
            .map(|home| paths::resolve(&home));
        let is_project =
            |folder: &PathBuf| folder.parent().is_some() && Some(folder) != home.as_ref();
        let folder = folder.or_else(|| self.folder(&self.working_folder).ok().filter(is_project));
        Selection { folder, client_folders, warnings, is_from_flag }
    }

    /// [`Self::select`], on the threads of the folder that it most likely looks at.
    pub(crate) async fn select_async(&self, roots: &[String]) -> Selection {
        let named = self.flag.as_deref().or(roots.first().map(OsStr::new));
        let named =
            named.or_else(|| FOLDER_VARIABLES.into_iter().find_map(|name| self.variable(name)));
        let threads =
            ThreadShare::of(&Path::new(&self.working_folder).join(named.unwrap_or_default()));
        let (hints, roots) = (self.clone(), roots.to_vec());
        threads.run_with_priority(move || hints.select(&roots)).await
    }

    pub(crate) fn resume_state(&self, roots: Vec<String>) -> ResumeState {
        ResumeState {
            folder: self.select(&roots).folder.map(PathBuf::into_os_string),
            roots,
            subscribed: Vec::new(),
        }
    }

    /// The window of a command, which has one root.
    pub(crate) async fn open(&self, dispatcher: &Dispatcher) -> Window {
        let selection = self.select_async(&[]).await;
        self.open_folder(dispatcher, &selection, selection.folder.clone()).await
    }

    pub(crate) async fn open_folder(
        &self,
        dispatcher: &Dispatcher,
        selection: &Selection,
        folder: Option<PathBuf>,
    ) -> Window {
        let others = selection.folders_besides(folder.as_deref());
        let workspace = dispatcher.gate().open_workspace(folder).await;
        Window::new(workspace, self.environment.clone(), others, selection.warnings.clone())
    }

    /// The folder that a path or a `file:` URI names.
    fn folder(&self, named: &OsStr) -> Result<PathBuf, UnusableFolder> {
        let text = named.to_string_lossy();
        // Clients send URIs with and without escapes, and bare paths with and without them.
        let readings = match text.strip_prefix("file://") {
            _ if text.trim().is_empty() => return Err(UnusableFolder::Empty),
            Some(path) => [
                path_of_uri(&text).filter(|_| !path.contains(['#', '?'])),
                Some(plain(path.as_ref()).into()),
            ],
            None if text.starts_with("file:") => [path_of_uri(&text), None],
            None => [
                Some(paths::expand(Path::new(named), self.working_folder.as_ref())),
                path_of_uri(&format!("file://{text}"))
                    .filter(|_| text.starts_with('/') && !text.contains(['#', '?'])),
            ],
        };
        let mut folders =
            readings.into_iter().flatten().filter(|path| path.is_absolute() && path.is_dir());
        folders.find_map(|folder| paths::canonical(folder).ok()).ok_or(if text.contains("${") {
            UnusableFolder::UnexpandedVariable
        } else {
            UnusableFolder::Missing
        })
    }

    fn variable(&self, name: &str) -> Option<&OsStr> {
        let found = self.environment.iter().find(|(key, value)| key == name && !value.is_empty());
        found.map(|(_, value)| value.as_os_str())
    }
}
