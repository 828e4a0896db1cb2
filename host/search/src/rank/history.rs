//! Scoring files by the subjects of the commits that have changed them.

use std::collections::HashMap;

use super::lexical::{normalized, rarity};
use super::words::Words;
use crate::history::Subjects;
use crate::index::view::View;

/// A commit counts half once so many have followed it.
const HALVING_AGE: f32 = 300.0;

/// By file, from 0 to 1. It reaches 1 only if some subject has all of the query.
pub(super) fn score(
    view: &View,
    subjects: &Subjects,
    words: &Words,
    searched: &[bool],
) -> Vec<f32> {
    let (mut fits, mut asked) = (HashMap::<u32, f32>::new(), f32::MIN_POSITIVE);
    for term in &words.terms {
        let having = subjects.having(&term.text);
        let weight = term.weight * rarity(having.len(), subjects.len() as f32);
        asked += if term.is_written { weight } else { 0.0 };
        having.iter().for_each(|commit| *fits.entry(*commit).or_default() += weight);
    }

    let (mut files, mut coverage) = (vec![0.0; view.files.len()], 0.0f32);
    for (commit, fit) in fits {
        let commit = &subjects.commits[commit as usize];
        let paths = commit.files.iter().map(|path| &subjects.paths[*path as usize]);
        for file in paths.filter_map(|path| view.file_number(path)).filter(|file| searched[*file]) {
            // Squared, so that one subject with several of the words outweighs many with one.
            files[file] += fit * fit / (1.0 + commit.age as f32 / HALVING_AGE);
            coverage = coverage.max(fit / asked);
        }
    }
    normalized(files).into_iter().map(|share| (share * coverage.min(1.0)).sqrt()).collect()
}
