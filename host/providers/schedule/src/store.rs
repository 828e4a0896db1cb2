//! The jobs of all workspaces, in memory and on disk.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use toolbay_os::blocking;
use toolbay_policy::Places;
use toolbay_store::{Format, Store, StoreError};

use crate::error::JobError;
use crate::job::{Job, JobId, Status};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    jobs: Vec<Job>,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

pub(crate) struct JobStore {
    stored: Mutex<Stored>,
    /// Held while a change is written, so that readers never wait for the disk.
    file: Mutex<Store<Stored>>,
    /// What keeps jobs from being read and stored, if anything.
    pub problem: Option<StoreError>,
    /// Wakes the scheduler to recompute when the next job is due.
    pub changed: Notify,
}

impl JobStore {
    /// This blocks.
    pub fn open(places: &Places) -> Arc<Self> {
        let (file, stored) = Store::<Stored>::open(places.state.join("jobs.json"));
        let mut stored = stored.unwrap_or_default();
        let runs = stored.jobs.iter_mut().flat_map(|job| &mut job.history);
        runs.filter(|run| run.status == Status::Running)
            .for_each(|run| run.status = Status::Interrupted);
        Arc::new(Self {
            problem: file.problem().cloned(),
            stored: Mutex::new(stored),
            file: Mutex::new(file),
            changed: Notify::new(),
        })
    }

    pub fn select(&self, wanted: impl Fn(&Job) -> bool) -> Vec<Job> {
        self.stored.lock().jobs.iter().filter(|job| wanted(job)).cloned().collect()
    }

    pub fn has_enabled_job(&self) -> bool {
        self.stored.lock().jobs.iter().any(|job| job.enabled)
    }

    pub fn next_due(&self) -> Option<Timestamp> {
        self.stored.lock().jobs.iter().filter_map(|job| job.next_run).min()
    }

    /// Changes the jobs, on disk first.
    pub async fn change<T: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Vec<Job>) -> Result<T, JobError> + Send + 'static,
    ) -> Result<T, JobError> {
        let store = self.clone();
        blocking(move || {
            let file = store.file.lock();
            let mut next = store.stored.lock().clone();
            let result = change(&mut next.jobs)?;
            file.save(&next)?;
            *store.stored.lock() = next;
            store.changed.notify_one();
            Ok(result)
        })
        .await
    }

    /// Has every job follow a clock that may have been set back. That is stored with the next change.
    pub async fn follow_clock(self: &Arc<Self>, now: Timestamp) {
        let store = self.clone();
        blocking(move || {
            let _file = store.file.lock();
            store.stored.lock().jobs.iter_mut().for_each(|job| job.follow_clock(now));
        })
        .await;
    }

    /// Notes what a job has done. The note holds in memory even if it cannot be written, or a full
    /// disk would have the job run again and again.
    pub async fn note(
        self: &Arc<Self>,
        id: &JobId,
        is_worth_saving: bool,
        note: impl FnOnce(&mut Job) + Send + 'static,
    ) {
        let (store, id) = (self.clone(), id.clone());
        blocking(move || {
            let file = store.file.lock();
            let mut stored = store.stored.lock();
            stored.jobs.iter_mut().find(|job| job.id == id).map(note);
            if is_worth_saving {
                let noted = stored.clone();
                drop(stored);
                file.save_or_log(&noted);
            }
        })
        .await;
    }
}
