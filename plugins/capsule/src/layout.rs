//! What the names and sizes of an app's files say about it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use toolbay_sdk::capsules::{App, File};

#[rustfmt::skip]
const LANGUAGES: &[(&str, &str)] = &[
    ("Rust", "rs"), ("Python", "py"), ("JavaScript", "js mjs cjs jsx"), ("TypeScript", "ts mts cts tsx"), ("Go", "go"),
    ("Java", "java"), ("Kotlin", "kt"), ("Scala", "scala"), ("C", "c h"), ("C++", "cc cpp cxx hpp"), ("C#", "cs"),
    ("Ruby", "rb"), ("PHP", "php"), ("Swift", "swift"), ("Dart", "dart"), ("Elixir", "ex exs"), ("Lua", "lua"),
    ("shell", "sh bash bats"), ("Vue", "vue"), ("Svelte", "svelte"), ("SQL", "sql"), ("Terraform", "tf"),
];
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "spec", "e2e", "cypress"];
/// Not the app's own work, or not its point.
#[rustfmt::skip]
const SIDE_FOLDERS: &[&str] = &[
    "dist", "build", "out", "vendor", "third_party", "example", "examples", "samples", "bench", "benches",
    "benchmarks", "fixtures", "testdata", "__mocks__", "migrations", "locales",
];
/// The stems of files where programs start, the likeliest first.
const PROGRAMS: &[&str] =
    &["main", "__main__", "program", "server", "app", "cli", "manage", "wsgi", "run"];

pub(crate) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The name before its first dot.
pub(crate) fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

pub(crate) fn depth(path: &str) -> usize {
    path.matches('/').count()
}

/// What code that imports the file calls it.
pub(crate) fn module_name(path: &str) -> &str {
    if matches!(stem(path), "mod" | "index" | "__init__") { name(folder(path)) } else { stem(path) }
}

fn ending(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, ending)| ending)
}

pub(crate) fn language(path: &str) -> Option<&'static str> {
    let found = LANGUAGES.iter().find(|(_, endings)| {
        endings.split(' ').any(|known| known.eq_ignore_ascii_case(ending(path)))
    });
    found.map(|(language, _)| *language)
}

fn is_in(path: &str, folders: &[&str]) -> bool {
    folder(path).split('/').any(|name| folders.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

pub(crate) fn is_aside(path: &str) -> bool {
    is_in(path, SIDE_FOLDERS) || path.split('/').any(|name| name.starts_with('.'))
}

fn is_named_as_test(path: &str) -> bool {
    let base = name(path).rsplit_once('.').map_or("", |(base, _)| base);
    base.starts_with("test_") && matches!(ending(path), "py" | "rb" | "c" | "cc" | "cpp" | "sh")
        || matches!(base, "test" | "tests")
        || ending(path) == "bats"
        || ["_test", "_tests", ".test", ".spec", "_spec", ".cy", "Test", "Tests"]
            .iter()
            .any(|end| base.ends_with(end))
}

/// Code that does the app's work.
pub(crate) fn is_source(path: &str) -> bool {
    let is_tooling = [".d.", ".config.", ".pb.", "_pb2.", ".generated."]
        .iter()
        .any(|mark| name(path).contains(mark))
        || matches!(path, "setup.py" | "build.rs" | "conftest.py");
    language(path).is_some()
        && !is_tooling
        && !is_aside(path)
        && !is_named_as_test(path)
        && !is_in(path, TEST_FOLDERS)
        && !is_in(path, &["docs"])
}

/// Those changed on the latest day first, and tests before their helpers.
pub(crate) fn tests(files: &[File]) -> Vec<&str> {
    let is_test = |path: &str| {
        let is_helper = matches!(stem(path), "__init__" | "conftest");
        language(path).is_some()
            && !is_aside(path)
            && !is_helper
            && (is_named_as_test(path) || is_in(path, TEST_FOLDERS))
    };
    let mut tests: Vec<&File> = files.iter().filter(|file| is_test(&file.path)).collect();
    tests.sort_by_cached_key(|file| {
        (
            Reverse(file.modified / 86_400),
            !is_named_as_test(&file.path),
            depth(&file.path),
            Reverse(file.size),
        )
    });
    tests.into_iter().map(|file| file.path.as_str()).collect()
}

/// The README first.
pub(crate) fn docs(files: &[File]) -> Vec<&str> {
    let is_doc = |path: &&str| {
        let stem = stem(path).to_ascii_lowercase();
        let is_prose = matches!(&*ending(path).to_ascii_lowercase(), "md" | "mdx" | "rst" | "adoc")
            || is_readme(path);
        let is_formality = ["licen", "code_of_conduct", "code-of-conduct", "copying"]
            .iter()
            .any(|start| stem.starts_with(start));
        is_prose && !is_formality && !is_aside(path) && !is_in(path, TEST_FOLDERS)
    };
    let mut docs: Vec<&str> = files.iter().map(|file| file.path.as_str()).filter(is_doc).collect();
    // README.md before README.de.md.
    docs.sort_by_key(|path| (depth(path), !is_readme(path), name(path).matches('.').count()));
    docs
}

pub(crate) fn is_readme(path: &str) -> bool {
    stem(path).eq_ignore_ascii_case("readme") && language(path).is_none()
}

/// Where programs start by convention, for an app whose manifests do not say.
pub(crate) fn usual_entry_points(app: &App) -> Vec<&str> {
    let paths = || app.files.iter().map(|file| file.path.as_str());
    let rank = |path: &str| {
        // Further down, an index only gathers its folder.
        let is_at_top = matches!(folder(path), "" | "src");
        let mut names = PROGRAMS
            .iter()
            .copied()
            .chain(["index", app.name.as_str()].into_iter().filter(|_| is_at_top));
        names.position(|known| known.eq_ignore_ascii_case(stem(path)))
    };
    let mut found: Vec<&str> = paths()
        .filter(|path| is_source(path) && depth(path) <= 2 && rank(path).is_some())
        .collect();
    let shallowest = found.first().map(|path| depth(path));
    found.retain(|path| Some(depth(path)) == shallowest);
    found.sort_by_key(|path| rank(path));
    found.extend(paths().filter(|path| folder(path) == "bin"));
    if found.is_empty() {
        found.extend(paths().filter(|path| *path == "index.html"));
    }
    // In a folder of a few scripts, each is a start.
    let loose: Vec<&str> = paths().filter(|path| is_source(path)).collect();
    if found.is_empty() && loose.len() <= 6 {
        found.extend(loose.into_iter().filter(|path| depth(path) == 0));
    }
    found
}

/// The source files that are large, near the top, and named by the entry points.
pub(crate) fn key_modules(files: &[File], is_imported: impl Fn(&str) -> bool) -> Vec<&str> {
    let declared: HashSet<&str> =
        files.iter().filter_map(|file| file.path.strip_suffix(".d.ts")).collect();
    // The TypeScript compiler leaves a declaration beside each file that it writes.
    let is_compiled =
        |path: &str| path.rsplit_once('.').is_some_and(|(base, _)| declared.contains(base));
    let sources = || files.iter().filter(|file| is_source(&file.path) && !is_compiled(&file.path));
    let weight = |file: &File| {
        // Beyond this a file is more likely data than design.
        let size = (file.size.clamp(1, 100_000) as f32).ln();
        size - 0.6 * depth(&file.path) as f32 + if is_imported(&file.path) { 1.5 } else { 0.0 }
    };
    let mut weighed: Vec<(f32, &str)> = sources()
        .filter(|file| file.size > 0)
        .map(|file| (weight(file), file.path.as_str()))
        .collect();
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
    weighed.into_iter().map(|(_, path)| path).collect()
}

/// The languages of its own code, the most used first.
pub(crate) fn languages(files: &[File]) -> Vec<&'static str> {
    let mut bytes: BTreeMap<&str, u64> = BTreeMap::new();
    for file in files.iter().filter(|file| is_source(&file.path)) {
        *bytes.entry(language(&file.path).unwrap_or_default()).or_default() += file.size + 1;
    }
    let total: u64 = bytes.values().sum();
    let mut languages: Vec<(&str, u64)> =
        bytes.into_iter().filter(|(_, bytes)| bytes * 10 >= total).collect();
    languages.sort_by_key(|(_, bytes)| Reverse(*bytes));
    languages.into_iter().map(|(language, _)| language).collect()
}
