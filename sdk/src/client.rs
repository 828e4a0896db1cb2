//! Asking the client that has made the call: its user, its language model, and for its folders.
//!
//! ```no_run
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Release {
//!     /// Such as 1.4.0.
//!     version: String,
//!     is_draft: Option<bool>,
//! }
//!
//! # fn main() -> toolbay_sdk::Result<()> {
//! let release: Release = toolbay_sdk::client::ask_user("Which release?")?.ok_or("The user has declined.")?;
//! # Ok(()) }
//! ```

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;
use crate::bindings::toolbay::plugin::client as raw;
use crate::definition::schema_of;
pub use raw::{
    Answer, Form, FormAnswer, ModelReply, Question, Sampling, Turn, can_ask_model, can_ask_user,
};

/// Has the user fill in a form with the fields of `T`. None if the user declines or closes it.
pub fn ask_user<T: DeserializeOwned + JsonSchema>(message: &str) -> Result<Option<T>> {
    let [answer] = ask([("form", Question::form::<T>(message))])?;
    answer.filled_in()
}

/// Returns the reply of the client's model. It takes `needs(sampling)`.
pub fn ask_model(prompt: &str, max_tokens: u32) -> Result<String> {
    match ask([("model", Question::model(prompt, max_tokens))])? {
        [Answer::Model(reply)] => Ok(reply.text),
        _ => Err(WRONG_KIND.into()),
    }
}

/// The workspace's root, and then the client's other folders that this call may read.
pub fn roots() -> Result<Vec<String>> {
    match ask([("roots", Question::Roots)])? {
        [Answer::Roots(roots)] => Ok(roots),
        _ => Err(WRONG_KIND.into()),
    }
}

/// Asks several questions at once, each under a name of its own.
pub fn ask<const N: usize>(questions: [(&str, Question); N]) -> Result<[Answer; N]> {
    let questions = questions.map(|(name, question)| (name.to_owned(), question));
    raw::ask(&questions)?.try_into().map_err(|_| WRONG_KIND.into())
}

const WRONG_KIND: &str = "The answer is for another kind of question.";

impl Question {
    /// A form with the fields of `T`. Each is a string, a number, a boolean, an enum without data, a
    /// list of such an enum, or an `Option` of one of these.
    pub fn form<T: JsonSchema>(message: &str) -> Self {
        let mut schema = schema_of::<T>(SchemaSettings::draft2020_12().for_deserialize());
        let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
        fields.into_iter().flat_map(|fields| fields.values_mut()).for_each(make_flat);
        let (properties, required) = (schema["properties"].take(), schema["required"].take());
        let schema = serde_json::json!({
            "type": "object",
            "properties": properties.as_object().cloned().unwrap_or_default(),
            "required": required.as_array().cloned().unwrap_or_default(),
        });
        Self::Form(Form { message: message.into(), schema: schema.to_string() })
    }

    /// One message for the client's model.
    pub fn model(prompt: &str, max_tokens: u32) -> Self {
        let messages = vec![Turn { is_assistant: false, text: prompt.into() }];
        Self::Model(Sampling { system_prompt: None, messages, max_tokens })
    }
}

impl Answer {
    /// What the user has filled in. None if the user has declined or closed the form.
    pub fn filled_in<T: DeserializeOwned>(self) -> Result<Option<T>> {
        match self {
            Self::Form(FormAnswer::Accepted(json)) => Ok(Some(serde_json::from_str(&json)?)),
            Self::Form(FormAnswer::Declined | FormAnswer::Dismissed) => Ok(None),
            Self::Model(_) | Self::Roots(_) => Err(WRONG_KIND.into()),
        }
    }
}

/// MCP's fields have one type each, and no null. A choice is a list of strings.
fn make_flat(field: &mut Value) {
    if let Some(Value::Object(given)) = field.pointer("/anyOf/0").cloned() {
        given.into_iter().for_each(|(keyword, value)| field[keyword] = value);
    }
    if let Some(kind) = field.pointer("/type/0").cloned() {
        field["type"] = kind;
    }
    let options = field["oneOf"].as_array().into_iter().flatten().chain([&*field]);
    let values = options.flat_map(|option| {
        option["enum"].as_array().into_iter().flatten().chain(option.get("const"))
    });
    let choices: Vec<Value> = values.filter(|value| value.is_string()).cloned().collect();
    if !choices.is_empty() {
        (field["type"], field["enum"]) = ("string".into(), choices.into());
    }
    field.get_mut("items").into_iter().for_each(make_flat);
    let is_number = field["type"] != "string";
    if let Some(keywords) = field.as_object_mut() {
        keywords.retain(|keyword, value| match keyword.as_str() {
            "anyOf" | "oneOf" => false,
            "format" => !is_number,
            _ => !value.is_null(),
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Size {
        Small,
        /// Described, which changes the schema's shape.
        Large,
    }

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Order {
        /// Who orders.
        name: String,
        count: Option<u32>,
        size: Option<Size>,
        others: Vec<Size>,
    }

    #[test]
    fn a_struct_becomes_a_form_that_mcp_can_carry() {
        let Question::Form(form) = Question::form::<Order>("What?") else { panic!() };
        let size = json!({"type": "string", "enum": ["Small", "Large"]});
        let properties = json!({
            "name": {"type": "string", "description": "Who orders."},
            "count": {"type": "integer", "minimum": 0},
            "size": size,
            "others": {"type": "array", "items": size},
        });
        assert_eq!(
            serde_json::from_str::<Value>(&form.schema).unwrap(),
            json!({"type": "object", "properties": properties, "required": ["name", "others"]})
        );
    }
}
