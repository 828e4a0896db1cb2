//! The tools that every persona has. They run natively, behind the same gate as the others.

mod filter;
mod listing;
mod session;
mod state;

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toolbay_policy::{CORE_MODULE, Needs};
use toolbay_types::ToolManifest;

use crate::dispatch::{Failure, Scene};
use crate::native::{self, NoArguments, parse};
use crate::{Reply, Tool};

pub(crate) use self::session::warnings;

/// What follows from running a tool.
pub(crate) enum Next {
    Done(Reply),
    /// A call of another tool, which meets the gate in its turn.
    Call(String, Map<String, Value>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ToolExec {
    tool_name: String,
    /// The tool's arguments.
    #[serde(default)]
    args: Map<String, Value>,
}

pub(crate) fn all() -> &'static [Arc<Tool>] {
    const READ_ONLY: bool = true;
    static TOOLS: LazyLock<Vec<Arc<Tool>>> = LazyLock::new(|| {
        vec![
            define::<session::Start>(
                "session_start",
                !READ_ONLY,
                "Starts a piece of work in this workspace: records its issue, branch or project, can load a \
                 persona, and returns a briefing: the context, the persona's instructions, current work and gotchas.",
                ["start working on APP-123", "begin a new task", "set the ticket that I am on"],
            ),
            define::<NoArguments>(
                "session_info",
                READ_ONLY,
                "Shows this window's workspace, project, persona, issue, branch and modules, and any warnings.",
                [
                    "which project is this?",
                    "what ticket am I working on?",
                    "which persona is active?",
                ],
            ),
            define::<NoArguments>(
                "persona_list",
                READ_ONLY,
                "Lists the personas, and which of them this workspace may load.",
                [
                    "which personas are there?",
                    "what roles can I switch to?",
                    "show the available profiles",
                ],
            ),
            define::<session::LoadPersona>(
                "persona_load",
                !READ_ONLY,
                "Switches this workspace to another persona, which changes its tools and what they may touch.",
                ["switch to the reviewer persona", "act as devops", "change my role"],
            ),
            define::<listing::ToolList>(
                "tool_list",
                READ_ONLY,
                "Lists every tool that the persona permits, including those that are not in your tool list.",
                [
                    "what can you do here?",
                    "list all available tools",
                    "which capabilities does this workspace have?",
                ],
            ),
            define::<filter::Find>(
                "context_filter",
                READ_ONLY,
                "Finds the few tools that fit a request, among all that the persona permits, with their schemas for \
                 tool_exec. Also returns the project, issue, branch and the most relevant code.",
                [
                    "which tool should I use for this?",
                    "find the right tools for my request",
                    "is there a tool that can do that?",
                ],
            ),
            define::<filter::Apply>(
                "apply_tool_filter",
                !READ_ONLY,
                "Narrows this workspace's tool list for a while to the tools that fit a request. An empty message \
                 restores it.",
                ["shorten the tool list", "only show the tools for this task", "restore all tools"],
            ),
            define::<ToolExec>(
                "tool_exec",
                !READ_ONLY,
                "Runs any tool that the persona permits, by name.",
                [
                    "run a tool by its name",
                    "call a tool that is not in the list",
                    "invoke a hidden tool with these arguments",
                ],
            ),
            define::<NoArguments>(
                "agent_stats",
                READ_ONLY,
                "Counts this workspace's tool calls, failures, time, skill runs and filter hits, with the totals of all workspaces.",
                ["which tools are used most?", "how often do calls fail?", "show usage statistics"],
            ),
            define::<NoArguments>(
                "workspace_state_export",
                READ_ONLY,
                "Exports this workspace's whole state as one object: session, briefing, listed tools, jobs and statistics.",
                [
                    "export the workspace state",
                    "dump this session for a dashboard",
                    "give me a snapshot of the window's state",
                ],
            ),
        ]
    });
    &TOOLS
}

pub(crate) async fn run(scene: &Scene<'_>, name: &str, arguments: Value) -> Result<Next, Failure> {
    let result = match name {
        "session_start" => session::start(scene, parse(arguments)?).await?,
        "session_info" => session::info(scene),
        "persona_list" => listing::personas(scene),
        "persona_load" => session::load_persona(scene, parse(arguments)?).await?,
        "tool_list" => listing::tools(scene, parse(arguments)?),
        "context_filter" => filter::find(scene, parse(arguments)?).await?,
        "apply_tool_filter" => filter::apply(scene, parse(arguments)?).await?,
        "agent_stats" => state::statistics(scene).await,
        "workspace_state_export" => state::export(scene).await,
        "tool_exec" => {
            return parse(arguments)
                .map(|ToolExec { tool_name, args }| Next::Call(tool_name, args));
        }
        _ => unreachable!("{name} is not in the list of core tools"),
    };
    native::reply(result).map(Next::Done)
}

fn define<Arguments: JsonSchema>(
    name: &str,
    read_only: bool,
    description: &str,
    examples: [&str; 3],
) -> Arc<Tool> {
    // The reports can be found when they are wanted. The rest are always listed.
    let everyday = !matches!(name, "agent_stats" | "workspace_state_export");
    let manifest = ToolManifest {
        read_only,
        everyday,
        ..native::manifest::<Arguments>(name, description, examples)
    };
    Arc::new(Tool::new(CORE_MODULE, &Needs::default(), manifest))
}
