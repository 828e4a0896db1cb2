//! The record of changes of authority. It has a file of its own, so that calls never push it out.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbay_policy::{Places, Summary};
use toolbay_store::LogFile;

const FILE_BYTES: u64 = 8 << 20;

/// One thing that has given or taken authority.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    /// The version of this format.
    pub version: u32,
    /// When it was made or noticed.
    pub time: Timestamp,
    /// What has changed, as a dotted key.
    pub key: String,
    /// None if it is new.
    pub before: Option<Value>,
    /// None if it is gone.
    pub after: Option<Value>,
}

impl Change {
    /// A change of this moment.
    pub fn new(key: String, before: Option<Value>, after: Option<Value>) -> Self {
        Self { version: 1, time: Timestamp::now(), key, before, after }
    }

    pub(crate) fn between(before: &Summary, after: &Summary) -> Vec<Self> {
        let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let changed = keys.into_iter().filter(|key| before.get(*key) != after.get(*key));
        let change = |key: &String| {
            Self::new(key.clone(), before.get(key).cloned(), after.get(key).cloned())
        };
        changed.map(change).collect()
    }

    /// Appends it to the log. This blocks.
    pub fn record(self, places: &Places) -> io::Result<()> {
        append(places, &[self])
    }

    /// The same for a change that has been made anyway. This blocks.
    pub fn record_or_log(self, places: &Places) {
        if let Err(error) = self.record(places) {
            tracing::error!("a change of authority cannot be recorded: {error}");
        }
    }
}

/// In words. Of a list, it names only the entries that differ.
impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match (&self.before, &self.after) {
            (Some(Value::Array(before)), Some(Value::Array(after))) => {
                write!(formatter, "{key}:")?;
                let mut added = after.iter().filter(|entry| !before.contains(entry));
                added.try_for_each(|entry| write!(formatter, " +{entry}"))?;
                let mut removed = before.iter().filter(|entry| !after.contains(entry));
                removed.try_for_each(|entry| write!(formatter, " -{entry}"))
            }
            (Some(before), Some(after)) => write!(formatter, "{key}: {before} → {after}"),
            (None, Some(after)) => write!(formatter, "{key}: set to {after}"),
            (Some(before), None) => write!(formatter, "{key}: removed, was {before}"),
            (None, None) => formatter.write_str(key),
        }
    }
}

/// The stored changes, oldest first. A line that a crash tore is passed over.
pub fn read_changes(places: &Places) -> io::Result<Vec<Change>> {
    log_file(places).read_json_lines(u64::MAX)
}

/// The same, but only the latest.
pub fn read_last_changes(places: &Places, most: usize) -> io::Result<Vec<Change>> {
    log_file(places).find_last(most, "")
}

pub(super) fn append(places: &Places, changes: &[Change]) -> io::Result<()> {
    let lines = changes.iter().map(|change| Ok(serde_json::to_string(change)? + "\n"));
    log_file(places).write_all(lines.collect::<io::Result<String>>()?.as_bytes())
}

pub(super) fn log_file(places: &Places) -> LogFile {
    LogFile::new(places.state.join("audit-changes.jsonl"), FILE_BYTES)
}
