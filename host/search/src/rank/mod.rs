//! Answering a query: scoring chunks, ranking their files, and reading the hits from disk.

mod fuse;
mod history;
mod hits;
mod lexical;
mod purposes;
mod words;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use self::fuse::{Ranker, Semantic};
pub use self::hits::Hit;
use self::hits::{HitReader, rounded};
use self::lexical::Lexical;
pub(crate) use self::purposes::Purposes;
use self::words::Words;
pub(crate) use self::words::is_stop_word;
use crate::Status;
use crate::embed::{Model, ModelError};
use crate::files::{Visibility, is_under};
use crate::index::Shared;
use crate::index::view::{File, View};

/// What a search matches on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Words and meaning.
    #[default]
    Hybrid,
    /// Words only.
    Bm25,
    /// Meaning only.
    Semantic,
}

/// A search.
pub struct Query {
    /// Any text.
    pub text: String,
    /// What it matches on.
    pub mode: Mode,
    /// An app or another folder to keep to, relative to the workspace.
    pub app: Option<String>,
    /// Or else, exactly the files to search.
    pub files: Option<HashSet<String>>,
    /// The most hits.
    pub limit: usize,
    /// The least score of a hit.
    pub min_score: f32,
    /// Whether the caller may read git's history.
    pub uses_history: bool,
    /// What the caller may see now, which the index may not have caught up with.
    pub visibility: Visibility,
}

/// The hits, and how complete the index was that they are from.
#[derive(Debug)]
pub struct Answer {
    /// The best chunk of each file, best first; then, if there is room, further chunks.
    pub hits: Vec<Hit>,
    /// The index at the time.
    pub status: Status,
}

/// Why a search has no answer.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// Semantic mode has no model.
    #[error("Semantic search needs the model, but {0} The modes hybrid and bm25 work without it.")]
    NoModel(ModelError),
    /// The index cannot be read.
    #[error("The index cannot be read: {0}. `toolbay daemon stop` has it checked and rebuilt.")]
    Index(#[from] tantivy::TantivyError),
    /// Nobody waits for it.
    #[error("The search was cancelled.")]
    Cancelled,
}

pub(crate) fn search(
    index: &Arc<Shared>,
    view: &View,
    model: Result<&Option<Arc<Model>>, &ModelError>,
    query: &Query,
    cancelled: &AtomicBool,
) -> Result<Vec<Hit>, SearchError> {
    let is_searched = |file: &File| match query.app.as_deref() {
        None => query.files.as_ref().is_none_or(|files| files.contains(&*file.path)),
        // The root is the app of what no other app has.
        Some("") => file.app == 0,
        Some(folder) => is_under(&file.path, folder),
    };
    let searched: Vec<bool> = view.files.iter().map(is_searched).collect();
    let words = Words::of(&query.text, view);
    let lexical = (query.mode != Mode::Semantic)
        .then(|| Lexical::score(view, &words, &searched, cancelled))
        .transpose()?;

    let semantic = match (query.mode, model) {
        (Mode::Semantic, Err(why)) => return Err(SearchError::NoModel(why.clone())),
        (Mode::Hybrid | Mode::Semantic, Ok(Some(model))) if !cancelled.load(Ordering::Relaxed) => {
            let scored = Semantic::score(view, model, &query.text, &searched);
            scored.map_err(|error| SearchError::NoModel(ModelError::Inference(error.into())))?
        }
        _ => None,
    };

    let purposes = index.state.lock().purposes.clone();
    let subjects =
        (query.uses_history && lexical.is_some()).then(|| index.history.subjects(index)).flatten();
    let history = subjects.map(|subjects| history::score(view, &subjects, &words, &searched));
    let ranker = Ranker { view, words: &words, purposes: &purposes, lexical, semantic, history };
    let reader = HitReader::new(index, &ranker);
    let hits = ranker
        .rank(&searched, query.limit)
        .take_while(|ranked| rounded(ranked.score) >= rounded(query.min_score))
        .take_while(|_| !cancelled.load(Ordering::Relaxed))
        .filter(|ranked| (query.visibility)(&index.root.join(&*ranked.file.path), false))
        .filter_map(|ranked| reader.read(&ranked));
    let hits = hits.take(query.limit).collect();
    if cancelled.load(Ordering::Relaxed) { Err(SearchError::Cancelled) } else { Ok(hits) }
}
