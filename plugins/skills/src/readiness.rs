//! Whether a skill can run here, and what it lacks.

use serde::Serialize;
use serde_json::{Value, json};
use toolbay_sdk::{Result, catalog, python, toolbox};

use crate::inputs;
use crate::python::Findings;
use crate::settings::Settings;
use crate::skill::Skill;

const MAPPING: &str = "If another tool does the same, the user can name it under \
    [plugins.skills.settings.tools], as in: jira_view_issue = \"tracker_get_issue\".";

/// What is listed of a skill.
#[derive(Serialize, serde::Deserialize)]
pub(crate) struct Summary {
    pub description: String,
    pub inputs: Value,
    /// As its steps name them.
    tools: Vec<String>,
    has_python: bool,
}

/// What no persona could give a skill.
#[derive(Default, PartialEq, Serialize)]
struct MissingRequirements {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    imports: Vec<String>,
    /// That its Python reads, and nothing defines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    /// The steps that use files, which Python does not have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    /// Why there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    interpreter: Option<String>,
}

/// A skill's entry in the list, or why its file is unusable.
pub(crate) enum Readiness {
    Listed(Value),
    /// It completes a sentence about the file.
    Unusable(String),
}

impl Summary {
    pub fn of(skill: &Skill) -> Self {
        Self {
            description: skill.description.clone(),
            inputs: inputs::schema(&skill.inputs),
            tools: skill.tools(),
            has_python: skill.has_python(),
        }
    }

    /// Those that its steps call.
    pub fn tools(&self, settings: &Settings) -> Vec<String> {
        self.tools.iter().map(|tool| settings.tool_for(tool).into()).collect()
    }

    /// `check_python` is called only if there is Python to check, and an interpreter.
    pub fn assess(
        &self,
        name: &str,
        settings: &Settings,
        check_python: impl FnOnce() -> Result<Findings>,
    ) -> Result<Readiness> {
        let (mut lacks, mut tools) = (MissingRequirements::default(), self.tools(settings));
        if self.has_python {
            match python::check_installed().map_err(Into::into).and_then(|()| check_python()) {
                Ok(Findings { syntax_error: Some(why), .. }) => {
                    return Ok(Readiness::Unusable(why));
                }
                Ok(Findings { imports, names, files, tools: mut called, .. }) => {
                    lacks = MissingRequirements { imports, names, files, ..lacks };
                    called.retain(|tool| !tools.contains(tool));
                    tools.extend(called);
                }
                Err(why) => lacks.interpreter = Some(why.to_string()),
            }
        }
        let (mut refused, mut refusal) = (Vec::new(), None);
        for tool in &tools {
            match toolbox::describe(tool) {
                Ok(_) => {}
                Err(_) if !catalog::has_tool(tool)? => lacks.tools.push(tool.clone()),
                Err(why) => {
                    refused.push(tool);
                    refusal.get_or_insert(why);
                }
            }
        }
        let lacks = Some(lacks).filter(|lacks| *lacks != MissingRequirements::default());
        let refusal = lacks.as_ref().map(MissingRequirements::explain).or(refusal);
        let entry = [
            ("name", json!(name)),
            ("description", json!(self.description)),
            ("inputs", self.inputs.clone()),
            ("tools", json!(tools)),
            ("available", json!(refusal.is_none())),
            ("lacks", json!(lacks)),
            ("refused_tools", json!(Some(refused).filter(|tools| !tools.is_empty()))),
            ("refusal", json!(refusal)),
        ];
        Ok(Readiness::Listed(entry.into_iter().filter(|(_, value)| !value.is_null()).collect()))
    }
}

impl MissingRequirements {
    fn explain(&self) -> String {
        let lists = [
            ("There is no tool", &self.tools, MAPPING),
            ("Its Python cannot import", &self.imports, ""),
            ("Nothing defines", &self.names, ""),
            ("Python has no files, which it uses at", &self.files, "Call a tool for that."),
        ];
        let sentences = (lists.iter().filter(|(_, names, _)| !names.is_empty()))
            .map(|(start, names, advice)| format!("{start} {}. {advice}", names.join(", ")));
        let sentences = sentences.chain(self.interpreter.clone());
        sentences.map(|sentence| sentence.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
    }
}
