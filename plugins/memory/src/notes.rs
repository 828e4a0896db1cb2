//! The `memory_` tools.

use serde_json::{Value, json};
use serde_json_path::JsonPath;
use toolbay_sdk::Result;

use crate::dotted;
use crate::store::{CURRENT_WORK, Memory, now};
use crate::yaml::{self, Yaml};

pub(crate) fn list() -> Result<Value> {
    let memory = Memory::open()?;
    Ok(json!({ "project": memory.context.project, "keys": memory.keys()? }))
}

pub(crate) fn read(key: &str) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let content = document.read()?.or_else(|| (document.key == CURRENT_WORK).then(|| json!({})));
    let content = content.ok_or_else(|| {
        format!("Nothing is stored under {}. memory_read with no key lists the keys.", document.key)
    })?;
    Ok(json!({ "key": document.key, "content": content }))
}

pub(crate) fn write(key: &str, Yaml(content): Yaml) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let text = match content {
        // A skill quotes a value that stands alone.
        Value::String(text)
            if let Ok(Value::String(inner)) = serde_json::from_str(&text)
                && yaml::parse(&inner).is_ok_and(|value| value.is_object()) =>
        {
            inner
        }
        Value::String(text) => text.trim_start_matches('\u{feff}').to_owned(),
        value => yaml::render(&value)?,
    };
    yaml::parse(&text).map_err(|error| {
        format!("The content is not valid YAML: {error}.\nNothing was changed.")
    })?;
    Ok(json!({ "key": document.key, "previous_copy": document.replace(&text)? }))
}

pub(crate) fn update(key: &str, path: &str, value: Yaml) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let (value, previous) = document.change(|content| {
        let place = dotted::place(content, path)?;
        let value = value.into_value(place)?;
        let previous = std::mem::replace(place, value.clone());
        touch(content, path);
        Ok((value, previous))
    })?;
    Ok(json!({ "key": document.key, "path": path, "value": value, "previous": previous }))
}

pub(crate) fn append(key: &str, path: &str, item: Value) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let length = document.change(|content| {
        let list = dotted::list(content, path)?;
        list.push(item.clone());
        let length = list.len();
        touch(content, path);
        Ok(length)
    })?;
    Ok(json!({ "key": document.key, "path": path, "item": item, "length": length }))
}

/// Keeps `last_updated` true, in a document that has one.
fn touch(content: &mut Value, changed: &str) {
    if let Some(last_updated) =
        content.get_mut("last_updated").filter(|_| changed != "last_updated")
    {
        let (date, time) = now();
        *last_updated = format!("{date}T{time}").into();
    }
}

pub(crate) fn query(key: &str, query: &str) -> Result<Value> {
    // Parsing takes twice as long for each filter within a filter.
    if query.matches('?').count() > 8 || query.matches(['(', '[']).count() > 50 {
        return Err("A query has at most 8 filters and 50 brackets. Ask in parts.".into());
    }
    let query = query.trim();
    let rooted = match query.chars().next() {
        Some('$') => query.to_owned(),
        Some('.' | '[') => format!("${query}"),
        _ => format!("$.{query}"),
    };
    let path = JsonPath::parse(&rooted).map_err(|error| {
        format!(
            "The query is not JSONPath: {error}.\nOne is $.follow_ups[?@.priority == 'high'].task"
        )
    })?;
    let found = read(key)?;
    Ok(json!({ "key": found["key"], "matches": path.query(&found["content"]).all() }))
}

pub(crate) fn log(action: &str, details: Option<String>) -> Result<Value> {
    let (memory, (date, time)) = (Memory::open()?, now());
    let mut entry = json!({ "time": time, "action": action, "project": memory.context.project });
    if let Some(details) = details {
        entry["details"] = details.into();
    }
    let document = memory.document(&format!("sessions/{date}"))?;
    document.change(|log| {
        *dotted::place(log, "date")? = date.into();
        dotted::list(log, "entries")?.push(entry.clone());
        Ok(())
    })?;
    Ok(json!({ "key": document.key, "entry": entry }))
}
