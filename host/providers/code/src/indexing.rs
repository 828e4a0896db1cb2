//! A workspace's index, as one persona may see it.

use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolbay_dispatch::{Window, Workspace};
use toolbay_git::path_filter;
use toolbay_os::blocking;
use toolbay_policy::{Access, Action, PathFilter, Rights, Route};
use toolbay_search::{Index, Listing, Rules, Visibility};

use crate::error::{CodeError, Result};
use crate::module::{INDEXING, MODULE};
use crate::shared::{ProviderState, WorkspaceState};

/// An index, with the rules that were given to it.
#[derive(Clone)]
pub(crate) struct IndexView {
    pub index: Arc<Index>,
    pub rules: Arc<Rules>,
    /// What this call may see. A pinned folder may allow indexing and not this tool, or the reverse.
    pub visibility: Visibility,
    pub filter: Arc<PathFilter>,
}

impl IndexView {
    /// Opens the window's index if it is not open, and has it follow these rights.
    ///
    /// A window whose bound persona sees other files than the workspace's has an index of its own,
    /// or each window's search would undo the other's.
    pub async fn open(
        shared: &ProviderState,
        window: &Window,
        rights: Arc<Rights>,
    ) -> Result<Self> {
        let (workspace, bound) = (&window.workspace, window.caller.persona.clone());
        let unbound = if bound.is_some() { unbound_rights(shared, workspace).await } else { None };
        let (engine, local) = (shared.sources.engine.clone(), WorkspaceState::of(workspace));
        let open = move || {
            let root = rights.workspace().ok_or(CodeError::NoFolder)?;
            let filter = Arc::new(path_filter(rights.clone()));
            let rules = rules(&filter);
            let visibility = visibility(filter.clone(), rights.action().clone());
            let sees_same = unbound.is_some_and(|rights| fingerprint(&rights) == rules.fingerprint);
            local.wants_index.store(true, Ordering::Relaxed);
            let mut indexes = local.indexes.lock();
            let index = match indexes.entry(bound.filter(|_| !sees_same)) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(slot) => {
                    let capsules = local.capsules.clone();
                    let on_change = move |paths: &[String]| capsules.note_changes(paths);
                    let opened = engine.open_variant(root, slot.key().as_deref(), on_change);
                    slot.insert(opened.map_err(CodeError::IndexNotOpened)?.into())
                }
            };
            index.set_rules(Some(rules.clone()));
            Ok(Self { index: index.clone(), rules: rules.into(), visibility, filter })
        };
        workspace.threads().run(open).await
    }

    /// The workspace's files and apps, once it has been walked.
    pub async fn listing(&self) -> Result<Arc<Listing>> {
        let Self { index, rules, .. } = self.clone();
        blocking(move || index.listing(&rules.fingerprint)).await.ok_or(CodeError::NoListing)
    }

    /// Whether the persona may see an absolute path. This blocks.
    pub fn is_visible(&self, path: &Path, is_folder: bool) -> bool {
        (self.visibility)(path, is_folder)
    }
}

/// None if the workspace's own persona has no search.
async fn unbound_rights(shared: &ProviderState, workspace: &Arc<Workspace>) -> Option<Rights> {
    let window = Window::for_background_work(workspace.clone());
    let (_, permit) = shared.gate.permit(&window, &INDEXING, Route::Direct).await.ok()?;
    Some(permit.redeem())
}

/// This blocks.
fn rules(filter: &Arc<PathFilter>) -> Rules {
    let (app_globs, ignore) = filter.rights().policy().globs();
    Rules {
        fingerprint: fingerprint(filter.rights()),
        app_globs: app_globs.set,
        ignore: ignore.set,
        visibility: visibility(filter.clone(), INDEXING.clone()),
    }
}

/// This blocks.
fn fingerprint(rights: &Rights) -> String {
    let (app_globs, ignore) = rights.policy().globs();
    let seen = (
        &rights.folders().read,
        serde_json::json!(rights.deny_paths()),
        &rights.own_files().hidden,
    );
    let pins = rights.policy().pins_fingerprint(MODULE).concat();
    format!("{:?}{pins}", (seen, &app_globs.patterns, &ignore.patterns))
}

pub(crate) fn visibility(filter: Arc<PathFilter>, action: Arc<Action>) -> Visibility {
    Arc::new(move |path: &Path, is_folder| {
        let reaches = |granted: &std::path::PathBuf| {
            path.starts_with(granted) || is_folder && granted.starts_with(path)
        };
        filter.rights().folders().read.iter().any(reaches)
            && filter.check_for(&action, Access::Read, path, is_folder).is_ok()
    })
}
