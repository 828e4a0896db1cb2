//! YAML as it is stored, and as tools are given it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use toolbay_sdk::Result;

/// `no` and `007` stay text: they are more often an answer and a ticket than a boolean and a number.
pub(crate) fn parse(text: &str) -> Result<Value> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: true,
        with_snippet: false,
    };
    Ok(serde_saphyr::from_str_with_options::<Option<Value>>(text, options)?.unwrap_or_default())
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
    /// One line that reading as YAML would damage, such as `fix #12` or `1.10`, is taken as text.
    pub fn into_value(self) -> Result<Value> {
        let Value::String(text) = self.0 else { return Ok(self.0) };
        let line = text.trim();
        let is_plain_line = !line.contains('\n') && !line.starts_with(['"', '\'', '{', '[']);
        match parse(&text) {
            Ok(value) if !is_plain_line => Ok(value),
            Err(error) if !is_plain_line => Err(format!(
                "The value is not valid YAML: {error}.\nPut plain text in double quotes."
            )
            .into()),
            Ok(value @ (Value::Object(_) | Value::Array(_))) if !line.contains(" #") => Ok(value),
            Ok(scalar) if serde_json::to_string(&scalar)?.eq_ignore_ascii_case(line) => Ok(scalar),
            _ => Ok(line.into()),
        }
    }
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
            ("task: prune", json!({"task": "prune"})),
            ("a: 1\r\nb: [x]\r\n", json!({"a": 1, "b": ["x"]})),
        ] {
            assert_eq!(Yaml(text.into()).into_value().unwrap(), expected, "{text}");
        }
        assert!(Yaml("{a: 1".into()).into_value().is_err());
    }
}
