//! Skills: workflows of tool calls, written in YAML.

mod arguments;
mod events;
mod inputs;
mod library;
mod run;
mod skill;
mod step_result;
mod template;

/// Workflows of tool calls, written in YAML.
#[toolbay_sdk::plugin(name = "skills", needs(data = "read"))]
mod skills {
    use serde_json::{Map, Value};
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

    /// Runs a skill of skill_list. Each step calls a tool.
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
