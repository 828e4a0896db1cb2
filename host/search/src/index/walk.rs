//! Finding the files to index.
//!
//! The first scan and every update are the same walk from the root, so they cannot differ in their
//! rules. An update merely prunes whatever does not lead to a changed path.

use std::collections::{BTreeSet, HashSet};
use std::fs::{DirEntry, ReadDir};
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::listing::Listed;
use super::watch::Watches;
use crate::apps::Folders;
use crate::clones;
use crate::files::{Rules, ancestors, is_generated_folder, is_ignored, is_noise, parent};
use crate::ignore_rules::IgnoreRules;

/// A workspace with more is not a project. The walk ends there.
pub(super) const MAX_FILES: usize = 500_000;

/// Relative paths that may have changed, each with all that lies below it.
#[derive(Debug, Default, Clone)]
pub(super) struct Changes(pub BTreeSet<String>);

impl Changes {
    pub fn covers(&self, path: &str) -> bool {
        ancestors(path).any(|folder| self.0.contains(folder))
    }
}

#[derive(Default)]
pub(super) struct Found {
    /// The files that the changes cover.
    pub files: Vec<(String, Listed)>,
    /// Every folder that was listed.
    pub folders: Folders,
    /// Those of them whose ignore rules were passed over, because there are too many.
    pub with_too_many_rules: Vec<String>,
    /// Some of the folders in them that git ignores.
    pub gitignored_folders: Vec<String>,
}

struct Walk<'a> {
    root: &'a Path,
    rules: &'a Rules,
    changes: &'a Changes,
    /// The folders above the changes.
    on_the_way: HashSet<&'a str>,
    watches: &'a mut Watches,
    ignore_rules: IgnoreRules,
    /// The folders that are being listed, the innermost last.
    open: Vec<ReadDir>,
    found: Found,
}

/// None if `is_stopped` said so before the walk was done.
pub(super) fn walk(
    root: &Path,
    rules: &Rules,
    changes: &Changes,
    watches: &mut Watches,
    is_stopped: impl Fn() -> bool,
) -> Option<Found> {
    let mut walk = Walk {
        root,
        rules,
        changes,
        on_the_way: changes.0.iter().flat_map(|path| ancestors(path)).collect(),
        watches,
        ignore_rules: IgnoreRules::above(root),
        open: Vec::new(),
        found: Found::default(),
    };
    walk.enter(root, "");
    while let Some(entries) = walk.open.last_mut().filter(|_| walk.found.files.len() < MAX_FILES) {
        if is_stopped() {
            return None;
        }
        if let Some(Ok(entry)) = entries.next() {
            walk.visit(&entry);
        } else {
            walk.open.pop();
            walk.ignore_rules.leave();
        }
    }
    Some(walk.found)
}

impl Walk<'_> {
    /// Notes a file, or enters a folder. None for an entry that is passed over at once.
    fn visit(&mut self, entry: &DirEntry) -> Option<()> {
        let (absolute, kind) = (entry.path(), entry.file_type().ok()?);
        let path = &*crate::os::slashed(absolute.strip_prefix(self.root).ok()?)?;
        let name = path.rsplit('/').next()?;
        if self.ignore_rules.is_gitignored(&absolute, kind.is_dir()) {
            let ignored = &mut self.found.gitignored_folders;
            ignored.extend(
                (kind.is_dir() && ignored.len() < clones::MAX_FOLDERS).then(|| path.into()),
            );
            return None;
        }
        self.found.folders.get_mut(parent(path))?.note(name, kind.is_file());

        let is_covered = self.changes.covers(path);
        let is_wanted = || {
            !is_ignored(&self.rules.ignore, path, kind.is_dir())
                && !self.ignore_rules.is_left_out_by_hints(&absolute, kind.is_dir())
                && (self.rules.visibility)(&absolute, kind.is_dir())
        };
        if kind.is_file() && is_covered && !is_noise(name) && is_wanted() {
            let metadata = entry.metadata().ok()?;
            let modified =
                metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            let file =
                Listed { stamp: crate::files::stamp(&metadata), size: metadata.len(), modified };
            self.found.files.push((path.to_owned(), file));
        } else if kind.is_dir()
            && (is_covered || self.on_the_way.contains(path))
            && is_wanted()
            && !is_generated_folder(&absolute, name)
        {
            self.enter(&absolute, path);
        }
        Some(())
    }

    /// Watches a folder before it is listed, so that nothing can slip in between.
    fn enter(&mut self, absolute: &Path, folder: &str) {
        self.found.folders.insert(folder.to_owned(), Default::default());
        if self.changes.covers(folder) {
            self.watches.add(folder);
        }
        let Ok(entries) = absolute.read_dir() else { return };
        self.open.push(entries);
        if !self.ignore_rules.enter(absolute) {
            self.found.with_too_many_rules.push(folder.to_owned());
        }
    }
}
