//! A tool's structured result in a template: its text where text is wanted, and its fields by name.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, Serde, from_args};
use minijinja::{Error, State, Value};
use toolbay_sdk::toolbox::Answer;

#[derive(Debug)]
pub(crate) struct StepResult {
    pub text: String,
    fields: Value,
}

impl StepResult {
    pub fn of(Answer { text, structured }: Answer) -> Value {
        match structured.and_then(|json| serde_json::from_str::<serde_json::Value>(&json).ok()) {
            Some(fields) => Value::from_object(Self { text, fields: Serde(fields).into() }),
            None => text.into(),
        }
    }

    fn field(&self, key: &Value) -> Option<Value> {
        self.fields.as_object()?.get_value(key)
    }
}

impl Object for StepResult {
    /// `'x' in result` asks only whether there is a value, so an undefined one makes it a search of the text.
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.field(key).or_else(|| self.text.contains(key.as_str()?).then_some(Value::UNDEFINED))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.fields.as_object().map_or(Enumerator::Empty, |fields| fields.enumerate())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State<'_, '_>,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        match method {
            "get" => {
                let (key, default): (&Value, Option<Value>) = from_args(args)?;
                Ok(self.field(key).or(default).unwrap_or(Value::from(())))
            }
            "keys" | "values" | "items" => self.fields.call_method(state, method, args),
            _ => Value::from(self.text.as_str()).call_method(state, method, args),
        }
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
