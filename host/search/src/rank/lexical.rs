//! BM25, with the statistics of just the files that are searched.

use std::sync::atomic::{AtomicBool, Ordering};

use tantivy::schema::Field;

use super::SearchError;
use super::words::Words;
use crate::index::storage::{BODY, NAMES, PATH, SYMBOLS};
use crate::index::view::View;

/// How much the names that a chunk defines count beside its text.
const NAMES_WEIGHT: f32 = 0.5;

struct Bm25Parameters {
    k1: f32,
    b: f32,
}

const CHUNK: Bm25Parameters = Bm25Parameters { k1: 1.2, b: 0.5 };
const FILE: Bm25Parameters = Bm25Parameters { k1: 1.2, b: 0.75 };
/// Ten names with one word in them say little more than one.
const NAME: Bm25Parameters = Bm25Parameters { k1: 0.3, b: 0.0 };
const PATH_PART: Bm25Parameters = Bm25Parameters { k1: 1.2, b: 0.0 };

impl Bm25Parameters {
    /// The weight of a term's frequency, for a length relative to the average.
    fn weigh(&self, frequency: u32, relative_length: f32) -> f32 {
        let Self { k1, b } = self;
        frequency as f32 * (k1 + 1.0) / (frequency as f32 + k1 * (1.0 - b + b * relative_length))
    }
}

/// Each list of scores is divided by its greatest.
pub(super) struct Lexical {
    /// By chunk: its text, and the names that it defines.
    pub chunks: Vec<f32>,
    /// By chunk: whether it defines a symbol of the query.
    pub defines: Vec<bool>,
    /// By file: its text as a whole.
    pub files: Vec<f32>,
    /// By file: its path.
    pub paths: Vec<f32>,
    /// The most of the query that any one file has, from 0 to 1, with rare words counting more.
    pub coverage: f32,
}

/// A searched chunk that has a term.
struct Posting {
    chunk: u32,
    length: u32,
    file: u32,
    frequency: u32,
}

impl Lexical {
    /// `searched` says for each file whether it is searched.
    pub fn score(
        view: &View,
        words: &Words,
        searched: &[bool],
        cancelled: &AtomicBool,
    ) -> Result<Self, SearchError> {
        let files = || {
            view.files.iter().zip(searched).filter(|(_, searched)| **searched).map(|(file, _)| file)
        };
        let file_count = files().count().max(1) as f32;
        let chunk_count = files().map(|file| file.chunks.len()).sum::<usize>().max(1) as f32;
        let total_length = files().map(|file| u64::from(file.length)).sum::<u64>().max(1) as f32;

        let [mut body, mut names] = [(); 2].map(|()| vec![0.0; view.chunk_numbers()]);
        let [mut whole, mut paths, mut covered] = [(); 3].map(|()| vec![0.0; view.files.len()]);
        let (mut in_file, mut asked) = (vec![0; view.files.len()], 0.0);
        for term in &words.terms {
            if cancelled.load(Ordering::Relaxed) {
                return Err(SearchError::Cancelled);
            }
            let in_body = postings(view, BODY, &term.text, searched)?;
            let weight = term.weight * rarity(in_body.len(), chunk_count);
            asked += if term.is_written { weight } else { 0.0 };
            let mut having = Vec::new();
            for &Posting { chunk, length, file, frequency } in &in_body {
                body[chunk as usize] +=
                    weight * CHUNK.weigh(frequency, length as f32 * chunk_count / total_length);
                having.extend((in_file[file as usize] == 0).then_some(file as usize));
                in_file[file as usize] += frequency;
            }

            // A file's frequencies are those of its chunks, so the index need not hold it twice.
            let file_weight = term.weight * rarity(having.len(), file_count);
            for file in having {
                let relative_length = view.files[file].length as f32 * file_count / total_length;
                whole[file] +=
                    file_weight * FILE.weigh(std::mem::take(&mut in_file[file]), relative_length);
                covered[file] += weight;
            }

            let in_names = postings(view, NAMES, &term.text, searched)?;
            let name_weight = term.weight * rarity(in_names.len(), chunk_count);
            for Posting { chunk, frequency, .. } in in_names {
                names[chunk as usize] += name_weight * NAME.weigh(frequency, 1.0);
            }

            // Every word is rare among paths, so it is weighed by how rare it is in the text.
            for Posting { file, frequency, .. } in postings(view, PATH, &term.text, searched)? {
                paths[file as usize] += weight * PATH_PART.weigh(frequency, 1.0);
                covered[file as usize] += weight / 2.0;
            }
        }

        let mut defines = vec![false; view.chunk_numbers()];
        for symbol in &words.symbols {
            view.postings(SYMBOLS, symbol, |chunk, _, _, _| defines[chunk as usize] = true)?;
        }
        let chunks = normalized(body).into_iter().zip(normalized(names));
        Ok(Self {
            chunks: normalized(chunks.map(|(body, names)| body + NAMES_WEIGHT * names).collect()),
            defines,
            files: normalized(whole),
            paths: normalized(paths),
            coverage: (greatest(&covered) / f32::max(asked, f32::MIN_POSITIVE)).min(1.0),
        })
    }
}

fn postings(
    view: &View,
    field: Field,
    term: &str,
    searched: &[bool],
) -> tantivy::Result<Vec<Posting>> {
    let mut found = Vec::new();
    view.postings(field, term, |number, chunk, file, frequency| {
        if searched[file as usize] {
            found.push(Posting { chunk: number, length: chunk.length, file, frequency });
        }
    })?;
    Ok(found)
}

/// BM25's inverse document frequency.
pub(super) fn rarity(having: usize, total: f32) -> f32 {
    (1.0 + (total - having as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

pub(super) fn greatest(scores: &[f32]) -> f32 {
    scores.iter().fold(0.0, |greatest, &score| if score > greatest { score } else { greatest })
}

pub(super) fn normalized(mut scores: Vec<f32>) -> Vec<f32> {
    let greatest = greatest(&scores).max(f32::MIN_POSITIVE);
    scores.iter_mut().for_each(|score| *score /= greatest);
    scores
}
