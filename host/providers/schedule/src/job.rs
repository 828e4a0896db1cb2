//! A job as it is stored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::condition::Condition;
use crate::timing::Timing;

/// A persona must have this module for its jobs to run.
pub(crate) const MODULE: &str = "schedule";
const KEPT_RUNS: usize = 20;
/// As in Vixie cron, a fixed time does not come twice if the clock is set back by less than this.
const SMALL_CORRECTION: SignedDuration = SignedDuration::from_hours(3);

/// A name is a workspace's own.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct JobId {
    /// None for the workspace `default`.
    pub workspace: Option<PathBuf>,
    pub name: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    #[serde(flatten)]
    pub id: JobId,
    pub persona: String,
    pub project: String,
    pub action: Task,
    pub inputs: Map<String, Value>,
    pub timing: Timing,
    pub poll: Option<Poll>,
    pub enabled: bool,
    /// None if it is not enabled, or its time will never come again.
    pub next_run: Option<Timestamp>,
    /// The latest first.
    pub history: Vec<Run>,
    /// When a run last handled each polled item, by its digest.
    pub fired: BTreeMap<String, Timestamp>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    Skill(String),
    Tool(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Poll {
    pub tool: String,
    pub args: Map<String, Value>,
    pub condition: Condition,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub started: Timestamp,
    pub status: Status,
    pub duration_ms: u64,
    /// The start of the result, or of the error.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Running,
    Ok,
    Failed,
    /// The run before it had not ended.
    Skipped,
    /// The daemon ended before it did.
    Interrupted,
}

impl Job {
    /// Adds a run, or concludes the one that is running.
    pub fn record(&mut self, run: Run) {
        let running = self.history.iter_mut().find(|earlier| earlier.status == Status::Running);
        match running.filter(|_| run.status != Status::Skipped) {
            Some(running) => *running = run,
            None => self.history.insert(0, run),
        }
        self.history.truncate(KEPT_RUNS);
    }

    /// Brings forward the times that lie too far ahead, because the clock has been set back. This
    /// blocks, to read the time zone.
    pub fn follow_clock(&mut self, now: Timestamp) {
        self.fired.values_mut().for_each(|fired| *fired = now.min(*fired));
        let Ok(expected) = self.timing.next(now) else { return };
        let has_just_run = self.history.first().is_some_and(|run| {
            run.started >= expected && now.duration_until(run.started) < SMALL_CORRECTION
        });
        if !(has_just_run && self.timing.is_fixed_time()) {
            self.next_run = self.next_run.map(|next| next.min(expected));
        }
    }
}
