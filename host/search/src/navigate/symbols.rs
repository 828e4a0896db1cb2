//! Where a name is defined. The index answers, and files that it has not caught up with are parsed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::Name;
use super::parsing::{Candidates, Parsing, parse_each};
use crate::Index;
use crate::chunk::{Source, Symbol};
use crate::files::{is_under, stamp};
use crate::index::storage::{MEMBERS, SYMBOLS, symbol_key};
use crate::index::view::View;
use crate::notes::note_each;
use crate::role::{Role, is_code};
use crate::scan::{Coverage, LineSearch, ScanError, Scope};
use crate::syntax::{Kind, has_grammar};

/// So many of the files that the index names are compared with the disk.
const CHECKED_FILES: usize = 100;

/// What to look up.
pub struct SymbolQuery {
    /// Its qualifier is the symbol's parent, or else its file or folder.
    pub name: Name,
    /// Any of these kinds. With none, any kind.
    pub kinds: Vec<Kind>,
    /// Whether it must have a parent, as a method has.
    pub needs_parent: bool,
    /// Whether the caller may see files that the index must leave out.
    pub reaches_past_index: bool,
}

/// A definition.
#[derive(Debug, Serialize)]
pub struct FoundSymbol {
    /// Without its parent's.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// Relative to the workspace.
    pub path: String,
    /// Counted from 1.
    pub start_line: usize,
    /// Included.
    pub end_line: usize,
    /// The type, module or function that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// It is known only by the look of its first line, which is then its last too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub guessed: bool,
}

/// The definitions of a name.
pub struct Symbols {
    /// The likeliest first: source before tests, and fields last.
    pub found: Vec<FoundSymbol>,
    /// On what was left out, or on what may have been meant.
    pub notes: Vec<String>,
}

/// By path, the symbols that are spelled like the name but for case and underscores.
type Similar = BTreeMap<String, Vec<Symbol>>;

impl Index {
    /// This blocks.
    pub fn find_symbols(&self, scope: &Scope, query: &SymbolQuery) -> Result<Symbols, ScanError> {
        let (view, is_current) = self.0.current_view(&scope.cancelled);
        let mut similar = indexed(&view, scope, &query.name)?;
        let is_unchanged = |path: &str| {
            let file = scope.root.join(path).symlink_metadata();
            file.is_ok_and(|file| view.file(path).is_some_and(|known| known.stamp == stamp(&file)))
        };
        // An ignored folder is not in the index.
        let is_covered = !query.reaches_past_index
            && (scope.path.is_empty() || view.has_files_under(&scope.path));
        let mut notes = Vec::new();
        if !(is_current
            && is_covered
            && similar.keys().take(CHECKED_FILES).all(|path| is_unchanged(path)))
        {
            similar.retain(|path, _| is_unchanged(path));
            notes = self.add_unindexed(&view, scope, &query.name, &mut similar)?;
        }

        let all = || similar.iter().flat_map(|(path, own)| own.iter().map(move |it| (path, it)));
        let mut found = Vec::from_iter(all().filter(|(path, symbol)| query.matches(path, symbol)));
        found.sort_by_cached_key(|(path, symbol)| {
            (symbol.lines.is_empty(), symbol.kind == Kind::Field, Role::of(path), *path)
        });
        if found.is_empty() {
            notes.extend(suggestion(all().map(|(_, symbol)| symbol)));
            notes.extend(note_each(self.0.files_lacking_symbols(scope).iter().map(|path| {
                format!("Not all symbols of {path} are known. workspace_grep searches all of it.")
            })));
        }
        let found = found.into_iter().map(|(path, symbol)| FoundSymbol::new(path, symbol));
        Ok(Symbols { found: found.collect(), notes })
    }

    /// The names in a list that only this file defines, among the indexed files that are no tests.
    /// This blocks.
    pub fn names_only_in(&self, scope: &Scope, path: &str, names: Vec<String>) -> Vec<String> {
        let (view, _) = self.0.current_view(&scope.cancelled);
        let is_own = |name: &String| {
            let similar = indexed(&view, scope, &Name { own: name.clone(), qualifier: None });
            similar.unwrap_or_default().iter().all(|(other, symbols)| {
                other == path
                    || Role::of(other) == Role::Test
                    || symbols.iter().all(|symbol| symbol.name != *name)
            })
        };
        names.into_iter().filter(is_own).collect()
    }

    /// Parses the files that have the name, and that the index does not have as they are now.
    fn add_unindexed(
        &self,
        view: &View,
        scope: &Scope,
        name: &Name,
        similar: &mut Similar,
    ) -> Result<Vec<String>, ScanError> {
        let candidates = Candidates {
            search: LineSearch::of_words(std::slice::from_ref(&name.own), &scope.cancelled)?,
            wants: &|path| has_grammar(path) || is_code(path),
            is_known: &|path, stamp| view.file(path).is_some_and(|known| known.stamp == stamp),
        };
        let scanned = scope.scan(Coverage::Indexable, &candidates)?;
        let (files, key) = (Vec::from_iter(&scanned.files), symbol_key(&name.own));
        let parsed = parse_each(&self.0, scope, &files, |Parsing { path, text, parser }| {
            let parsed = parser.and_then(|parser| parser.definitions(path, text));
            let symbols = Source::new(path, text).symbols(parsed.unwrap_or_default());
            Vec::from_iter(symbols.filter(|symbol| symbol_key(&symbol.name) == key))
        })?;
        similar.extend(files.into_iter().map(|(path, _)| path.clone()).zip(parsed));
        Ok(scanned.notes)
    }
}

fn indexed(view: &View, scope: &Scope, name: &Name) -> Result<Similar, ScanError> {
    let (key, mut chunks) = (symbol_key(&name.own), BTreeMap::<u32, BTreeSet<u32>>::new());
    for field in [SYMBOLS, MEMBERS] {
        view.postings(field, &key, |chunk, _, file, _| {
            chunks.entry(file).or_default().insert(chunk);
        })?;
    }
    let mut similar = Similar::new();
    for (file, chunks) in chunks {
        scope.keep_going()?;
        let path = &*view.files[file as usize].path;
        if is_under(path, &scope.path) && (scope.visibility)(&scope.root.join(path), false) {
            let own = similar.entry(path.to_owned()).or_default();
            for chunk in chunks {
                let symbols = view.symbols(chunk)?.own.into_iter();
                own.extend(symbols.filter(|it| it.name == name.own || symbol_key(&it.name) == key));
            }
        }
    }
    Ok(similar)
}

/// For a lookup that has found nothing.
fn suggestion<'a>(similar: impl Iterator<Item = &'a Symbol>) -> Option<String> {
    let describe = |symbol: &Symbol| {
        let name = crate::syntax::qualified(symbol.parent.as_deref(), &symbol.name);
        format!("{name} ({})", <&str>::from(symbol.kind))
    };
    let names = Vec::from_iter(BTreeSet::from_iter(similar.map(describe)).into_iter().take(5));
    (!names.is_empty()).then(|| format!("Did you mean {}?", names.join(", ")))
}

impl SymbolQuery {
    fn matches(&self, path: &str, symbol: &Symbol) -> bool {
        let Name { own, qualifier } = &self.name;
        let path = Path::new(path);
        let places = [path.file_stem(), path.parent().and_then(Path::file_name)];
        let is_qualified_by = |qualifier: &String| match &symbol.parent {
            Some(parent) => parent == qualifier,
            None => places.contains(&Some(qualifier.as_ref())),
        };
        // PHP writes a property as `$name`, and JavaScript a private one as `#name`.
        let is_named = symbol.name == *own
            || symbol.name.strip_prefix('#') == Some(own)
            || symbol.kind == Kind::Field && own.strip_prefix('$') == Some(&symbol.name);
        is_named
            && qualifier.as_ref().is_none_or(is_qualified_by)
            && (self.kinds.is_empty() || self.kinds.contains(&symbol.kind))
            && (!self.needs_parent || symbol.parent.is_some())
    }
}

impl FoundSymbol {
    fn new(path: &str, Symbol { name, kind, lines, parent }: &Symbol) -> Self {
        Self {
            name: name.clone(),
            kind: *kind,
            path: path.to_owned(),
            start_line: lines.start + 1,
            end_line: lines.end.max(lines.start + 1),
            parent: parent.clone(),
            guessed: lines.is_empty(),
        }
    }
}
