//! Reading the ranked chunks from their files.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::fuse::{Ranked, Ranker};
use crate::chunk::{Found, Source};
use crate::index::Shared;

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

pub(super) struct HitReader<'a> {
    index: &'a Shared,
    ranker: &'a Ranker<'a>,
    terms: Vec<Finder<'a>>,
}

impl<'a> HitReader<'a> {
    pub fn new(index: &'a Shared, ranker: &'a Ranker<'a>) -> Self {
        let terms = ranker.words.terms.iter().map(|term| Finder::new(&term.text)).collect();
        Self { index, ranker, terms }
    }

    /// None if the file no longer has this chunk: a result is never stale, even if the index is.
    pub fn read(&self, ranked: &Ranked<'_>) -> Option<Hit> {
        let Self { index, ranker, terms } = self;
        let (path, chunk) = (&*ranked.file.path, ranker.view.chunk(ranked.chunk));
        let text = index.engine.recent_files.text(&index.root, path).unwrap_or_default();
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
                ranker
                    .lexical
                    .as_ref()
                    .map_or(0.0, |lexical| lexical.chunks[ranked.chunk as usize]),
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
}

pub(super) fn rounded(score: f32) -> f64 {
    (f64::from(score.clamp(0.0, 1.0)) * 1000.0).round() / 1000.0
}
