//! The scheduler on a clock that the tests set, with a real host and its native tools.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use toolbay_policy::Places;

use super::job::Status;
use crate::{Host, Window};

struct Bench {
    home: tempfile::TempDir,
    host: Arc<Host>,
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

impl Bench {
    /// With one job, which is added at the given time.
    async fn new(at: &str, mut job: Value) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.toml"), "default_persona = 'devops'").unwrap();
        let host = Host::start(Places::under(home.path()), &[]).unwrap();
        let window = Window::new(host.open(None).await, Arc::default(), Vec::new(), Vec::new());
        (job["name"], job["tool"]) = (json!("job"), json!("session_info"));
        let reply =
            host.call(&window, "cron_add", serde_json::from_value(job).unwrap()).await.unwrap();
        assert!(!reply.is_error, "{reply:?}");
        let at = time(at);
        host.change_jobs(move |jobs| {
            jobs[0].timing.next(at).map(|next| jobs[0].next_run = Some(next))
        })
        .await
        .unwrap();
        Self { home, host }
    }

    fn restart(&mut self) {
        self.host = Host::start(Places::under(self.home.path()), &[]).unwrap();
    }

    /// Moves the clock in steps of ten minutes, to both ends.
    async fn pass(&self, from: &str, to: &str) {
        for second in (time(from).as_second()..=time(to).as_second()).step_by(600) {
            let mut runs = JoinSet::new();
            self.host.start_due(Timestamp::from_second(second).unwrap(), &mut runs).await;
            runs.join_all().await;
        }
    }

    /// The oldest first.
    fn runs(&self, status: Status) -> Vec<String> {
        let history = self.host.schedule.select(|_| true).remove(0).history;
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
    bench.restart();
    bench.pass("2026-05-01T08:00Z", "2026-05-01T09:00Z").await;
    bench.restart();
    bench.pass("2026-05-05T12:00Z", "2026-05-06T09:00Z").await;
    assert_eq!(bench.runs(Status::Ok), ["01 08:00", "05 12:00", "06 08:00"]);
}

#[tokio::test]
async fn runs_never_overlap_and_the_history_is_bounded() {
    let bench = Bench::new("2026-05-01T00:00Z", json!({"poll_interval": "10m"})).await;
    let mut runs = JoinSet::new();
    // The first run is under way for as long as its turn is held.
    let id = bench.host.schedule.select(|_| true).remove(0).id;
    bench.host.schedule.running.lock().insert(id);
    bench.host.start_due(time("2026-05-01T00:10Z"), &mut runs).await;
    runs.join_all().await;
    assert_eq!((bench.runs(Status::Skipped).len(), bench.runs(Status::Ok).len()), (1, 0));

    bench.host.schedule.running.lock().clear();
    bench.pass("2026-05-01T00:20Z", "2026-05-01T06:00Z").await;
    assert_eq!((bench.runs(Status::Skipped).len(), bench.runs(Status::Ok).len()), (0, 20));
}

#[tokio::test]
async fn an_item_fires_once_in_a_day_across_a_restart() {
    let mut bench = Bench::new(
        "2026-05-01T00:00Z",
        json!({"poll_interval": "1h", "poll_tool": "persona_list"}),
    )
    .await;
    bench.pass("2026-05-01T00:00Z", "2026-05-01T12:00Z").await;
    bench.restart();
    bench.pass("2026-05-01T12:00Z", "2026-05-02T12:00Z").await;
    assert_eq!(bench.runs(Status::Ok), ["01 01:00", "02 01:00"]);
}
