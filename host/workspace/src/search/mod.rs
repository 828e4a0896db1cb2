//! The module `workspace`: code search, which runs natively, behind the same gate as any plugin.
//!
//! Indexing asks that gate too. What the persona may not see is not read, and a persona without the
//! module has no indexing at all.

mod apps;
mod tools;

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbay_policy::{Permit, Route, Standing};
use toolbay_sandbox::Veil;
use toolbay_search::{Index, Rules, Status, Visibility};

pub(crate) use self::tools::{MODULE, all, run};
use crate::{Host, Window, Workspace, blocking};

/// What `init` and `analyze` need to know of a workspace.
#[derive(Debug, Serialize, Deserialize)]
pub struct Analysis {
    /// Its canonical path.
    pub workspace: String,
    /// Globs for the apps that detection finds.
    pub suggested_globs: Vec<String>,
    /// The position of the `[[workspaces]]` entry that applies to it now.
    pub entry: Option<usize>,
}

impl Host {
    /// Keeps a window's workspace indexed from now on, whenever its persona has search.
    pub async fn start_indexing(self: &Arc<Self>, window: &Window) {
        // Some clients name the home folder as their root. That is indexed only if it is searched.
        let home = std::env::home_dir().map(|home| toolbay_policy::paths::resolve(&home));
        if window
            .workspace
            .root()
            .is_some_and(|root| root.parent().is_some() && Some(root) != home.as_deref())
        {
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
        Ok(Analysis {
            workspace: window.workspace.name(),
            suggested_globs,
            entry: self.scene(window).await.standing.entry(),
        })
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
        self.index_under(&window.workspace, rules(&scene.standing, permit))
    }

    /// Brings every index in line with the configuration and its workspace's persona.
    pub(crate) fn update_indexes(&self) {
        let policy = self.current.borrow().config.policy.clone();
        for workspace in self.registry.loaded().iter().filter(|workspace| workspace.wants_index()) {
            self.update_index(workspace, &workspace.standing(&policy));
        }
    }

    fn update_index(&self, workspace: &Workspace, standing: &Standing) {
        match authorize(standing) {
            Ok(permit) => {
                _ = self
                    .index_under(workspace, rules(standing, permit))
                    .inspect_err(|problem| tracing::warn!("{problem}"))
            }
            Err(_) => workspace.index.lock().iter().for_each(|index| index.set_rules(None)),
        }
    }

    fn index_under(&self, workspace: &Workspace, rules: Rules) -> Result<Arc<Index>, String> {
        let root = workspace.root().ok_or("This window has no folder.")?;
        workspace.want_index();
        let mut slot = workspace.index.lock();
        let index = match &*slot {
            Some(index) => index,
            None => slot.insert(
                self.search
                    .open(root)
                    .map_err(|error| format!("Indexing cannot start: {error}."))?
                    .into(),
            ),
        };
        index.set_rules(Some(rules));
        Ok(index.clone())
    }
}

fn authorize(standing: &Standing) -> Result<Permit, toolbay_policy::Refusal> {
    standing.authorize(tools::search().facts(), Route::Direct)
}

fn rules(standing: &Standing, permit: Permit) -> Rules {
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

fn visibility(permit: Permit) -> Visibility {
    let veil = Veil::new(permit.into());
    Arc::new(move |path: &Path, is_folder| {
        let reaches = |granted: &std::path::PathBuf| {
            path.starts_with(granted) || is_folder && granted.starts_with(path)
        };
        veil.permit().folders().read.iter().any(reaches) && veil.check(path, is_folder).is_ok()
    })
}
