//! The scheduler on a clock that the tests set, behind the real gate.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use toolbay_dispatch::services::{Workflow, Workflows};
use toolbay_dispatch::{
    Dispatcher, Failure, Gate, Module, NativeModule, Next, NoArguments, Provider, RequestContext,
    ToolCall, ToolSpec, Window,
};
use toolbay_policy::{CORE_MODULE, Needs, Places, Policy};

use crate::job::{Job, Status};
use crate::provider::Schedule;
use crate::runner::Scheduler;

struct Bench {
    home: tempfile::TempDir,
    dispatcher: Arc<Dispatcher>,
}

/// Provides one tool for jobs to call, and no workflows.
struct Lister(Arc<NativeModule<()>>);

#[async_trait]
impl Provider for Lister {
    fn list(&self, _: &Policy) -> Vec<Arc<dyn Module>> {
        vec![self.0.clone()]
    }

    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        self.0.run(call, |_, _| ()).await
    }
}

#[async_trait]
impl Workflows for Lister {
    async fn all(&self, _: &RequestContext) -> Vec<Workflow> {
        Vec::new()
    }
}

async fn list_items((): (), _: NoArguments) -> Result<Value, Failure> {
    Ok(json!({ "items": [{ "name": "a" }] }))
}

async fn start(home: &Path) -> Arc<Dispatcher> {
    let register = |gate: &Gate| {
        let mut module = NativeModule::new(CORE_MODULE, Needs::default());
        module.add(ToolSpec::new("list_items", "Lists one item.").read_only(), list_items);
        let lister = Arc::new(Lister(module.into()));
        Ok(vec![lister.clone() as _, Arc::new(Schedule::open(gate, lister)) as _])
    };
    Dispatcher::start(Places::under(home), register).await.unwrap()
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

impl Bench {
    /// With one job, which is added at the given time.
    async fn new(at: &str, mut job: Value) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.toml"), "default_persona = 'devops'").unwrap();
        let dispatcher = start(home.path()).await;
        let window = Window::new(
            dispatcher.gate().open_workspace(None).await,
            Arc::default(),
            Vec::new(),
            Vec::new(),
        );
        (job["name"], job["tool"]) = (json!("job"), json!("list_items"));
        let reply = dispatcher
            .call(&window, "cron_add", serde_json::from_value(job).unwrap())
            .await
            .unwrap();
        assert!(!reply.is_error, "{reply:?}");
        let (bench, at) = (Self { home, dispatcher }, time(at));
        let set_time = move |jobs: &mut Vec<Job>| {
            jobs[0].next_run = Some(jobs[0].timing.next(at)?);
            Ok(())
        };
        bench.scheduler().store.change(set_time).await.unwrap();
        bench
    }

    fn scheduler(&self) -> &Arc<Scheduler> {
        &self.dispatcher.provider::<Schedule>().unwrap().scheduler
    }

    async fn restart(&mut self) {
        self.dispatcher = start(self.home.path()).await;
    }

    /// Moves the clock in steps of ten minutes, to both ends.
    async fn pass(&self, from: &str, to: &str) {
        for second in (time(from).as_second()..=time(to).as_second()).step_by(600) {
            let mut runs = JoinSet::new();
            self.scheduler().start_due(Timestamp::from_second(second).unwrap(), &mut runs).await;
            runs.join_all().await;
        }
    }

    /// The oldest first.
    fn runs(&self, status: Status) -> Vec<String> {
        let history = self.scheduler().store.select(|_| true).remove(0).history;
        let runs = history.iter().rev().filter(|run| run.status == status);
        runs.map(|run| run.started.strftime("%d %H:%M").to_string()).collect()
    }
}

#[tokio::test]
async fn a_fixed_time_comes_once_a_day_across_both_changes_of_daylight_saving() {
    let job = json!({"cron": "30 2 * * *", "timezone": "Europe/Berlin"});
    // On 29 March 2:30 does not exist, and on 25 October it comes twice. The times here are UTC.
    for (from, to, expected) in [
        ("2026-03-28T00:00Z", "2026-03-30T12:00Z", ["28 01:30", "29 01:00", "30 00:30"]),
        ("2026-10-24T00:00Z", "2026-10-26T12:00Z", ["24 00:30", "25 00:30", "26 01:30"]),
    ] {
        let bench = Bench::new(from, job.clone()).await;
        bench.pass(from, to).await;
        assert_eq!(bench.runs(Status::Ok), expected);
    }
}

#[tokio::test]
async fn an_hourly_job_keeps_its_pace_through_the_repeated_hour() {
    let bench =
        Bench::new("2026-10-24T23:10Z", json!({"cron": "0 * * * *", "timezone": "Europe/Berlin"}))
            .await;
    bench.pass("2026-10-24T23:10Z", "2026-10-25T02:00Z").await;
    assert_eq!(bench.runs(Status::Ok), ["25 00:00", "25 01:00", "25 02:00"]);
}

#[tokio::test]
async fn a_restart_repeats_no_run_and_makes_up_once_for_those_that_were_missed() {
    let mut bench =
        Bench::new("2026-05-01T07:00Z", json!({"cron": "0 8 * * *", "timezone": "UTC"})).await;
    bench.pass("2026-05-01T07:00Z", "2026-05-01T08:00Z").await;
    bench.restart().await;
    bench.pass("2026-05-01T08:00Z", "2026-05-01T09:00Z").await;
    bench.restart().await;
    bench.pass("2026-05-05T12:00Z", "2026-05-06T09:00Z").await;
    assert_eq!(bench.runs(Status::Ok), ["01 08:00", "05 12:00", "06 08:00"]);
}

#[tokio::test]
async fn runs_never_overlap_and_the_history_is_bounded() {
    let bench = Bench::new("2026-05-01T00:00Z", json!({"poll_interval": "10m"})).await;
    let mut runs = JoinSet::new();
    // The first run is under way for as long as the job is marked as running.
    let id = bench.scheduler().store.select(|_| true).remove(0).id;
    bench.scheduler().running.lock().insert(id);
    bench.scheduler().start_due(time("2026-05-01T00:10Z"), &mut runs).await;
    runs.join_all().await;
    assert_eq!((bench.runs(Status::Skipped).len(), bench.runs(Status::Ok).len()), (1, 0));

    bench.scheduler().running.lock().clear();
    bench.pass("2026-05-01T00:20Z", "2026-05-01T06:00Z").await;
    assert_eq!((bench.runs(Status::Skipped).len(), bench.runs(Status::Ok).len()), (0, 20));
}

#[tokio::test]
async fn an_item_fires_once_in_a_day_across_a_restart() {
    let mut bench =
        Bench::new("2026-05-01T00:00Z", json!({"poll_interval": "1h", "poll_tool": "list_items"}))
            .await;
    bench.pass("2026-05-01T00:00Z", "2026-05-01T12:00Z").await;
    bench.restart().await;
    bench.pass("2026-05-01T12:00Z", "2026-05-02T12:00Z").await;
    assert_eq!(bench.runs(Status::Ok), ["01 01:00", "02 01:00"]);
}

#[tokio::test]
async fn a_clock_that_is_set_back_stalls_no_job_and_repeats_no_fixed_time() {
    let cron = |cron| json!({"cron": cron, "timezone": "UTC"});
    for (job, set_back_to, next) in [
        (json!({"poll_interval": "10m"}), "2030-01-10T07:00Z", "2030-01-10T07:10Z"),
        (cron("*/10 * * * *"), "2030-01-10T07:00Z", "2030-01-10T07:10Z"),
        (cron("30 0-23/2 * * *"), "2030-01-10T07:00Z", "2030-01-10T08:30Z"),
        (cron("30 8 * * *"), "2030-01-10T07:00Z", "2030-01-11T08:30Z"),
        (cron("30 8 * * *"), "2029-01-10T07:00Z", "2029-01-10T08:30Z"),
    ] {
        let bench = Bench::new("2030-01-10T08:20Z", job).await;
        bench.pass("2030-01-10T08:30Z", "2030-01-10T08:30Z").await;
        let store = &bench.scheduler().store;
        store.follow_clock(time(set_back_to)).await;
        assert_eq!(store.next_due(), Some(time(next)));

        bench.pass(next, next).await;
        assert_eq!(store.select(|_| true)[0].history[0].started, time(next));
    }
}
