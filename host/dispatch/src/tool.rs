//! One tool: how it is listed, and the checks on what goes in and comes out.

use std::sync::{Arc, OnceLock};

use jsonschema::Validator;
use serde::Serialize;
use serde_json::{Map, Value};
use toolbay_policy::{Action, Needs};
use toolbay_types::ToolManifest;

use crate::reply::NOTICE_KEY;
use crate::schema::{self, Direction};

/// A tool, with schemas in the form that every client accepts.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    /// The name that it is listed under.
    pub name: String,
    /// The module that offers it.
    pub module: String,
    /// Tells the model when to use it.
    pub description: String,
    /// It changes nothing.
    pub read_only: bool,
    /// It may lose data.
    pub destructive: bool,
    /// The schema of its arguments.
    pub input_schema: Arc<Map<String, Value>>,
    /// The schema of its structured results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Arc<Map<String, Value>>>,
    #[serde(skip)]
    pub(crate) everyday: bool,
    /// For the tool filter. `toolbay tools --json` has them, so that `toolbay filter` ranks alike.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) examples: Vec<String>,
    #[serde(skip)]
    action: Arc<Action>,
    #[serde(skip)]
    input: Contract,
    #[serde(skip)]
    output: Option<Contract>,
}

/// Whether a client would see a difference.
impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || serde_json::json!(self) == serde_json::json!(other)
    }
}

/// A schema as the plugin declared it. The listed form is looser, so this one is enforced.
#[derive(Debug)]
struct Contract {
    schema: Value,
    /// Compiled on first use: most tools are never called.
    validator: OnceLock<Result<Validator, String>>,
}

impl Contract {
    fn new(schema: Value) -> Self {
        Self { schema, validator: OnceLock::new() }
    }

    fn check(&self, value: &Value) -> Result<(), String> {
        let compile = || {
            jsonschema::validator_for(&self.schema)
                .map_err(|error| format!("its schema is invalid: {error}"))
        };
        let validator = self.validator.get_or_init(compile).as_ref().map_err(String::clone)?;
        if validator.is_valid(value) {
            return Ok(());
        }
        let describe = |error: jsonschema::ValidationError<'_>| match error
            .instance_path()
            .as_str()
            .get(1..)
        {
            Some(place) => error.masked_with(place).to_string(),
            None => error.masked().to_string(),
        };
        Err(validator.iter_errors(value).take(3).map(describe).collect::<Vec<_>>().join("; "))
    }
}

impl Tool {
    pub(crate) fn new(module: &str, plugin_needs: &Needs, manifest: ToolManifest) -> Self {
        let output_schema = manifest.output_schema.as_ref().map(|declared| {
            let mut listed = schema::portable(declared, Direction::Output);
            // A schema that limits its keys must still admit the one that the host may add.
            if listed.contains_key("additionalProperties") {
                listed["properties"][NOTICE_KEY] = serde_json::json!({ "type": "string" });
            }
            Arc::new(listed)
        });
        let action = Action {
            name: manifest.name.clone(),
            module: module.to_owned(),
            needs: plugin_needs.union(&manifest.needs),
            read_only: manifest.read_only,
            destructive: manifest.destructive,
            acts_as: Vec::new(),
        };
        Self {
            name: manifest.name,
            module: module.to_owned(),
            description: manifest.description,
            read_only: manifest.read_only,
            destructive: manifest.destructive,
            everyday: manifest.everyday,
            examples: manifest.examples,
            action: action.into(),
            input_schema: Arc::new(schema::portable(&manifest.input_schema, Direction::Input)),
            output_schema,
            input: Contract::new(manifest.input_schema),
            output: manifest.output_schema.map(Contract::new),
        }
    }

    /// About what it takes of a model's prompt, at four bytes a token.
    pub(crate) fn tokens(&self) -> usize {
        (self.name.len()
            + self.description.len()
            + serde_json::json!(self.input_schema).to_string().len())
            / 4
    }

    pub(crate) fn action(&self) -> &Arc<Action> {
        &self.action
    }

    /// The arguments as the tool wants them, or why they will not do.
    pub(crate) fn accept(&self, arguments: Map<String, Value>) -> Result<Value, String> {
        let mut arguments = Value::Object(arguments);
        schema::coerce(&mut arguments, &self.input_schema);
        self.input.check(&arguments).map(|()| arguments).map_err(|problem| {
            let parameters = self.input_schema.get("properties").and_then(Value::as_object);
            let names: Vec<&str> =
                parameters.into_iter().flat_map(Map::keys).map(String::as_str).collect();
            let takes = if names.is_empty() { "no arguments".into() } else { names.join(", ") };
            format!("{} cannot take these arguments: {problem}.\nIt takes: {takes}.", self.name)
        })
    }

    /// Whether a result keeps the promise of the output schema, if there is one.
    pub(crate) fn check_result(&self, structured: Option<&Value>) -> Result<(), String> {
        match (&self.output, structured) {
            (None, _) => Ok(()),
            (Some(contract), Some(value)) => contract.check(value),
            (Some(_), None) => Err("it is not a JSON object".into()),
        }
    }
}
