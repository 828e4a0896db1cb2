//! From the scores of chunks to an order of files.
//!
//! The weights were chosen on the queries of docs/performance.md, and results change little near them.

use std::sync::Arc;

use super::lexical::{Lexical, greatest};
use super::purposes::Purposes;
use super::words::Words;
use crate::embed::{self, Model};
use crate::index::view::{File, View};
use crate::role::Role;

/// The share of meaning in a chunk's score, for a sentence and for a name. The rest is its words.
const MEANING: f32 = 0.6;
const MEANING_OF_NAME: f32 = 0.3;
/// Added for a chunk that defines the name asked for, and for one that a sentence mentions.
const DEFINES_NAME: f32 = 1.0;
const DEFINES_MENTION: f32 = 0.3;
/// What a file gets besides its best chunk. Vectors know the path too, so it counts less with them.
const NEXT_CHUNKS: f32 = 0.2;
const WHOLE_FILE: f32 = 0.4;
const PATH: f32 = 0.5;
const PATH_WITH_VECTORS: f32 = 0.3;
/// A name is asked for to find its definition, and not the files that were changed with it.
const HISTORY: f32 = 0.8;
const HISTORY_OF_NAME: f32 = 0.25;
/// How much more an app counts when the query has its name.
const NAMED_APP: f32 = 1.3;
/// How much is added to that when the whole query is in its purpose, and in no other app's.
const PURPOSE: f32 = 0.5;
/// The cosines at which MiniLM finds a text unrelated to a query, and clearly about it.
const UNRELATED: f32 = 0.1;
const RELATED: f32 = 0.6;

/// The cosines of a query with the searched chunks.
pub(super) struct Semantic {
    /// By chunk; NaN for one without a vector.
    cosines: Vec<f32>,
    least: f32,
    most: f32,
}

impl Semantic {
    /// None if no searched chunk has a vector yet. An exact scan is fast enough for any cap.
    pub fn score(
        view: &View,
        model: &Arc<Model>,
        query: &str,
        searched: &[bool],
    ) -> embed::Result<Option<Self>> {
        let vectors = view.vectors(model);
        let files = view.files.iter().zip(searched).filter(|(_, searched)| **searched);
        let chunks = files.flat_map(|(file, _)| &file.chunks);
        let mut embedded =
            chunks.filter_map(|&chunk| Some((chunk, vectors.slot(chunk).get()?))).peekable();
        if embedded.peek().is_none() {
            return Ok(None);
        }
        let query = model.embed_query(query)?;
        let mut cosines = vec![f32::NAN; view.chunk_numbers()];
        // Among a handful of chunks, the least near may still be near.
        let (mut least, mut most) = (UNRELATED, -1.0f32);
        for (chunk, vector) in embedded {
            let cosine = query.cosine(vector);
            cosines[chunk as usize] = cosine;
            (least, most) = (least.min(cosine), most.max(cosine));
        }
        Ok(Some(Self { cosines, least: least.min(most - 0.01), most }))
    }
}

pub(super) struct Ranker<'a> {
    pub view: &'a View,
    pub words: &'a Words,
    pub purposes: &'a Purposes,
    pub lexical: Option<Lexical>,
    pub semantic: Option<Semantic>,
    /// By file: how well the subjects of its commits fit.
    pub history: Option<Vec<f32>>,
}

#[derive(Clone, Copy)]
pub(super) struct Ranked<'a> {
    pub file: &'a File,
    number: usize,
    pub chunk: u32,
    pub score: f32,
}

impl<'a> Ranker<'a> {
    /// The best chunk of each file, best first. If those are fewer than `limit`, their others follow.
    pub fn rank(&self, searched: &[bool], limit: usize) -> impl Iterator<Item = Ranked<'a>> {
        let files = self.view.files.iter().enumerate().filter(|(number, _)| searched[*number]);
        let mut ranked: Vec<Ranked<'a>> =
            files.filter_map(|(number, file)| self.score_file(number, file)).collect();
        self.favour_apps(&mut ranked);
        sort(&mut ranked);
        let scale = self.confidence() / ranked.first().map_or(1.0, |best| best.score);
        ranked.iter_mut().for_each(|ranked| ranked.score *= scale);

        // Never above the last file, so that scores only fall.
        let ceiling = ranked.last().map_or(0.0, |last| last.score) / self.confidence();
        let mut further = Vec::new();
        for best in ranked.iter().filter(|_| ranked.len() < limit) {
            let per_point =
                ceiling * best.score / self.score_chunk(best.chunk).max(f32::MIN_POSITIVE);
            let others = best.file.chunks.iter().filter(|&&chunk| chunk != best.chunk);
            further.extend(others.map(|&chunk| Ranked {
                chunk,
                score: per_point * self.score_chunk(chunk),
                ..*best
            }));
        }
        further.retain(|ranked| ranked.score > 0.0);
        sort(&mut further);
        ranked.into_iter().chain(further)
    }

    pub fn cosine(&self, chunk: u32) -> Option<f32> {
        Some(self.semantic.as_ref()?.cosines[chunk as usize]).filter(|cosine| !cosine.is_nan())
    }

    /// From 0 to 1 among the searched chunks.
    fn nearness(&self, chunk: u32) -> Option<f32> {
        let Semantic { least, most, .. } = self.semantic.as_ref()?;
        Some((self.cosine(chunk)? - least) / (most - least))
    }

    fn score_chunk(&self, chunk: u32) -> f32 {
        let Some(lexical) = &self.lexical else {
            return self.nearness(chunk).unwrap_or(0.0);
        };
        let (share, defining) = if self.words.is_name {
            (MEANING_OF_NAME, DEFINES_NAME)
        } else {
            (MEANING, DEFINES_MENTION)
        };
        let words = lexical.chunks[chunk as usize];
        // Its words stand in for a vector that it does not have yet.
        let meaning = self.nearness(chunk).unwrap_or(words);
        share * meaning
            + (1.0 - share) * words
            + if lexical.defines[chunk as usize] { defining } else { 0.0 }
    }

    fn score_file(&self, number: usize, file: &'a File) -> Option<Ranked<'a>> {
        let (mut best, mut top) = (*file.chunks.first()?, TopThree::default());
        for &chunk in &file.chunks {
            let score = self.score_chunk(chunk);
            best = if score > top.0[0] { chunk } else { best };
            top.offer(score);
        }
        let TopThree([first, second, third]) = top;
        let mut score = first + NEXT_CHUNKS * (second + third) / 2.0;
        if let Some(lexical) = &self.lexical {
            let path = if self.semantic.is_some() && !self.words.is_name {
                PATH_WITH_VECTORS
            } else {
                PATH
            };
            score += path * lexical.paths[number] + WHOLE_FILE * lexical.files[number];
        }
        let history = if self.words.is_name { HISTORY_OF_NAME } else { HISTORY };
        score += history * self.by_history(number);
        score *= match file.role {
            Role::Source => 1.0,
            Role::Test if self.words.wants_tests => 0.9,
            Role::Text => 0.6,
            Role::Test | Role::Peripheral => 0.4,
        };
        (score > 0.0).then_some(Ranked { file, number, chunk: best, score })
    }

    fn by_history(&self, file: usize) -> f32 {
        self.history.as_ref().map_or(0.0, |history| history[file])
    }

    /// An app with several good files is more likely the one that is meant than one with a stray hit.
    fn favour_apps(&self, ranked: &mut [Ranked<'a>]) {
        let mut tops = vec![TopThree::default(); self.view.apps.len()];
        ranked.iter().for_each(|ranked| tops[ranked.file.app].offer(ranked.score));
        let fit =
            |((TopThree([first, second, third]), app), purpose): ((&TopThree, &String), f32)| {
                let named = if self.words.names(app.rsplit('/').next().unwrap_or(app)) {
                    NAMED_APP
                } else {
                    1.0
                };
                (first + second / 2.0 + third / 4.0).sqrt() * (named + PURPOSE * purpose)
            };
        let purposes = self.purposes.fits(&self.view.apps, self.words);
        let fits: Vec<f32> = tops.iter().zip(&self.view.apps).zip(purposes).map(fit).collect();
        let best = greatest(&fits);
        ranked.iter_mut().for_each(|ranked| ranked.score *= fits[ranked.file.app] / best);
    }

    /// How well the best hit can be trusted to fit, so that `min_score` means the same for any query.
    fn confidence(&self) -> f32 {
        let by_words = self.lexical.as_ref().map_or(0.0, |lexical| lexical.coverage);
        let by_meaning = self
            .semantic
            .as_ref()
            .map_or(0.0, |semantic| (semantic.most - UNRELATED) / (RELATED - UNRELATED));
        by_words.max(by_meaning).clamp(0.01, 1.0)
    }

    pub fn reason(&self, ranked: &Ranked<'_>) -> String {
        let (lexical, chunk) = (self.lexical.as_ref(), ranked.chunk as usize);
        let signals = [
            ("definition", lexical.is_some_and(|lexical| lexical.defines[chunk])),
            ("path", lexical.is_some_and(|lexical| lexical.paths[ranked.number] > 0.0)),
            ("words", lexical.is_some_and(|lexical| lexical.chunks[chunk] > 0.0)),
            ("meaning", self.cosine(ranked.chunk).is_some_and(|cosine| cosine > 2.0 * UNRELATED)),
            ("history", self.by_history(ranked.number) > 0.1),
        ];
        let found: Vec<&str> =
            signals.into_iter().filter_map(|(name, is_there)| is_there.then_some(name)).collect();
        if found.is_empty() { "nearest in meaning".into() } else { found.join(", ") }
    }
}

/// The greatest scores offered, the greatest first.
#[derive(Clone, Copy, Default)]
struct TopThree([f32; 3]);

impl TopThree {
    fn offer(&mut self, mut score: f32) {
        for kept in &mut self.0 {
            if score > *kept {
                std::mem::swap(kept, &mut score);
            }
        }
    }
}

fn sort(ranked: &mut [Ranked<'_>]) {
    ranked.sort_unstable_by(|a, b| {
        b.score.total_cmp(&a.score).then((a.number, a.chunk).cmp(&(b.number, b.chunk)))
    });
}
