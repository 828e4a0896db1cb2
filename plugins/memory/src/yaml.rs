//! YAML as it is stored, and as tools are given it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use toolbay_sdk::Result;
use toolbay_yaml::{loss_warning, losses, quote_hash_words};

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

/// What an argument means, and what it has that this lacks.
pub(crate) struct Parsed<T> {
    pub value: T,
    pub warning: Option<String>,
}

impl<T> Parsed<T> {
    fn whole(value: impl Into<T>) -> Self {
        Self { value: value.into(), warning: None }
    }
}

/// A tool's result, with the warning on its argument.
pub(crate) fn with_warning(mut result: Value, warning: Option<String>) -> Value {
    if let Some(warning) = warning {
        result["warning"] = warning.into();
    }
    result
}

/// Keeps a word such as `#12` in its value. A real comment has a space after its sign.
fn with_hash_words(text: &str) -> String {
    quote_hash_words(text, |rest| rest.starts_with(char::is_alphanumeric))
}

impl Yaml {
    /// What reading as YAML would damage, such as `fix #12` or `1.10`, is taken as text. So is one
    /// line in place of a text.
    pub fn into_value(self, replaced: &Value) -> Result<Parsed<Value>> {
        let Value::String(text) = self.0 else { return Ok(Parsed::whole(self.0)) };
        let trimmed = text.trim();
        let is_line = !trimmed.contains('\n');
        let is_quoted = trimmed.starts_with(['"', '\'']);
        let is_marked =
            trimmed.starts_with(['{', '|']) || trimmed.starts_with('[') && trimmed.ends_with(']');
        let has_comment = || losses(&text).iter().any(|part| part.starts_with('#'));
        let is_commented_structure = || {
            trimmed.starts_with(['{', '['])
                && losses(&text).iter().any(|part| part.starts_with("# "))
        };
        if is_line && has_comment() && !is_commented_structure() {
            return Ok(Parsed::whole(trimmed));
        }
        let source = with_hash_words(&text);
        let is_structure = |value: &Value| value.is_object() || value.is_array();
        let warning = loss_warning(&losses(&source));
        Ok(match parse(&source) {
            Ok(value) if is_marked => Parsed { value, warning },
            Ok(value) if is_quoted && (warning.is_none() || is_structure(&value)) => {
                Parsed { value, warning }
            }
            Err(error) if is_marked || !is_line => {
                let why = format!("The value is not valid YAML: {error}.");
                return Err(format!("{why}\nPut plain text in double quotes.").into());
            }
            Ok(value) if is_structure(&value) && !(is_line && replaced.is_string()) => {
                Parsed { value, warning }
            }
            Ok(scalar) if scalar.to_string().eq_ignore_ascii_case(trimmed) => Parsed::whole(scalar),
            _ => Parsed::whole(trimmed),
        })
    }

    /// The same for an item that is to have a field, which settles that `task: Fix #36` is a mapping.
    pub fn into_item(self, field: Option<&str>) -> Result<Parsed<Value>> {
        if let Some((text, field)) = self.0.as_str().zip(field) {
            let source = with_hash_words(text);
            if let Ok(value) = parse(&source)
                && value.get(field).is_some()
            {
                return Ok(Parsed { value, warning: loss_warning(&losses(&source)) });
            }
        }
        self.into_value(&Value::Null)
    }

    /// The text of a whole file. It keeps its comments, although reading does not return them.
    pub fn into_file(self) -> Result<Parsed<String>> {
        let text = match self.0 {
            // A skill quotes a value that stands alone.
            Value::String(text)
                if let Ok(Value::String(inner)) = serde_json::from_str(&text)
                    && parse(&inner).is_ok_and(|value| value.is_object()) =>
            {
                inner
            }
            Value::String(text) => text.trim_start_matches('\u{feff}').to_owned(),
            value => return render(&value).map(Parsed::whole),
        };
        let source = with_hash_words(&text);
        let value = parse(&source).map_err(|error| {
            format!("The content is not valid YAML: {error}.\nNothing was changed.")
        })?;
        match loss_warning(&losses(&source)) {
            Some(_) if value.is_string() => render(&text.trim().into()).map(Parsed::whole),
            warning => Ok(Parsed { value: source, warning }),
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
            ("[WIP] parser", json!("[WIP] parser")),
            ("Done\nNext is #12", json!("Done\nNext is #12")),
            ("\"Retry\" #35 is flaky", json!("\"Retry\" #35 is flaky")),
            ("\"Retry\" is flaky", json!("\"Retry\" is flaky")),
            ("[x] #12 [y]", json!("[x] #12 [y]")),
            ("# Plan\nShip it", json!("# Plan\nShip it")),
            ("!important thing", json!("!important thing")),
            ("task: prune", json!({"task": "prune"})),
            ("task: PR #12\nby: me", json!({"task": "PR #12", "by": "me"})),
            ("a: 1\r\nb: [x]\r\n", json!({"a": 1, "b": ["x"]})),
        ] {
            let Parsed { value, warning } = Yaml(text.into()).into_value(&Value::Null).unwrap();
            assert_eq!((value, warning), (expected, None), "{text}");
        }
        assert!(Yaml("{a: 1".into()).into_value(&Value::Null).is_err());
        let replacing = Yaml("Backend: Flask".into()).into_value(&json!("")).unwrap();
        assert_eq!(replacing.value, "Backend: Flask");
        let item = |field| Yaml("task: Fix #36".into()).into_item(field).unwrap().value;
        assert_eq!(item(Some("task")), json!({"task": "Fix #36"}));
        assert_eq!([item(None), item(Some("id"))], ["task: Fix #36"; 2]);
    }

    #[test]
    fn what_cannot_be_kept_is_named() {
        for (text, part) in [
            ("[a, b] # two", "`# two`"),
            ("task: PR # 12\nby: me", "`# 12`"),
            ("version: 1.10", "`1.10`"),
            ("a: &b c", "`&b`"),
        ] {
            let as_value = Yaml(text.into()).into_value(&Value::Null).unwrap().warning;
            let as_file = Yaml(text.into()).into_file().unwrap().warning;
            assert!([as_value, as_file].iter().all(|said| said.as_ref().unwrap().contains(part)));
        }
    }
}
