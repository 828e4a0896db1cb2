//! One workspace's index: its handle, and the state that the handle shares with its thread.

mod barrier;
mod flaws;
mod listing;
mod outer_rules;
mod status;
pub(crate) mod storage;
pub(crate) mod view;
mod walk;
mod watch;
mod worker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use toolbay_os::DetachedRead;

use self::barrier::Barrier;
use self::flaws::Flaw;
pub use self::listing::{Listed, Listing};
use self::outer_rules::OuterRules;
pub use self::status::Status;
use self::view::View;
use self::walk::Changes;
use crate::chunk::Source;
use crate::embed::Batch;
use crate::files::is_under;
use crate::history::{History, HistoryAccess};
use crate::navigate::LastReferences;
use crate::rank::{self, Answer, Mode, Purposes, Query, SearchError};
use crate::scan::Scope;
use crate::syntax::ParseFault;
use crate::{Engine, Rules};

/// In an index's folder, names the workspace that it is for.
pub(crate) const ROOT_FILE: &str = "workspace";
/// How long after a change a search waits for the index to catch up, rather than answer from part of it.
const PATIENCE: Duration = Duration::from_millis(2000);
/// Past this many changed paths, it is cheaper to look at everything.
const MAX_CHANGES: usize = 10_000;
const RECENT_APPS: usize = 8;

/// A workspace's index. It keeps itself fresh until it is dropped.
pub struct Index(pub(crate) Arc<Shared>);

/// Hears of relative paths as they change, before the index has looked at them.
pub(crate) type Listener = Box<dyn Fn(&[String]) + Send + Sync>;

pub(crate) struct Shared {
    pub root: PathBuf,
    pub engine: Arc<Engine>,
    pub folder: PathBuf,
    on_change: Listener,
    outer_rules: OuterRules,
    barrier: Arc<Barrier>,
    pub history: History,
    pub last_references: Mutex<LastReferences>,
    pub state: Mutex<State>,
    changed: Condvar,
    /// The texts that are embedded next.
    pub next_batch: Mutex<DetachedRead<Batch>>,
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
    pub purposes: Arc<Purposes>,
    listing: Arc<Listing>,
    changes: Changes,
    /// Changes have been taken, and are not in the listing yet.
    is_scanning: bool,
    /// Since when the index has been behind the folder.
    busy_since: Option<Instant>,
    /// When the oldest of `changes` was made.
    changed_since: Option<Instant>,
    /// Someone waits for them to show.
    is_hurried: bool,
    /// Stands for the ignore files that no watch covers.
    outer_stamp: u64,
    /// The folder has been walked once, so the apps are known.
    is_listed: bool,
    /// The index was there before, and so vectors for it may be.
    was_stored: bool,
    is_cut_off: bool,
    unread: usize,
    files_read: usize,
    suggested_globs: Vec<String>,
    unwatched: Option<String>,
    /// A folder whose ignore rules were passed over.
    with_too_many_rules: Option<String>,
    /// The note on repositories that git ignores.
    on_hidden_clones: Option<String>,
    /// By path.
    flaws: BTreeMap<String, Flaw>,
    failure: Option<String>,
}

impl State {
    fn invalidate(&mut self, paths: impl IntoIterator<Item = String>) {
        self.changes.0.extend(paths);
        if self.changes.0.len() > MAX_CHANGES {
            self.changes.0 = [String::new()].into();
        }
        if !self.changes.0.is_empty() {
            self.busy_since.get_or_insert(*self.changed_since.get_or_insert_with(Instant::now));
        }
    }

    /// None if the rules are no longer those in force.
    fn begin_scan(&mut self, rules: &Rules) -> Option<Changes> {
        self.is_under(&rules.fingerprint).then(|| {
            self.is_scanning = !self.changes.0.is_empty();
            (self.changed_since, self.is_hurried) = (None, false);
            std::mem::take(&mut self.changes)
        })
    }

    fn is_under(&self, fingerprint: &str) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.fingerprint == fingerprint)
    }

    fn start_over(&mut self) {
        (self.view, self.busy_since, self.is_listed) = (Arc::default(), None, false);
        self.invalidate([String::new()]);
    }

    /// Whether something that was there by then is not indexed yet.
    fn is_behind(&self, moment: Instant) -> bool {
        self.busy_since.is_some_and(|since| since <= moment)
    }

    /// Whether it has more to do than to follow a few edits.
    pub fn is_building(&self) -> bool {
        !self.is_listed || self.unread > 0
    }
}

impl Shared {
    /// Has relative paths looked at again.
    pub fn invalidate(&self, paths: impl IntoIterator<Item = String>) {
        self.update(|state| state.invalidate(paths));
    }

    /// The index, and whether it has every edit that was made before this call. This blocks.
    pub fn current_view(&self, cancelled: &AtomicBool) -> (Arc<View>, bool) {
        let is_watched = {
            let state = self.state.lock();
            state.is_listed && state.unwatched.is_none()
        };
        let has_heard_all = !is_watched || self.barrier.pass();
        let asked = self.hurry();
        let state = self.catch_up(asked, cancelled);
        let is_whole = state.rules.is_some() && state.is_listed && !state.is_cut_off;
        (state.view.clone(), has_heard_all && is_whole && !state.is_behind(asked))
    }

    /// How the parser has failed on this very text before.
    pub fn known_fault(&self, path: &str, text: &str) -> Option<ParseFault> {
        let flaw = *self.state.lock().flaws.get(path)?;
        let is_its_own = |fault: &ParseFault| *fault != ParseFault::NotStarted;
        flaw.fault.filter(is_its_own).filter(|_| flaw.digest == Source::new(path, text).digest())
    }

    /// The files whose symbols are guessed, or cut off, although their language has a grammar.
    pub fn files_lacking_symbols(&self, scope: &Scope) -> Vec<String> {
        let flaws = self.state.lock().flaws.clone();
        let lacking = flaws.into_iter().filter(|(path, flaw)| {
            (flaw.lacks_symbols || flaw.fault.is_some())
                && is_under(path, &scope.path)
                && (scope.visibility)(&self.root.join(path), false)
        });
        lacking.map(|(path, _)| path).collect()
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

    /// Has every change until now looked at, including those that no watch reports. Returns now.
    fn hurry(&self) -> Instant {
        let outer_stamp = self.outer_rules.stamp();
        let mut state = self.state.lock();
        let is_ruled_anew = std::mem::replace(&mut state.outer_stamp, outer_stamp) != outer_stamp;
        if is_ruled_anew || state.unwatched.is_some() && state.busy_since.is_none() {
            state.invalidate([String::new()]);
        }
        if state.changed_since.is_some() {
            state.is_hurried = true;
            self.changed.notify_all();
        }
        Instant::now()
    }

    /// Gives the changes before a moment some time to show. It costs nothing once a long build is under way.
    fn catch_up(&self, asked: Instant, cancelled: &AtomicBool) -> MutexGuard<'_, State> {
        loop {
            let is_over = |state: &State| {
                // Until the first commit, there is not even a part to answer from.
                let has_something = state.is_listed && !state.view.files.is_empty();
                let patience = if has_something { PATIENCE } else { 3 * PATIENCE };
                state.busy_since.is_none_or(|since| since > asked || since.elapsed() >= patience)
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
        on_change: Listener,
    ) -> std::io::Result<(Self, Arc<Shared>)> {
        let outer_rules = OuterRules::of(root);
        let state = State {
            rules: None,
            view: Arc::default(),
            last_used: Instant::now(),
            recent_apps: Vec::new(),
            is_awaited: false,
            is_closed: false,
            purposes: Arc::default(),
            listing: Arc::default(),
            changes: Changes::default(),
            is_scanning: false,
            busy_since: None,
            changed_since: None,
            is_hurried: false,
            outer_stamp: outer_rules.stamp(),
            is_listed: false,
            was_stored: false,
            is_cut_off: false,
            unread: 0,
            files_read: 0,
            suggested_globs: Vec::new(),
            unwatched: None,
            with_too_many_rules: None,
            on_hidden_clones: None,
            flaws: BTreeMap::new(),
            failure: None,
        };
        let shared = Arc::new(Shared {
            root: root.to_owned(),
            engine,
            barrier: Barrier::new(folder.join("markers")).into(),
            history: History::default(),
            last_references: Mutex::default(),
            folder,
            on_change,
            outer_rules,
            state: Mutex::new(state),
            changed: Condvar::new(),
            next_batch: Mutex::default(),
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
                state.purposes = Arc::default();
                state.invalidate([String::new()]);
            });
        }
    }

    /// Says whether search may rank by the workspace's history. This blocks.
    pub fn set_history_access(&self, access: Option<HistoryAccess>) {
        self.0.history.set_access(access, &self.0);
    }

    /// Has relative paths looked at again, without waiting for the watcher to report them.
    pub fn refresh(&self, paths: impl IntoIterator<Item = String>) {
        self.0.invalidate(paths);
    }

    /// Searches. It blocks, and gives up early once `cancelled` is set.
    pub fn search(&self, query: &Query, cancelled: &AtomicBool) -> Result<Answer, SearchError> {
        let asked = self.0.hurry();
        let (view, was_stored, is_behind) = {
            let state = self.0.catch_up(asked, cancelled);
            (state.view.clone(), state.was_stored, state.is_behind(asked))
        };
        // A new index has no vectors yet, and its first answer should not wait for the model.
        let model = self
            .0
            .engine
            .model(query.mode == Mode::Semantic || query.mode == Mode::Hybrid && was_stored);
        // Counted afterwards, a vector that came too late for the ranking would not be pending.
        let mut status = self.status_with(&model, is_behind);
        let ranked = rank::search(&self.0, &view, model.as_ref(), query, cancelled)?;
        (status.commits, status.commits_pending) = self.0.history.progress();

        let mut state = self.0.state.lock();
        state.last_used = Instant::now();
        if let Some(app) = query.app.clone().or_else(|| ranked.first().map(|hit| hit.app.clone())) {
            // Past the cap, the app that was searched last gets vectors of its own.
            let is_new = state.recent_apps.first() != Some(&app);
            state.recent_apps.retain(|other| *other != app);
            state.recent_apps.insert(0, app);
            state.recent_apps.truncate(RECENT_APPS);
            drop(state);
            if is_new && status.embedded < status.chunks {
                self.0.engine.wake_embedder();
            }
        }
        Ok(Answer { hits: ranked, status })
    }

    /// The files and apps under the rules of this fingerprint. It waits for the walk, but not for
    /// the files to be read. None if other rules have taken over, or the index cannot be built.
    pub fn listing(&self, fingerprint: &str) -> Option<Arc<Listing>> {
        let asked = self.0.hurry();
        let is_known = |state: &State| state.listing.fingerprint == fingerprint;
        let is_hopeless = |state: &State| !state.is_under(fingerprint) || state.failure.is_some();
        drop(self.0.wait(None, |state| is_known(state) || is_hopeless(state)));
        let state = self.0.wait(Some(PATIENCE), |state| {
            is_hopeless(state)
                || !state.is_scanning && state.changed_since.is_none_or(|since| since > asked)
        });
        is_known(&state).then(|| state.listing.clone())
    }

    /// Says what an app is for, as far as the rules of this fingerprint let that be known.
    pub fn set_purpose(&self, app: &str, purpose: &str, fingerprint: &str) {
        let mut state = self.0.state.lock();
        if state.is_under(fingerprint) {
            Arc::make_mut(&mut state.purposes).set(app, purpose);
        }
    }

    /// A place for what else is derived from the workspace, which is removed with the index.
    pub fn cache_folder(&self) -> &Path {
        &self.0.folder
    }

    /// Globs for the apps that detection finds, whatever is configured.
    pub fn suggested_globs(&self) -> Vec<String> {
        let is_known =
            |state: &State| state.is_listed || state.failure.is_some() || state.rules.is_none();
        drop(self.0.catch_up(self.0.hurry(), &AtomicBool::new(false)));
        self.0.wait(None, is_known).suggested_globs.clone()
    }

    /// How complete it is. With `awaited`, its vectors are made first, and on battery too.
    pub fn status(&self, awaited: bool) -> Status {
        let asked = self.0.hurry();
        let mut state = self.0.catch_up(asked, &AtomicBool::new(false));
        let is_behind = state.is_behind(asked);
        if awaited {
            (state.is_awaited, state.last_used) = (true, Instant::now());
        }
        drop(state);
        self.0.history.refresh(&self.0);
        self.0.engine.wake_embedder();
        self.status_with(&self.0.engine.model(true), is_behind)
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.0.update(|state| state.is_closed = true);
    }
}
