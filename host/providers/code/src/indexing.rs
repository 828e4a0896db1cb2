//! Keeping a workspace indexed.
//!
//! Indexing asks the gate as a tool would. What the persona may not see is not read, and a persona
//! without the module `workspace` has no indexing at all.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbay_git::path_filter;
use toolbay_policy::{Rights, Route, WorkspacePolicy};
use toolbay_search::{Index, Listing, Rules, Status, Visibility};

use crate::{Host, Window, Workspace, blocking, capsules, navigation};

/// What `init` and `analyze` need to know of a workspace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Analysis {
    /// Its canonical path.
    pub workspace: String,
    /// Globs for the apps that detection finds.
    pub suggested_globs: Vec<String>,
}

impl Host {
    /// Takes a window for an IDE's, which runs in this process, and starts its workspace's background work.
    pub async fn attend(self: &Arc<Self>, window: &Arc<Window>, process: u32) {
        let (host, noted) = (self.clone(), window.clone());
        blocking(move || host.models.opt_outs.note(&noted, process)).await;
        window.stay();
        if window.workspace.is_project() {
            window.workspace.want_index();
            self.update_index(&window.workspace, &self.scene(window).await.standing);
        }
    }

    /// Indexes a workspace and says how far that is. With `awaited`, its vectors come first.
    pub async fn index_status(
        self: &Arc<Self>,
        window: &Window,
        awaited: bool,
    ) -> Result<Status, String> {
        let index = self.permitted_index(window).await?;
        Ok(blocking(move || index.status(awaited)).await)
    }

    /// Detects a workspace's apps.
    pub async fn analyze(self: &Arc<Self>, window: &Window) -> Result<Analysis, String> {
        let index = self.permitted_index(window).await?;
        let suggested_globs = blocking(move || index.suggested_globs()).await;
        Ok(Analysis { workspace: window.workspace.name(), suggested_globs })
    }

    async fn permitted_index(self: &Arc<Self>, window: &Window) -> Result<Arc<Index>, String> {
        let scene = self.scene(window).await;
        let permit = authorize(&scene.standing).map_err(|refusal| {
            [refusal.to_string()]
                .into_iter()
                .chain(scene.snapshot.config.notice.clone())
                .collect::<Vec<_>>()
                .join("\n")
        })?;
        self.index_under(&window.workspace, rules(&scene.standing, permit.into()))
    }

    /// Brings every index in line with the configuration and its workspace's persona.
    pub(crate) fn update_indexes(self: &Arc<Self>) {
        let policy = self.current.borrow().config.policy.clone();
        for workspace in self.registry.loaded().iter().filter(|workspace| workspace.wants_index()) {
            self.update_index(workspace, &workspace.standing(&policy));
        }
    }

    fn update_index(self: &Arc<Self>, workspace: &Arc<Workspace>, standing: &WorkspacePolicy) {
        match authorize(standing) {
            Ok(permit) => {
                _ = self
                    .index_under(workspace, rules(standing, permit.into()))
                    .inspect_err(|problem| tracing::warn!("{problem}"))
            }
            Err(_) => workspace.index.lock().iter().for_each(|index| index.set_rules(None)),
        }
    }

    pub(crate) fn index_under(
        self: &Arc<Self>,
        workspace: &Arc<Workspace>,
        rules: Rules,
    ) -> Result<Arc<Index>, String> {
        let root = workspace.root().ok_or("This window has no folder.")?;
        workspace.want_index();
        let mut slot = workspace.index.lock();
        let index = match &*slot {
            Some(index) => index,
            None => {
                let opened = self.search.open(root, workspace.capsules.listener());
                let opened = opened.map_err(|error| format!("Indexing cannot start: {error}."))?;
                capsules::start_queue(self, workspace);
                slot.insert(opened.into())
            }
        };
        index.set_rules(Some(rules));
        Ok(index.clone())
    }
}

fn authorize(standing: &WorkspacePolicy) -> Result<Rights, toolbay_policy::Refusal> {
    standing
        .authorize(navigation::search_tool().action(), Route::Direct)
        .map(toolbay_policy::Permit::redeem)
}

pub(crate) fn rules(standing: &WorkspacePolicy, permit: Arc<Rights>) -> Rules {
    let (app_globs, ignore) = standing.globs();
    let seen = (
        &permit.folders().read,
        serde_json::json!(permit.deny_paths()),
        &permit.own_files().hidden,
    );
    Rules {
        fingerprint: format!("{:?}", (seen, &app_globs.patterns, &ignore.patterns)),
        app_globs: app_globs.set,
        ignore: ignore.set,
        visibility: visibility(permit),
    }
}

fn visibility(permit: Arc<Rights>) -> Visibility {
    let filter = path_filter(permit);
    Arc::new(move |path: &Path, is_folder| {
        let reaches = |granted: &std::path::PathBuf| {
            path.starts_with(granted) || is_folder && granted.starts_with(path)
        };
        filter.rights().folders().read.iter().any(reaches) && filter.check(path, is_folder).is_ok()
    })
}

/// The workspace's files and apps under these rules, once it has been walked.
pub(crate) async fn listing(index: &Arc<Index>, rules: &Rules) -> Result<Arc<Listing>, String> {
    let (index, fingerprint) = (index.clone(), rules.fingerprint.clone());
    let listing = blocking(move || index.listing(&fingerprint)).await;
    listing.ok_or_else(|| "The persona has just changed, or the index cannot be built. Try again; `toolbay index` says more.".into())
}
