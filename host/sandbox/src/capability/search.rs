//! The search capability. It decides which files a guest means and may read; a [`Library`] does the
//! rest.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_policy::Rights;
use toolbay_types::BoxError;

use super::error::{CapabilityError, denied};
use super::files::VisibleEntry;
use crate::guest::Guest;

const MAX_PATHS: usize = 200_000;

/// Keeps and searches the text of one plugin's documents.
#[async_trait]
pub trait Library: Send + Sync {
    /// Brings documents up to date and, given a query, searches them. A file is `None` if the call
    /// may not read it.
    async fn search(
        &self,
        rights: Arc<Rights>,
        files: Vec<Option<VisibleEntry>>,
        query: Option<Query>,
    ) -> Result<Answer, BoxError>;

    /// The text of a document that is ready.
    async fn text(&self, rights: Arc<Rights>, file: VisibleEntry)
    -> Result<Vec<Section>, BoxError>;
}

/// What to look for.
#[derive(Debug, Clone)]
pub enum Query {
    /// The passages that fit best.
    Passages {
        /// Words or a question.
        text: String,
        /// The most hits.
        limit: usize,
    },
    /// The lines that match.
    Lines {
        /// A text, or a regular expression.
        text: String,
        /// Whether it is a regular expression.
        is_regex: bool,
        /// Whether letter case counts.
        is_case_sensitive: bool,
        /// How many lines to pass over.
        skip: usize,
        /// The most lines after those.
        limit: usize,
    },
}

/// The result of a search.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// The best first.
    pub hits: Vec<Hit>,
    /// In the order of the files.
    pub lines: Vec<Line>,
    /// One for each file that was given.
    pub states: Vec<State>,
    /// How many documents were extracted for this search.
    pub parsed: u32,
    /// What the user should know about the hits.
    pub notes: Vec<String>,
}

/// A passage that fits a query.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The position of its file among those that were given.
    pub document: u32,
    /// Its page or sheet.
    pub label: Option<String>,
    /// Higher is better.
    pub score: f64,
    /// The passage.
    pub text: String,
}

/// A line that matches a pattern.
#[derive(Debug, Clone)]
pub struct Line {
    /// The position of its file among those that were given.
    pub document: u32,
    /// Its page or sheet.
    pub label: Option<String>,
    /// There, counted from 1.
    pub number: u32,
    /// The part around its first match.
    pub text: String,
}

/// Whether a document can be searched.
#[derive(Debug, Clone)]
pub enum State {
    /// Yes, perhaps with a warning.
    Ready(Option<String>),
    /// Not yet.
    Pending,
    /// No, for this reason.
    Failed(String),
}

/// A page, a sheet or the like.
#[derive(Debug, Clone)]
pub struct Section {
    /// What a citation calls it.
    pub label: Option<String>,
    /// Its text.
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
enum SearchError {
    #[error("A search covers at most {MAX_PATHS} documents. Narrow it.")]
    TooManyPaths,
    #[error("It is not a file that this call may read.")]
    Unreadable,
}

impl Guest {
    pub(crate) async fn search(
        &mut self,
        paths: Vec<String>,
        query: Option<Query>,
    ) -> Result<Answer, CapabilityError> {
        let (library, rights) = self.library()?;
        if paths.len() > MAX_PATHS {
            return Err(SearchError::TooManyPaths.into());
        }
        let files = self.documents(paths).await?;
        library.search(rights, files, query).await.map_err(CapabilityError::Failed)
    }

    pub(crate) async fn document_text(
        &mut self,
        path: String,
    ) -> Result<Vec<Section>, CapabilityError> {
        let (library, rights) = self.library()?;
        let file = self.documents(vec![path]).await?.pop().flatten();
        library
            .text(rights, file.ok_or(SearchError::Unreadable)?)
            .await
            .map_err(CapabilityError::Failed)
    }

    fn library(&self) -> Result<(Arc<dyn Library>, Arc<Rights>), CapabilityError> {
        let library = self.call.as_ref().and_then(|call| call.library.clone());
        library.zip(self.rights().filter(|rights| rights.search())).ok_or_else(|| {
            denied("this call has no search, which takes the needs search and data.")
        })
    }

    async fn documents(
        &mut self,
        paths: Vec<String>,
    ) -> Result<Vec<Option<VisibleEntry>>, CapabilityError> {
        let files = self.with_scope(move |scope| Ok(scope.files(&paths))).await;
        files.map_err(|error| error.or_failed(|error| error))
    }
}
