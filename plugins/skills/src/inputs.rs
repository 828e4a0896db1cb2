//! A skill's inputs: their declarations, and checking what a caller gives.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolbay_sdk::Result;

/// What a poll job adds, whether or not the skill declares it.
pub(crate) const TRIGGERED_ITEMS: &str = "triggered_items";

#[derive(Deserialize)]
pub(crate) struct Input {
    pub name: String,
    #[serde(default, rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    required: Value,
    #[serde(default)]
    default: Value,
    #[serde(default, rename = "enum")]
    choices: Vec<Value>,
    description: Option<String>,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// A value as a JSON Schema type wants it, if its meaning is plain.
pub(crate) fn converted(value: &Value, kind: &str) -> Option<Value> {
    let word = value.as_str().map(|text| text.trim().to_lowercase());
    let parsed =
        value.as_str().map_or_else(|| Some(value.clone()), |text| serde_json::from_str(text).ok());
    match (kind, value) {
        ("string", Value::String(_)) => Some(value.clone()),
        ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        ("boolean", Value::String(_)) => match word?.as_str() {
            "true" | "yes" | "on" => Some(true.into()),
            "false" | "no" | "off" => Some(false.into()),
            _ => None,
        },
        ("boolean", _) => parsed.filter(Value::is_boolean),
        ("integer", _) => parsed
            .and_then(|number| {
                number.as_i64().or(number
                    .as_f64()
                    .filter(|n| n.fract() == 0.0 && n.abs() < 1e15)
                    .map(|n| n as i64))
            })
            .map(Value::from),
        ("number", _) => parsed.filter(Value::is_number),
        ("array", _) => parsed.filter(Value::is_array),
        ("object", _) => parsed.filter(Value::is_object),
        _ => None,
    }
}

impl Input {
    /// With its type as JSON Schema spells it, and its default and choices of that type.
    pub fn checked(mut self) -> Result<Self> {
        let kind = match self.kind.as_deref().map(str::to_lowercase).as_deref() {
            None | Some("any") => None,
            Some("string" | "str") => Some("string"),
            Some("integer" | "int") => Some("integer"),
            Some("number" | "float") => Some("number"),
            Some("boolean" | "bool") => Some("boolean"),
            Some("array" | "list") => Some("array"),
            Some("object" | "dict") => Some("object"),
            Some(other) => return Err(format!(
                "there is no type {other}; give string, integer, number, boolean, array or object"
            )
            .into()),
        };
        self.kind = kind.map(str::to_owned);
        if !self.required.is_null() {
            self.required =
                converted(&self.required, "boolean").ok_or("required must be true or false")?;
        }
        self.choices =
            self.choices.iter().map(|choice| self.typed(choice)).collect::<Result<_>>()?;
        if !self.default.is_null() && self.default != "" {
            self.default = self.typed(&self.default)?;
        }
        Ok(self)
    }

    fn is_needed(&self) -> bool {
        self.required == true && self.default.is_null()
    }

    fn typed(&self, value: &Value) -> Result<Value> {
        let Some(kind) = &self.kind else { return Ok(value.clone()) };
        converted(value, kind).ok_or_else(|| {
            format!(
                "{} must be of the type {kind}, and {:.60} is not",
                self.name,
                value.to_string()
            )
            .into()
        })
    }
}

/// The inputs with their types and defaults. The error completes a sentence about the skill.
pub(crate) fn bind(
    declared: &[Input],
    mut given: Map<String, Value>,
) -> Result<Map<String, Value>> {
    let mut bound = Map::from_iter(
        given.get(TRIGGERED_ITEMS).map(|items| (TRIGGERED_ITEMS.into(), items.clone())),
    );
    if let Some(unknown) = given
        .keys()
        .find(|name| *name != TRIGGERED_ITEMS && declared.iter().all(|input| input.name != **name))
    {
        let names: Vec<&str> = declared.iter().map(|input| input.name.as_str()).collect();
        return Err(format!(
            "it has no input {unknown:.60}. It takes: {}",
            if names.is_empty() { "none".into() } else { names.join(", ") }
        )
        .into());
    }
    for input in declared {
        let is_text =
            input.kind.as_deref().is_none_or(|kind| kind == "string") && input.choices.is_empty();
        let value = match given
            .remove(&input.name)
            .filter(|value| !value.is_null() && (is_text || value != ""))
        {
            Some(value) => input.typed(&value)?,
            None if input.is_needed() => {
                return Err(format!("it needs the input {}", input.name).into());
            }
            None if input.default.is_null() => continue,
            None => input.default.clone(),
        };
        if !input.choices.is_empty() && !input.choices.contains(&value) && value != input.default {
            return Err(format!("{} must be one of {}", input.name, json!(input.choices)).into());
        }
        bound.insert(input.name.clone(), value);
    }
    Ok(bound)
}

pub(crate) fn schema(declared: &[Input]) -> Value {
    let property = |input: &Input| {
        let choices = Some(&input.choices).filter(|choices| !choices.is_empty());
        let keywords = [
            ("type", json!(input.kind)),
            ("description", json!(input.description)),
            ("default", input.default.clone()),
            ("enum", json!(choices)),
        ];
        (
            input.name.clone(),
            keywords.into_iter().filter(|(_, value)| !value.is_null()).collect::<Value>(),
        )
    };
    let required: Vec<&String> =
        declared.iter().filter(|input| input.is_needed()).map(|input| &input.name).collect();
    json!({ "type": "object", "properties": declared.iter().map(property).collect::<Value>(), "required": required })
}
