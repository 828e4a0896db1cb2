//! One tool: how it is listed, and the checks on what goes in and comes out.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};
use toolbay_policy::{Action, ActionKind, Needs};
use toolbay_types::ToolManifest;

use crate::content::ResultError;
use crate::failure::Failure;
use crate::outcome::Outcome;
use crate::result::reply::NOTICE_KEY;
use crate::schema::coerce::coerce;
use crate::schema::contract::{Contract, Mismatch};
use crate::schema::portable::{Direction, portable};

/// The name of the tool that passes a client's call on to another.
pub const TOOL_RUNNER: &str = "tool_exec";

/// A tool, with schemas in the form that every client accepts.
#[derive(Debug, Clone, Serialize)]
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
    /// It stays listed when there are too many tools to list.
    #[serde(skip)]
    pub everyday: bool,
    /// For the tool filter. `toolbay tools --json` has them, so that `toolbay filter` ranks alike.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    #[serde(skip)]
    action: Arc<Action>,
    /// The arguments that make a call destructive.
    #[serde(skip)]
    destructive_with: Vec<String>,
    #[serde(skip)]
    input: Arc<Contract>,
    #[serde(skip)]
    output: Option<Arc<Contract>>,
}

/// Whether a client would see a difference.
impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || serde_json::json!(self) == serde_json::json!(other)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{tool} cannot take these arguments: {mismatch}.\nIt takes: {takes}.")]
struct ArgumentsError {
    tool: String,
    mismatch: Mismatch,
    takes: String,
}

impl Tool {
    /// `module_needs` is what every tool of the module needs.
    pub fn new(module: &str, module_needs: &Needs, manifest: ToolManifest) -> Self {
        let output_schema = manifest.output_schema.as_ref().map(|declared| {
            let mut listed = portable(declared, Direction::Output);
            // A schema that limits its keys must still admit the one that the host may add.
            if listed.contains_key("additionalProperties") {
                listed["properties"][NOTICE_KEY] = serde_json::json!({ "type": "string" });
            }
            Arc::new(listed)
        });
        let action = Action {
            name: manifest.name.clone(),
            kind: ActionKind::Tool,
            module: module.to_owned(),
            needs: module_needs.union(&manifest.needs),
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
            input_schema: Arc::new(portable(&manifest.input_schema, Direction::Input)),
            output_schema,
            destructive_with: manifest.destructive_with,
            input: Contract::new(manifest.input_schema).into(),
            output: manifest.output_schema.map(|schema| Contract::new(schema).into()),
        }
    }

    /// The same for a prompt, which is refused if one of the tools whose work it does is denied.
    pub fn prompt(module: &str, module_needs: &Needs, mut manifest: ToolManifest) -> Self {
        let acts_as = std::mem::take(&mut manifest.acts_as);
        let mut prompt = Self::new(module, module_needs, manifest);
        let action = Arc::make_mut(&mut prompt.action);
        (action.kind, action.acts_as) = (ActionKind::Other, acts_as);
        prompt
    }

    /// About what it takes of a model's prompt, at four bytes a token.
    pub fn tokens(&self) -> usize {
        (self.name.len()
            + self.description.len()
            + serde_json::json!(self.input_schema).to_string().len())
            / 4
    }

    /// What the gate decides on.
    pub fn action(&self) -> &Arc<Action> {
        &self.action
    }

    /// The same for one call, which its arguments may make destructive.
    pub(crate) fn action_for(&self, arguments: &Value) -> Arc<Action> {
        // The arguments may not have been converted yet.
        let is_off = |value: &Value| value.is_null() || value == false || value == "false";
        if self.destructive_with.iter().all(|name| is_off(&arguments[name])) {
            return self.action.clone();
        }
        Arc::new(Action { destructive: true, ..Action::clone(&self.action) })
    }

    /// Fails if one of its schemas is invalid, which would otherwise show only in a call.
    pub fn check_schemas(&self) -> Result<(), Mismatch> {
        self.output.iter().chain([&self.input]).try_for_each(|schema| schema.validator().map(drop))
    }

    /// The arguments as the tool wants them, or why they will not do.
    pub fn accept(&self, arguments: Map<String, Value>) -> Result<Value, Failure> {
        let mut arguments = Value::Object(arguments);
        self.accept_in_place(&mut arguments).map(|()| arguments)
    }

    pub(crate) fn accept_in_place(&self, arguments: &mut Value) -> Result<(), Failure> {
        coerce(arguments, &self.input_schema);
        self.input.check(arguments).map_err(|mismatch| {
            let parameters = self.input_schema.get("properties").and_then(Value::as_object);
            let names: Vec<&str> =
                parameters.into_iter().flat_map(Map::keys).map(String::as_str).collect();
            let takes = if names.is_empty() { "no arguments".into() } else { names.join(", ") };
            Failure::failed(
                Outcome::Arguments,
                ArgumentsError { tool: self.name.clone(), mismatch, takes },
            )
        })
    }

    /// Whether a result keeps the promise of the output schema, if there is one.
    pub(crate) fn check_result(&self, structured: Option<&Value>) -> Result<(), ResultError> {
        match (&self.output, structured) {
            (None, _) => Ok(()),
            (Some(contract), Some(value)) => Ok(contract.check(value)?),
            (Some(_), None) => Err(ResultError::NotObject),
        }
    }
}
