//! A workspace's files and apps, which are known long before the files have been read.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::walk::Changes;
use crate::files::{ancestors, is_under};

/// What the latest walk has found.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// The fingerprint of the rules that it was made under.
    pub(super) fingerprint: String,
    /// In order, without the root.
    pub(super) apps: Vec<String>,
    files: BTreeMap<Arc<str>, Listed>,
}

/// One file of a [`Listing`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Listed {
    /// Changes whenever the file does.
    pub stamp: u64,
    /// In bytes.
    pub size: u64,
    /// In seconds since 1970.
    pub modified: u64,
}

impl Listing {
    /// The apps' relative paths, without the root.
    pub fn apps(&self) -> &[String] {
        &self.apps
    }

    /// The innermost app that holds a path. The root is the empty one.
    pub fn app_of<'a>(&self, path: &'a str) -> &'a str {
        ancestors(path)
            .find(|folder| self.apps.binary_search_by(|app| app.as_str().cmp(folder)).is_ok())
            .unwrap_or_default()
    }

    /// Whether it has a file.
    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Every file, in order.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Listed)> {
        self.files.iter().map(|(path, file)| (&**path, file))
    }

    /// The files of a folder, without those of the apps inside it.
    pub fn files<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a str, &'a Listed)> {
        let files = self.files.range(below(folder)).map(|(path, file)| (&**path, file));
        files.filter(move |(path, _)| is_under(folder, self.app_of(path)))
    }

    /// Replaces what the changes cover.
    pub(super) fn update(&mut self, changes: &Changes, found: &[(String, Listed)]) {
        for path in &changes.0 {
            self.files.remove(path.as_str());
            self.files.extract_if(below(path), |_, _| true).for_each(drop);
        }
        self.files.extend(found.iter().map(|(path, file)| (path.as_str().into(), *file)));
    }
}

/// The paths below a folder. `0` is the character after `/`.
fn below(folder: &str) -> Range<Arc<str>> {
    match folder {
        "" => "".into()..char::MAX.to_string().into(),
        _ => format!("{folder}/").into()..format!("{folder}0").into(),
    }
}
