//! `memory_search`. The host indexes and ranks; this says which files, and what their entries are.

use std::collections::HashSet;
use std::fs;

use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::extractor::{Extracted, Section};
use toolbay_sdk::page::fit;
use toolbay_sdk::search::{self, State};

use crate::document::MAX_BYTES;
use crate::keys::CURRENT_WORK;
use crate::store::Memory;
use crate::yaml;

/// A mapping with less text than this is one entry, and a larger one has an entry for each member.
const ENTRY_BYTES: usize = 400;
/// The host keeps a file for each section. Past so many, neighbouring entries share one.
const MAX_SECTIONS: usize = 500;

pub(crate) fn find(query: &str, limit: u32) -> Result<Value> {
    if query.trim().is_empty() {
        return Err("The query is empty. Give some words, or a question.".into());
    }
    let (memory, mut seen) = (Memory::open()?, HashSet::new());
    // A worktree may read its current work from a file that has another key too.
    let keys = [CURRENT_WORK.to_owned()].into_iter().chain(memory.keys()?);
    let (keys, files): (Vec<String>, Vec<String>) = keys
        .filter_map(|key| {
            let file = memory.document(&key).ok()?.source()?;
            Some((key, file.to_string_lossy().into_owned()))
        })
        .filter(|(_, file)| seen.insert(file.clone()))
        .unzip();

    let answer = search::query(query, &files, limit)?;
    let problems = keys.iter().zip(&answer.states).filter_map(|(key, state)| match state {
        State::Ready(warning) => Some(format!("{key}: {}", warning.as_ref()?)),
        State::Failed(why) => Some(format!("{key} is not searched: {why}")),
        State::Pending => Some(format!("{key} is not indexed yet. Search again.")),
    });
    let notes: Vec<String> = answer.notes.iter().cloned().chain(problems.take(10)).collect();
    let describe = |hit: &search::Hit| {
        let key = keys.get(hit.document as usize);
        json!({ "key": key, "path": hit.label, "text": hit.text, "score": hit.score })
    };
    Ok(fit(answer.hits.len(), |count| {
        let mut result =
            json!({ "results": answer.hits[..count].iter().map(describe).collect::<Value>() });
        if !notes.is_empty() {
            result["notes"] = notes.as_slice().into();
        }
        result
    }))
}

/// A file's entries, each under its dotted path.
pub(crate) fn extract(file: &str) -> Result<Extracted> {
    if fs::metadata(file)?.len() > MAX_BYTES as u64 {
        return Err(format!("it has more than {} MiB.", MAX_BYTES >> 20).into());
    }
    let text = fs::read_to_string(file)?;
    let text = text.trim_start_matches('\u{feff}');
    let Ok(content) = yaml::parse(text) else {
        let warning = Some("it is not valid YAML, and is searched as plain text.".into());
        return Ok(Extracted {
            sections: vec![Section { label: None, text: text.into() }],
            warning,
        });
    };
    let mut entries = Vec::new();
    split(&content, "", "", &mut entries);
    let comments = toolbay_yaml::losses(text).into_iter().filter(|part| part.starts_with('#'));
    let comments: String = comments.flat_map(|comment| [comment, "\n"]).collect();
    entries.extend((!comments.is_empty()).then(|| (String::new(), comments)));
    let section = |entries: &[(String, String)]| Section {
        label: Some(entries[0].0.clone()).filter(|path| entries.len() == 1 && !path.is_empty()),
        text: entries.iter().map(|(_, text)| text.as_str()).collect(),
    };
    let sections = entries.chunks(entries.len().div_ceil(MAX_SECTIONS).max(1)).map(section);
    Ok(Extracted { sections: sections.collect(), warning: None })
}

/// Adds the path and the text of each entry in a value. `name` is the key that it stands under.
fn split(value: &Value, path: &str, name: &str, entries: &mut Vec<(String, String)>) {
    let below = |part: &str| if path.is_empty() { part.into() } else { format!("{path}.{part}") };
    let text = lines(name, value);
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                split(item, &below(&index.to_string()), name, entries);
            }
        }
        Value::Object(members) if path.is_empty() || text.len() > ENTRY_BYTES => {
            members.iter().for_each(|(key, member)| split(member, &below(key), key, entries));
        }
        _ if text.is_empty() => {}
        _ => entries.push((path.into(), text)),
    }
}

/// A value as lines of plain text, without YAML's quotes and escapes.
fn lines(name: &str, value: &Value) -> String {
    let labelled = |text: &str| {
        if name.is_empty() { format!("{text}\n") } else { format!("{name}: {text}\n") }
    };
    match value {
        Value::Null if name.is_empty() => String::new(),
        Value::Null => format!("{name}\n"),
        Value::String(text) if text.trim().is_empty() => String::new(),
        Value::String(text) => labelled(text),
        Value::Array(items) => items.iter().map(|item| lines(name, item)).collect(),
        Value::Object(members) => {
            let inner: String = members.iter().map(|(key, member)| lines(key, member)).collect();
            if name.is_empty() || inner.is_empty() { inner } else { format!("{name}:\n{inner}") }
        }
        other => labelled(&other.to_string()),
    }
}
