//! What a language's query finds in a tree. `language.rs` lists the captures.

use std::collections::{HashMap, HashSet};

use tree_sitter::{Node, Point, Query, QueryCursor, QueryMatch, Range, StreamingIterator, Tree};

use super::Kind;

/// Ruby's `@name` and `:name`, and JavaScript's `#name`, go by the plain name too.
const SIGILS: [char; 3] = ['@', ':', '#'];

/// What one pattern says of one name.
#[derive(Default)]
pub(super) struct Candidate {
    pattern: usize,
    /// None where the pattern only says that the name defines nothing.
    pub whole: Option<Range>,
    /// None for a scope.
    pub kind: Option<Kind>,
    pub name: Option<Range>,
    pub owner: Option<Range>,
}

#[derive(Default)]
pub(super) struct Captures {
    /// By the first byte of their names.
    pub candidates: HashMap<usize, Candidate>,
    /// The bytes of the identifiers that were asked for.
    pub references: Vec<std::ops::Range<usize>>,
    /// What is still to be parsed: for its references only, and for its definitions too.
    pub code: Vec<Range>,
    pub items: Vec<Range>,
}

impl Captures {
    /// Adds what is in a tree. Of the references, only those to `names` are kept.
    pub fn add_all(&mut self, query: &Query, tree: &Tree, text: &str, names: &HashSet<&str>) {
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
        while let Some(found) = matches.next() {
            self.add(query, found, text, names);
        }
    }

    fn add(
        &mut self,
        query: &Query,
        found: &QueryMatch<'_, '_>,
        text: &str,
        names: &HashSet<&str>,
    ) {
        let mut new = Candidate { pattern: found.pattern_index, ..Candidate::default() };
        for capture in found.captures() {
            let node = capture.node;
            let own_text = text.get(node.byte_range()).unwrap_or_default();
            match query.capture_names()[capture.index as usize] {
                "reference" => {
                    let is_wanted = names.contains(own_text)
                        || names.contains(own_text.trim_start_matches(SIGILS));
                    self.references.extend(is_wanted.then(|| node.byte_range()));
                }
                "format" => {
                    let wanted = placeholders(own_text).filter(|(_, name)| names.contains(name));
                    let start = node.start_byte();
                    self.references
                        .extend(wanted.map(|(at, it)| start + at..start + at + it.len()));
                }
                "code" => self.code.push(node.range()),
                "items" => self.items.push(within_brackets(node.range())),
                "name" => {
                    new.name = Some(innermost(node));
                    let qualifiers = unwrapped(node).filter_map(qualifier_of);
                    new.owner = new.owner.or(qualifiers.last().map(innermost));
                }
                "owner" => new.owner = Some(innermost(node)),
                "scope" => new.whole = Some(node.range()),
                other => {
                    if let Ok(kind) = other.parse() {
                        (new.whole, new.kind) = (Some(node.range()), Some(kind));
                    }
                }
            }
        }
        if let Some(key) = new.name.or(new.whole).map(|range| range.start_byte)
            && self.candidates.get(&key).is_none_or(|known| new.pattern < known.pattern)
        {
            self.candidates.insert(key, new);
        }
    }
}

/// The steps from `*Outer::name(int)`, `exports.name` or `Name<T>` down to the name.
fn unwrapped(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), |node| {
        let mut fields = ["declarator", "name", "property", "type", "trait"].into_iter();
        let by_field = fields.find_map(|field| node.child_by_field_name(field));
        by_field.or_else(|| node.named_child(0).filter(|_| node.kind().ends_with("_declarator")))
    })
}

fn innermost(node: Node<'_>) -> Range {
    unwrapped(node).last().unwrap_or(node).range()
}

fn qualifier_of(node: Node<'_>) -> Option<Node<'_>> {
    ["scope", "qualifier"].into_iter().find_map(|field| node.child_by_field_name(field))
}

fn within_brackets(Range { start_byte, end_byte, start_point, end_point }: Range) -> Range {
    Range {
        start_byte: start_byte + 1,
        end_byte: end_byte.saturating_sub(1).max(start_byte + 1),
        start_point: Point { column: start_point.column + 1, ..start_point },
        end_point: Point { column: end_point.column.saturating_sub(1), ..end_point },
    }
}

/// The names in `{name}` and `{name:?}`, with their first bytes. `{{` is only a brace.
fn placeholders(format: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut braces = format.match_indices('{').map(|(at, _)| at + 1).peekable();
    std::iter::from_fn(move || {
        loop {
            let start = braces.next()?;
            if braces.next_if_eq(&(start + 1)).is_none() {
                return Some((start, format[start..].split(['}', ':', '{']).next()?));
            }
        }
    })
}
