//! What one call of the module may look at.

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_dispatch::RequestContext;
use toolbay_os::blocking;
use toolbay_policy::Rights;
use toolbay_search::{Answer, Index, Mode, Query};

use crate::apps::{Apps, app_folders, display_folder};
use crate::error::{CodeError, Result};
use crate::indexing::IndexView;
use crate::shared::ProviderState;
use crate::tools::workspace_files::WorkspaceFiles;
use crate::upkeep::{history_access, open_index};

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
    pub files: WorkspaceFiles,
    view: IndexView,
}

impl Lookup {
    pub async fn open(Request { shared, context, rights }: Request) -> Result<Self> {
        let root = rights.workspace().ok_or(CodeError::NoFolder)?.to_owned();
        let view = open_index(&shared, &context.window, rights.clone()).await?;
        let files = WorkspaceFiles::new(&rights, view.visibility.clone())?;
        Ok(Self { shared, context, rights, root, files, view })
    }

    pub fn index(&self) -> Arc<Index> {
        self.view.index.clone()
    }

    pub async fn apps(&self) -> Result<Apps> {
        let listing = self.view.listing().await?;
        let folders = app_folders(&listing, &self.context.policy);
        let paths = folders.iter().map(|app| display_folder(app).to_owned()).collect();
        Ok(Apps { paths, project: self.context.project(), listing })
    }

    /// The relative folder that an app's name or path means, as results spell it.
    pub async fn resolve_app(&self, apps: &Apps, app: &str) -> Result<String> {
        let (apps, app, root, view) =
            (apps.clone(), app.to_owned(), self.root.clone(), self.view.clone());
        blocking(move || apps.resolve(&app, &root, |folder| view.is_visible(folder, true))).await
    }

    /// A query with no limits but the usual number of hits.
    pub fn query(&self, text: String, app: Option<String>) -> Query {
        let visibility = self.view.visibility.clone();
        Query {
            text,
            mode: Mode::Hybrid,
            app,
            files: None,
            limit: 10,
            min_score: 0.0,
            uses_history: true,
            visibility,
        }
    }

    pub async fn search(&self, mut query: Query) -> Result<Answer> {
        let (index, cancelled) = (self.index(), self.files.scope.cancelled.clone());
        let history = history_access(&self.shared, &self.context.window, &self.view).await;
        query.uses_history &= history.is_some();
        let search = move || {
            // A caller with a narrower persona takes the history from no other.
            if history.is_some() {
                index.set_history_access(history);
            }
            index.search(&query, &cancelled)
        };
        Ok(blocking(search).await?)
    }
}

/// An optional text that is more than spaces.
pub(crate) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
