//! The module's name and needs.

use std::sync::{Arc, LazyLock};

use toolbay_policy::{Access, Action, ActionKind, Need, Needs};

pub(crate) const MODULE: &str = "workspace";
pub(crate) const SEARCH_TOOL: &str = "workspace_search_semantic";

/// Indexing is allowed exactly where the search tool is.
pub(crate) static INDEXING: LazyLock<Arc<Action>> =
    LazyLock::new(|| search_as(ActionKind::Auxiliary));
/// A search for another tool's result, under all the rules of the search tool.
pub(crate) static SEARCHING: LazyLock<Arc<Action>> = LazyLock::new(|| search_as(ActionKind::Tool));

pub(crate) fn needs() -> Needs {
    Needs::from_iter([Need::Files(Access::Read), Need::Search])
}

fn search_as(kind: ActionKind) -> Arc<Action> {
    Action { kind, ..Action::reading(SEARCH_TOOL, MODULE, needs()) }.into()
}
