//! YAML as it is stored, and as tools are given it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use toolbay_sdk::Result;

pub(crate) fn parse(text: &str) -> Result<Value> {
    // Aliases must not make much more of a file than it could hold without them.
    let options =
        toolbay_yaml::Options { max_scalar_bytes: 4 << 20, underscored_numbers_as_strings: true };
    toolbay_yaml::parse(text, options)
}

pub(crate) fn render(value: &Value) -> Result<String> {
    Ok(serde_saphyr::to_string(value)?)
}

/// An argument that is YAML text, or else a JSON value as it is.
#[derive(Deserialize)]
pub(crate) struct Yaml(pub Value);

impl JsonSchema for Yaml {
    fn schema_name() -> Cow<'static, str> {
        "Yaml".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "YAML text, or a JSON value.",
            "type": ["string", "object", "array", "number", "boolean"],
            "contentMediaType": "application/yaml",
        })
    }
}

impl Yaml {
    /// What reading as YAML would damage, such as `fix #12` or `1.10`, is taken as text. So is one line in place of a text.
    pub fn into_value(self, replaced: &Value) -> Result<Value> {
        let Value::String(text) = self.0 else { return Ok(self.0) };
        let trimmed = text.trim();
        let is_line = !trimmed.contains('\n');
        let is_marked = trimmed.starts_with(['"', '\'', '{', '|'])
            || trimmed.starts_with('[') && trimmed.ends_with(']');
        let refuse = |why: String| {
            Err(format!("The value is not valid YAML: {why}.\nPut plain text in double quotes.")
                .into())
        };
        match parse(&text) {
            Ok(value) if is_marked => Ok(value),
            Err(error) if is_marked || !is_line => refuse(error.to_string()),
            Ok(Value::Object(_) | Value::Array(_))
                if is_line && (replaced.is_string() || trimmed.contains(" #")) =>
            {
                Ok(trimmed.into())
            }
            Ok(value @ (Value::Object(_) | Value::Array(_))) => {
                match lost_to_a_comment(trimmed, &value) {
                    Some(word) => refuse(format!("{word} would be read as a comment, and lost")),
                    None => Ok(value),
                }
            }
            Ok(scalar) if serde_json::to_string(&scalar)?.eq_ignore_ascii_case(trimmed) => {
                Ok(scalar)
            }
            _ => Ok(trimmed.into()),
        }
    }
}

/// A word such as `#12`. A real comment has a space after its sign.
fn lost_to_a_comment<'a>(text: &'a str, value: &Value) -> Option<&'a str> {
    let kept = value.to_string();
    let words = text
        .lines()
        .flat_map(|line| line.split_whitespace().skip(1))
        .map(|word| word.trim_end_matches(|c: char| !c.is_alphanumeric()));
    words
        .filter(|word| word.starts_with('#') && word[1..].chars().all(char::is_alphanumeric))
        .find(|word| !kept.contains(word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_argument_loses_nothing() {
        for (text, expected) in [
            ("7", json!(7)),
            ("True", json!(true)),
            ("null", json!(null)),
            ("1.10", json!("1.10")),
            ("007", json!("007")),
            ("no", json!("no")),
            ("", json!("")),
            ("fix #12", json!("fix #12")),
            ("Fix: crash #12", json!("Fix: crash #12")),
            ("@team: a: b", json!("@team: a: b")),
            ("\"a: b #c\"", json!("a: b #c")),
            ("[WIP] parser", json!("[WIP] parser")),
            ("Done\nNext is #12", json!("Done\nNext is #12")),
            ("task: prune", json!({"task": "prune"})),
            ("a: 1\r\nb: [x]\r\n", json!({"a": 1, "b": ["x"]})),
        ] {
            assert_eq!(Yaml(text.into()).into_value(&Value::Null).unwrap(), expected, "{text}");
        }
        assert!(
            ["{a: 1", "task: PR #12\nby: me"]
                .iter()
                .all(|text| Yaml((*text).into()).into_value(&Value::Null).is_err())
        );
        assert_eq!(Yaml("Backend: Flask".into()).into_value(&json!("")).unwrap(), "Backend: Flask");
    }
}
