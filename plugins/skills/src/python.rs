//! A skill's Python, run by the helpers in the interpreter: plugins/python/interpreter.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_sdk::toolbox::Answer;
use toolbay_sdk::{Result, python};

use crate::code::Code;
use crate::skill::{Action, Condition, Skill};
use crate::step_result::StepResult;
use crate::template::Templates;

/// A variable on its way to or from Python.
#[derive(Serialize, Deserialize)]
struct Packed {
    json: String,
    /// For a tool's structured result.
    text: Option<String>,
    /// For a value that JSON would change, such as one that holds a date.
    pickle: Option<String>,
}

/// What a skill's Python lacks and needs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Findings {
    /// It completes a sentence about the file.
    pub syntax_error: Option<String>,
    pub imports: Vec<String>,
    pub names: Vec<String>,
    /// The steps that use files.
    pub files: Vec<String>,
    /// Those that it calls by name, whether or not they are there.
    pub tools: Vec<String>,
}

/// The Python of one run.
#[derive(Default)]
pub(crate) struct Python {
    /// By variable, its JSON and its pickle. The pickle holds while the variable has that JSON.
    pickles: BTreeMap<String, (String, String)>,
}

/// Calls a function of the interpreter. Returns its result, and what was printed.
fn call<T: DeserializeOwned>(module: &str, function: &str, given: &Value) -> Result<(T, String)> {
    let code = format!("from interpreter.{module} import {function}\nresult = {function}(**given)");
    let outcome = python::run(&code, &json!({ "given": given }).to_string())?;
    Ok((serde_json::from_str(&outcome.value)?, outcome.output))
}

/// Parses a skill's Python, and tries its imports. It runs none of it.
pub(crate) fn check(skill: &Skill) -> Result<Findings> {
    let mut blocks = Vec::new();
    for step in &skill.steps {
        let block = |code, is_condition| json!({ "step": step.name, "code": code, "is_condition": is_condition });
        if let Some(Condition::Python(expression)) = &step.condition {
            blocks.push(block(expression, true));
        }
        if let Action::Compute(code) = &step.action {
            blocks.push(block(&code.source, false));
        }
    }
    let given = json!({ "blocks": blocks, "variables": skill.variables() });
    call("checks", "check", &given).map(|(findings, _)| findings)
}

impl Python {
    /// Runs a step, and sets `output` and the variables that it has changed. Returns what it printed.
    pub fn compute(
        &mut self,
        code: &Code,
        output: &str,
        templates: &mut Templates,
    ) -> Result<String> {
        let evaluate = |expression: &String| templates.text_and_value(expression);
        let values = code.expressions.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
        let given = json!({
            "code": code.source,
            "output": output,
            "variables": self.pack(templates)?,
            "templates": values,
        });
        let (changed, printed): (BTreeMap<String, Packed>, _) = call("steps", "compute", &given)?;
        for (name, Packed { json, text, pickle }) in changed {
            let value = match text {
                Some(text) => StepResult::of(Answer { text, structured: Some(json) }),
                None => minijinja::value::Serde(serde_json::from_str::<Value>(&json)?).into(),
            };
            match pickle {
                Some(pickle) => {
                    self.pickles.insert(name.clone(), (serde_json::to_string(&value)?, pickle))
                }
                None => self.pickles.remove(&name),
            };
            templates.variables.insert(name, value);
        }
        Ok(printed)
    }

    pub fn holds(&self, condition: &str, skill: &Skill, templates: &Templates) -> Result<bool> {
        let given = json!({
            "condition": condition,
            "variables": self.pack(templates)?,
            "unset": skill.variables(),
        });
        call("steps", "holds", &given).map(|(holds, _)| holds)
    }

    fn pack<'a>(&self, templates: &'a Templates) -> Result<BTreeMap<&'a str, Packed>> {
        let pack = |(name, value): (&'a String, &minijinja::Value)| {
            let json = serde_json::to_string(value)?;
            let text = value.downcast_object_ref::<StepResult>().map(|result| result.text.clone());
            let kept = self.pickles.get(name).filter(|(made_from, _)| *made_from == json);
            Ok((
                name.as_str(),
                Packed { text, pickle: kept.map(|(_, pickle)| pickle.clone()), json },
            ))
        };
        templates.variables.iter().filter(|(_, value)| !value.is_undefined()).map(pack).collect()
    }
}
