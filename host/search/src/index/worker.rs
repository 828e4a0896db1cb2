//! The thread that keeps one index in step with its folder.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tantivy::TantivyError;

use super::flaws::Flaws;
use super::storage::{Storage, Writer};
use super::view::View;
use super::walk::{Changes, MAX_FILES, walk};
use super::watch::Watches;
use super::{Shared, State};
use crate::apps::{self, Folders};
use crate::chunk::Source;
use crate::clones;
use crate::files::{self, Rules};
use crate::os;
use crate::role::Role;
use crate::syntax::Parser;
use crate::terms::Analyzer;

/// A save or a checkout is a burst of events.
const DEBOUNCE: Duration = Duration::from_millis(40);
/// The least time between updates, while nobody searches. Some files never stop changing.
const UNHURRIED: Duration = Duration::from_secs(1);
/// During a long build, how soon the first results appear, and how often more do.
const FIRST_COMMIT: Duration = Duration::from_millis(1200);
const LATER_COMMITS: Duration = Duration::from_secs(5);
/// The least time between commits while files keep changing.
const SHORTEST_BATCH: Duration = Duration::from_millis(400);
/// How long the writer, with its threads and memory, is kept for the next change.
const WRITER_KEPT: Duration = Duration::from_secs(10);
/// The folder of the stored index, and that of the version before.
const SEGMENTS: &str = "segments-v2";
const OLD_SEGMENTS: &str = "segments";
const RETRY: Duration = Duration::from_secs(30);

/// Runs until the index is closed. Whatever goes wrong with the stored index, it is built anew.
pub(super) fn run(shared: &Arc<Shared>) {
    let mut last_failure: Option<Instant> = None;
    loop {
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            let _lock = lock(shared)?;
            if last_failure.is_some() {
                let _ = fs::remove_dir_all(shared.folder.join(SEGMENTS));
            }
            Worker::new(shared)?.run()
        }));
        let cause = match attempt {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it crashed the indexer".to_owned(),
        };
        tracing::warn!(
            "the index of {} is unusable, and is built anew: {cause}",
            shared.root.display()
        );
        let is_repeated =
            last_failure.replace(Instant::now()).is_some_and(|last| last.elapsed() < 2 * RETRY);
        shared.update(|state| {
            state.start_over();
            state.failure = is_repeated.then(|| {
                format!("The index in {} cannot be built: {cause}.", shared.folder.display())
            });
        });
        if is_repeated && shared.wait(Some(RETRY), |state| state.is_closed).is_closed {
            return;
        }
    }
}

/// Waits for the thread of an index on the same folder that has just been closed.
fn lock(shared: &Shared) -> std::io::Result<File> {
    toolbay_policy::paths::create_private_folder(&shared.folder)?;
    fs::write(shared.folder.join(super::ROOT_FILE), shared.root.as_os_str().as_encoded_bytes())?;
    let lock = File::create(shared.folder.join("lock"))?;
    lock.lock().map(|()| lock)
}

fn watches(shared: &Arc<Shared>) -> Watches {
    let listener = Arc::downgrade(shared);
    let limit = shared.engine.settings().max_watches;
    Watches::new(&shared.root, limit, shared.barrier.clone(), move |paths| {
        if let Some(shared) = listener.upgrade() {
            (shared.on_change)(&paths);
            shared.invalidate(paths);
        }
    })
}

struct Worker<'a> {
    shared: &'a Arc<Shared>,
    storage: Storage,
    writer: Option<Writer>,
    watches: Watches,
    view: Arc<View>,
    folders: Folders,
    with_too_many_rules: BTreeSet<String>,
    /// Repositories in folders that git ignores.
    hidden_clones: BTreeSet<String>,
    flaws: Flaws,
    /// Files to read, with their stamps. The last is the next.
    queue: Vec<(String, u64)>,
}

impl<'a> Worker<'a> {
    fn new(shared: &'a Arc<Shared>) -> tantivy::Result<Self> {
        let _ = fs::remove_dir_all(shared.folder.join(OLD_SEGMENTS));
        let storage = Storage::open(&shared.folder.join(SEGMENTS))?;
        let view = Arc::new(View::new(storage.segments()?, &[], &View::default())?);
        let flaws = Flaws::open(&shared.folder);
        shared.update(|state| {
            (state.was_stored, state.view) = (!view.files.is_empty(), view.clone());
            state.flaws = flaws.all();
        });
        Ok(Self {
            shared,
            storage,
            writer: None,
            watches: watches(shared),
            view,
            folders: Folders::new(),
            with_too_many_rules: BTreeSet::new(),
            hidden_clones: BTreeSet::new(),
            flaws,
            queue: Vec::new(),
        })
    }

    fn run(mut self) -> tantivy::Result<()> {
        let (mut batch, mut last_update) = (FIRST_COMMIT, Instant::now());
        loop {
            let has_work = |state: &State| {
                state.rules.is_some() && !(state.changes.0.is_empty() && self.queue.is_empty())
            };
            let patience = self.writer.as_ref().map(|_| WRITER_KEPT);
            let state = self.shared.wait(patience, |state| state.is_closed || has_work(state));
            if state.is_closed {
                return Ok(());
            }
            let rules = state.rules.clone().filter(|_| has_work(&state));
            let should_settle = !state.changes.0.is_empty() && state.is_listed;
            drop(state);
            let Some(rules) = rules else {
                self.writer = None;
                // Picks up merges, and so lets go of the segments that they replaced.
                let apps = self.view.apps.get(1..).unwrap_or_default().to_vec();
                self.publish(&apps)?;
                continue;
            };

            if should_settle {
                thread::sleep(DEBOUNCE);
                let rest = UNHURRIED.saturating_sub(last_update.elapsed());
                drop(self.shared.wait(Some(rest), |state| {
                    state.is_hurried || state.is_closed || !self.queue.is_empty()
                }));
            }
            let Some(changes) = self.shared.state.lock().begin_scan(&rules) else { continue };
            let Some(removed) = self.scan(&rules, &changes) else { return Ok(()) };
            let apps = self.shared.state.lock().listing.apps.clone();
            let has_edits = !removed.is_empty() || !self.queue.is_empty();
            if self.view.apps.get(1..) != Some(&apps) {
                self.publish(&apps)?;
            }
            self.report(&changes);
            if has_edits {
                // Someone waits for an edit to show, but not for the next thousand files of a build.
                let is_update = !changes.0.is_empty() && !changes.covers("");
                self.write(&removed, if is_update { SHORTEST_BATCH } else { batch })?;
                self.publish(&apps)?;
            }
            batch = if self.queue.is_empty() { FIRST_COMMIT } else { LATER_COMMITS };
            self.shared.update(|state| {
                (state.unread, state.failure) = (self.queue.len(), None);
                if self.queue.is_empty() {
                    state.busy_since = state.changed_since;
                }
            });
            if self.queue.is_empty() {
                self.shared.history.find_checkouts(&apps, self.shared);
            }
            last_update = Instant::now();
            self.shared.engine.wake_embedder();
        }
    }

    /// Queues the files that are new or have changed, and returns those that are gone. None if the
    /// index was closed meanwhile.
    fn scan(&mut self, rules: &Rules, changes: &Changes) -> Option<Vec<Arc<str>>> {
        if changes.0.is_empty() {
            return Some(Vec::new());
        }
        let limit = self.shared.engine.settings().max_watches;
        if changes.covers("") && self.watches.is_worth_replacing(limit) {
            self.watches = watches(self.shared);
        }
        let is_closed = || self.shared.state.lock().is_closed;
        let mut found = walk(&self.shared.root, rules, changes, &mut self.watches, is_closed)?;
        for (folder, _) in self.folders.extract_if(.., |folder, _| {
            changes.covers(folder) && !found.folders.contains_key(folder)
        }) {
            self.watches.remove(&folder);
        }
        self.with_too_many_rules.retain(|folder| {
            self.folders.contains_key(folder) && !found.folders.contains_key(folder)
        });
        self.with_too_many_rules.extend(found.with_too_many_rules);
        let root = &self.shared.root;
        self.hidden_clones.retain(|clone| !changes.covers(clone));
        let ignored = found.gitignored_folders.iter().filter(|folder| changes.covers(folder));
        self.hidden_clones
            .extend(ignored.filter_map(|folder| clones::first_in(root, folder, &rules.visibility)));
        self.folders.append(&mut found.folders);
        let apps = apps::discover(&self.folders, &rules.app_globs);
        self.shared.update(|state| {
            let listing = Arc::make_mut(&mut state.listing);
            listing.update(changes, &found.files);
            (listing.apps, listing.fingerprint) = (apps, rules.fingerprint.clone());
            state.is_scanning = false;
        });

        let present: HashSet<&str> = found.files.iter().map(|(path, _)| path.as_str()).collect();
        let gone = self
            .view
            .files
            .iter()
            .filter(|file| changes.covers(&file.path) && !present.contains(&*file.path));
        let gone = gone.map(|file| file.path.clone()).collect();

        // A file that an event names is read in any case: two edits can fall into one tick of the clock.
        let is_current = |path: &str, stamp| {
            !changes.0.contains(path)
                && !self.flaws.should_retry(path)
                && self.view.file(path).is_some_and(|file| file.stamp == stamp)
        };
        found.files.retain(|(path, file)| !is_current(path, file.stamp));
        found.files.sort_by_cached_key(|(path, _)| {
            std::cmp::Reverse((Role::of(path), path.matches('/').count()))
        });
        self.queue.retain(|(path, _)| !changes.covers(path));
        self.queue.extend(found.files.into_iter().map(|(path, file)| (path, file.stamp)));
        Some(gone)
    }

    fn report(&self, changes: &Changes) {
        let unwatched = self.watches.failure().map(ToString::to_string);
        let new = self.queue.iter().filter(|(path, _)| self.view.file(path).is_none()).count();
        let suggested_globs = (!changes.0.is_empty()).then(|| self.suggested_globs());
        self.shared.update(|state| {
            state.is_listed = true;
            state.unread = self.queue.len();
            state.is_cut_off = self.view.files.len() + new >= MAX_FILES;
            state.unwatched = unwatched;
            state.with_too_many_rules = self.with_too_many_rules.first().cloned();
            state.on_hidden_clones = clones::note(self.hidden_clones.iter().cloned());
            state.suggested_globs =
                suggested_globs.unwrap_or(std::mem::take(&mut state.suggested_globs));
        });
    }

    fn suggested_globs(&self) -> Vec<String> {
        let apps = apps::detect(&self.folders);
        let is_in_an_app = |path: &str| {
            files::ancestors(path)
                .any(|folder| apps.binary_search_by(|app| app.as_str().cmp(folder)).is_ok())
        };
        let listing = self.shared.state.lock().listing.clone();
        // The root stays the app of the other files.
        let root = (apps.is_empty() || !listing.all().all(|(path, _)| is_in_an_app(path)))
            .then(|| ".".to_owned());
        root.into_iter().chain(apps::as_globs(&apps, &self.folders)).collect()
    }

    /// Reads files until the time is up or others have changed, and commits.
    fn write(&mut self, removed: &[Arc<str>], time: Duration) -> tantivy::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            empty => empty.insert(self.storage.writer()?),
        };
        for path in removed {
            writer.remove(path);
            self.flaws.remove(path);
        }

        let (shared, started) = (self.shared, Instant::now());
        let threads = shared.engine.budget.threads().min(self.queue.len());
        let queue = Mutex::new(&mut self.queue);
        let next = || {
            let state = shared.state.lock();
            let time = if state.changes.0.is_empty() { time } else { SHORTEST_BATCH };
            (!state.is_closed && started.elapsed() < time).then(|| queue.lock().pop())?
        };
        let work = || {
            // Someone waits for the first results and for edits, even while a compiler runs.
            if time == LATER_COMMITS {
                os::lower_thread_priority();
            }
            let (mut analyzer, mut parser) = (Analyzer::default(), Parser::default());
            shared.engine.budget.in_turns(std::iter::from_fn(next)).try_for_each(|(path, stamp)| {
                // One that has just gone, or cannot be read, counts as empty until it changes.
                let file = files::decode(&shared.root, &path).unwrap_or_default();
                shared.state.lock().files_read += 1;
                let source = Source::new(&path, file.text.as_deref().unwrap_or_default());
                let chunks = self.flaws.chunks_of(&source, !file.is_misread, &mut parser);
                writer.put(&path, stamp, &source, chunks, &mut analyzer)
            })
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or(Err(TantivyError::Poisoned)))
        })?;
        self.flaws.save_if_changed();
        shared.state.lock().flaws = self.flaws.all();
        writer.commit()
    }

    fn publish(&mut self, apps: &[String]) -> tantivy::Result<()> {
        self.view = Arc::new(View::new(self.storage.segments()?, apps, &self.view)?);
        self.shared.update(|state| state.view = self.view.clone());
        Ok(())
    }
}
