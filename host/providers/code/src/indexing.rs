//! A workspace's index, as one persona may see it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolbay_dispatch::Workspace;
use toolbay_git::path_filter;
use toolbay_os::blocking;
use toolbay_policy::{Access, Action, PathFilter, Rights};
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
    /// Opens the workspace's index if it is not open, and has it follow these rights.
    pub async fn open(
        shared: &ProviderState,
        workspace: &Workspace,
        rights: Arc<Rights>,
    ) -> Result<Self> {
        let (engine, local) = (shared.sources.engine.clone(), WorkspaceState::of(workspace));
        workspace
            .threads()
            .run(move || {
                let root = rights.workspace().ok_or(CodeError::NoFolder)?;
                let filter = Arc::new(path_filter(rights.clone()));
                let rules = rules(&filter);
                let visibility = visibility(filter.clone(), rights.action().clone());
                local.wants_index.store(true, Ordering::Relaxed);
                let mut slot = local.index.lock();
                let index = match &*slot {
                    Some(index) => index,
                    None => {
                        let capsules = local.capsules.clone();
                        let opened = engine.open(root, move |paths| capsules.note_changes(paths));
                        slot.insert(opened.map_err(CodeError::IndexNotOpened)?.into())
                    }
                };
                index.set_rules(Some(rules.clone()));
                Ok(Self { index: index.clone(), rules: rules.into(), visibility, filter })
            })
            .await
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

/// This blocks.
fn rules(filter: &Arc<PathFilter>) -> Rules {
    let rights = filter.rights();
    let (app_globs, ignore) = rights.policy().globs();
    let seen = (
        &rights.folders().read,
        serde_json::json!(rights.deny_paths()),
        &rights.own_files().hidden,
    );
    let pins = rights.policy().pins_fingerprint(MODULE).concat();
    Rules {
        fingerprint: format!("{:?}{pins}", (seen, &app_globs.patterns, &ignore.patterns)),
        app_globs: app_globs.set,
        ignore: ignore.set,
        visibility: visibility(filter.clone(), INDEXING.clone()),
    }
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
