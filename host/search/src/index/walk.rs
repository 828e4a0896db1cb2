//! Finding the files to index.
//!
//! The first scan and every update are the same walk from the root, so they cannot differ in their
//! rules. An update merely prunes whatever does not lead to a changed path.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use ignore::gitignore::Gitignore;
use ignore::{DirEntry, WalkBuilder};
use parking_lot::Mutex;

use super::listing::Listed;
use super::watch::Watches;
use crate::Hints;
use crate::apps::Folders;
use crate::files::{Rules, ancestors, is_generated_folder, is_noise, parent};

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
}

struct Walk {
    root: PathBuf,
    rules: Rules,
    changes: Changes,
    /// The folders above the changes.
    on_the_way: HashSet<String>,
    watches: Arc<Mutex<Watches>>,
    /// By folder.
    hints: Mutex<HashMap<String, Hints>>,
    found: Mutex<Found>,
}

pub(super) fn walk(
    root: &Path,
    rules: &Rules,
    changes: &Changes,
    watches: &Arc<Mutex<Watches>>,
) -> Found {
    let walk = Arc::new(Walk {
        root: root.to_owned(),
        rules: rules.clone(),
        changes: changes.clone(),
        on_the_way: changes.0.iter().flat_map(|path| ancestors(path)).map(str::to_owned).collect(),
        watches: watches.clone(),
        hints: Mutex::default(),
        found: Mutex::default(),
    });
    walk.enter("");

    let in_repository = super::outer_rules::is_in_repository(root);
    // A source archive can carry a `.gitignore` of `/*`, meant for the repository that packaged it.
    let ignores_all =
        || Gitignore::new(root.join(".gitignore")).0.matched("any-name", true).is_ignore();
    let mut builder = WalkBuilder::new(root);
    builder
        .hidden(false)
        .ignore(false)
        .parents(in_repository)
        .require_git(in_repository)
        .current_dir(root);
    builder.git_ignore(in_repository || !ignores_all());
    let filter = walk.clone();
    builder.filter_entry(move |entry| filter.visit(entry).is_some());
    builder.build().take_while(|_| walk.found.lock().files.len() < MAX_FILES).for_each(drop);
    std::mem::take(&mut walk.found.lock())
}

impl Walk {
    /// Notes an entry that no `.gitignore` excludes. Some if it is a folder to descend into.
    fn visit(&self, entry: &DirEntry) -> Option<()> {
        let path = entry.path().strip_prefix(&self.root).ok()?.to_str()?;
        let (name, kind) = (entry.file_name().to_str()?, entry.file_type()?);
        self.found.lock().folders.get_mut(parent(path))?.note(name, kind.is_file());

        let is_covered = self.changes.covers(path);
        let is_wanted = || {
            !self.is_ignored(path, kind.is_dir())
                && !self.is_left_out_by_hints(path, kind.is_dir())
                && (self.rules.visibility)(entry.path(), kind.is_dir())
        };
        if kind.is_file() && is_covered && !is_noise(name) && is_wanted() {
            let metadata = entry.metadata().ok()?;
            let modified =
                metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            let file =
                Listed { stamp: crate::files::stamp(&metadata), size: metadata.len(), modified };
            self.found.lock().files.push((path.to_owned(), file));
        }
        let leads_to_changes = is_covered || self.on_the_way.contains(path);
        (kind.is_dir()
            && leads_to_changes
            && is_wanted()
            && !is_generated_folder(entry.path(), name))
        .then(|| self.enter(path))
    }

    /// `**/build/**` is meant to exclude the folder too, and `*.png` or `build` to apply at any depth.
    fn is_ignored(&self, path: &str, is_folder: bool) -> bool {
        let ignore = &self.rules.ignore;
        let name = path.rsplit('/').next().unwrap_or(path);
        !ignore.is_empty()
            && (ignore.is_match(path)
                || ignore.is_match(name)
                || is_folder && ignore.is_match(format!("{path}/")))
    }

    fn is_left_out_by_hints(&self, path: &str, is_folder: bool) -> bool {
        let hints = self.hints.lock();
        let leaves_out = |folder: &str| {
            hints.get(folder).is_some_and(|hints| {
                hints.leaves_out(path[folder.len()..].trim_start_matches('/'), is_folder)
            })
        };
        !hints.is_empty() && ancestors(parent(path)).any(leaves_out)
    }

    /// Watches a folder before it is listed, so that nothing can slip in between.
    fn enter(&self, folder: &str) {
        self.found.lock().folders.insert(folder.to_owned(), Default::default());
        if self.changes.covers(folder) {
            self.watches.lock().add(folder);
        }
        // An invalid file is reported by its app's capsule.
        if let Ok(Some(hints)) = Hints::read(&self.root.join(folder)) {
            self.hints.lock().insert(folder.to_owned(), hints);
        }
    }
}
