//! Counts of calls, skills and filter requests, for each workspace.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toolbay_os::blocking;
use toolbay_policy::Places;
use toolbay_store::{Format, Store, StoreError};

use crate::audit::record::Record;
use crate::context::shortened;
use crate::outcome::{Decision, Outcome};

/// How long counts gather before they are written. A crash loses at most these.
const BATCH: Duration = Duration::from_secs(5);
/// A plugin chooses the names, so a workspace keeps only so many.
const MAX_SKILLS: usize = 1000;

/// All that is counted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Statistics {
    /// By path, or `default`.
    pub workspaces: BTreeMap<String, Usage>,
}

/// What one workspace has used.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The calls of each tool that exists.
    pub tools: BTreeMap<String, Calls>,
    /// The runs of each skill.
    pub skills: BTreeMap<String, Runs>,
    /// The tool filter's work.
    pub filter: FilterUse,
}

/// Calls of a tool.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Calls {
    /// All of them.
    pub calls: u64,
    /// Those that were allowed, and did not succeed.
    pub failures: u64,
    /// Those that were refused.
    pub refusals: u64,
    /// The time of all of them, in microseconds.
    pub time_us: u64,
}

/// Runs of a skill.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Runs {
    /// All of them.
    pub runs: u64,
    /// Those that a step ended with an error.
    pub failures: u64,
}

/// Requests to the tool filter.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FilterUse {
    /// All of them.
    pub requests: u64,
    /// Those whose ranking was known.
    pub cache_hits: u64,
    /// Those that matched a skill.
    pub skill_hits: u64,
}

/// Sums over tools and skills.
#[derive(Debug, Default, Serialize)]
pub struct Totals {
    /// Of all tools.
    #[serde(flatten)]
    pub calls: Calls,
    /// Of all skills.
    pub skills: Runs,
    /// Of the filter.
    pub filter: FilterUse,
}

impl Format for Statistics {
    const VERSION: u32 = 1;
}

impl Statistics {
    /// What has been written so far.
    pub fn read(places: &Places) -> Result<Self, StoreError> {
        let (store, statistics) = open(places);
        store.problem().map_or(Ok(statistics.unwrap_or_default()), |problem| Err(problem.clone()))
    }
}

impl Totals {
    /// Of some workspaces together.
    pub fn of<'a>(workspaces: impl IntoIterator<Item = &'a Usage>) -> Self {
        let mut sum = Self::default();
        for Usage { tools, skills, filter } in workspaces {
            for tool in tools.values() {
                sum.calls.calls += tool.calls;
                sum.calls.failures += tool.failures;
                sum.calls.refusals += tool.refusals;
                sum.calls.time_us += tool.time_us;
            }
            for skill in skills.values() {
                sum.skills.runs += skill.runs;
                sum.skills.failures += skill.failures;
            }
            sum.filter.requests += filter.requests;
            sum.filter.cache_hits += filter.cache_hits;
            sum.filter.skill_hits += filter.skill_hits;
        }
        sum
    }
}

fn open(places: &Places) -> (Store<Statistics>, Option<Statistics>) {
    Store::open(places.state.join("statistics.json"))
}

/// Counts as they come in, which are written in batches.
pub struct Counters {
    statistics: Mutex<Statistics>,
    store: Mutex<Store<Statistics>>,
    is_unsaved: AtomicBool,
}

impl Counters {
    pub(crate) fn open(places: &Places) -> Arc<Self> {
        let (store, statistics) = open(places);
        Arc::new(Self {
            statistics: Mutex::new(statistics.unwrap_or_default()),
            store: Mutex::new(store),
            is_unsaved: AtomicBool::new(false),
        })
    }

    pub(crate) fn statistics(&self) -> Statistics {
        self.statistics.lock().clone()
    }

    pub(crate) fn count_calls(self: &Arc<Self>, records: &[Record]) {
        for record in records.iter().filter(|record| record.module.is_some()) {
            self.count(record.workspace.clone(), |usage| {
                let tool = usage.tools.entry(record.tool.clone()).or_default();
                let is_refused = record.decision == Decision::Refused;
                tool.calls += 1;
                tool.refusals += u64::from(is_refused);
                tool.failures += u64::from(!is_refused && record.outcome != Outcome::Ok);
                tool.time_us += record.duration_us;
            });
        }
    }

    /// Counts a run of a skill.
    pub fn count_skill(self: &Arc<Self>, workspace: String, name: &str, succeeded: bool) {
        let name = shortened(name);
        self.count(workspace, |usage| {
            if usage.skills.len() < MAX_SKILLS || usage.skills.contains_key(name) {
                let skill = usage.skills.entry(name.into()).or_default();
                skill.runs += 1;
                skill.failures += u64::from(!succeeded);
            }
        });
    }

    /// Counts a request to the tool filter.
    pub fn count_filter(self: &Arc<Self>, workspace: String, is_cached: bool, has_skill: bool) {
        self.count(workspace, |Usage { filter, .. }| {
            filter.requests += 1;
            filter.cache_hits += u64::from(is_cached);
            filter.skill_hits += u64::from(has_skill);
        });
    }

    fn count(self: &Arc<Self>, workspace: String, change: impl FnOnce(&mut Usage)) {
        change(self.statistics.lock().workspaces.entry(workspace).or_default());
        if !self.is_unsaved.swap(true, Ordering::AcqRel) {
            let counters = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(BATCH).await;
                blocking(move || counters.flush()).await;
            });
        }
    }

    /// This blocks.
    pub(crate) fn flush(&self) {
        let store = self.store.lock();
        if self.is_unsaved.swap(false, Ordering::AcqRel) {
            store.save_or_log(&self.statistics());
        }
    }
}
