//! Reading a workspace's git history in the background, and following it.

mod subjects;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use toolbay_git::{Checkout, CommitSubject};
use toolbay_policy::Rights;
use toolbay_store::{Format, Store};

pub(crate) use self::subjects::Subjects;
use crate::index::Shared;
use crate::os;

const MAX_REPOSITORIES: usize = 50;
const MAX_COMMITS_OF_ONE: usize = 5000;
const MAX_COMMITS: usize = 20_000;
const MAX_READING_TIME: Duration = Duration::from_mins(2);
/// How long a search waits for new commits to be read. It never waits for the first reading.
const PATIENCE: Duration = Duration::from_millis(200);

/// The right to read a workspace's history.
#[derive(Clone)]
pub struct HistoryAccess {
    /// Those of `git_log`.
    pub rights: Arc<Rights>,
    /// Changes whenever they let other files be seen.
    pub fingerprint: String,
}

#[derive(Default)]
pub(crate) struct History {
    state: Mutex<State>,
    read: Condvar,
}

#[derive(Default)]
struct State {
    access: Option<HistoryAccess>,
    /// None until the workspace's files are indexed, which comes first.
    checkouts: Option<Arc<[Checkout]>>,
    /// With the heads that they were read at.
    subjects: Option<(Heads, Arc<Subjects>)>,
    is_reading: bool,
}

type Heads = Vec<Vec<u8>>;

/// What has been read before, so that a restart compares no commit again.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    fingerprint: String,
    /// By the top folder of each repository.
    commits: HashMap<String, Vec<CommitSubject>>,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

impl State {
    fn is_under(&self, fingerprint: &str) -> bool {
        self.access.as_ref().is_some_and(|access| access.fingerprint == fingerprint)
    }
}

impl History {
    /// With none, or under other rules, what has been read is dropped.
    pub fn set_access(&self, access: Option<HistoryAccess>, index: &Arc<Shared>) {
        let mut state = self.state.lock();
        let is_new = !access.as_ref().is_some_and(|new| state.is_under(&new.fingerprint));
        state.access = access;
        if is_new {
            state.subjects = None;
            drop(state);
            self.refresh(index);
        }
    }

    /// Looks for the workspace's repository, and those of its apps. This blocks.
    pub fn find_checkouts(&self, apps: &[String], index: &Arc<Shared>) {
        let of_apps = apps.iter().filter_map(|app| Checkout::at(&index.root.join(app)));
        let all = Checkout::find(&index.root).into_iter().chain(of_apps);
        self.state.lock().checkouts = Some(all.take(MAX_REPOSITORIES).collect());
        self.refresh(index);
    }

    /// What a search ranks by. This blocks.
    pub fn subjects(&self, index: &Arc<Shared>) -> Option<Arc<Subjects>> {
        let has_begun = self.refresh(index);
        let mut state = self.state.lock();
        if has_begun && state.subjects.is_some() {
            self.read.wait_while_for(&mut state, |state| state.is_reading, PATIENCE);
        }
        state.subjects.as_ref().map(|(_, subjects)| subjects.clone())
    }

    /// How many commits count for ranking, and whether more are still to be read.
    pub fn progress(&self) -> (usize, bool) {
        let state = self.state.lock();
        let commits = state.subjects.as_ref().map_or(0, |(_, subjects)| subjects.len());
        let is_read =
            state.subjects.is_some() || state.checkouts.as_deref().is_some_and(<[_]>::is_empty);
        (commits, state.access.is_some() && (state.is_reading || !is_read))
    }

    /// Begins to read, if a head has moved. Returns whether it has begun. This blocks.
    pub fn refresh(&self, index: &Arc<Shared>) -> bool {
        let wanted = {
            let state = self.state.lock();
            state.access.clone().zip(state.checkouts.clone()).filter(|_| !state.is_reading)
        };
        let Some((access, checkouts)) = wanted else { return false };
        let heads: Heads = checkouts.iter().map(Checkout::head_stamp).collect();
        let mut state = self.state.lock();
        let read_at = state.subjects.as_ref().map_or(&[][..], |(read_at, _)| read_at);
        if state.is_reading || read_at == heads {
            return false;
        }
        let index = index.clone();
        let reader = std::thread::Builder::new().name("history".into()).spawn(move || {
            os::lower_thread_priority();
            let read = std::panic::AssertUnwindSafe(|| read(&index, &access, &checkouts));
            let subjects = std::panic::catch_unwind(read).unwrap_or_default();
            index.history.finish(&access, heads, subjects, &index);
        });
        state.is_reading = reader.is_ok();
        state.is_reading
    }

    fn finish(&self, access: &HistoryAccess, heads: Heads, read: Subjects, index: &Arc<Shared>) {
        let mut state = self.state.lock();
        let is_wanted = state.is_under(&access.fingerprint);
        (state.subjects, state.is_reading) = (is_wanted.then(|| (heads, read.into())), false);
        drop(state);
        self.read.notify_all();
        if !is_wanted {
            self.refresh(index);
        }
    }
}

fn read(index: &Shared, access: &HistoryAccess, checkouts: &[Checkout]) -> Subjects {
    let (store, earlier) = Store::<Stored>::open(index.folder.join("history.json"));
    let earlier = earlier.filter(|it| it.fingerprint == access.fingerprint).unwrap_or_default();
    let limit = MAX_COMMITS_OF_ONE.min(MAX_COMMITS / checkouts.len().max(1));
    let (started, mut turns) = (Instant::now(), index.engine.budget.in_turns(0..));
    let is_wanted = || {
        !index.state.lock().is_closed && index.history.state.lock().is_under(&access.fingerprint)
    };
    let mut keep_going =
        || turns.next().is_some() && started.elapsed() < MAX_READING_TIME && is_wanted();

    let mut now = Stored { fingerprint: access.fingerprint.clone(), commits: HashMap::new() };
    let tops = Vec::from_iter(checkouts.iter().map(|it| it.top().display().to_string()));
    for (checkout, top) in checkouts.iter().zip(&tops) {
        let known = earlier.commits.get(top).into_iter().flatten();
        let known = known.map(|commit| (commit.id.as_str(), commit)).collect();
        match checkout.subjects(access.rights.clone(), limit, &known, &mut keep_going) {
            Ok(commits) => now.commits.extend([(top.clone(), commits)]),
            Err(error) => tracing::info!("the history of {top} is not ranked by: {error}"),
        }
    }
    if now != earlier && is_wanted() {
        store.save_or_log(&now);
    }
    Subjects::of(tops.iter().filter_map(|top| now.commits.get(top)).map(Vec::as_slice))
}
