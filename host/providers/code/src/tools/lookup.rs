//! What one call of the module may look at.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use toolbay_dispatch::RequestContext;
use toolbay_os::blocking;
use toolbay_policy::{Rights, paths};
use toolbay_search::{Answer, Mode, Query};

use crate::apps::{Apps, app_folders, spelled};
use crate::error::{CodeError, Result};
use crate::indexing::IndexView;
use crate::shared::ProviderState;
use crate::upkeep::open_index;

/// One call, as the gate has allowed it.
pub(crate) struct Request {
    pub shared: Arc<ProviderState>,
    pub context: RequestContext,
    pub rights: Arc<Rights>,
}

/// A request, with its workspace's index.
pub(crate) struct Lookup {
    pub shared: Arc<ProviderState>,
    pub context: RequestContext,
    pub rights: Arc<Rights>,
    pub root: PathBuf,
    view: IndexView,
    /// Tells the blocking work of a call that was dropped to stop.
    cancelled: Arc<AtomicBool>,
}

impl Lookup {
    pub async fn open(Request { shared, context, rights }: Request) -> Result<Self> {
        let root = rights.workspace().ok_or(CodeError::NoFolder)?.to_owned();
        let view = open_index(&shared, context.workspace(), rights.clone()).await?;
        Ok(Self { shared, context, rights, root, view, cancelled: Arc::default() })
    }

    pub async fn apps(&self) -> Result<Apps> {
        let listing = self.view.listing().await?;
        let folders = app_folders(&listing, &self.context.policy);
        let paths = folders.iter().map(|app| spelled(app).to_owned()).collect();
        Ok(Apps { paths, project: self.context.project(), listing })
    }

    /// The relative folder that an app's name or path means, as results spell it.
    pub async fn resolve_app(&self, apps: &Apps, app: &str) -> Result<String> {
        let (apps, app, root, view) =
            (apps.clone(), app.to_owned(), self.root.clone(), self.view.clone());
        blocking(move || apps.resolve(&app, &root, |folder| view.is_visible(folder, true))).await
    }

    /// Where a path leads, relative to the workspace, if the persona may see both. It need not
    /// exist.
    pub async fn resolve_path(&self, given: &str) -> Result<String> {
        let (given, root, view, rights) =
            (given.to_owned(), self.root.clone(), self.view.clone(), self.rights.clone());
        blocking(move || {
            let spelled = paths::expand(Path::new(given.trim()), &root);
            let real = paths::resolve(&spelled);
            let Ok(relative) = real.strip_prefix(&root) else {
                return Err(CodeError::PathOutside(given));
            };
            let is_visible =
                |path: &Path| !path.starts_with(&root) || view.is_visible(path, real.is_dir());
            if !is_visible(&real) || !paths::spellings(&spelled).all(|path| is_visible(&path)) {
                return Err(CodeError::Withheld { path: given, persona: rights.persona().into() });
            }
            Ok(relative.to_string_lossy().into_owned())
        })
        .await
    }

    /// A query with no limits but the usual number of hits.
    pub fn query(&self, text: String, app: Option<String>) -> Query {
        let visibility = self.view.visibility.clone();
        Query { text, mode: Mode::Hybrid, app, files: None, limit: 10, min_score: 0.0, visibility }
    }

    pub async fn search(&self, query: Query) -> Result<Answer> {
        let (index, cancelled) = (self.view.index.clone(), self.cancelled.clone());
        Ok(blocking(move || index.search(&query, &cancelled)).await?)
    }
}

impl Drop for Lookup {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

/// An optional text that is more than spaces.
pub(crate) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
