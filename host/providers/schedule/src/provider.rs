//! The provider, and the registration of its tools.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use toolbay_dispatch::services::{Jobs, Workflows};
use toolbay_dispatch::{
    Failure, Gate, Module, NativeModule, Next, Provider, RequestContext, ToolCall, ToolSpec,
};
use toolbay_policy::{Needs, Policy};

use crate::job::MODULE;
use crate::runner::Scheduler;
use crate::store::JobStore;
use crate::tools::{self, Request};

/// Provides the module `schedule`, and runs its jobs.
pub struct Schedule {
    module: Arc<NativeModule<Request>>,
    pub(crate) scheduler: Arc<Scheduler>,
}

impl Schedule {
    /// Reads the stored jobs. This blocks.
    pub fn open(gate: &Gate, workflows: Arc<dyn Workflows>) -> Self {
        let scheduler = Scheduler {
            gate: gate.clone(),
            store: JobStore::open(gate.places()),
            workflows,
            running: Mutex::default(),
        };
        Self { module: module().into(), scheduler: scheduler.into() }
    }
}

#[async_trait]
impl Provider for Schedule {
    fn list(&self, _: &Policy) -> Vec<Arc<dyn Module>> {
        vec![self.module.clone()]
    }

    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        let (scheduler, retry) = (self.scheduler.clone(), call.retry());
        self.module.run(call, |context, _| Request { scheduler, context, retry }).await
    }

    fn warnings(&self) -> Vec<String> {
        self.scheduler.store.problem.iter().map(ToString::to_string).collect()
    }

    async fn run_in_background(&self) {
        self.scheduler.run_jobs().await;
    }

    fn has_background_work(&self) -> bool {
        self.scheduler.store.has_enabled_job() || !self.scheduler.running.lock().is_empty()
    }
}

impl Jobs for Schedule {
    fn visible_jobs(&self, context: &RequestContext) -> Vec<Value> {
        if !context.permitted().any(|tool| tool.name == "cron_list") {
            return Vec::new();
        }
        tools::own_jobs(&self.scheduler, context).iter().map(tools::describe).collect()
    }
}

fn module() -> NativeModule<Request> {
    let mut module = NativeModule::new(MODULE, Needs::default());

    let spec = ToolSpec::new(
        "cron_list",
        "Lists this workspace's scheduled jobs, and when each runs next.",
    )
    .examples([
        "what is scheduled?",
        "show my recurring jobs",
        "when does the nightly check run?",
    ]);
    module.add(spec.read_only().everyday(), tools::list);

    let spec = ToolSpec::new(
        "cron_add",
        "Schedules a skill or a tool in this workspace, under the present persona: by cron, or \
         whenever a poll finds something new.",
    )
    .examples([
        "run this every weekday morning",
        "check for new commits each hour",
        "set up a recurring job",
    ]);
    module.add(spec.everyday(), tools::add);

    let spec =
        ToolSpec::new("cron_remove", "Removes a scheduled job, with its history.").examples([
            "delete the scheduled job",
            "stop running this for good",
            "get rid of the cron entry",
        ]);
    module.add(spec, tools::remove);

    let spec = ToolSpec::new("cron_enable", "Pauses or resumes a scheduled job.").examples([
        "pause the morning job",
        "turn the schedule back on",
        "disable the poll for now",
    ]);
    module.add(spec, tools::enable);

    let spec =
        ToolSpec::new("cron_run_now", "Runs a scheduled job at once, and returns how it went.")
            .examples([
                "trigger the job now",
                "try the scheduled task without waiting",
                "run the nightly job early",
            ]);
    // A poll and a run may each take a plugin's longest deadline.
    module.add(spec.deadline(Duration::from_hours(2)), tools::run_now);

    let spec = ToolSpec::new(
        "cron_status",
        "Shows the latest runs of scheduled jobs, with their results and errors.",
    )
    .examples([
        "did the scheduled job succeed?",
        "why did last night's run fail?",
        "show the job history",
    ]);
    module.add(spec.read_only().everyday(), tools::status);

    module
}
