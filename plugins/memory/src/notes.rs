//! Reading and changing what is under a key.

use serde_json::{Value, json};
use serde_json_path::JsonPath;
use toolbay_sdk::Result;

use crate::dotted;
use crate::keys::CURRENT_WORK;
use crate::store::{Memory, now};
use crate::yaml::{Parsed, Yaml, with_warning};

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

pub(crate) fn write(key: &str, content: Yaml) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let Parsed { value: text, warning } = content.into_file()?;
    let result = json!({ "key": document.key, "previous_copy": document.replace(&text)? });
    Ok(with_warning(result, warning))
}

pub(crate) fn update(key: &str, path: &str, value: Yaml) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    document.change(|content| {
        let place = dotted::place(content, path)?;
        let Parsed { value, warning } = value.into_value(place)?;
        let previous = std::mem::replace(place, value.clone());
        touch(content, path);
        let result =
            json!({ "key": document.key, "path": path, "value": value, "previous": previous });
        Ok(with_warning(result, warning))
    })
}

pub(crate) fn append(key: &str, path: &str, item: Yaml, match_key: Option<&str>) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let Parsed { value: item, warning } = item.into_item(match_key)?;
    let length = document.change(|content| {
        let list = dotted::list(content, path)?;
        let is_same =
            |other: &&mut Value| match_key.is_some_and(|field| has(other, field, &item[field]));
        match list.iter_mut().find(is_same) {
            Some(other) => other.clone_from(&item),
            None => list.push(item.clone()),
        }
        let length = list.len();
        touch(content, path);
        Ok(length)
    })?;
    let result = json!({ "key": document.key, "path": path, "item": item, "length": length });
    Ok(with_warning(result, warning))
}

pub(crate) fn remove(key: &str, path: &str, field: &str, value: &Value) -> Result<Value> {
    let document = Memory::open()?.document(key)?;
    let is_unwanted = |item: &Value| has(item, field, value);
    let stored = document.read()?.unwrap_or_default();
    // A miss makes neither a file nor a list.
    let is_there =
        dotted::get(&stored, path).is_some_and(|list| dotted::items(list).iter().any(is_unwanted));
    let take_out = |content: &mut Value| {
        let removed =
            dotted::list(content, path)?.extract_if(.., |item| is_unwanted(item)).collect();
        touch(content, path);
        Ok(removed)
    };
    let removed: Vec<Value> = if is_there { document.change(take_out)? } else { Vec::new() };
    Ok(json!({ "key": document.key, "path": path, "removed": removed }))
}

/// An id may be written as a number or as text.
fn has(item: &Value, field: &str, value: &Value) -> bool {
    let spelled = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    !value.is_null() && item.get(field).is_some_and(|own| spelled(own) == spelled(value))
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
