//! One run of a job, with its poll.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use toolbay_dispatch::{Window, threads_of};
use toolbay_os::{blocking, canonical, time_zone};
use toolbay_policy::Route;

use crate::condition;
use crate::error::RunError;
use crate::job::{Job, MODULE, Poll, Run, Status, Task};
use crate::runner::{RunGuard, Scheduler};

/// An item that a run has handled does not fire again for so long.
const QUIET_PERIOD: Duration = Duration::from_secs(24 * 3600);
/// How many items one run is given. The others come with the next polls.
const MAX_ITEMS: usize = 100;
const KEPT_OUTPUT_BYTES: usize = 2000;

/// A run that has ended well.
struct Success {
    output: String,
    /// The identities of the polled items that it has handled.
    items: Vec<String>,
}

impl Scheduler {
    pub(crate) async fn run_once(
        self: &Arc<Self>,
        job: Job,
        guard: Option<RunGuard>,
        now: Timestamp,
    ) -> Option<Run> {
        let started = Instant::now();
        let (status, mut output, handled) = match guard {
            None => (Status::Skipped, "The run before it had not ended.".into(), Vec::new()),
            Some(_) => match self.perform(&job, now).await.transpose()? {
                Ok(Success { output, items }) => (Status::Ok, output, items),
                Err(error) => (Status::Failed, error.to_string(), Vec::new()),
            },
        };
        output.truncate(output.floor_char_boundary(KEPT_OUTPUT_BYTES));
        let run =
            Run { started: now, status, duration_ms: started.elapsed().as_millis() as u64, output };
        let noted = run.clone();
        let conclude = move |job: &mut Job| {
            job.fired.retain(|_, fired| is_recent(*fired, now));
            job.fired.extend(handled.into_iter().map(|item| (item, now)));
            job.record(noted);
        };
        self.store.note(&job.id, true, conclude).await;
        Some(run)
    }

    /// None if it polled, and found nothing to do.
    async fn perform(
        self: &Arc<Self>,
        job: &Job,
        now: Timestamp,
    ) -> Result<Option<Success>, RunError> {
        let window = self.window_of(job).await?;
        let mut inputs = job.inputs.clone();
        let mut found = Vec::new();
        if let Some(poll) = &job.poll {
            found = self.poll(&window, poll, now).await?;
            // The run before may have ended since `job` was copied.
            let stored = self.store.select(|stored| stored.id == job.id).pop();
            let is_quiet = |item: &Value| {
                stored
                    .as_ref()
                    .unwrap_or(job)
                    .fired
                    .get(&condition::identity(item))
                    .is_some_and(|&fired| is_recent(fired, now))
            };
            found = found.into_iter().filter(|item| !is_quiet(item)).take(MAX_ITEMS).collect();
            if found.is_empty() {
                return Ok(None);
            }
        }
        let items = found.iter().map(condition::identity).collect();
        let begin = move |job: &mut Job| {
            job.record(Run {
                started: now,
                status: Status::Running,
                duration_ms: 0,
                output: String::new(),
            });
        };
        self.store.note(&job.id, true, begin).await;

        let (tool, arguments) = match &job.action {
            Task::Tool(name) => (name.clone(), inputs),
            Task::Skill(name) => {
                let workflow = self.workflows.find(&self.gate.context(&window).await, name).await;
                let workflow = workflow.ok_or_else(|| RunError::NoSkill(name.clone()))?;
                if !found.is_empty() {
                    inputs.insert("triggered_items".into(), found.into());
                }
                (workflow.runner.clone(), workflow.arguments(inputs.into()))
            }
        };
        let (output, _) = self.gate.call(&window, &tool, arguments).await?.into_result()?;
        Ok(Some(Success { output, items }))
    }

    /// The job's window, if its workspace may still have its persona, and that persona may still
    /// have jobs.
    async fn window_of(&self, Job { id, persona, project, .. }: &Job) -> Result<Window, RunError> {
        if let Some(root) = id.workspace.clone() {
            // Another folder under the old name has other grants.
            let threads = threads_of(Some(&root));
            let check = move || match canonical(&root) {
                Ok(real) if real == root => Ok(()),
                _ => Err(RunError::WorkspaceGone(root)),
            };
            threads.run(check).await?;
        }
        let workspace = self.gate.open_workspace(id.workspace.clone()).await;
        let window = Window::for_background_work(workspace).bound_to(persona);
        let context = self.gate.context(&window).await;
        let policy = window.workspace.policy_as(context.config(), persona);
        let policy = policy.map_err(|error| RunError::PersonaLost(persona.clone(), error))?;
        if !policy.persona().has_module(MODULE) {
            return Err(RunError::ModuleLost(persona.clone()));
        }
        if context.project() != *project {
            return Err(RunError::OtherProject(project.clone()));
        }
        Ok(window)
    }

    async fn poll(
        &self,
        window: &Window,
        poll: &Poll,
        now: Timestamp,
    ) -> Result<Vec<Value>, RunError> {
        let reply =
            self.gate.call(&window.by_route(Route::Reading), &poll.tool, poll.args.clone()).await?;
        let ((text, structured), condition) = (reply.into_result()?, poll.condition.clone());
        let environment = window.environment.clone();
        let select = move || condition.select(&text, structured, now, &time_zone(&environment));
        Ok(blocking(select).await?)
    }
}

fn is_recent(fired: Timestamp, now: Timestamp) -> bool {
    fired.checked_add(QUIET_PERIOD).is_ok_and(|until| now < until)
}
