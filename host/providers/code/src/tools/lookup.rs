//! What one call of the module may look at.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use toolbay_policy::{Rights, paths};
use toolbay_search::{Answer, Index, Mode, Query, Rules};

use super::apps::{Apps, app_folders, spelled};
use crate::dispatch::Scene;
use crate::{blocking, indexing};

pub(super) struct Lookup<'a> {
    pub scene: &'a Scene<'a>,
    pub root: PathBuf,
    pub permit: Arc<Rights>,
    pub rules: Rules,
    index: Arc<Index>,
    /// Tells the blocking work of a call that was dropped to stop.
    cancelled: Arc<AtomicBool>,
}

impl<'a> Lookup<'a> {
    pub fn new(scene: &'a Scene<'a>, permit: Rights) -> Result<Self, String> {
        let permit = Arc::new(permit);
        let rules = indexing::rules(&scene.standing, permit.clone());
        Ok(Self {
            index: scene.host.index_under(&scene.window.workspace, rules.clone())?,
            root: permit.workspace().unwrap_or("/".as_ref()).to_owned(),
            permit,
            cancelled: Arc::default(),
            scene,
            rules,
        })
    }

    pub async fn apps(&self) -> Result<Apps, String> {
        let listing = indexing::listing(&self.index, &self.rules).await?;
        let paths = app_folders(&listing, &self.scene.standing)
            .iter()
            .map(|app| spelled(app).to_owned())
            .collect();
        Ok(Apps {
            paths,
            project: self.scene.window.workspace.project(&self.scene.standing),
            listing,
        })
    }

    /// The relative folder that an app's name or path means, as results spell it.
    pub fn resolve_app(&self, apps: &Apps, app: &str) -> Result<String, String> {
        apps.resolve(app, &self.root, |folder| (self.rules.visibility)(folder, true))
    }

    /// Where a path leads, relative to the workspace, if the persona may see both. It need not exist.
    pub fn resolve_path(&self, given: &str) -> Result<String, String> {
        let spelled = paths::expand(Path::new(given.trim()), &self.root);
        let real = paths::resolve(&spelled);
        let relative = real
            .strip_prefix(&self.root)
            .map_err(|_| format!("{given} is outside the workspace."))?;
        let is_visible = |path: &PathBuf| {
            !path.starts_with(&self.root) || (self.rules.visibility)(path, real.is_dir())
        };
        if !is_visible(&real) || !paths::spellings(&spelled).all(|path| is_visible(&path)) {
            return Err(format!(
                "{given} is withheld from the persona {}, by deny_paths or its grants.",
                self.permit.persona()
            ));
        }
        Ok(relative.to_string_lossy().into_owned())
    }

    /// A query with no limits but the usual number of hits.
    pub fn query(&self, text: String, app: Option<String>) -> Query {
        Query {
            text,
            mode: Mode::Hybrid,
            app,
            files: None,
            limit: 10,
            min_score: 0.0,
            visibility: self.rules.visibility.clone(),
        }
    }

    pub async fn search(&self, query: Query) -> Result<Answer, String> {
        let (index, cancelled) = (self.index.clone(), self.cancelled.clone());
        blocking(move || index.search(&query, &cancelled)).await.map_err(|error| error.to_string())
    }
}

impl Drop for Lookup<'_> {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

/// An optional text that is more than spaces.
pub(super) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
