//! The tests of one source file: those that are named for it, import it, or use what only it defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use heck::ToSnakeCase;
use indexmap::IndexSet;
use toolbay_policy::paths;
use toolbay_search::{
    Grep, GrepMatch, Index, Listing, Outline, Pattern, ScanError, Scope, has_grammar, is_code,
    is_test, read_text,
};

/// Such a file is imported by its folder's name.
const FOLDER_FILES: [&str; 3] = ["mod", "index", "__init__"];
const TEST_WORDS: [&str; 3] = ["test", "tests", "spec"];
const MAX_IMPORTS: usize = 10_000;
/// The start of a line that imports something, in any language.
const IMPORT: &str = r"^\s*(\}\s*from|import|export|from|use|using|source|load|#\s*include|(require|include)\w*)\b|^[^/#*]*\b(require|import|mock)\(";

/// The closest first. This blocks.
pub(crate) fn tests_of(
    file: &str,
    index: &Index,
    listing: &Listing,
    scope: &Scope,
) -> Result<Vec<String>, ScanError> {
    let text = read_text(&scope.root, file).ok().flatten().unwrap_or_default();
    let (tests, sources): (Vec<&str>, Vec<&str>) =
        listing.all().map(|(path, _)| path).partition(|path| is_test(path));
    let mut modules: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for source in sources.into_iter().filter(|source| is_code(source)) {
        modules.entry(module_of(source).to_snake_case()).or_default().push(source);
    }
    let module = module_of(file).to_snake_case();
    // Several packages may each have a `utils`.
    let is_nearest = |test: &str| {
        let mut namesakes = modules.get(&module).into_iter().flatten();
        namesakes.all(|other| shared_folders(other, test) <= shared_folders(file, test))
    };
    // `image_loader_test` is for `loader` only if there is no `image_loader`.
    let is_named_for_it = |test: &str| {
        let subject = subject_of(test);
        subject == module
            || format!("_{subject}_").contains(&format!("_{module}_"))
                && !modules.contains_key(&subject)
    };

    let (mut importing, mut importing_another) = (BTreeSet::new(), BTreeSet::new());
    for GrepMatch { path, text, .. } in imports_of(module_of(file), scope)? {
        let tests = match judge_import(&text, &path, file) {
            Import::Exactly => &mut importing,
            Import::ByName if is_nearest(&path) => &mut importing,
            Import::Namesake => &mut importing_another,
            Import::ByName | Import::No => continue,
        };
        tests.insert(path);
    }
    let named = tests.into_iter().filter(|test| {
        is_named_for_it(test)
            && (importing.contains(*test) || is_nearest(test) && !importing_another.contains(*test))
    });

    let has_inline_tests = file.ends_with(".rs") && text.contains("#[cfg(test)]");
    let mut found = IndexSet::<String>::from_iter(has_inline_tests.then(|| file.to_owned()));
    found.extend(named.map(str::to_owned));
    found.extend(importing);
    found.extend(using_its_symbols(file, &text, index, scope)?);
    Ok(found.into_iter().collect())
}

fn using_its_symbols(
    file: &str,
    text: &str,
    index: &Index,
    scope: &Scope,
) -> Result<Vec<String>, ScanError> {
    // A plain word, such as `load`, is just as likely a library's.
    let is_distinctive =
        |name: &&str| name.trim_matches('_').contains(|c: char| c == '_' || c.is_uppercase());
    let names = Outline::of(file, text)
        .top_level_names()
        .filter(is_distinctive)
        .map(str::to_owned)
        .collect();
    let names = index.names_only_in(scope, file, names);
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let references = index.find_references(scope, &names, &|path| is_test(path) && path != file)?;
    Ok(references.paths().map(str::to_owned).collect())
}

/// The lines of tests that import something, and have the module's name.
fn imports_of(module: &str, scope: &Scope) -> Result<Vec<GrepMatch>, ScanError> {
    let text =
        format!(r"({IMPORT}).*\b{{start-half}}{}\b{{end-half}}", regex_syntax::escape(module));
    let pattern = Pattern { text, is_regex: true, is_case_sensitive: true, is_whole_word: false };
    let grep = Grep { pattern, glob: None, only: is_test, context: 0, page: 0..MAX_IMPORTS };
    Ok(grep.run(scope)?.matches)
}

#[derive(Debug, PartialEq)]
enum Import {
    /// By a relative path that leads to the file.
    Exactly,
    ByName,
    /// By a relative path that leads to another file of its name.
    Namesake,
    No,
}

fn judge_import(line: &str, test: &str, file: &str) -> Import {
    let Some(quoted) = line.split(['"', '\'']).nth(1) else { return Import::ByName };
    // `./user.model` has no ending, and `./user.js` has one.
    let has_ending =
        has_grammar(quoted) || Path::new(quoted).extension() == Path::new(file).extension();
    let imported =
        if has_ending && quoted.contains('.') { quoted.to_owned() } else { format!("{quoted}.") };
    if module_of(&imported) != module_of(file) {
        return Import::No;
    }
    if !quoted.starts_with('.') {
        return Import::ByName;
    }
    let target = paths::normalize(&Path::new("/").join(test).with_file_name(imported));
    let leads_to_file =
        toolbay_os::slashed(&target).is_some_and(|it| module_path(&it[1..]) == module_path(file));
    if leads_to_file { Import::Exactly } else { Import::Namesake }
}

/// A file's path without its ending, or its folder if that is how it is imported.
fn module_path(path: &str) -> &str {
    let name = path.rfind('/').map_or(0, |slash| slash + 1);
    let stem = path[name..].rsplit_once('.').map_or(&path[name..], |(stem, _)| stem);
    &path[..if FOLDER_FILES.contains(&stem) && name > 0 { name - 1 } else { name + stem.len() }]
}

fn module_of(path: &str) -> &str {
    module_path(path).rsplit('/').next().unwrap_or(path)
}

/// What a test's name says that it tests.
fn subject_of(test: &str) -> String {
    let words = module_of(test).to_snake_case();
    Vec::from_iter(words.split('_').filter(|word| !TEST_WORDS.contains(word))).join("_")
}

fn shared_folders(path: &str, other: &str) -> usize {
    path.split('/').zip(other.split('/')).take_while(|(a, b)| a == b).count()
}
