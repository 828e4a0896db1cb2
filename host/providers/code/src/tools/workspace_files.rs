//! The files that one call of the module may look at.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolbay_git::path_filter;
use toolbay_os::{KeyedSemaphore, blocking, slashed_lossy};
use toolbay_policy::{Rights, paths};
use toolbay_search::{Scope, Visibility};

use crate::error::{CodeError, Result};
use crate::indexing::visibility;

/// Dropping it tells the call's blocking work to stop.
pub(crate) struct WorkspaceFiles {
    /// All of them.
    pub scope: Scope,
    persona: String,
}

impl WorkspaceFiles {
    /// For a call that needs no index.
    pub async fn open(rights: &Arc<Rights>) -> Result<Self> {
        let own = rights.clone();
        let filter = blocking(move || path_filter(own)).await;
        Self::new(rights, visibility(filter.into(), rights.action().clone()))
    }

    pub fn new(rights: &Rights, visibility: Visibility) -> Result<Self> {
        let scope = Scope {
            root: rights.workspace().ok_or(CodeError::NoFolder)?.to_owned(),
            path: String::new(),
            ignore: rights.policy().globs().1.set,
            visibility,
            cancelled: Arc::default(),
        };
        Ok(Self { scope, persona: rights.persona().into() })
    }

    /// Where a path leads, relative to the workspace, if the persona may see both. It need not
    /// exist.
    pub async fn resolve(&self, given: &str) -> Result<String> {
        let Scope { root, visibility, .. } = self.scope.clone();
        let (given, persona) = (given.to_owned(), self.persona.clone());
        blocking(move || {
            let trimmed = paths::expand_argument(given.trim().as_ref(), &root);
            let trimmed = trimmed.map_err(|why| CodeError::Unplaceable(given.clone(), why))?;
            // A file's own name may start with a space or a `~`.
            let literal = paths::expand_argument(&root.join(&given), &root).ok();
            let spelled = literal.filter(|path| path.exists()).unwrap_or(trimmed);
            let real = paths::resolve(&spelled);
            let Ok(relative) = real.strip_prefix(&root) else {
                return Err(CodeError::PathOutside(given));
            };
            let is_visible =
                |path: &Path| !path.starts_with(&root) || visibility(path, real.is_dir());
            if !is_visible(&real) || !paths::spellings(&spelled).all(|path| is_visible(&path)) {
                return Err(CodeError::Withheld { path: given, persona });
            }
            Ok(slashed_lossy(relative).into_owned())
        })
        .await
    }

    /// The files in a folder, or all.
    pub async fn scope_of(&self, path: Option<&str>) -> Result<Scope> {
        let mut scope = self.scope.clone();
        if let Some(path) = path {
            scope.path = self.resolve(path).await?;
        }
        Ok(scope)
    }

    /// Runs blocking work on the files in a folder, or on all. Such work takes several threads, and
    /// parsers that may use much memory, so only a few calls of a workspace do it at once.
    pub async fn work_in<T: Send + 'static>(
        &self,
        path: Option<&str>,
        work: impl FnOnce(&Scope) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        static RUNNING: KeyedSemaphore<PathBuf, 3> = KeyedSemaphore::new();
        let scope = self.scope_of(path).await?;
        let permit = RUNNING.lock(scope.root.clone()).await;
        blocking(move || {
            let _permit = permit;
            work(&scope)
        })
        .await
    }
}

impl Drop for WorkspaceFiles {
    fn drop(&mut self) {
        self.scope.cancelled.store(true, Ordering::Relaxed);
    }
}
