//! One workspace's index: its handle, and the state that the handle shares with its thread.

pub(crate) mod storage;
pub(crate) mod view;
mod walk;
mod watch;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use self::view::View;
use self::walk::{Changes, MAX_FILES};
use crate::embed::Model;
use crate::rank::{self, Answer, Mode, Query, SearchError};
use crate::{Engine, Rules};

/// In an index's folder, names the workspace that it is for.
pub(crate) const ROOT_FILE: &str = "workspace";
/// How long after a change a search waits for the index to catch up, rather than answer from part of it.
const PATIENCE: Duration = Duration::from_millis(1500);
/// Past this many changed paths, it is cheaper to look at everything.
const MAX_CHANGES: usize = 10_000;
const RECENT_APPS: usize = 8;

/// A workspace's index. It keeps itself fresh until it is dropped.
pub struct Index(Arc<Shared>);

/// How complete an index is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status {
    /// Every file is indexed as it is now.
    pub complete: bool,
    /// It is catching up with the folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub busy: bool,
    /// It cannot be built, and the notes say why.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// The files in the index.
    pub files: usize,
    /// The files that wait to be read.
    pub files_pending: usize,
    /// The chunks in the index.
    pub chunks: usize,
    /// Those that have a vector.
    pub embedded: usize,
    /// Those that will get one.
    pub embeddings_pending: usize,
    /// How many files have been read since the index was opened.
    pub files_read: usize,
    /// What limits the results, and what to do about it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

pub(crate) struct Shared {
    pub root: PathBuf,
    pub engine: Arc<Engine>,
    folder: PathBuf,
    pub state: Mutex<State>,
    changed: Condvar,
}

pub(crate) struct State {
    /// None while the persona has no search. Nothing is read then.
    pub rules: Option<Rules>,
    pub view: Arc<View>,
    pub last_used: Instant,
    /// The most recently used first.
    pub recent_apps: Vec<String>,
    /// Someone waits for the vectors, so a battery is no reason to pause.
    pub is_awaited: bool,
    pub is_closed: bool,
    changes: Changes,
    /// Since when the index has been behind the folder.
    busy_since: Option<Instant>,
    /// The folder has been walked once, so the apps are known.
    is_listed: bool,
    /// The index was there before, and so vectors for it may be.
    was_stored: bool,
    is_cut_off: bool,
    unread: usize,
    files_read: usize,
    suggested_globs: Vec<String>,
    unwatched: Option<String>,
    failure: Option<String>,
}

impl State {
    fn invalidate(&mut self, paths: impl IntoIterator<Item = String>) {
        self.changes.0.extend(paths);
        if self.changes.0.len() > MAX_CHANGES {
            self.changes.0 = [String::new()].into();
        }
        if !self.changes.0.is_empty() {
            self.busy_since.get_or_insert_with(Instant::now);
        }
    }

    fn start_over(&mut self) {
        (self.view, self.busy_since, self.is_listed) = (Arc::default(), None, false);
        self.invalidate([String::new()]);
    }

    pub fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }
}

impl Shared {
    /// Has relative paths looked at again.
    pub fn invalidate(&self, paths: impl IntoIterator<Item = String>) {
        self.update(|state| state.invalidate(paths));
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    fn wait(
        &self,
        at_most: Option<Duration>,
        until: impl Fn(&State) -> bool,
    ) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        match at_most {
            Some(time) => _ = self.changed.wait_while_for(&mut state, |state| !until(state), time),
            None => self.changed.wait_while(&mut state, |state| !until(state)),
        }
        state
    }

    /// Gives a recent change a moment to show. It costs nothing once a long build is under way.
    fn catch_up(&self, cancelled: &AtomicBool) -> MutexGuard<'_, State> {
        // Without watches, looking is the only way to know.
        self.update(|state| {
            if state.unwatched.is_some() && !state.is_busy() {
                state.invalidate([String::new()]);
            }
        });
        loop {
            let is_over = |state: &State| {
                // Until the first commit, there is not even a part to answer from.
                let has_something = state.is_listed && !state.view.files.is_empty();
                let patience = if has_something { PATIENCE } else { 4 * PATIENCE };
                state.busy_since.is_none_or(|since| since.elapsed() >= patience)
                    || state.failure.is_some()
                    || cancelled.load(Ordering::Relaxed)
            };
            let state = self.wait(Some(Duration::from_millis(20)), is_over);
            if is_over(&state) {
                return state;
            }
        }
    }
}

impl Index {
    pub(crate) fn open(
        engine: Arc<Engine>,
        root: &Path,
        folder: PathBuf,
    ) -> std::io::Result<(Self, Arc<Shared>)> {
        let state = State {
            rules: None,
            view: Arc::default(),
            last_used: Instant::now(),
            recent_apps: Vec::new(),
            is_awaited: false,
            is_closed: false,
            changes: Changes::default(),
            busy_since: None,
            is_listed: false,
            was_stored: false,
            is_cut_off: false,
            unread: 0,
            files_read: 0,
            suggested_globs: Vec::new(),
            unwatched: None,
            failure: None,
        };
        let shared = Arc::new(Shared {
            root: root.to_owned(),
            engine,
            folder,
            state: Mutex::new(state),
            changed: Condvar::new(),
        });
        let for_worker = shared.clone();
        std::thread::Builder::new().name("index".into()).spawn(move || worker::run(&for_worker))?;
        Ok((Self(shared.clone()), shared))
    }

    /// Sets what is indexed. With none, the index rests.
    pub fn set_rules(&self, rules: Option<Rules>) {
        let fingerprint =
            |rules: &Option<Rules>| rules.as_ref().map(|rules| rules.fingerprint.clone());
        if fingerprint(&self.0.state.lock().rules) != fingerprint(&rules) {
            self.0.update(|state| {
                (state.rules, state.busy_since, state.is_listed) = (rules, None, false);
                state.invalidate([String::new()]);
            });
        }
    }

    /// Searches. It blocks, and gives up early once `cancelled` is set.
    pub fn search(&self, query: &Query, cancelled: &AtomicBool) -> Result<Answer, SearchError> {
        let (view, was_stored) = {
            let state = self.0.catch_up(cancelled);
            (state.view.clone(), state.was_stored)
        };
        // A new index has no vectors yet, and its first answer should not wait for the model.
        let model = self
            .0
            .engine
            .model(query.mode == Mode::Semantic || query.mode == Mode::Hybrid && was_stored);
        let ranked =
            rank::search(&self.0, &view, model.as_ref().map_err(String::as_str), query, cancelled)?;

        let mut state = self.0.state.lock();
        state.last_used = Instant::now();
        if let Some(app) = query.app.clone().or_else(|| ranked.first().map(|hit| hit.app.clone())) {
            state.recent_apps.retain(|other| *other != app);
            state.recent_apps.insert(0, app);
            state.recent_apps.truncate(RECENT_APPS);
        }
        drop(state);
        Ok(Answer { hits: ranked, status: self.status_with(&model) })
    }

    /// The apps' relative paths, the root's first and empty, each with how many files it has so far.
    pub fn apps(&self, cancelled: &AtomicBool) -> Vec<(String, usize)> {
        let view = self.0.catch_up(cancelled).view.clone();
        let mut apps: Vec<(String, usize)> = view.apps.iter().map(|app| (app.clone(), 0)).collect();
        view.files.iter().for_each(|file| apps[file.app].1 += 1);
        apps
    }

    /// Globs for the apps that detection finds, whatever is configured.
    pub fn suggested_globs(&self) -> Vec<String> {
        let is_known =
            |state: &State| state.is_listed || state.failure.is_some() || state.rules.is_none();
        drop(self.0.catch_up(&AtomicBool::new(false)));
        self.0.wait(None, is_known).suggested_globs.clone()
    }

    /// How complete it is. With `awaited`, its vectors are made first, and on battery too.
    pub fn status(&self, awaited: bool) -> Status {
        let mut state = self.0.catch_up(&AtomicBool::new(false));
        if awaited {
            (state.is_awaited, state.last_used) = (true, Instant::now());
        }
        drop(state);
        self.0.engine.wake_embedder();
        self.status_with(&self.0.engine.model(true))
    }

    fn status_with(&self, model: &Result<Option<Arc<Model>>, String>) -> Status {
        let state = self.0.state.lock();
        let view = state.view.clone();
        let (complete, files_pending, files_read) =
            (!state.is_busy() && !state.is_cut_off, state.unread, state.files_read);
        let (busy, failed) = (state.is_busy(), state.failure.is_some());
        let is_paused = !state.is_awaited && self.0.engine.is_paused();
        let mut notes = Vec::from_iter(state.failure.clone());
        if state.is_busy() {
            notes.push(format!("Indexing is under way, with {files_pending} files to go. Search again for fuller results."));
        }
        if state.is_cut_off {
            notes.push(format!("Only {MAX_FILES} files are indexed. Open a smaller folder, or set ignore for this workspace."));
        }
        if let Some(why) = &state.unwatched {
            notes.push(format!("Each search first looks for changes, which is slower, because the workspace is not watched: {why}."));
        }
        drop(state);

        let cap = self.0.engine.settings().max_embedded_chunks;
        let embedded = model.iter().flatten().map(|model| view.vectors(model).count(&view)).sum();
        let embeddings_pending =
            if model.is_ok() { view.chunk_count.min(cap).saturating_sub(embedded) } else { 0 };
        match model {
            Err(why) => notes.push(format!("Results match words only, not meaning: {why}")),
            Ok(_) if embeddings_pending > 0 && is_paused => notes.push(
                "Embedding is paused on battery. `toolbay index --wait` goes on anyway.".into(),
            ),
            Ok(_) if embedded >= cap && view.chunk_count > embedded => {
                notes.push(format!("Only the {embedded} most useful chunks are embedded. max_embedded_chunks under [search] raises that."));
            }
            Ok(_) => {}
        }
        if embeddings_pending > 0 {
            self.0.engine.wake_embedder();
        }
        Status {
            complete,
            busy,
            failed,
            files: view.files.len(),
            files_pending,
            chunks: view.chunk_count,
            embedded,
            embeddings_pending,
            files_read,
            notes,
        }
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.0.update(|state| state.is_closed = true);
    }
}
