//! The log of work: one file a day, for all projects.

use serde_json::{Value, json};
use toolbay_sdk::Result;

use crate::dotted::{self, items};
use crate::store::{Memory, now};

const FOLDER: &str = "sessions";
/// How many of the latest files are searched for a project's entries.
const DAYS_SEARCHED: usize = 30;

pub(crate) fn add(action: &str, details: Option<String>) -> Result<Value> {
    let (memory, (date, time)) = (Memory::open()?, now());
    let mut entry = json!({ "time": time, "action": action, "project": memory.context.project });
    if let Some(details) = details {
        entry["details"] = details.into();
    }
    let document = memory.document(&format!("{FOLDER}/{date}"))?;
    document.change(|log| {
        *dotted::place(log, "date")? = date.into();
        dotted::list(log, "entries")?.push(entry.clone());
        Ok(())
    })?;
    Ok(json!({ "key": document.key, "entry": entry }))
}

/// This project's last entries, the oldest first. A day that cannot be read is passed over.
pub(crate) fn latest(memory: &Memory, count: usize) -> Result<Vec<Value>> {
    let days = memory.names_in(FOLDER)?.into_iter().rev();
    let days = days.filter(|name| name.starts_with(|c: char| c.is_ascii_digit()));
    let own_entries = |date: String| {
        let log = memory.document(&format!("{FOLDER}/{date}")).and_then(|day| day.read());
        let log = log.ok().flatten().unwrap_or_default();
        let entries = items(&log["entries"]).iter().rev();
        let own = entries.filter(|entry| entry["project"] == memory.context.project).take(count);
        let dated = |entry: &Value| {
            let mut entry = entry.clone();
            entry["date"] = date.as_str().into();
            entry
        };
        own.map(dated).collect::<Vec<_>>()
    };
    let mut latest: Vec<Value> =
        days.take(DAYS_SEARCHED).flat_map(own_entries).take(count).collect();
    latest.reverse();
    Ok(latest)
}
