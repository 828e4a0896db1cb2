//! Why a tool of this module fails.

use std::io;

use serde::{Deserialize, Serialize};
use toolbay_dispatch::Failure;
use toolbay_os::Unplaceable;
use toolbay_search::{ScanError, SearchError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum CodeError {
    #[error("This window has no folder.")]
    NoFolder,
    #[error("Indexing cannot start: {0}.")]
    IndexNotOpened(io::Error),
    #[error(
        "The persona has just changed, or the index cannot be built. Try again; `toolbay index` \
         says more."
    )]
    NoListing,
    #[error("The persona or the configuration has just changed. Try again.")]
    RulesChanged,
    #[error("{0} {1}.")]
    Unplaceable(String, Unplaceable),
    #[error("The query is empty. Give a question, a description or a name.")]
    EmptyQuery,
    #[error(transparent)]
    Search(#[from] SearchError),
    #[error(transparent)]
    Scan(#[from] ScanError),
    #[error("The pattern is empty. Give a text, or a regular expression with regex.")]
    EmptyPattern,
    #[error("The name is empty. Give one such as parse, or Parser.parse.")]
    EmptyName,
    #[error("There is no kind {given}. Give one of: method, {known}.")]
    UnknownKind { given: String, known: String },
    #[error("end_line {end} is before start_line {start}. Lines count from 1.")]
    EndBeforeStart { start: usize, end: usize },
    #[error("{path} has only {total} line(s). Give a lower start_line.")]
    StartPastEnd { path: String, total: usize },
    #[error("{0} is a folder. Give a file; workspace_grep finds one by its text.")]
    IsFolder(String),
    #[error("{0} is outside the workspace. workspace_list_roots shows its apps.")]
    AppOutside(String),
    #[error("Several apps are named {name}. Give one of: {}.", paths.join(", "))]
    AmbiguousApp { name: String, paths: Vec<String> },
    #[error("There is no app {name}.{hint} workspace_list_roots shows them.")]
    UnknownApp { name: String, hint: String },
    #[error("This workspace has several apps. Give one as app; workspace_list_apps shows them.")]
    SeveralApps,
    #[error("{0} is outside the workspace.")]
    PathOutside(String),
    #[error("{path} is withheld from the persona {persona}, by deny_paths or its grants.")]
    Withheld { path: String, persona: String },
    #[error("{0} is not a file. To find a symbol by its name, use workspace_find_symbol.")]
    NotFile(String),
    #[error("{0} cannot be read: {1}.")]
    Unreadable(String, io::Error),
    #[error("{0} is not text.")]
    NotText(String),
    #[error("There is no capsule plugin.")]
    NoCapsulePlugin,
    #[error(transparent)]
    Capsule(#[from] CapsuleFault),
    /// The tool was allowed, and the capsule that it wanted was not.
    #[error(transparent)]
    Gate(#[from] Failure),
}

pub(crate) type Result<T> = std::result::Result<T, CodeError>;

/// Why the plugin gave no capsule. It is text, because it is stored in the capsule's place.
#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
#[serde(transparent)]
pub(crate) struct CapsuleFault(pub String);

impl From<CodeError> for Failure {
    fn from(error: CodeError) -> Self {
        Self::error(error)
    }
}
