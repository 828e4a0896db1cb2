//! Apps: the folders of a workspace that are projects of their own.

use std::collections::{BTreeMap, HashSet};

use globset::GlobSet;

use crate::files::{ancestors, is_under, parent};
use crate::role::Role;

/// How deep detection looks, as in `src/services/billing/api`.
const MAX_DEPTH: usize = 4;

#[rustfmt::skip]
const MANIFESTS: &[&str] = &[
    ".git", "Cargo.toml", "package.json", "deno.json", "pyproject.toml", "setup.py", "go.mod", "pom.xml",
    "build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs", "Package.swift", "pubspec.yaml",
];

/// What the walk has seen directly in a folder.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Folder {
    is_project: bool,
    has_source: bool,
}

/// By relative path; the root's is empty.
pub(crate) type Folders = BTreeMap<String, Folder>;

impl Folder {
    pub fn note(&mut self, name: &str, is_file: bool) {
        self.is_project |= MANIFESTS.contains(&name)
            || [".csproj", ".dist-info"].iter().any(|ending| name.ends_with(ending));
        self.has_source |= matches!(name, "src" | "CMakeLists.txt" | "requirements.txt")
            || is_file
                && !name.starts_with('.')
                && name.contains('.')
                && Role::of(name) == Role::Source;
    }
}

/// The folders that the globs match, or with no globs, those that look like apps. Not the root.
pub(crate) fn discover(folders: &Folders, globs: &GlobSet) -> Vec<String> {
    if globs.is_empty() {
        return detect(folders);
    }
    folders.keys().filter(|path| !path.is_empty() && globs.is_match(path)).cloned().collect()
}

/// The outermost folders with a manifest. Where the root is no project but just a folder of
/// folders, each of those is an app too, manifest or not.
pub(crate) fn detect(folders: &Folders) -> Vec<String> {
    let is_candidate = |path: &str| {
        let is_hidden = path.split('/').any(|name| name.starts_with('.'));
        !path.is_empty()
            && !is_hidden
            && path.split('/').count() <= MAX_DEPTH
            && Role::of(&format!("{path}/_")) == Role::Source
    };
    let is_project = |path: &str| {
        is_candidate(path) && folders.get(path).is_some_and(|folder| folder.is_project)
    };
    let projects = folders.iter().filter(|(path, folder)| folder.is_project && is_candidate(path));
    let mut apps: Vec<String> = projects
        .map(|(path, _)| path)
        .filter(|path| !ancestors(parent(path)).any(is_project))
        .cloned()
        .collect();

    if folders.get("").is_some_and(|root| !root.is_project && !root.has_source) {
        let top = folders.keys().filter(|path| !path.contains('/') && is_candidate(path));
        let plain: Vec<String> =
            top.filter(|path| !apps.iter().any(|app| is_under(app, path))).cloned().collect();
        apps.extend(plain);
        apps.sort();
    }
    apps
}

/// Globs for these apps: `folder/*` where that matches just them, and otherwise their paths.
pub(crate) fn as_globs(apps: &[String], folders: &Folders) -> Vec<String> {
    let others =
        folders.keys().filter(|path| !path.is_empty() && apps.binary_search(path).is_err());
    let mixed: HashSet<&str> = others.map(|path| parent(path)).collect();
    let glob = |app: &String| match parent(app) {
        folder if mixed.contains(folder) => globset::escape(app),
        "" => "*".to_owned(),
        folder => format!("{}/*", globset::escape(folder)),
    };
    let mut globs: Vec<String> = apps.iter().map(glob).collect();
    globs.sort();
    globs.dedup();
    globs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detects_a_project_a_monorepo_and_a_folder_of_them() {
        for (files, expected) in [
            ("Cargo.toml src/main.rs examples/a/Cargo.toml", ""),
            ("index.js core/a.js adapters/b.js", ""),
            (
                "package.json apps/web/package.json apps/api/go.mod apps/api/x/go.mod docs/a.md",
                "apps/*",
            ),
            (".git libs/a/setup.py libs/notes/a.md", "libs/a"),
            ("CMakeLists.txt lib/a.c include/a.h docs/a.md", ""),
            ("README.md one/.git two/main.py", "*"),
            ("work/a/pom.xml work/b/pom.xml scripts/run.sh .idea/a.xml", "scripts work/*"),
        ] {
            let mut folders = Folders::new();
            for file in files.split(' ') {
                ancestors(parent(file))
                    .for_each(|folder| _ = folders.entry(folder.into()).or_default());
                folders.get_mut(parent(file)).unwrap().note(file.rsplit('/').next().unwrap(), true);
            }
            assert_eq!(as_globs(&detect(&folders), &folders).join(" "), expected, "{files}");
        }
    }
}
