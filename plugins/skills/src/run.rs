//! One run of a skill, or its dry run.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use toolbay_sdk::{Result, host, http, toolbox};

use crate::code::Code;
use crate::python::Python;
use crate::settings::Settings;
use crate::skill::{Action, Condition, OnError, PREDEFINED, Skill, Step};
use crate::step_result::StepResult;
use crate::template::{Templates, variable_of};
use crate::{arguments, events, inputs};

/// Of each step's result, in the report of a skill that has no outputs.
const SHOWN_BYTES: usize = 16 << 10;

// Doc comments here would lengthen the schema in every client's tool list.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    skill: String,
    // `completed`, `returned` or `planned`.
    status: &'static str,
    steps: Vec<StepReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    returned: Option<Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    outputs: Map<String, Value>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    warnings: BTreeSet<String>,
}

#[derive(Serialize, JsonSchema)]
struct StepReport {
    name: String,
    status: Status,
    /// Its tool, error, instruction or planned arguments.
    #[serde(flatten)]
    details: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Done,
    Skipped,
    Failed,
    Planned,
    // In a dry run: whether it runs depends on a tool's result.
    Undecided,
}

pub(crate) struct Run<'a> {
    skill: &'a Skill,
    execute: bool,
    settings: Settings,
    templates: Templates,
    python: Python,
    /// In a dry run, the variables that a tool or Python would have decided.
    pending: BTreeSet<&'a str>,
    report: Report,
}

impl<'a> Run<'a> {
    pub fn new(skill: &'a Skill, given: Map<String, Value>, execute: bool) -> Result<Self> {
        let bound = inputs::bind(&skill.inputs, given)
            .map_err(|why| format!("The skill {} did not start: {why}.", skill.name))?;
        let (context, now) = (host::context(), host::local_time());
        let uri = |path: &String| {
            format!("file://{}", path.split('/').map(http::escape).collect::<Vec<_>>().join("/"))
        };
        let mut templates = Templates::new();
        let settings: Settings = host::settings()?;
        let values = [
            bound.into(),
            skill.defaults.clone(),
            settings.config.clone().into(),
            context.workspace.as_ref().map_or("default".into(), uri).into(),
            context.project.into(),
            context.persona.into(),
            now[..10].into(),
            now.into(),
        ];
        PREDEFINED.iter().zip(&values).for_each(|(name, value)| templates.define(name, value));
        let status = if execute { "completed" } else { "planned" };
        let report = Report {
            skill: skill.name.clone(),
            status,
            steps: Vec::new(),
            returned: None,
            outputs: Map::new(),
            warnings: BTreeSet::new(),
        };
        let (python, pending) = (Python::default(), BTreeSet::new());
        Ok(Self { skill, execute, settings, templates, python, pending, report })
    }

    pub fn finish(mut self) -> Result<Report> {
        self.warn_of_unknown_names()?;
        self.tell("started", json!({ "steps": self.skill.steps.len() }));
        let result = self.take_steps().and_then(|()| self.render_outputs());
        self.tell(if result.is_ok() { "completed" } else { "failed" }, json!({}));
        if self.execute {
            toolbox::workflow_ended(&self.skill.name, result.is_ok());
        }
        let Err(why) = result else { return Ok(self.report) };
        let done = self
            .report
            .steps
            .iter()
            .filter(|step| step.status == Status::Done)
            .map(|step| step.name.as_str());
        let done = Some(done.collect::<Vec<_>>().join(", ")).filter(|done| !done.is_empty());
        let kept = done
            .map(|done| format!("\nThese steps were done, and are not undone: {done}."))
            .unwrap_or_default();
        Err(format!("The skill {} failed {why}{kept}", self.skill.name).into())
    }

    fn tell(&self, event: &str, details: Value) {
        if self.execute {
            events::emit(&self.skill.name, event, details);
        }
    }

    /// An unknown name renders as nothing, which hides a slip of the keyboard.
    fn warn_of_unknown_names(&mut self) -> Result<()> {
        let (Skill { steps, outputs, inputs: declared, .. }, templates) =
            (self.skill, &self.templates);
        let set: BTreeSet<&str> = steps.iter().flat_map(Step::sets).collect();
        let of_steps = steps
            .iter()
            .flat_map(|step| [step.condition_reads(templates), step.action_reads(templates)]);
        for names in of_steps.chain(outputs.iter().map(|output| templates.names_in(&output.value)))
        {
            let is_known = |name: &String| match name.strip_prefix("inputs.").map(variable_of) {
                Some(input) => {
                    ["get", "items", "keys", "values", inputs::TRIGGERED_ITEMS].contains(&input)
                        || declared.iter().any(|known| known.name == input)
                }
                None => set.contains(variable_of(name)) || templates.knows(variable_of(name)),
            };
            let unknown = names?.into_iter().filter(|name| !is_known(name));
            self.report
                .warnings
                .extend(unknown.map(|name| format!("Nothing sets {name}, so it is empty.")));
        }
        for input in declared {
            self.report.warnings.extend(
                input
                    .unknown
                    .keys()
                    .map(|key| format!("The key {key} of the input {} has no effect.", input.name)),
            );
        }
        Ok(())
    }

    fn take_steps(&mut self) -> Result<()> {
        let steps = &self.skill.steps;
        for (number, step) in steps.iter().enumerate() {
            host::progress(number as f64, Some(steps.len() as f64), Some(&step.name));
            let mut details = Map::new();
            let result = self.take(step, &mut details);
            let status = *result.as_ref().unwrap_or(&Status::Failed);
            self.tell("step", json!({ "step": step.name, "status": status }));
            match result {
                Err(why) if self.execute && step.on_error == OnError::Fail => {
                    return Err(format!("at the step {}: {why}", step.name).into());
                }
                Err(why) => _ = details.insert("error".into(), why.to_string().into()),
                Ok(_) => {}
            }
            self.report.steps.push(StepReport { name: step.name.clone(), status, details });
            if self.report.returned.is_some() {
                break;
            }
        }
        host::progress(steps.len() as f64, Some(steps.len() as f64), None);
        Ok(())
    }

    fn take(&mut self, step: &'a Step, details: &mut Map<String, Value>) -> Result<Status> {
        let is_pending =
            |names: Vec<String>| names.iter().any(|name| self.pending.contains(variable_of(name)));
        // A dry run has no Python, which could call tools.
        let is_undecided = !self.execute
            && (matches!(step.condition, Some(Condition::Python(_)))
                || is_pending(step.condition_reads(&self.templates)?));
        let is_open =
            is_undecided || !self.execute && is_pending(step.action_reads(&self.templates)?);
        if !is_undecided && !self.holds(step.condition.as_ref())? {
            return Ok(Status::Skipped);
        }
        match &step.action {
            Action::Call { tool, args } => {
                let args = self.settings.arguments_for(tool, args);
                let tool = self.settings.tool_for(tool).to_owned();
                details.insert("tool".into(), tool.as_str().into());
                if self.execute {
                    self.call(step, &tool, &args, details)?;
                } else {
                    self.pending.insert(&step.output);
                    let schema = serde_json::from_str(&toolbox::describe(&tool)?.input_schema)?;
                    let planned = if is_open {
                        args.into()
                    } else {
                        arguments::render(
                            &self.templates,
                            &args,
                            &schema,
                            &mut self.report.warnings,
                        )?
                    };
                    details.insert("args".into(), planned);
                }
            }
            Action::Compute(code) if self.execute => self.compute(code, &step.output, details)?,
            Action::Compute(_) => _ = self.pending.insert(&step.output),
            _ if is_open => self.pending.extend(step.sets()),
            Action::Set(variables) => {
                for (name, expression) in variables {
                    let value = self.templates.compute(expression)?;
                    self.templates.variables.insert(name.clone(), value);
                }
            }
            Action::Return(value) => {
                self.report.returned = Some(self.templates.render(value)?);
                self.report.status = if self.execute { "returned" } else { "planned" };
            }
            Action::Tell(text) => {
                _ = details.insert("instruction".into(), self.templates.text(text)?.into())
            }
        }
        Ok(match (self.execute, is_undecided) {
            (true, _) => Status::Done,
            (false, true) => Status::Undecided,
            (false, false) => Status::Planned,
        })
    }

    fn holds(&self, condition: Option<&Condition>) -> Result<bool> {
        match condition {
            None => Ok(true),
            Some(Condition::Jinja(condition)) => self.templates.holds(condition),
            Some(Condition::Python(code)) => self.python.holds(code, self.skill, &self.templates),
        }
    }

    fn compute(
        &mut self,
        code: &Code,
        output: &str,
        details: &mut Map<String, Value>,
    ) -> Result<()> {
        let printed = self.python.compute(code, output, &mut self.templates);
        // A failed step leaves no earlier value behind under its name.
        let printed = printed.inspect_err(|_| _ = self.templates.variables.remove(output))?;
        details.extend((!printed.is_empty()).then(|| ("printed".into(), shown(&printed))));
        let result = self.templates.variables.get(output).filter(|_| self.skill.outputs.is_empty());
        if let Some(result) = result {
            let text = result
                .as_str()
                .map_or_else(|| serde_json::to_string(result), |text| Ok(text.into()))?;
            details.insert("result".into(), shown(&text));
        }
        Ok(())
    }

    fn call(
        &mut self,
        step: &Step,
        tool: &str,
        args: &Map<String, Value>,
        details: &mut Map<String, Value>,
    ) -> Result<()> {
        // A tool that will be refused is called all the same, so that the audit log has the attempt.
        let described = toolbox::describe(tool).ok();
        let schema =
            described.as_ref().map(|tool| serde_json::from_str(&tool.input_schema)).transpose()?;
        let (schema, warnings) = (schema.unwrap_or_default(), &mut self.report.warnings);
        let arguments = arguments::render(&self.templates, args, &schema, warnings)?.to_string();
        let may_repeat =
            step.on_error == OnError::AutoHeal && described.is_some_and(|tool| tool.read_only);
        let answer = toolbox::call(tool, &arguments)
            .or_else(|why| if may_repeat { toolbox::call(tool, &arguments) } else { Err(why) });
        // A failed step leaves no earlier value behind under its name.
        self.templates.variables.remove(&step.output);
        let answer = answer?;
        if self.skill.outputs.is_empty() {
            details.insert("result".into(), shown(&answer.text));
        }
        let result = StepResult::of(answer);
        // The caller may see nothing else of this step's result.
        if let Some(warning) =
            result.get_attr("warning").ok().as_ref().and_then(|found| found.as_str())
        {
            self.report.warnings.insert(format!("{}: {warning}", step.name));
        }
        self.templates.variables.insert(step.output.clone(), result);
        Ok(())
    }

    fn render_outputs(&mut self) -> Result<()> {
        for output in self.skill.outputs.iter().filter(|_| self.report.status == "completed") {
            let value = self
                .templates
                .render(&output.value)
                .map_err(|why| format!("at the output {}: {why}", output.name))?;
            self.report.outputs.insert(output.name.clone(), value);
        }
        Ok(())
    }
}

/// The start of a step's result, for the report.
fn shown(text: &str) -> Value {
    let start = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    format!("{start}{}", if start == text { "" } else { "… (cut)" }).into()
}
