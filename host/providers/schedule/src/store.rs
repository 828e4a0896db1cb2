//! The module `schedule`: jobs that run a skill or a tool at set times, or when a poll finds something.
//!
//! A job is bound to the workspace and the persona that made it. It has no authority of its own: each of its calls
//! meets the gate under that persona, as the configuration then has it.

mod condition;
mod job;
mod run;
#[cfg(test)]
mod tests;
mod timing;
pub(crate) mod tools;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use toolbay_policy::Places;
use toolbay_store::{Format, Store};

use self::job::{Job, JobId, Status};
use crate::{Host, blocking};

/// The module's name.
pub const MODULE: &str = "schedule";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Jobs {
    jobs: Vec<Job>,
}

impl Format for Jobs {
    const VERSION: u32 = 1;
}

pub(crate) struct Schedule {
    jobs: Mutex<Jobs>,
    /// Held while a change is written, so that readers never wait for the disk.
    store: Mutex<Store<Jobs>>,
    problem: Option<String>,
    running: Mutex<HashSet<JobId>>,
    changed: Notify,
}

impl Schedule {
    pub fn open(places: &Places) -> Self {
        let (store, jobs) = Store::<Jobs>::open(places.state.join("jobs.json"));
        let mut jobs = jobs.unwrap_or_default();
        let runs = jobs.jobs.iter_mut().flat_map(|job| &mut job.history);
        runs.filter(|run| run.status == Status::Running)
            .for_each(|run| run.status = Status::Interrupted);
        let problem = store.problem().map(ToString::to_string);
        Self {
            jobs: Mutex::new(jobs),
            store: Mutex::new(store),
            problem,
            running: Mutex::default(),
            changed: Notify::new(),
        }
    }

    pub fn has_work(&self) -> bool {
        self.jobs.lock().jobs.iter().any(|job| job.enabled) || !self.running.lock().is_empty()
    }

    /// What keeps jobs from being read and stored, if anything.
    pub fn problem(&self) -> Option<String> {
        self.problem.clone()
    }

    fn select(&self, wanted: impl Fn(&Job) -> bool) -> Vec<Job> {
        self.jobs.lock().jobs.iter().filter(|job| wanted(job)).cloned().collect()
    }
}

impl Host {
    /// Changes the jobs, on disk first.
    async fn change_jobs<T: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Vec<Job>) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let host = self.clone();
        blocking(move || {
            let Schedule { jobs, store, changed, .. } = &host.schedule;
            let store = store.lock();
            let mut next = jobs.lock().clone();
            let result = change(&mut next.jobs)?;
            store.save(&next).map_err(|problem| format!("Nothing was changed: {problem}"))?;
            *jobs.lock() = next;
            changed.notify_one();
            Ok(result)
        })
        .await
    }

    /// Notes what a job has done. It holds in memory even if it cannot be written, or a full disk would have the
    /// job run again and again.
    async fn note_on_job(
        self: &Arc<Self>,
        id: &JobId,
        is_worth_saving: bool,
        note: impl FnOnce(&mut Job) + Send + 'static,
    ) {
        let (host, id) = (self.clone(), id.clone());
        blocking(move || {
            let store = host.schedule.store.lock();
            let mut jobs = host.schedule.jobs.lock();
            jobs.jobs.iter_mut().find(|job| job.id == id).map(note);
            if is_worth_saving {
                let noted = jobs.clone();
                drop(jobs);
                store.save_or_log(&noted);
            }
        })
        .await;
    }
}
