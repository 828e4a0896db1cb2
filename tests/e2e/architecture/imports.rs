//! Import cycles among the files of one crate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

use crate::support::*;

/// Besides these, every crate under `host/providers`.
const ACYCLIC: [&str; 7] = ["dispatch", "git", "llm", "manage", "net", "store", "types"];

/// A module's path within its crate. The root's is empty.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// Collects the paths that one file names, each as a path from the crate's root.
struct Paths {
    /// The module that is being visited, which may be an inline one.
    current: Module,
    found: Vec<Module>,
}

impl Paths {
    fn add(&mut self, segments: Vec<String>) {
        let mut path = self.current.clone();
        for segment in segments {
            match segment.as_str() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                _ => path.push(segment),
            }
        }
        self.found.push(path);
    }

    fn add_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            UseTree::Name(name) => self.add(with(&name.ident)),
            UseTree::Rename(rename) => self.add(with(&rename.ident)),
            UseTree::Glob(_) => self.add(prefix.to_vec()),
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add_tree(prefix, tree))
            }
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A single name is a local one, or has been imported.
        if path.segments.len() > 1 {
            self.add(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.current.push(item.ident.to_string());
        visit::visit_item_mod(self, item);
        self.current.pop();
    }

    /// `pub(in crate::x)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// For each file's module, the other files that it names.
fn graph_of(sources: &BTreeMap<Module, String>) -> Graph {
    let imports = |(module, source): (&Module, &String)| {
        let mut paths = Paths { current: module.clone(), found: Vec::new() };
        paths.visit_file(&syn::parse_file(source).unwrap());
        let file_of = |mut path: Module| {
            while !sources.contains_key(&path) && path.pop().is_some() {}
            path
        };
        let files = paths.found.into_iter().map(file_of).filter(|file| file != module);
        (module.clone(), files.collect())
    };
    sources.iter().map(imports).collect()
}

/// The files that lie on a cycle, or between two.
fn in_cycles(mut graph: Graph) -> Vec<String> {
    loop {
        let before = graph.clone();
        graph.retain(|module, imports| {
            imports.iter().any(|import| before.contains_key(import))
                && before.values().any(|others| others.contains(module))
        });
        if graph.len() == before.len() {
            return graph.keys().map(|module| module.join("::")).collect();
        }
    }
}

fn sources_of(krate: &Path) -> BTreeMap<Module, String> {
    let folder = krate.join("src");
    let files = snapshot(&folder).into_keys().filter(|file| file.ends_with(".rs"));
    let read = |file: String| {
        let names =
            file.trim_end_matches(".rs").split('/').filter(|name| !["lib", "mod"].contains(name));
        (names.map(str::to_owned).collect(), std::fs::read_to_string(folder.join(&file)).unwrap())
    };
    files.map(read).collect()
}

#[test]
fn the_files_of_a_crate_form_no_import_cycle() {
    let host = checkout().join("host");
    let providers = host.join("providers").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for krate in providers.chain(ACYCLIC.map(|name| host.join(name))) {
        let graph = graph_of(&sources_of(&krate));
        assert!(graph.values().any(|imports| !imports.is_empty()), "{}", krate.display());
        assert_eq!(in_cycles(graph), [""; 0], "in {}", krate.display());
    }
}

#[test]
fn a_cycle_is_noticed_however_its_imports_are_written() {
    let cycle = |first: &str, second: &str| {
        let files =
            [(vec![], "pub use a::A;"), (vec!["a".into()], first), (vec!["b".into()], second)];
        in_cycles(graph_of(&files.map(|(module, source)| (module, source.into())).into()))
    };
    assert_eq!(cycle("use crate::b::B;", "use std::fmt;"), [""; 0]);
    assert_eq!(cycle("use crate::{b::B};", "fn f() { super::a::g() }"), ["a", "b"]);
    assert_eq!(cycle("use super::b;", "use crate::A;"), ["", "a", "b"]);
}
