//! Answering a query: scoring chunks, ranking their files, and reading the hits from disk.

mod fuse;
mod history;
mod lexical;
mod purposes;
mod words;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use self::fuse::{Ranked, Ranker, Semantic};
use self::lexical::Lexical;
pub(crate) use self::purposes::Purposes;
use self::words::Words;
pub(crate) use self::words::is_stop_word;
use crate::Status;
use crate::chunk::{Found, Source};
use crate::embed::{Model, ModelError};
use crate::files::{self, Visibility, is_under};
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

/// A chunk that was found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hit {
    /// Relative to the workspace.
    pub path: String,
    /// Its app's relative path; empty for the root.
    #[serde(skip)]
    pub app: String,
    /// From 0 to 1. Even the best hit scores low if it fits the query badly.
    pub score: f64,
    /// How well its words match, relative to the best chunk's.
    pub bm25: f64,
    /// The cosine of its vector and the query's; 0 where there is none.
    pub semantic: f64,
    /// Counted from 1.
    pub start_line: u32,
    /// Included.
    pub end_line: u32,
    /// Up to ten of its lines.
    pub preview: String,
    /// The first of those.
    pub preview_start_line: u32,
    /// The definition that the best of them is in, as in `Class.method`.
    pub symbol: Option<String>,
    /// Which signals found it.
    pub reason: String,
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
    let terms: Vec<_> = words.terms.iter().map(|term| Finder::new(&term.text)).collect();
    let mut hits = Vec::new();
    for ranked in ranker
        .rank(&searched, query.limit)
        .take_while(|ranked| rounded(ranked.score) >= rounded(query.min_score))
    {
        if cancelled.load(Ordering::Relaxed) {
            return Err(SearchError::Cancelled);
        }
        if (query.visibility)(&index.root.join(&*ranked.file.path), false) {
            hits.extend(read_hit(index, &ranker, &ranked, &terms));
        }
        if hits.len() >= query.limit {
            break;
        }
    }
    Ok(hits)
}

/// None if the file no longer has this chunk: a result is never stale, even if the index is.
fn read_hit(
    index: &Shared,
    ranker: &Ranker<'_>,
    ranked: &Ranked<'_>,
    terms: &[Finder<'_>],
) -> Option<Hit> {
    let (path, chunk) = (&*ranked.file.path, ranker.view.chunk(ranked.chunk));
    let text = files::read_text(&index.root, path);
    let text = text.ok().flatten().unwrap_or_default();
    let Some(Found { source, .. }) = Source::find(path, &text, chunk.lines.clone(), chunk.key)
    else {
        index.invalidate([path.to_owned()]);
        return None;
    };
    let preview = source.preview(chunk.lines.start as usize..chunk.lines.end as usize, terms);
    let symbols = ranker.view.symbols(ranked.chunk).unwrap_or_default();
    Some(Hit {
        path: path.to_owned(),
        app: ranker.view.apps[ranked.file.app].clone(),
        score: rounded(ranked.score),
        bm25: rounded(
            ranker.lexical.as_ref().map_or(0.0, |lexical| lexical.chunks[ranked.chunk as usize]),
        ),
        semantic: rounded(ranker.cosine(ranked.chunk).unwrap_or(0.0)),
        start_line: chunk.lines.start + 1,
        end_line: chunk.lines.end,
        preview_start_line: preview.start as u32 + 1,
        symbol: symbols.name_at(preview.subject),
        preview: preview.text,
        reason: ranker.reason(ranked),
    })
}

fn rounded(score: f32) -> f64 {
    (f64::from(score.clamp(0.0, 1.0)) * 1000.0).round() / 1000.0
}
