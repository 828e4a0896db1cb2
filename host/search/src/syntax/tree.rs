//! Parsing a file, and running its language's query. Only the parser's worker process may parse.

use std::collections::{HashMap, HashSet};

use tree_sitter::{CaptureQuantifier, Node, Parser, Query, Range, Tree};

use super::captures::Captures;
use super::language::{LANGUAGES, language_of};
use super::nesting::{self, nest};
use super::{Definition, Uses, guess};

/// How many calls of macros may stand around a definition.
const MAX_MACRO_DEPTH: usize = 3;

/// Compiles each query when it is first needed.
#[derive(Default)]
pub(crate) struct Trees {
    parser: Parser,
    /// By the language's row, and whether they capture references.
    queries: HashMap<(usize, bool), Query>,
}

/// One text, with the parser and the query of its language.
struct Reading<'a> {
    parser: &'a mut Parser,
    query: &'a Query,
    text: &'a str,
    /// Those whose references are wanted.
    names: &'a HashSet<&'a str>,
}

impl Trees {
    /// In the order in which they start. None for a language without a grammar.
    pub fn definitions(&mut self, path: &str, text: &str) -> Option<Vec<Definition>> {
        let (tree, captures) = self.reading(path, text, &HashSet::new())?.whole()?;
        let mut definitions =
            Vec::from_iter(nest(&captures, text).into_iter().map(|it| it.definition));
        if tree.root_node().has_error() {
            definitions.extend(guessed_in_errors(&tree, &definitions, path, text));
            definitions.sort_by_key(|definition| definition.lines.start);
        }
        Some(definitions)
    }

    /// The lines that use one of the names.
    pub fn uses(&mut self, path: &str, text: &str, names: &HashSet<&str>) -> Option<Uses> {
        let mut reading = self.reading(path, text, names)?;
        let ((tree, mut captures), mut inner) = (reading.whole()?, Captures::default());
        for code in &captures.code {
            let has = |name: &&str| {
                text.get(code.start_byte..code.end_byte).is_some_and(|it| it.contains(name))
            };
            if names.iter().any(has) {
                reading.add(&[*code], &mut inner);
            }
        }
        let references = [std::mem::take(&mut captures.references), inner.references].concat();
        let lines = nesting::uses(references, &nest(&captures, text), text);
        let is_partial = errors(&tree).any(|error| has_skipped(error, names, text));
        Some(Uses { lines, is_partial })
    }

    fn reading<'a>(
        &'a mut self,
        path: &str,
        text: &'a str,
        names: &'a HashSet<&str>,
    ) -> Option<Reading<'a>> {
        let (row, with_references) = (language_of(path)?, !names.is_empty());
        self.parser.set_language(&LANGUAGES[row].grammar.into()).ok()?;
        let query = self.queries.entry((row, with_references));
        let query = query.or_insert_with(|| compile(row, with_references));
        Some(Reading { parser: &mut self.parser, query, text, names })
    }
}

impl Reading<'_> {
    fn whole(&mut self) -> Option<(Tree, Captures)> {
        let mut captures = Captures::default();
        let tree = self.add(&[], &mut captures)?;
        for _ in 0..MAX_MACRO_DEPTH {
            for items in std::mem::take(&mut captures.items) {
                self.add(&[items], &mut captures);
            }
        }
        Some((tree, captures))
    }

    /// Parses some parts of the text, or with none all of it.
    fn add(&mut self, parts: &[Range], captures: &mut Captures) -> Option<Tree> {
        self.parser.set_included_ranges(parts).ok()?;
        let tree = self.parser.parse(self.text, None)?;
        captures.add_all(self.query, &tree, self.text, self.names);
        Some(tree)
    }
}

fn compile(row: usize, with_references: bool) -> Query {
    let language = &LANGUAGES[row];
    let mut query = Query::new(&language.grammar.into(), language.query).expect("tested");
    let defining = ["name", "scope", "items"].map(|capture| query.capture_index_for_name(capture));
    for pattern in 0..query.pattern_count() {
        let has = |capture: &u32| {
            query.capture_quantifiers(pattern)[*capture as usize] != CaptureQuantifier::Zero
        };
        if !with_references && !defining.iter().flatten().any(has) {
            query.disable_pattern(pattern);
        }
    }
    query
}

/// The outermost parts that the grammar has not understood.
fn errors(tree: &Tree) -> impl Iterator<Item = Node<'_>> {
    let (mut open, mut cursor) = (vec![tree.root_node()], tree.walk());
    std::iter::from_fn(move || {
        loop {
            let node = open.pop()?;
            if node.is_error() {
                return Some(node);
            }
            open.extend(node.children(&mut cursor).filter(Node::has_error));
        }
    })
}

/// A file that is being edited, or that trips its grammar, must not lose its later definitions.
fn guessed_in_errors(tree: &Tree, known: &[Definition], path: &str, text: &str) -> Vec<Definition> {
    let lines = Vec::from_iter(text.split('\n'));
    let mut taken: HashSet<usize> = known.iter().map(|definition| definition.name_line).collect();
    let rows = errors(tree).flat_map(|error| error.start_position().row..=error.end_position().row);
    let free = rows.filter(|row| taken.insert(*row));
    free.filter_map(|row| guess::definition(path, row, lines.get(row)?)).collect()
}

/// Whether the parser has passed over one of the names, without making a token of it.
fn has_skipped(error: Node<'_>, names: &HashSet<&str>, text: &str) -> bool {
    let own_text = text.get(error.byte_range()).unwrap_or_default();
    names.iter().flat_map(|name| own_text.match_indices(name)).any(|(at, name)| {
        let start = error.start_byte() + at;
        error.descendant_for_byte_range(start, start + name.len()).is_some_and(|it| it.is_error())
    })
}
