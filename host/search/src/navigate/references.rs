//! Where a name is used. Grep finds the files that have the word, and only those are parsed.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::parsing::{Candidates, Parsing, parse_each};
use crate::Index;
use crate::files;
use crate::notes::note_each;
use crate::role::is_code;
use crate::scan::{Coverage, LineSearch, ScanError, Scope, excerpt};
use crate::syntax::{MAX_PARSED_BYTES, ParseFault, Use, Uses, has_grammar};

/// A result with more lines is not kept for the next page.
const MAX_KEPT_USES: usize = 100_000;

/// A line that uses a name.
#[derive(Debug, Serialize)]
pub struct Reference {
    path: String,
    /// Counted from 1.
    line: usize,
    text: String,
    /// The symbol that it is in, as in `Class.method`.
    within: Option<String>,
}

/// The uses of some names, as the files were when they were parsed.
pub struct References {
    /// By path. Each has at least one.
    files: Vec<(String, Arc<Uses>)>,
    /// On files that have the word, and were not parsed.
    pub notes: Vec<String>,
}

/// The last result, so that its next page parses only the files that have changed.
#[derive(Default)]
pub(crate) struct LastReferences {
    names: Vec<String>,
    /// With the stamp of each file.
    files: HashMap<String, (u64, Outcome)>,
}

/// None for a file that is too large.
type Outcome = Result<Option<Arc<Uses>>, ParseFault>;

impl Index {
    /// Finds the identifiers that are one of the names, in the files that are wanted. This blocks.
    pub fn find_references(
        &self,
        scope: &Scope,
        names: &[String],
        wants: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<References, ScanError> {
        let candidates = Candidates {
            search: LineSearch::of_words(names, &scope.cancelled)?,
            wants: &|path| (has_grammar(path) || is_code(path)) && wants(path),
            is_known: &|_, _| false,
        };
        let scanned = scope.scan(Coverage::Indexable, &candidates)?;
        let (files, others): (Vec<_>, Vec<_>) =
            scanned.files.iter().partition(|(path, _)| has_grammar(path));

        let last = std::mem::take(&mut *self.0.last_references.lock());
        let mut outcomes = if last.names == names { last.files } else { HashMap::new() };
        let mut changed = files.clone();
        changed.retain(|(path, file)| {
            !matches!(outcomes.get(path), Some((stamp, Ok(_))) if *stamp == file.stamp)
        });
        let parsed = parse_each(&self.0, scope, &changed, |Parsing { path, text, parser }| {
            let uses = if text.is_empty() {
                Some(Uses::default())
            } else {
                parser?.uses(path, text, names)?
            };
            Ok(uses.map(Arc::from))
        })?;
        for ((path, file), outcome) in changed.into_iter().zip(parsed) {
            outcomes.insert(path.clone(), (file.stamp, outcome));
        }

        let (mut found, mut unparsed) = (Vec::new(), Vec::new());
        for (path, _) in files {
            match &outcomes[path].1 {
                Ok(Some(uses)) => {
                    found.extend((!uses.lines.is_empty()).then(|| (path.clone(), uses.clone())));
                    unparsed.extend(
                        uses.is_partial.then(|| (path, "a part of it does not parse".into())),
                    );
                }
                Ok(None) => {
                    unparsed.push((path, format!("it has over {} MiB", MAX_PARSED_BYTES >> 20)))
                }
                Err(fault) => unparsed.push((path, fault.to_string())),
            }
        }
        unparsed
            .extend(others.iter().map(|(path, _)| (path, "its language has no grammar".into())));
        let note = |(path, why): &(&String, String)| {
            format!("{path} has the word, and is left to workspace_grep: {why}.")
        };
        let notes = [note_each(unparsed.iter().map(note)), scanned.notes].concat();
        let references = References { files: found, notes };
        if references.total() <= MAX_KEPT_USES {
            *self.0.last_references.lock() =
                LastReferences { names: names.into(), files: outcomes };
        }
        Ok(references)
    }
}

impl References {
    /// How many lines they are.
    pub fn total(&self) -> usize {
        self.files.iter().map(|(_, uses)| uses.lines.len()).sum()
    }

    /// The files that have one.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| path.as_str())
    }

    /// Some of them, with their lines' text. This blocks.
    pub fn page(&self, scope: &Scope, page: Range<usize>) -> Vec<Reference> {
        let all =
            self.files.iter().flat_map(|(path, uses)| uses.lines.iter().map(move |it| (path, it)));
        let wanted = Vec::from_iter(all.skip(page.start).take(page.len()));
        let mut references = Vec::new();
        for of_file in wanted.chunk_by(|a, b| a.0 == b.0) {
            let text =
                files::read_text(&scope.root, of_file[0].0).ok().flatten().unwrap_or_default();
            let lines = Vec::from_iter(text.split('\n'));
            references.extend(of_file.iter().map(|(path, Use { line, column, within })| {
                Reference {
                    path: path.to_string(),
                    line: line + 1,
                    text: excerpt(
                        lines.get(*line).copied().unwrap_or_default().as_bytes(),
                        *column,
                    ),
                    within: within.clone(),
                }
            }));
        }
        references
    }
}
