//! Putting a capsule together. Files are read in the order of their worth, until the budget is spent.

use std::collections::HashSet;

use toolbay_sdk::capsules::{App, Capsule, KeyModule};
use toolbay_sdk::model::{self, Snippet};

use crate::hints::{self, Hints};
use crate::manifests::Facts;
use crate::reader::Reader;
use crate::{layout, prose, role};

const ENTRY_POINTS: usize = 12;
const KEY_MODULES: usize = 8;
const README_BYTES: u64 = 96 << 10;
const SOURCE_BYTES: u64 = 16 << 10;
/// Only the heads of a few files go to a model, so that most edits leave its input as it was.
const SNIPPETS: usize = 8;
const SNIPPET_BYTES: usize = 3000;

pub(crate) fn describe(app: &App) -> Capsule {
    let (hints, mut reader) = (Hints::parse(app.hints.as_deref()), Reader::new(app));
    let facts = Facts::read(&mut reader);
    let docs = layout::docs(&app.files);
    let readme = docs
        .iter()
        .find(|path| layout::is_readme(path) && layout::depth(path) == 0)
        .or(docs.first().filter(|_| layout::languages(&app.files).is_empty()));
    let introduction =
        readme.and_then(|path| prose::introduction(path, &reader.read(path, README_BYTES)?));

    let entry_points = entry_points(&reader, &hints, &facts);
    let starts: Vec<_> = entry_points
        .iter()
        .take(3)
        .filter_map(|path| Some((*path, reader.read(path, SOURCE_BYTES)?)))
        .collect();
    let comment = starts.iter().find_map(|(_, text)| prose::head_comment(text));
    // With nothing else to go by, a model needs to see more of the code.
    let shown = if introduction.is_some() || facts.description.is_some() {
        reader.texts().count()
    } else {
        SNIPPETS
    };

    let imports: Vec<(&str, HashSet<&str>)> =
        starts.iter().map(|(path, text)| (*path, imported_names(text))).collect();
    let is_imported =
        |path: &str| imports.iter().any(|(_, names)| names.contains(layout::module_name(path)));
    let key_paths = key_paths(&reader, &hints, &entry_points, is_imported);
    let key_modules: Vec<KeyModule> = key_paths
        .iter()
        .map(|path| KeyModule {
            path: (*path).into(),
            summary: reader.read(path, SOURCE_BYTES).and_then(|text| prose::head_comment(&text)),
        })
        .collect();

    let (languages, role) =
        (layout::languages(&app.files), role::guess(app, &facts, !entry_points.is_empty()));
    let (purpose, confidence) =
        match (&hints.purpose_hint, &facts.description, introduction, comment) {
            (Some(hint), ..) => (hint.trim().to_owned(), 0.9),
            (_, Some(declared), Some(told), _) if prose::adds_to(declared, &told) => {
                (format!("{declared} {told}"), 0.7)
            }
            (_, Some(declared), ..) => (declared.clone(), 0.7),
            (_, _, Some(told), _) => (told, 0.6),
            (.., Some(comment)) => (comment, 0.5),
            _ => (from_layout(app, role, &languages, &key_paths), 0.2),
        };

    let snippets: Vec<Snippet> =
        reader.texts().take(shown).filter(is_useful_snippet).take(SNIPPETS).map(snippet).collect();
    // What the user has written needs no model.
    let summary = (hints.purpose_hint.is_none() && !snippets.is_empty())
        .then(|| model::summarize(&app.name, &snippets).ok())
        .flatten();

    let hinted = hints.purpose_hint.iter().map(|_| hints::FILE);
    Capsule {
        evidence: hinted
            .chain(reader.texts().take(shown).map(|(path, _)| path))
            .map(str::to_owned)
            .collect(),
        role: hints
            .intended_role
            .or(summary.as_ref().and_then(|summary| summary.role.clone()))
            .unwrap_or(role.into()),
        confidence: summary
            .as_ref()
            .map_or(confidence, |summary| summary.confidence.unwrap_or(0.8)),
        purpose: summary.map_or(purpose, |summary| summary.purpose),
        flow: imports.iter().filter_map(|(start, names)| flow(start, names, &key_paths)).collect(),
        entry_points: entry_points.into_iter().map(str::to_owned).collect(),
        key_modules,
        tests: layout::tests(&app.files).into_iter().map(str::to_owned).collect(),
        test_command: facts.test_command,
        docs: docs.into_iter().map(str::to_owned).collect(),
        tags: distinct(
            hints
                .tags
                .into_iter()
                .flatten()
                .chain(languages.into_iter().map(str::to_owned))
                .chain(facts.keywords),
            12,
        ),
        notes: reader.notes,
    }
}

fn entry_points<'a>(reader: &Reader<'a>, hints: &Hints, facts: &Facts<'a>) -> Vec<&'a str> {
    let hinted = hints.entrypoints.iter().flatten().filter_map(|path| reader.existing(path));
    let declared = facts.programs.iter().chain(&facts.libraries).copied();
    // A library's `app.py` is just a module.
    let usual = layout::usual_entry_points(reader.app).into_iter().filter(|path| {
        facts.programs.is_empty()
            && (facts.libraries.is_empty()
                || matches!(layout::stem(path), "main" | "__main__")
                || layout::folder(path) == "bin")
    });
    distinct(hinted.chain(declared).chain(usual), ENTRY_POINTS)
}

fn key_paths<'a>(
    reader: &Reader<'a>,
    hints: &Hints,
    entry_points: &[&str],
    is_imported: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let weighed = layout::key_modules(&reader.app.files, is_imported);
    // An important folder stands for its weightiest files.
    let important = hints.important_paths.iter().flatten().flat_map(|wanted| {
        let is_inside = move |path: &&str| {
            path.strip_prefix(wanted.as_str()).is_some_and(|rest| rest.starts_with('/'))
        };
        reader
            .existing(wanted)
            .into_iter()
            .chain(distinct(weighed.iter().copied().chain(reader.paths()).filter(is_inside), 3))
    });
    let important: Vec<&str> = important.collect();
    let others = weighed.iter().copied().filter(|path| !entry_points.contains(path));
    distinct(important.iter().copied().chain(others), KEY_MODULES.max(important.len()))
}

/// The words of the lines that bring in other code.
fn imported_names(text: &str) -> HashSet<&str> {
    let is_import = |line: &&str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric());
        words.any(|word| matches!(word, "import" | "from" | "use" | "mod" | "require" | "include" | "source")) && !line.trim_start().starts_with(['/', '*'])
            // In Go's list of imports, a line is just a path.
            || line.trim_start().starts_with('"') && line.ends_with('"')
    };
    text.lines()
        .filter(is_import)
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-'))
        .filter(|word| !word.is_empty())
        .collect()
}

fn flow(start: &str, imported: &HashSet<&str>, key_paths: &[&str]) -> Option<String> {
    let used: Vec<&str> = key_paths
        .iter()
        .map(|path| layout::module_name(path))
        .filter(|name| imported.contains(name))
        .collect();
    (!used.is_empty()).then(|| format!("{start} uses {}", distinct(used, KEY_MODULES).join(", ")))
}

/// For an app that says nothing of itself.
fn from_layout(app: &App, role: &str, languages: &[&str], key_paths: &[&str]) -> String {
    let paths = key_paths.iter().copied().chain(app.files.iter().map(|file| file.path.as_str()));
    let names = distinct(paths.map(layout::module_name).filter(|name| !name.is_empty()), 6);
    match (languages, &names[..]) {
        (_, []) => format!("{}: no text files.", app.name),
        ([], _) => format!("{}: {role}, with {}.", app.name, names.join(", ")),
        _ => format!(
            "{}: {role} in {}, with {}.",
            app.name,
            languages.join(" and "),
            names.join(", ")
        ),
    }
}

/// These say little of a purpose, and often hold the addresses of private servers.
fn is_useful_snippet((path, _): &(&str, &str)) -> bool {
    !matches!(*path, "Makefile" | "requirements.txt")
}

/// Without the `user:password@` of any URL.
fn without_credentials(text: &str) -> String {
    let strip = |rest: &'_ str| -> String {
        let authority = rest.split(['/', ' ', '\n', '"', '\'']).next().unwrap_or_default();
        rest[authority.rfind('@').map_or(0, |at| at + 1)..].into()
    };
    let mut parts = text.split("://");
    parts
        .next()
        .map(str::to_owned)
        .into_iter()
        .chain(parts.map(strip))
        .collect::<Vec<_>>()
        .join("://")
}

fn snippet((path, text): (&str, &str)) -> Snippet {
    // Badges and sponsors can fill the whole head of a README.
    let is_markup = |line: &&str| {
        layout::is_readme(path)
            && ["<", "[![", "!["].iter().any(|start| line.trim_start().starts_with(start))
    };
    let text = without_credentials(
        &text.lines().filter(|line| !is_markup(line)).collect::<Vec<_>>().join("\n"),
    );
    Snippet { path: path.into(), text: text[..text.floor_char_boundary(SNIPPET_BYTES)].into() }
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>, most: usize) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() == most {
            break;
        }
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
