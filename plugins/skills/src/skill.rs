//! A skill's file, read and checked as a whole before any step runs.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toolbay_sdk::Result;
use toolbay_yaml::quote_hash_words;

use crate::inputs::Input;
use crate::template::Templates;

const MAX_STEPS: usize = 500;
const RESERVED: [&str; 2] = ["inputs", "defaults"];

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
    pub condition: Option<String>,
    /// The variable that gets its result.
    pub output: String,
    pub on_error: OnError,
    pub action: Action,
}

pub(crate) enum Action {
    Call {
        tool: String,
        args: Map<String, Value>,
    },
    /// Variables, each with its expression.
    Set(Map<String, Value>),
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
        if let Some((number, step)) =
            steps.iter().enumerate().find(|(_, step)| step.contains_key("compute"))
        {
            return Err(format!(
                "{} has inline Python (compute), which is never run. Use a `set` step, which computes values from expressions, as in set: {{total: \"inputs.a + inputs.b\"}}",
                label("step", number, step)
            )
            .into());
        }
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            return Err(format!("it needs a list of 1 to {MAX_STEPS} steps").into());
        }
        let templates = Templates::new();
        Ok(Self {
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
        let action = match (self.tool, self.args, self.set, self.then, self.description) {
            (Some(tool), args, None, None, _) => {
                Action::Call { tool: tool.trim().into(), args: args.unwrap_or_default() }
            }
            (None, None, Some(Value::Object(variables)), None, _) => Action::Set(variables),
            (None, None, Some(expression), None, _) => {
                Action::Set(Map::from_iter([(output.clone(), expression)]))
            }
            (None, None, None, Some([Return { value }]), _) => Action::Return(value),
            (None, None, None, None, Some(description)) => Action::Tell(description),
            _ => {
                return Err(
                    "a step has one of tool with args, set and then, or only a description".into(),
                );
            }
        };
        let on_error = self
            .on_error
            .map(|word| serde_json::from_value(word.to_lowercase().into()))
            .transpose()?;
        let condition = self.condition.map(|condition| {
            condition.as_str().map_or_else(|| condition.to_string(), str::to_owned)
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

impl Step {
    /// The variables that it gives a value.
    pub fn sets(&self) -> Vec<&str> {
        match &self.action {
            Action::Call { .. } => vec![&self.output],
            Action::Set(variables) => variables.keys().map(String::as_str).collect(),
            Action::Return(_) | Action::Tell(_) => Vec::new(),
        }
    }

    pub fn condition_reads(&self, templates: &Templates) -> Result<Vec<String>> {
        self.condition
            .as_ref()
            .map_or(Ok(Vec::new()), |condition| templates.names_in_condition(condition))
    }

    pub fn action_reads(&self, templates: &Templates) -> Result<Vec<String>> {
        match &self.action {
            Action::Call { args, .. } => templates.names_in(&args.clone().into()),
            Action::Set(variables) => templates.names_in_expressions(&variables.clone().into()),
            Action::Return(value) => templates.names_in(value),
            Action::Tell(text) => templates.names_in(&text.as_str().into()),
        }
    }
}
