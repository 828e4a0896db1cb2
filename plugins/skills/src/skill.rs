//! A skill's file, read and checked as a whole before any step runs.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toolbay_sdk::Result;
use toolbay_yaml::quote_hash_words;

use crate::code::Code;
use crate::inputs::Input;
use crate::template::{Templates, lone_expression, variable_of};

const MAX_STEPS: usize = 500;
const RESERVED: [&str; 2] = ["inputs", "defaults"];
/// What every run has before its first step.
pub(crate) const PREDEFINED: [&str; 8] =
    ["inputs", "defaults", "config", "workspace_uri", "project", "persona", "today", "now"];

pub(crate) struct Skill {
    pub name: String,
    pub description: String,
    pub defaults: Value,
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
    pub outputs: Vec<Output>,
}

pub(crate) struct Step {
    pub name: String,
    pub condition: Option<Condition>,
    /// The variable that gets its result.
    pub output: String,
    pub on_error: OnError,
    pub action: Action,
}

pub(crate) enum Condition {
    Jinja(String),
    /// An expression with a comprehension, which Jinja lacks.
    Python(String),
}

pub(crate) enum Action {
    Call {
        tool: String,
        args: Map<String, Value>,
    },
    /// Variables, each with its expression.
    Set(Map<String, Value>),
    Compute(Code),
    Return(Value),
    /// Something for the agent to do.
    Tell(String),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OnError {
    #[default]
    Fail,
    Continue,
    /// A read-only tool is tried once more. Then as `Continue`.
    AutoHeal,
}

#[derive(Deserialize)]
pub(crate) struct Output {
    pub name: String,
    pub value: Value,
}

/// An unknown key is refused: with `conditon`, a step would run that was not meant to.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenStep {
    name: Option<String>,
    description: Option<String>,
    condition: Option<Value>,
    output: Option<String>,
    on_error: Option<String>,
    tool: Option<String>,
    args: Option<Map<String, Value>>,
    set: Option<Value>,
    compute: Option<String>,
    then: Option<[Return; 1]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Return {
    #[serde(rename = "return")]
    value: Value,
}

pub(crate) fn parse_yaml(text: &str) -> Result<Value> {
    // Aliases must not make more of a file than it could hold without them.
    let options =
        toolbay_yaml::Options { max_scalar_bytes: 1 << 20, underscored_numbers_as_strings: false };
    toolbay_yaml::parse(text, options)
}

/// A mapping whose keys may be in any letter case.
fn mapping(value: Value, what: &str) -> Result<Map<String, Value>> {
    let Value::Object(members) = value else {
        return Err(format!("{what} is not a mapping of keys to values").into());
    };
    Ok(members.into_iter().map(|(key, member)| (key.to_lowercase(), member)).collect())
}

fn list(file: &mut Map<String, Value>, key: &str) -> Result<Vec<Map<String, Value>>> {
    match file.remove(key).unwrap_or_default() {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => {
            items.into_iter().map(|item| mapping(item, &format!("one of its {key}"))).collect()
        }
        _ => Err(format!("its {key} are not a list; start each with \"- name:\"").into()),
    }
}

fn label(kind: &str, number: usize, item: &Map<String, Value>) -> String {
    item.get("name")
        .and_then(Value::as_str)
        .map_or(format!("{kind} {}", number + 1), |name| format!("the {kind} {name:.100}"))
}

fn each<T: DeserializeOwned, U>(
    kind: &str,
    items: Vec<Map<String, Value>>,
    check: impl Fn(usize, T) -> Result<U>,
) -> Result<Vec<U>> {
    let read = |(number, item)| {
        let label = label(kind, number, &item);
        let checked = serde_json::from_value(Value::Object(item))
            .map_err(Into::into)
            .and_then(|item| check(number, item));
        checked.map_err(|why| format!("in {label}: {:.600}", why.to_string()).into())
    };
    items.into_iter().enumerate().map(read).collect()
}

/// YAML would drop the input in `Fixed #{{ inputs.number }}` as a comment. Here it stays, in the
/// values that a skill passes on.
fn parse_keeping_templates(text: &str) -> Result<Value> {
    let is_text = |rest: &str| {
        rest.trim_start().starts_with("{{")
            || rest.starts_with(char::is_alphanumeric) && rest.contains("{{")
    };
    let (mut file, mut whole) = (parse_yaml(text)?, parse_yaml(&quote_hash_words(text, is_text))?);
    let passed_on = [("steps", "args"), ("steps", "set"), ("steps", "then"), ("outputs", "value")];
    for (list, key) in passed_on {
        for number in 0..file[list].as_array().map_or(0, Vec::len) {
            let place = format!("/{list}/{number}/{key}");
            if let Some((value, kept)) = file.pointer_mut(&place).zip(whole.pointer_mut(&place)) {
                *value = kept.take();
            }
        }
    }
    Ok(file)
}

impl Skill {
    /// The error completes a sentence about the file.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        if name.chars().count() > 64
            || !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
        {
            return Err("a skill's file needs a name of up to 64 letters, digits, _ and -".into());
        }
        let file = parse_keeping_templates(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("it is not valid YAML: {error}"))?;
        let mut file = mapping(file, "it")?;
        let steps = list(&mut file, "steps")?;
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            return Err(format!("it needs a list of 1 to {MAX_STEPS} steps").into());
        }
        let templates = Templates::new();
        let mut skill = Self {
            name: name.into(),
            description: file
                .get("description")
                .and_then(Value::as_str)
                .unwrap_or_default()
                .trim()
                .into(),
            defaults: file.remove("defaults").unwrap_or_default(),
            inputs: each("input", list(&mut file, "inputs")?, |_, input: Input| input.checked())?,
            steps: each("step", steps, |number, step: WrittenStep| {
                step.checked(number, &templates)
            })?,
            outputs: each("output", list(&mut file, "outputs")?, |_, output: Output| {
                templates.names_in(&output.value).map(|_| output)
            })?,
        };
        let variables: BTreeSet<String> = skill.variables().into_iter().map(Into::into).collect();
        for step in &mut skill.steps {
            if let Action::Compute(code) = &mut step.action {
                code.take_templates(&templates, |name| variables.contains(variable_of(name)));
            }
        }
        Ok(skill)
    }

    /// All that a run may have.
    pub fn variables(&self) -> BTreeSet<&str> {
        self.steps.iter().flat_map(Step::sets).chain(PREDEFINED).collect()
    }

    pub fn has_python(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(step.action, Action::Compute(_))
                || matches!(step.condition, Some(Condition::Python(_)))
        })
    }

    /// Those that its steps call, each once.
    pub fn tools(&self) -> Vec<String> {
        let mut tools = Vec::new();
        for step in &self.steps {
            match &step.action {
                Action::Call { tool, .. } if !tools.contains(tool) => tools.push(tool.clone()),
                _ => {}
            }
        }
        tools
    }
}

impl WrittenStep {
    fn checked(self, number: usize, templates: &Templates) -> Result<Step> {
        let name = self.name.unwrap_or_else(|| format!("step_{}", number + 1));
        let output = self.output.unwrap_or_else(|| name.clone());
        let has_stray_args = self.args.is_some() && self.tool.is_none();
        let call = |tool: String| Action::Call {
            tool: tool.trim().into(),
            args: self.args.unwrap_or_default(),
        };
        let set = |value| match value {
            Value::Object(variables) => Action::Set(variables),
            expression => Action::Set(Map::from_iter([(output.clone(), expression)])),
        };
        let actions = [
            self.tool.map(call),
            self.set.map(set),
            self.compute.map(|source| Action::Compute(Code::new(source))),
            self.then.map(|[Return { value }]| Action::Return(value)),
        ];
        let mut actions = actions.into_iter().flatten();
        let action = actions.next().or(self.description.map(Action::Tell));
        let action = action.filter(|_| actions.next().is_none() && !has_stray_args).ok_or(
            "a step has one of tool with args, set, compute and then, or only a description",
        )?;
        let on_error = self
            .on_error
            .map(|word| serde_json::from_value(word.to_lowercase().into()))
            .transpose()?;
        let condition = self.condition.map(|condition| {
            let text = condition.as_str().map_or_else(|| condition.to_string(), str::to_owned);
            Condition::new(text, templates)
        });
        let step = Step { name, condition, output, on_error: on_error.unwrap_or_default(), action };
        if let Some(reserved) = step.sets().iter().find(|name| RESERVED.contains(name)) {
            return Err(format!(
                "{reserved} cannot be replaced; choose another name for its result"
            )
            .into());
        }
        step.condition_reads(templates).and_then(|_| step.action_reads(templates)).map(|_| step)
    }
}

impl Condition {
    fn new(text: String, templates: &Templates) -> Self {
        let has_loop = text.split_whitespace().any(|word| word == "for") && !text.contains("{%");
        if has_loop && templates.names_in_condition(&text).is_err() {
            return Self::Python(lone_expression(&text).unwrap_or(&text).into());
        }
        Self::Jinja(text)
    }
}

impl Step {
    /// The variables that it gives a value.
    pub fn sets(&self) -> Vec<&str> {
        match &self.action {
            Action::Call { .. } | Action::Compute(_) => vec![&self.output],
            Action::Set(variables) => variables.keys().map(String::as_str).collect(),
            Action::Return(_) | Action::Tell(_) => Vec::new(),
        }
    }

    pub fn condition_reads(&self, templates: &Templates) -> Result<Vec<String>> {
        match &self.condition {
            Some(Condition::Jinja(condition)) => templates.names_in_condition(condition),
            Some(Condition::Python(_)) | None => Ok(Vec::new()),
        }
    }

    pub fn action_reads(&self, templates: &Templates) -> Result<Vec<String>> {
        match &self.action {
            Action::Call { args, .. } => templates.names_in(&args.clone().into()),
            Action::Set(variables) => templates.names_in_expressions(&variables.clone().into()),
            Action::Compute(code) => {
                templates.names_in_expressions(&code.expressions.clone().into())
            }
            Action::Return(value) => templates.names_in(value),
            Action::Tell(text) => templates.names_in(&text.as_str().into()),
        }
    }
}
