//! The provider, and the registration of its tools.

use std::sync::Arc;

use async_trait::async_trait;
use toolbay_dispatch::{
    Failure, Gate, Module, NativeModule, Next, Provider, RESULT_READER, TOOL_RUNNER, ToolCall,
    ToolSpec, Window, Workspace,
};
use toolbay_os::blocking;
use toolbay_policy::{CORE_MODULE, Needs, Policy, Route};
use toolbay_search::Engine;
use toolbay_store::StoreError;

use crate::examples::Examples;
use crate::ranking::Ranker;
use crate::request::{Request, Sources};
use crate::{filter_tools, listing, reports, results, session};

/// Provides the module `core`.
pub struct Session {
    module: Arc<NativeModule<Request>>,
    gate: Gate,
    sources: Arc<Sources>,
    ranker: Arc<Ranker>,
}

impl Session {
    /// The tool filter ranks with `engine`.
    pub fn new(gate: &Gate, engine: Arc<Engine>, sources: Sources) -> Self {
        let ranker = Ranker::new(engine, gate.places().clone(), sources.workflows.clone()).into();
        Self { module: module().into(), gate: gate.clone(), sources: sources.into(), ranker }
    }

    /// Forgets what the filter has learned in a workspace, and returns how many examples that were.
    pub async fn forget_examples(&self, workspace: Arc<Workspace>) -> Result<usize, StoreError> {
        let places = self.gate.places().clone();
        blocking(move || workspace.local::<Examples>().forget(&places, &workspace)).await
    }
}

#[async_trait]
impl Provider for Session {
    fn list(&self, _: &Policy) -> Vec<Arc<dyn Module>> {
        vec![self.module.clone()]
    }

    async fn run(&self, call: ToolCall) -> Result<Next, Failure> {
        let (gate, sources, ranker) =
            (self.gate.clone(), self.sources.clone(), self.ranker.clone());
        self.module
            .run(call, |context, rights| Request {
                gate,
                sources,
                ranker,
                context,
                rights: rights.into(),
            })
            .await
    }

    /// Only the model's own choices count, not the steps of a skill or a job.
    fn note_call(&self, window: &Window, tool: &str) {
        let is_core = self.module.tools().into_iter().flatten().any(|own| own.name == tool);
        let is_step = window.caller.route != Route::Direct;
        if is_core || is_step || !self.gate.last_config().filter().learn {
            return;
        }
        let examples = window.workspace.local::<Examples>();
        if let Some(message) = examples.message_before(window, tool) {
            examples.learn(tool.into(), message);
            // An example that cannot be stored still counts until the daemon stops.
            tokio::spawn(blocking(move || examples.save()));
        }
    }
}

fn module() -> NativeModule<Request> {
    let mut module = NativeModule::new(CORE_MODULE, Needs::default());

    let spec = ToolSpec::new(
        "session_start",
        "Starts work: records its issue, branch or project, and returns a briefing with \
         instructions, current work and gotchas.",
    )
    .examples(["start working on APP-123", "begin a new task", "set the ticket that I am on"]);
    module.add(spec.everyday(), session::start);

    let spec = ToolSpec::new(
        "session_info",
        "Shows this window's workspace, project, persona, issue, branch and modules, and any \
         warnings.",
    )
    .examples([
        "which project is this?",
        "what ticket am I working on?",
        "which persona is active?",
    ]);
    module.add(spec.read_only().everyday(), session::info);

    let spec = ToolSpec::new("persona_list", "Lists the personas, and which may be loaded here.")
        .examples([
            "which personas are there?",
            "what roles can I switch to?",
            "show the available profiles",
        ]);
    module.add(spec.read_only().everyday(), listing::personas);

    let spec = ToolSpec::new(
        "persona_load",
        "Switches this workspace to another persona, which changes its tools and what they may \
         touch.",
    )
    .examples(["switch to the reviewer persona", "act as devops", "change my role"]);
    module.add(spec.everyday(), session::load_persona);

    let spec = ToolSpec::new(
        "tool_list",
        "Lists every tool that the persona permits, also those not in your tool list.",
    )
    .examples([
        "what can you do here?",
        "list all available tools",
        "which capabilities does this workspace have?",
    ]);
    module.add(spec.read_only().everyday(), listing::tools);

    let spec = ToolSpec::new(
        "context_filter",
        "Finds the tools that fit a request, listed or not, with their schemas for tool_exec. \
         Also returns the issue and relevant code.",
    )
    .examples([
        "which tool should I use for this?",
        "find the right tools for my request",
        "is there a tool that can do that?",
    ]);
    module.add(spec.read_only().everyday(), filter_tools::find);

    let spec = ToolSpec::new(
        "apply_tool_filter",
        "Narrows this workspace's tool list for a while to the tools that fit a request. An \
         empty message restores it.",
    )
    .examples([
        "shorten the tool list",
        "only show the tools for this task",
        "restore all tools",
    ]);
    module.add(spec.everyday(), filter_tools::apply);

    let spec = ToolSpec::new(TOOL_RUNNER, "Runs any tool that the persona permits, by name.")
        .examples([
            "run a tool by its name",
            "call a tool that is not in the list",
            "invoke a hidden tool with these arguments",
        ]);
    module.add(spec.everyday(), listing::exec);

    let spec = ToolSpec::new(
        "agent_stats",
        "Counts this workspace's tool calls, failures, time, skill runs and filter hits, with \
         the totals of all workspaces.",
    )
    .examples([
        "which tools are used most?",
        "how often do calls fail?",
        "show usage statistics",
    ]);
    module.add(spec.read_only(), reports::statistics);

    let spec = ToolSpec::new(
        "workspace_state_export",
        "Exports this workspace's whole state as one object: session, briefing, listed tools, \
         jobs and statistics.",
    )
    .examples([
        "export the workspace state",
        "dump this session for a dashboard",
        "give me a snapshot of the window's state",
    ]);
    module.add(spec.read_only(), reports::export);

    let spec = ToolSpec::new(RESULT_READER, "Returns the next part of a result that was cut.")
        .examples([
            "the result was cut off",
            "continue the truncated result",
            "next part of that result",
        ]);
    module.add(spec.read_only(), results::read);

    module
}
