//! Telling each definition and each use what it is in.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::captures::{Candidate, Captures};
use super::{Definition, Kind, Use, qualified};

/// A function of this size fits one chunk.
const SHORT_FUNCTION_BYTES: usize = 1400;
const MAX_NAME_BYTES: usize = 200;

/// A definition, with its place in the text.
pub(super) struct Placed {
    pub definition: Definition,
    bytes: Range<usize>,
    name_end: Option<usize>,
    /// What the definitions in it have as their parent.
    name_for_children: Option<String>,
    hides_children: bool,
    is_in_function: bool,
}

/// The definitions, in the order in which they start.
pub(super) fn nest(captures: &Captures, text: &str) -> Vec<Placed> {
    let mut candidates: Vec<_> =
        captures.candidates.iter().filter_map(|(key, it)| Some((it.whole?, key, it))).collect();
    candidates.sort_by_key(|(whole, key, _)| (whole.start_byte, Reverse(whole.end_byte), *key));
    let (mut placed, mut open) = (Vec::<Placed>::new(), Vec::<usize>::new());
    for (whole, _, candidate) in candidates {
        // `int a, b;` is two definitions with the same bytes.
        let bytes = whole.start_byte..whole.end_byte;
        let holds = |outer: &Placed| bytes.start < outer.bytes.end && outer.bytes != bytes;
        while open.pop_if(|outer| !holds(&placed[*outer])).is_some() {}
        let outer = open.last().map(|outer| &placed[*outer]);
        if let Some(new) = place(candidate, outer, text) {
            open.push(placed.len());
            placed.push(new);
        }
    }
    placed
}

/// None for a function's own variable.
fn place(candidate: &Candidate, outer: Option<&Placed>, text: &str) -> Option<Placed> {
    let Candidate { kind, owner, .. } = *candidate;
    let (whole, is_in_function) = (candidate.whole?, outer.is_some_and(|it| it.is_in_function));
    if kind == Some(Kind::Variable) && is_in_function {
        return None;
    }
    let spell = |range: tree_sitter::Range| {
        let word = text.get(range.start_byte..range.end_byte)?;
        let word = word.trim_start_matches(':').trim_matches('`');
        let is_name = (1..=MAX_NAME_BYTES).contains(&word.len()) && !word.contains('\n');
        is_name.then(|| word.to_owned())
    };
    let name = candidate.name.and_then(spell);
    // A constructor may declare the fields of its class.
    let constructor =
        outer.filter(|it| kind == Some(Kind::Field) && it.definition.kind == Kind::Function);
    let inherited = match constructor {
        Some(constructor) => constructor.definition.parent.clone(),
        None => outer.and_then(|outer| outer.name_for_children.clone()),
    };
    let (bytes, end) = (whole.start_byte..whole.end_byte, whole.end_point);
    let is_hidden = outer.is_some_and(|outer| outer.hides_children);
    let is_function = kind == Some(Kind::Function);
    let definition = Definition {
        lines: whole.start_point.row..end.row + usize::from(end.column > 0),
        name: kind.and(name.clone()),
        name_line: candidate.name.unwrap_or(whole).start_point.row,
        kind: kind.unwrap_or(Kind::Module),
        parent: owner.and_then(spell).or(inherited.clone()),
        depth: outer.map_or(0, |outer| {
            outer.definition.depth + usize::from(outer.definition.name.is_some())
        }),
        is_minor: is_hidden || matches!(kind, Some(Kind::Field | Kind::Variant)),
        is_guessed: false,
    };
    Some(Placed {
        definition,
        name_end: kind.and(candidate.name).map(|name| name.end_byte),
        name_for_children: name.or(inherited),
        hides_children: is_hidden || is_function && bytes.len() <= SHORT_FUNCTION_BYTES,
        is_in_function: is_in_function || is_function,
        bytes,
    })
}

/// One use for each line. A definition's own name is none.
pub(super) fn uses(mut references: Vec<Range<usize>>, placed: &[Placed], text: &str) -> Vec<Use> {
    // By their ends, because a reference may start with a sigil.
    let defining: HashSet<usize> = placed.iter().filter_map(|placed| placed.name_end).collect();
    references.retain(|reference| !defining.contains(&reference.end));
    references.sort_unstable_by_key(|reference| reference.start);

    let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let holds_uses = |Placed { definition, is_in_function, .. }: &&Placed| {
        definition.name.is_some() && !(definition.kind == Kind::Field && *is_in_function)
    };
    let mut holders = placed.iter().filter(holds_uses).peekable();
    let (mut uses, mut open) = (Vec::<Use>::new(), Vec::<&Placed>::new());
    for Range { start, .. } in references {
        open.extend(std::iter::from_fn(|| holders.next_if(|next| next.bytes.start <= start)));
        while open.pop_if(|inner| inner.bytes.end <= start).is_some() {}
        let line = ends.partition_point(|end| *end < start);
        if uses.last().is_none_or(|last| last.line != line) {
            let within = open.last().and_then(|Placed { definition, .. }| {
                Some(qualified(definition.parent.as_deref(), definition.name.as_deref()?))
            });
            let column = start - line.checked_sub(1).map_or(0, |before| ends[before] + 1);
            uses.push(Use { line, column, within });
        }
    }
    uses
}
