//! Shortening the schemas of toolbay's own tools, which are in every prompt.
//!
//! What is left out serves only a validator, and the host validates against the full schema.

use serde_json::{Map, Value};

type Schema = Map<String, Value>;

pub(super) fn input(schema: &Schema) -> Schema {
    without(schema, &is_for_a_validator)
}

pub(super) fn output(schema: &Schema) -> Schema {
    without(schema, &|keyword, value| keyword == "required" || is_for_a_validator(keyword, value))
}

fn is_for_a_validator(keyword: &str, value: &Value) -> bool {
    match keyword {
        "additionalProperties" | "default" => value == false,
        "minimum" => value == 0,
        // A model does not run into these, unlike the length of a name.
        "maxLength" => value.as_u64() >= Some(100),
        _ => false,
    }
}

fn without(schema: &Schema, is_dropped: &dyn Fn(&str, &Value) -> bool) -> Schema {
    let shorten = |value: &Value| match value {
        Value::Object(inner) => without(inner, is_dropped).into(),
        other => other.clone(),
    };
    let kept = schema.iter().filter(|(keyword, value)| !is_dropped(keyword, value));
    kept.map(|(keyword, value)| {
        let value = match (keyword.as_str(), value) {
            ("properties", Value::Object(members)) => {
                members.iter().map(|(name, member)| (name, shorten(member))).collect()
            }
            ("anyOf", Value::Array(alternatives)) => alternatives.iter().map(shorten).collect(),
            ("items", _) => shorten(value),
            _ => value.clone(),
        };
        (keyword.clone(), value)
    })
    .collect()
}
