//! Starting jobs when they are due.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use toolbay_dispatch::Gate;
use toolbay_dispatch::services::Workflows;

use crate::job::{Job, JobId, Run};
use crate::store::JobStore;

/// Timers stand still while the machine sleeps, so the clock is read at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

pub(crate) struct Scheduler {
    pub gate: Gate,
    pub store: Arc<JobStore>,
    pub workflows: Arc<dyn Workflows>,
    pub running: Mutex<HashSet<JobId>>,
}

/// Marks a job as running until it is dropped, so that its runs never overlap.
pub(crate) struct RunGuard(Arc<Scheduler>, JobId);

impl Drop for RunGuard {
    fn drop(&mut self) {
        self.0.running.lock().remove(&self.1);
    }
}

impl Scheduler {
    /// Runs the jobs as they come due. It never returns, and dropping it ends the runs.
    pub async fn run_jobs(self: &Arc<Self>) {
        // The clock may have been set back while no daemon ran, too.
        let (mut runs, mut last_reading) = (JoinSet::new(), (Timestamp::MAX, Instant::now()));
        loop {
            let now = Timestamp::now();
            let (before, read_at) = std::mem::replace(&mut last_reading, (now, Instant::now()));
            if now.duration_since(before).as_secs_f64() + 1.0 < read_at.elapsed().as_secs_f64() {
                self.store.follow_clock(now).await;
            }
            self.start_due(now, &mut runs).await;
            let next = self.store.next_due();
            let delay = next.map(|next| {
                Duration::try_from(Timestamp::now().duration_until(next)).unwrap_or_default()
            });
            tokio::select! {
                () = tokio::time::sleep(delay.unwrap_or_default().min(LONGEST_SLEEP)), if delay.is_some() => {}
                () = self.store.changed.notified() => {}
                Some(_) = runs.join_next() => {}
            }
        }
    }

    /// However many of its times have passed, a job runs once.
    pub(crate) async fn start_due(self: &Arc<Self>, now: Timestamp, runs: &mut JoinSet<()>) {
        for job in self.store.select(|job| job.next_run.is_some_and(|next| next <= now)) {
            // On disk before the run, so that no crash repeats it. A repeated poll does no harm.
            let advance = move |job: &mut Job| {
                job.next_run = job.timing.next(now).ok().filter(|_| job.enabled)
            };
            self.store.note(&job.id, job.poll.is_none(), advance).await;
            let (scheduler, guard) = (self.clone(), self.mark_running(&job.id));
            runs.spawn(async move { _ = scheduler.run_once(job, guard, now).await });
        }
    }

    /// None if it polled, and found nothing to do.
    pub(crate) async fn run_now(self: &Arc<Self>, job: Job) -> Option<Run> {
        // In a task of its own, so that a cancelled request leaves no run without an end.
        let (scheduler, guard) = (self.clone(), self.mark_running(&job.id));
        tokio::spawn(async move { scheduler.run_once(job, guard, Timestamp::now()).await })
            .await
            .ok()?
    }

    fn mark_running(self: &Arc<Self>, id: &JobId) -> Option<RunGuard> {
        self.running.lock().insert(id.clone()).then(|| RunGuard(self.clone(), id.clone()))
    }
}
