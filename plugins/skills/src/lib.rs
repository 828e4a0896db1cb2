//! Skills, which are workflows of tool calls written in YAML, and scripts in Python.

mod arguments;
mod code;
mod events;
mod inputs;
mod library;
mod python;
mod readiness;
mod run;
mod settings;
mod skill;
mod step_result;
mod template;

/// Workflows of tool calls, written in YAML or in Python.
#[toolbay_sdk::plugin(name = "skills", needs(data = "read"), settings = crate::settings::Settings)]
mod skills {
    use serde_json::{Map, Value, json};
    use toolbay_sdk::Result;
    use toolbay_sdk::resources::{Content, Resource};
    use toolbay_sdk::workflows::Workflow;

    use crate::run::{Report, Run};
    use crate::{events, library};

    /// Lists the skills, which are ready-made workflows, with their inputs and whether each can run here.
    #[tool(read_only, needs(tools), examples = ["which workflows are there?", "list my skills", "is there a playbook for this?"])]
    fn skill_list() -> Result<Value> {
        library::list()
    }

    /// Runs a workflow of skill_list.
    #[tool(everyday, needs(tools), examples = ["run the skill", "follow the workflow with these inputs", "show what the playbook would do"])]
    fn skill_run(
        skill_name: String,
        inputs: Option<Map<String, Value>>,
        /// False only shows what it would do.
        #[default(true)]
        execute: bool,
    ) -> Result<Report> {
        let skill = library::load(skill_name.trim())?;
        Run::new(&skill, inputs.unwrap_or_default(), execute)?.finish()
    }

    /// Says whether the YAML of a skill could run here, and what it lacks. It saves and runs nothing.
    #[tool(read_only, needs(tools), examples = ["is this skill file valid?", "check my new workflow's YAML", "what is missing for this playbook to work?"])]
    fn skill_check(content: String, #[default("draft")] name: String) -> Result<Value> {
        library::check(&name, &content)
    }

    /// Runs Python, to chain tool calls or cut their results down. call_tool(name, **args) gives a dict or text. Set `result`.
    #[tool(everyday, needs(tools), examples = ["run a script that calls several tools", "loop over all of them and count", "calculate this with Python"])]
    fn script_run(code: String) -> Result<Value> {
        let outcome = toolbay_sdk::python::run(&code, "{}")?;
        let result: Value = serde_json::from_str(&outcome.value)
            .map_err(|why| format!("The script has run, but its result cannot be read: {why}."))?;
        Ok(json!({ "result": result, "output": outcome.output }))
    }

    #[workflows]
    fn workflows() -> Result<Vec<Workflow>> {
        library::workflows()
    }

    #[resources]
    fn resources() -> Result<Vec<Resource>> {
        Ok(vec![events::resource()])
    }

    #[read_resource]
    fn read_resource(uri: String) -> Result<Content> {
        events::read(&uri)
    }
}
