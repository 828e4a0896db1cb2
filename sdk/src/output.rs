//! From a tool's return value to its result and its output schema.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Error;
use crate::definition::schema_of;

/// What a tool answered.
///
/// A string is text. A struct or map is structured. A number, boolean or list is structured as
/// `{"result": …}`, because MCP before 2026-07-28 allows only objects. `()` is the text `Done.`
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Text for the model.
    Text(String),
    /// A JSON object, as text.
    Structured(String),
    /// A JSON list of [content blocks](crate::content), as text.
    Content(String),
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a tool must return `toolbay_sdk::Result<T>`, where `T: Serialize + JsonSchema`"
)]
pub trait Returned {
    type Value: JsonSchema;

    fn into_output(self) -> crate::Result<Output>;
}

impl<T: Serialize + JsonSchema, E: Into<Error>> Returned for Result<T, E> {
    type Value = T;

    fn into_output(self) -> crate::Result<Output> {
        let json = serde_json::to_string(&self.map_err(Into::into)?)?;
        Ok(match json.as_bytes().first() {
            Some(b'{') => Output::Structured(json),
            Some(b'"') => Output::Text(serde_json::from_str(&json)?),
            Some(b'n') => Output::Text("Done.".into()),
            _ => Output::Structured(format!(r#"{{"result":{json}}}"#)),
        })
    }
}

/// The schema of a tool's results, where every value of its type comes out structured.
#[doc(hidden)]
pub fn output_schema<R: Returned>() -> Option<Value> {
    let schema = schema_of::<R::Value>(SchemaSettings::draft2020_12().for_serialize());
    match schema.get("type")?.as_str()? {
        "object" => Some(schema),
        // References are relative to the root, so a recursive list cannot be wrapped.
        "array" if schema.to_string().contains(r#""$ref""#) => None,
        "array" | "integer" | "number" | "boolean" => Some(json!({
            "type": "object",
            "properties": { "result": schema },
            "required": ["result"],
        })),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn check<T: Serialize + JsonSchema>(value: T, expected: Output, has_schema: bool) {
        assert_eq!(crate::Result::Ok(value).into_output().unwrap(), expected);
        assert_eq!(output_schema::<crate::Result<T>>().is_some(), has_schema);
    }

    #[test]
    fn only_values_that_are_always_structured_declare_a_schema() {
        let structured = |json: &str| Output::Structured(json.into());
        check("a \"b\"", Output::Text("a \"b\"".into()), false);
        check((), Output::Text("Done.".into()), false);
        check(3, structured(r#"{"result":3}"#), true);
        check(vec![true], structured(r#"{"result":[true]}"#), true);
        check(BTreeMap::from([("a", 1)]), structured(r#"{"a":1}"#), true);
        check(Some(3), structured(r#"{"result":3}"#), false);
    }
}
