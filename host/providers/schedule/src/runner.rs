//! Starting jobs when they are due, and one run of a job.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Map, Value};
use tokio::task::JoinSet;
use toolbay_policy::Route;

use super::job::{Action, Job, JobId, Poll, Run, Status};
use super::{MODULE, condition};
use crate::window::Caller;
use crate::{Host, Window, blocking};

/// Timers stand still while the machine sleeps, so the clock is read at least this often.
const LONGEST_NAP: Duration = Duration::from_secs(30);
/// An item fires once in this time.
const QUIET: Duration = Duration::from_secs(24 * 3600);
/// How many items one run is given. The others come with the next polls.
const MAX_ITEMS: usize = 100;
const KEPT_OUTPUT_BYTES: usize = 2000;

/// A job's one run at a time.
struct Turn(Arc<Host>, JobId);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.schedule.running.lock().remove(&self.1);
    }
}

impl Host {
    /// Runs the jobs as they come due. It never returns, and dropping it ends the runs.
    pub async fn run_jobs(self: Arc<Self>) {
        let mut runs = JoinSet::new();
        loop {
            self.start_due(Timestamp::now(), &mut runs).await;
            let next = self.schedule.jobs.lock().jobs.iter().filter_map(|job| job.next_run).min();
            let nap = next.map(|next| {
                Duration::try_from(Timestamp::now().duration_until(next)).unwrap_or_default()
            });
            tokio::select! {
                () = tokio::time::sleep(nap.unwrap_or_default().min(LONGEST_NAP)), if nap.is_some() => {}
                () = self.schedule.changed.notified() => {}
                Some(_) = runs.join_next() => {}
            }
        }
    }

    /// However many of its times have passed, a job runs once.
    pub(super) async fn start_due(self: &Arc<Self>, now: Timestamp, runs: &mut JoinSet<()>) {
        for job in self.schedule.select(|job| job.next_run.is_some_and(|next| next <= now)) {
            // On disk before the run, so that no crash repeats it. A repeated poll does no harm.
            let advance = move |job: &mut Job| {
                job.next_run = job.timing.next(now).ok().filter(|_| job.enabled)
            };
            self.note_on_job(&job.id, job.poll.is_none(), advance).await;
            let (host, turn) = (self.clone(), self.turn(&job.id));
            runs.spawn(async move { _ = host.run_in_turn(job, turn, now).await });
        }
    }

    /// None if it polled, and found nothing to do.
    pub(super) async fn run_now(self: &Arc<Self>, job: Job) -> Option<Run> {
        // In a task of its own, so that a cancelled request leaves no run without an end.
        let (host, turn) = (self.clone(), self.turn(&job.id));
        tokio::spawn(async move { host.run_in_turn(job, turn, Timestamp::now()).await })
            .await
            .ok()?
    }

    fn turn(self: &Arc<Self>, id: &JobId) -> Option<Turn> {
        self.schedule.running.lock().insert(id.clone()).then(|| Turn(self.clone(), id.clone()))
    }

    async fn run_in_turn(
        self: &Arc<Self>,
        job: Job,
        turn: Option<Turn>,
        now: Timestamp,
    ) -> Option<Run> {
        let started = Instant::now();
        let (status, mut output) = match turn {
            None => (Status::Skipped, "The run before it had not ended.".into()),
            Some(_) => match self.perform(&job, now).await {
                Ok(output) => (Status::Ok, output?),
                Err(why) => (Status::Failed, why),
            },
        };
        output.truncate(output.floor_char_boundary(KEPT_OUTPUT_BYTES));
        let run =
            Run { started: now, status, duration_ms: started.elapsed().as_millis() as u64, output };
        let noted = run.clone();
        self.note_on_job(&job.id, true, |job| job.record(noted)).await;
        // A search under the job's persona has left the index under that.
        let host = self.clone();
        blocking(move || host.update_indexes()).await;
        Some(run)
    }

    async fn perform(
        self: &Arc<Self>,
        job: &Job,
        now: Timestamp,
    ) -> Result<Option<String>, String> {
        let window = self.window_of(job).await?;
        let mut inputs = job.inputs.clone();
        let mut found = Vec::new();
        if let Some(poll) = &job.poll {
            found = self.poll(&window, poll, now).await?;
            let is_quiet = |item: &Value| {
                job.fired
                    .get(&condition::identity(item))
                    .is_some_and(|&fired| is_recent(fired, now))
            };
            found = found.into_iter().filter(|item| !is_quiet(item)).take(MAX_ITEMS).collect();
            if found.is_empty() {
                return Ok(None);
            }
        }
        let fired: Vec<_> = found.iter().map(|item| (condition::identity(item), now)).collect();
        let begin = move |job: &mut Job| {
            job.fired.retain(|_, fired| is_recent(*fired, now));
            job.fired.extend(fired);
            job.record(Run {
                started: now,
                status: Status::Running,
                duration_ms: 0,
                output: String::new(),
            });
        };
        self.note_on_job(&job.id, true, begin).await;

        let (tool, arguments) = match &job.action {
            Action::Tool(name) => (name.clone(), inputs),
            Action::Skill(name) => {
                let workflow = self.scene(&window).await.workflow(name).await;
                let workflow = workflow.ok_or_else(|| {
                    format!("There is no skill {name} that can run. skill_list says why.")
                })?;
                if !found.is_empty() {
                    inputs.insert("triggered_items".into(), found.into());
                }
                (workflow.runner.clone(), workflow.arguments(inputs.into()))
            }
        };
        Ok(Some(self.call_for_job(&window, &tool, arguments).await?.0))
    }

    /// The job's window, if its workspace may still have its persona, and that may still have jobs.
    async fn window_of(
        self: &Arc<Self>,
        Job { id, persona, project, .. }: &Job,
    ) -> Result<Window, String> {
        // Another folder under the old name has other grants.
        if let Some(root) =
            id.workspace.as_ref().filter(|root| root.canonicalize().ok().as_ref() != Some(root))
        {
            return Err(format!("The workspace {} is gone.", root.display()));
        }
        let workspace = self.open(id.workspace.clone()).await;
        let standing = workspace.standing_as(&self.snapshot().await.config.policy, Some(persona));
        let standing = standing.map_err(|why| format!("The job runs as {persona}. {why}"))?;
        if !standing.persona().has_module(MODULE) {
            return Err(format!("The job runs as {persona}, which has lost the module {MODULE}."));
        }
        if workspace.project(&standing) != *project {
            return Err(format!(
                "The job is for the project {project}, and its workspace has another now. Change back with session_start, or add the job anew."
            ));
        }
        Ok(Window::beside(workspace).bound_to(persona))
    }

    async fn poll(
        self: &Arc<Self>,
        window: &Window,
        poll: &Poll,
        now: Timestamp,
    ) -> Result<Vec<Value>, String> {
        let reading = window.for_caller(Caller { route: Route::Reading, ..window.caller.clone() });
        let (text, structured) = self.call_for_job(&reading, &poll.tool, poll.args.clone()).await?;
        poll.condition.select(&text, structured, now)
    }

    async fn call_for_job(
        self: &Arc<Self>,
        window: &Window,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<(String, Option<Value>), String> {
        self.call_for_result(window, tool, arguments)
            .await
            .map_err(|failure| failure.message)?
            .into_result()
    }
}

fn is_recent(fired: Timestamp, now: Timestamp) -> bool {
    fired.checked_add(QUIET).is_ok_and(|until| now < until)
}
