//! The module's name and needs.

use std::sync::{Arc, LazyLock};

use toolbay_policy::{Access, Action, ActionKind, GitAccess, Need, Needs};

pub(crate) const MODULE: &str = "workspace";
pub(crate) const GIT_MODULE: &str = "git";
pub(crate) const SEARCH_TOOL: &str = "workspace_search_semantic";

/// Indexing is allowed exactly where the search tool is.
pub(crate) static INDEXING: LazyLock<Arc<Action>> =
    LazyLock::new(|| search_as(ActionKind::Auxiliary));
/// A search for another tool's result, under all the rules of the search tool.
pub(crate) static SEARCHING: LazyLock<Arc<Action>> = LazyLock::new(|| search_as(ActionKind::Tool));

/// Search may rank by the history exactly where `git_log` may show it.
pub(crate) static READING_HISTORY: LazyLock<Arc<Action>> = LazyLock::new(|| {
    let needs = Needs::from_iter([Need::Git(GitAccess::Read)]);
    Action { kind: ActionKind::Auxiliary, ..Action::reading("git_log", GIT_MODULE, needs) }.into()
});

pub(crate) fn needs() -> Needs {
    Needs::from_iter([Need::Files(Access::Read), Need::Search])
}

fn search_as(kind: ActionKind) -> Arc<Action> {
    Action { kind, ..Action::reading(SEARCH_TOOL, MODULE, needs()) }.into()
}
