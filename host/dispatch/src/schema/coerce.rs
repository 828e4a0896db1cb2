//! Repairs the two slips that models make in arguments whose meaning is plain: JSON sent as a
//! string, and null for a parameter that is left out.

use serde_json::{Map, Value};

type Schema = Map<String, Value>;

/// Makes a value fit a portable schema where it can. Validation comes after.
pub(crate) fn coerce(value: &mut Value, schema: &Schema) {
    let alternatives = schema.get("anyOf").and_then(Value::as_array).into_iter().flatten();
    let alternatives: Vec<&Schema> =
        alternatives.filter_map(Value::as_object).chain([schema]).collect();
    let wanting = |kind: &str| {
        alternatives.iter().copied().find(|schema| schema.get("type").is_some_and(|t| t == kind))
    };

    if let Value::String(text) = value {
        let takes_text = wanting("string").is_some();
        let takes_scalar =
            |kinds: &[&str]| !takes_text && kinds.iter().any(|kind| wanting(kind).is_some());
        let takes_other = ["object", "array"].iter().any(|kind| wanting(kind).is_some());
        if (takes_other || !takes_text)
            && let Ok(parsed) = serde_json::from_str::<Value>(text)
            && match parsed {
                Value::Object(_) => wanting("object").is_some(),
                Value::Array(_) => wanting("array").is_some(),
                Value::Number(_) => takes_scalar(&["integer", "number"]),
                Value::Bool(_) => takes_scalar(&["boolean"]),
                Value::String(_) | Value::Null => false,
            }
        {
            *value = parsed;
        }
    }

    let part = |kind: &str, key: &str| wanting(kind)?.get(key);
    match value {
        Value::Object(members) => {
            let required = part("object", "required").and_then(Value::as_array);
            members.retain(|name, member| {
                let Some(schema) =
                    part("object", "properties").and_then(|all| all.get(name)?.as_object())
                else {
                    return true;
                };
                coerce(member, schema);
                !member.is_null()
                    || required.is_some_and(|names| names.iter().any(|wanted| wanted == name))
            });
        }
        Value::Array(items) => {
            if let Some(schema) = part("array", "items").and_then(Value::as_object) {
                items.iter_mut().for_each(|item| coerce(item, schema));
            }
        }
        // JSON Schema counts 5.0 as an integer, but a guest's parser may not.
        Value::Number(number) if number.is_f64() && wanting("integer").is_some() => {
            if let Some(whole) =
                number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e15)
            {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn converts_only_where_the_schema_leaves_no_doubt() {
        let list = json!({"type": "array", "items": {"type": "integer"}});
        let list_or_text = json!({"anyOf": [list, {"type": "string"}]});
        let record =
            json!({"type": "object", "properties": {"a": list, "b": list}, "required": ["b"]});
        for (schema, given, expected) in [
            (json!({"type": "integer"}), json!("5"), json!(5)),
            (json!({"type": "integer"}), json!(5.0), json!(5)),
            (json!({"type": "integer"}), json!("true"), json!("true")),
            (json!({"type": "boolean"}), json!("false"), json!(false)),
            (json!({"type": "string"}), json!("{}"), json!("{}")),
            (json!({}), json!("5"), json!("5")),
            (list.clone(), json!(r#"["1", 2]"#), json!([1, 2])),
            (list_or_text.clone(), json!("[1]"), json!([1])),
            (list_or_text, json!("[id].ts"), json!("[id].ts")),
            (record, json!(r#"{"a": null, "b": null, "c": null}"#), json!({"b": null, "c": null})),
        ] {
            let mut value = given.clone();
            coerce(&mut value, schema.as_object().unwrap());
            assert_eq!(value, expected, "{given} under {schema}");
        }
    }
}
