//! Going through a workspace's files as they are on disk now, on several threads and with no index.

mod grep;
mod lines;
mod pattern;

use std::io;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use globset::GlobSet;
use parking_lot::Mutex;
use toolbay_os::{ConfinedFile, ConfinedFolder, EntryKind};

pub use self::grep::{Grep, GrepMatch, Matches};
pub(crate) use self::lines::excerpt;
pub use self::lines::{Lines, read_lines};
pub(crate) use self::pattern::LineSearch;
pub use self::pattern::{Pattern, PatternError};
use crate::clones;
use crate::files::{self, Visibility, ancestors};
use crate::ignore_rules::IgnoreRules;
use crate::notes::note_each;

const MAX_THREADS: usize = 12;
const MAX_DEPTH: usize = 128;
/// A folder's files are shared out among the threads in so many.
const FILES_PER_TASK: usize = 64;

/// The files that one call looks through.
#[derive(Clone)]
pub struct Scope {
    /// The workspace's canonical folder.
    pub root: PathBuf,
    /// A file or folder in it that the caller may see. It counts even if it is ignored.
    pub path: String,
    /// The workspace's `ignore`.
    pub ignore: GlobSet,
    /// What the caller may see.
    pub visibility: Visibility,
    /// Set once nobody waits for the answer.
    pub cancelled: Arc<AtomicBool>,
}

/// Why the files were not looked through.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum ScanError {
    #[error("The call was cancelled.")]
    Cancelled,
    #[error("There is no {0}. Paths start at the workspace's root, and take no globs.")]
    Missing(String),
    #[error("{0} cannot be read: {1}.")]
    Unreadable(String, io::Error),
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error(
        "The name is in {files} files, which is more than {mib} MiB to parse. Give a folder as \
         path, or use workspace_grep with whole_word."
    )]
    TooCommon { files: usize, mib: u64 },
    #[error("The index cannot be read: {0}. `toolbay daemon stop` has it checked and rebuilt.")]
    Index(#[from] tantivy::TantivyError),
}

/// Which files there are to a scan.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coverage {
    /// All that are not ignored, as for git and ripgrep.
    Unignored,
    /// Only those that an index would have.
    Indexable,
}

/// The work on each file. Each thread has a clone.
pub(crate) trait Visitor: Clone + Send {
    type Found: Send;

    /// Whether the file is worth opening.
    fn wants(&self, path: &str) -> bool;

    fn visit(&mut self, path: &str, file: ConfinedFile) -> io::Result<Option<Self::Found>>;
}

pub(crate) struct Scanned<Found> {
    /// By path.
    pub files: Vec<(String, Found)>,
    /// On what was left out.
    pub notes: Vec<String>,
}

/// A folder that is open.
struct Folder {
    path: String,
    handle: ConfinedFolder,
    rules: IgnoreRules,
}

struct Scan<'a, V: Visitor> {
    scope: &'a Scope,
    coverage: Coverage,
    /// One for each thread.
    visitors: Vec<Mutex<V>>,
    found: Mutex<Vec<(String, V::Found)>>,
    left_out: Mutex<Vec<(String, io::Error)>>,
    gitignored_folders: Mutex<Vec<String>>,
}

impl Scope {
    pub(crate) fn keep_going(&self) -> Result<(), ScanError> {
        if self.cancelled.load(Ordering::Relaxed) { Err(ScanError::Cancelled) } else { Ok(()) }
    }

    /// This blocks.
    pub(crate) fn scan<V: Visitor>(
        &self,
        coverage: Coverage,
        visitor: &V,
    ) -> Result<Scanned<V::Found>, ScanError> {
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => ScanError::Missing(self.path.clone()),
            _ => ScanError::Unreadable(format!("./{}", self.path), error),
        };
        if !self.root.join(&self.path).is_dir() {
            let file = ConfinedFile::open(&self.root, self.path.as_ref()).map_err(unreadable)?;
            let found = visitor.wants(&self.path).then(|| visitor.clone().visit(&self.path, file));
            let found = found.transpose().map_err(unreadable)?.flatten();
            let files = Vec::from_iter(found.map(|found| (self.path.clone(), found)));
            return Ok(Scanned { files, notes: Vec::new() });
        }

        let handle = ConfinedFolder::open(&self.root, self.path.as_ref()).map_err(unreadable)?;
        let mut rules = IgnoreRules::above(&self.root);
        for above in Vec::from_iter(ancestors(&self.path).skip(1)).into_iter().rev() {
            rules.enter(&self.root.join(above));
        }
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let scan = Scan {
            scope: self,
            coverage,
            visitors: (0..threads).map(|_| Mutex::new(visitor.clone())).collect(),
            found: Mutex::default(),
            left_out: Mutex::default(),
            gitignored_folders: Mutex::default(),
        };
        let top = Folder { path: self.path.clone(), handle, rules };
        pool.map_err(io::Error::other).map_err(unreadable)?.scope(|tasks| scan.list(top, tasks));
        self.keep_going()?;
        Ok(scan.finish())
    }
}

impl<V: Visitor> Scan<'_, V> {
    fn list<'s>(&'s self, mut folder: Folder, tasks: &rayon::Scope<'s>) {
        let entries: Vec<_> = match folder.handle.entries() {
            Ok(entries) => entries.take_while(|_| self.scope.keep_going().is_ok()).collect(),
            Err(error) => return self.leave_out(folder.path.clone(), error),
        };
        if entries.iter().any(|(name, _)| IgnoreRules::may_come_from(name))
            && !folder.rules.enter(&self.scope.root.join(&folder.path))
        {
            let rules = folder.child(".gitignore");
            self.leave_out(rules, io::Error::other("a folder's ignore rules are too many"));
        }
        let (folder, mut names) = (Arc::new(folder), Vec::new());
        for (name, kind) in entries {
            let Ok(name) = name.into_string() else { continue };
            let own = folder.clone();
            if kind == EntryKind::Folder {
                tasks.spawn(move |tasks| self.enter(&own, &name, tasks));
            } else if kind == EntryKind::File {
                names.push(name);
                if names.len() == FILES_PER_TASK {
                    let names = std::mem::take(&mut names);
                    tasks.spawn(move |_| self.visit(&own, &names));
                }
            }
        }
        self.visit(&folder, &names);
    }

    fn enter<'s>(&'s self, parent: &Folder, name: &str, tasks: &rayon::Scope<'s>) {
        let path = parent.child(name);
        if !self.has(parent, &path, name, true) {
            return;
        }
        let opened = match path.matches('/').count() {
            MAX_DEPTH.. => Err(io::Error::other(format!("it is over {MAX_DEPTH} folders deep"))),
            _ => parent.handle.open_folder(name.as_ref()),
        };
        match opened {
            Ok(handle) => self.list(Folder { path, handle, rules: parent.rules.clone() }, tasks),
            Err(error) => self.leave_out(path, error),
        }
    }

    fn visit(&self, folder: &Folder, names: &[String]) {
        let mut visitor = self.visitors[rayon::current_thread_index().unwrap_or(0)].lock();
        for name in names.iter().take_while(|_| self.scope.keep_going().is_ok()) {
            let path = folder.child(name);
            if visitor.wants(&path) && self.has(folder, &path, name, false) {
                let file = folder.handle.open_file(name.as_ref());
                match file.and_then(|file| visitor.visit(&path, file)) {
                    Ok(None) => {}
                    Ok(Some(found)) => self.found.lock().push((path, found)),
                    Err(error) => self.leave_out(path, error),
                }
            }
        }
    }

    /// Whether an entry of a folder is looked at.
    fn has(&self, folder: &Folder, path: &str, name: &str, is_folder: bool) -> bool {
        let absolute = self.scope.root.join(path);
        if folder.rules.is_gitignored(&absolute, is_folder) {
            if is_folder {
                self.gitignored_folders.lock().push(path.to_owned());
            }
            return false;
        }
        let is_covered = match (self.coverage, is_folder) {
            (Coverage::Unignored, _) => !files::is_version_control(name),
            (Coverage::Indexable, true) => !files::is_generated_folder(&absolute, name),
            (Coverage::Indexable, false) => !files::is_noise(name),
        };
        is_covered
            && !files::is_ignored(&self.scope.ignore, path, is_folder)
            && !folder.rules.is_left_out_by_hints(&absolute, is_folder)
            && (self.scope.visibility)(&absolute, is_folder)
    }

    fn leave_out(&self, path: String, error: io::Error) {
        if error.kind() != io::ErrorKind::NotFound {
            self.left_out.lock().push((path, error));
        }
    }

    fn finish(self) -> Scanned<V::Found> {
        let (mut files, mut left_out) = (self.found.into_inner(), self.left_out.into_inner());
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        left_out.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let Scope { root, visibility, .. } = self.scope;
        left_out.retain(|(path, _)| visibility(&root.join(path), false));
        let mut notes =
            note_each(left_out.iter().map(|(path, why)| format!("{path} is left out: {why}.")));
        let mut ignored = self.gitignored_folders.into_inner();
        ignored.sort_unstable();
        let clone = |folder: &String| clones::first_in(root, folder, visibility);
        notes.extend(clones::note(ignored.iter().take(clones::MAX_FOLDERS).filter_map(clone)));
        Scanned { files, notes }
    }
}

impl Folder {
    fn child(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { [&self.path, "/", name].concat() }
    }
}
