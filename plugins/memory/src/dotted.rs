//! Dotted paths into a document, such as `issues.0.status` or `issues[0].status`.

use serde_json::{Map, Value};
use toolbay_sdk::Result;

const MAX_DEPTH: usize = 32;

fn parts(path: &str) -> impl Iterator<Item = &str> {
    let path = path.trim();
    path.strip_prefix("$.").unwrap_or(path).split(['.', '[', ']']).filter(|part| !part.is_empty())
}

pub(crate) fn get<'a>(document: &'a Value, path: &str) -> Option<&'a Value> {
    parts(path).try_fold(document, |value, part| {
        value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?))
    })
}

/// What a path names, made if it is missing. No other value is replaced to make room.
pub(crate) fn place<'a>(document: &'a mut Value, path: &str) -> Result<&'a mut Value> {
    if !(1..=MAX_DEPTH).contains(&parts(path).count()) {
        return Err(format!(
            "A path has 1 to {MAX_DEPTH} parts, as in \"notes\" or \"issues.0.status\"."
        )
        .into());
    }
    parts(path).try_fold(document, |value, part| {
        if value.is_null() {
            *value = Map::new().into();
        }
        match value {
            Value::Object(members) => Ok(members.entry(part).or_insert(Value::Null)),
            Value::Array(items) => {
                let length = items.len();
                let index = part.parse().ok().filter(|index| *index <= length);
                let index: usize = index.ok_or_else(|| format!("In {path}, {part} stands for an item of a list. Give a number from 0 to {length}."))?;
                items.resize(length.max(index + 1), Value::Null);
                Ok(&mut items[index])
            }
            _ => Err(format!("In {path}, what comes before {part} is a single value, with no parts. Nothing was changed.").into()),
        }
    })
}

/// The same for a list.
pub(crate) fn list<'a>(document: &'a mut Value, path: &str) -> Result<&'a mut Vec<Value>> {
    let value = place(document, path)?;
    if value.is_null() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut().ok_or_else(|| {
        format!("{path} is not a list. Nothing was changed; memory_update replaces a value.").into()
    })
}

/// The items of a list, and none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
