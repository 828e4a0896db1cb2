//! What a run tells its workspace. Events hold names and states, and no input or result.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::data::{self, Part};
use toolbay_sdk::host::{self, Audience, Event};
use toolbay_sdk::resources::{Content, Resource};

/// For clients that have no route for a notification of our own.
const URI: &str = "skills://events";
const KEPT: usize = 100;
const ROTATED_AT_BYTES: u64 = 128 << 10;

fn file() -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    host::context().workspace.hash(&mut hasher);
    Ok(PathBuf::from(data::folder(Part::Scratch)?)
        .join(format!("events-v1-{:016x}.jsonl", hasher.finish())))
}

fn earlier(file: &Path) -> PathBuf {
    file.with_extension("1")
}

fn latest(text: &str) -> Vec<&str> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(KEPT)..].into()
}

pub(crate) fn emit(skill: &str, event: &str, mut details: Value) {
    (details["event"], details["skill"], details["time"]) =
        (format!("skill:{event}").into(), skill.into(), host::local_time().into());
    let details = details.to_string();
    // A full disk should not stop the skill.
    let _ = keep(&details);
    host::emit(&Event {
        audience: Audience::Workspace,
        details,
        resources: vec![URI.into()],
        resource_list_changed: false,
        paths: Vec::new(),
    });
}

fn keep(line: &str) -> Result<()> {
    let path = file()?;
    let mut log = File::options().create(true).append(true).open(&path)?;
    log.write_all(format!("{line}\n").as_bytes())?;
    // Appending needs no lock. The lock is shared by all workspaces, so each step would wait for theirs.
    if log.metadata()?.len() > ROTATED_AT_BYTES {
        let _lock = data::take_lock()?;
        if path.metadata()?.len() > ROTATED_AT_BYTES {
            fs::rename(&path, earlier(&path))?;
        }
    }
    Ok(())
}

pub(crate) fn resource() -> Resource {
    Resource {
        uri: URI.into(),
        name: "Skill events".into(),
        description: Some("The latest steps of the skills that have run in this workspace.".into()),
        mime_type: Some("application/json".into()),
    }
}

pub(crate) fn read(uri: &str) -> Result<Content> {
    if uri != URI {
        return Err(format!("There is no such resource. The only one is {URI}.").into());
    }
    let file = file()?;
    let text =
        [earlier(&file), file].map(|file| fs::read_to_string(file).unwrap_or_default()).concat();
    let events: Vec<Value> =
        latest(&text).into_iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
    Ok(Content::text("application/json", json!({ "events": events }).to_string()))
}
