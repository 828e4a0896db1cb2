//! The end of a container's log.

use std::time::SystemTime;

use toolbay_sdk::{Result, given, page};

use crate::api::{items, text};
use crate::object::Object;

const MAX_LINES: u32 = 5000;
const MAX_BYTES: usize = 64 << 10;
const NOTES_BYTES: usize = 500;

pub(crate) struct Query {
    pub container: Option<String>,
    pub tail: i64,
    /// How many of the last lines to leave out.
    pub skip: u32,
    pub previous: bool,
    pub since: Option<String>,
}

pub(crate) fn read(pod: &Object, query: Query) -> Result<String> {
    if pod.kind.kind != "Pod" {
        return Err(format!(
            "Only a pod has a log. kubectl_describe shows the pods of {}.",
            pod.label()
        )
        .into());
    }
    let mut notes = Vec::new();
    let container = match given(query.container) {
        Some(container) => container,
        None => default_container(pod, &mut notes)?,
    };
    // As with kubectl, a negative tail asks for all.
    let lines = u32::try_from(query.tail).unwrap_or(u32::MAX);
    let path = pod
        .path()
        .below("log")
        .with("container", Some(&container))
        .with("previous", query.previous.then_some(true));
    let path = path
        .with("tailLines", Some(lines.min(MAX_LINES).saturating_add(query.skip)))
        .with("sinceSeconds", given(query.since).map(|since| seconds(&since)).transpose()?);
    let response =
        pod.api.check(pod.api.exchange("GET", path, ("accept", "*/*"), Vec::new())?)?;

    let whole = String::from_utf8_lossy(&response.body);
    let skipped: usize =
        whole.split_inclusive('\n').rev().take(query.skip as usize).map(str::len).sum();
    let whole = &whole[..whole.len() - skipped];
    let max_bytes = MAX_BYTES.min(page::max_bytes().saturating_sub(NOTES_BYTES));
    let kept = end_of(whole, max_bytes);
    let next_skip = query.skip as usize + kept.lines().count();
    if response.is_cut {
        notes.push(
            "The log was cut at 16 MiB, so these are not its last lines. Give a lower tail.".into(),
        );
    } else if kept.len() < whole.len() {
        let (total, limit) = (whole.lines().count(), max_bytes >> 10);
        notes.push(format!("The log was cut to its last {limit} KiB: {} of {total} lines. Give skip {next_skip} for those before.", kept.lines().count()));
    } else if lines > MAX_LINES && whole.lines().count() >= MAX_LINES as usize {
        notes.push(format!(
            "The log was cut to its last {MAX_LINES} lines. Give skip {next_skip} for those before."
        ));
    } else if whole.is_empty() {
        notes.push(format!("The log of the container {container} has no such lines."));
    }
    Ok(notes.iter().map(|note| format!("[{note}]\n")).collect::<String>() + kept)
}

/// The one that kubectl would choose.
fn default_container(pod: &Object, notes: &mut Vec<String>) -> Result<String> {
    let pod = pod.get()?;
    let names: Vec<&str> =
        items(&pod["spec"]["containers"]).map(|container| text(&container["name"])).collect();
    let preferred =
        text(&pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"]);
    let chosen = names
        .iter()
        .find(|name| **name == preferred)
        .or(names.first())
        .copied()
        .unwrap_or_default();
    if names.len() > 1 {
        notes.push(format!("This is the container {chosen}, of: {}.", names.join(", ")));
    }
    Ok(chosen.into())
}

fn seconds(since: &str) -> Result<u64> {
    let since = since.trim();
    let ago = |time: SystemTime| time.elapsed().unwrap_or_default();
    let duration = humantime::parse_duration(&since.to_lowercase())
        .ok()
        .or(humantime::parse_rfc3339_weak(since).ok().map(ago));
    Ok(duration.ok_or("since must be a duration such as 30s, 10m or 2h, or a time in UTC such as 2026-03-01T12:00:00Z.")?.as_secs().max(1))
}

/// Whole lines, unless the last alone is too long.
fn end_of(log: &str, max_bytes: usize) -> &str {
    let end = &log[log.ceil_char_boundary(log.len().saturating_sub(max_bytes))..];
    match end.split_once('\n') {
        Some((_, rest)) if end.len() < log.len() && !rest.is_empty() => rest,
        _ => end,
    }
}
