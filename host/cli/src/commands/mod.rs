//! The commands.

mod analyze;
mod audit;
mod cluster;
mod console;
mod daemon;
mod doctor;
mod filter;
mod import;
mod install;
mod persona;
mod plugin;
mod search;
mod server;
mod setup;
mod stats;
mod token;
mod tools;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use serde_json::{Map, Value};
use toolbay_dispatch::Reply;
use toolbay_manage::structure_of;
use toolbay_os::{Terminal, slashed_lossy};
use toolbay_policy::{Places, paths};
use toolbay_server::protocol::Request;
use toolbay_server::{Client, WorkspaceHints, relay};

use crate::form::ask_on_terminal;
use crate::output::{printable, say};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve MCP on stdio, starting the shared daemon when it is needed
    #[command(visible_alias = "start")]
    Serve {
        /// The window's folder [default: the client's first root, else the working folder]
        #[arg(long, value_name = "DIR")]
        workspace: Option<std::ffi::OsString>,
        /// Bind this window to a persona that its workspace may load, whichever the others have
        #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        persona: Option<String>,
    },
    /// List a workspace's tools, as its IDE sees them
    Tools(tools::List),
    /// Call a tool, under the workspace's persona
    Call(tools::Call),
    /// List, show or switch personas
    Persona(persona::Persona),
    /// Search a workspace's code
    Search(search::Search),
    /// Index a workspace, and show how complete its index is
    Index(search::Index),
    /// Detect a workspace's apps and save them as app_globs, unless it has some
    Init(analyze::Analyze),
    /// Detect a workspace's apps, and add the new ones to its app_globs
    Analyze(analyze::Analyze),
    /// Rank any MCP tool list: {"query": …} lines in, {"tools": [names]} lines out
    Filter(filter::Filter),
    /// Name the Kubernetes clusters that tools may reach
    #[command(subcommand)]
    Cluster(cluster::Cluster),
    /// Put your other MCP servers behind the gate
    #[command(subcommand)]
    Server(server::Server),
    /// Write, test, publish and install plugins
    #[command(subcommand)]
    Plugin(plugin::Plugin),
    /// Make, list and revoke the bearer tokens of HTTP clients
    Token(token::Token),
    /// Add toolbay to an IDE's MCP settings
    Install(install::Install),
    /// Carry over the settings of workspace-mcp or ai-workflow
    Import(import::Import),
    /// Check the whole installation, and say how to fix each fault
    Doctor(doctor::Doctor),
    /// Open a page that shows and steers the daemon
    Console(console::Console),
    /// Print the JSON Schema of config.toml
    Schema,
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Install the embedding model, ONNX Runtime and the Python interpreter
    Setup(setup::Setup),
    /// Show the latest calls and refusals
    Audit(audit::Audit),
    /// Show calls, failures, time, skills and filter hits for each workspace
    Stats(stats::Stats),
    /// Run, inspect or stop the shared daemon
    #[command(subcommand)]
    Daemon(daemon::Daemon),
    /// Parse files for the daemon, which starts this by itself
    #[command(name = toolbay_search::PARSER_COMMAND, hide = true)]
    Parser,
    /// Run another server for the daemon, which starts this by itself
    #[command(name = toolbay_os::SUPERVISOR_COMMAND, hide = true)]
    Supervisor,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        // A parser or a supervisor has no environment to find the home in.
        let places = Places::from_environment;
        match self {
            Self::Serve { workspace, persona } => Ok(relay::serve(
                Client::new(places()?)?,
                WorkspaceHints::of_this_process(workspace.map(PathBuf::from)).with_persona(persona),
            )?),
            Self::Tools(list) => list.run(&Client::new(places()?)?),
            Self::Call(call) => call.run(&Client::new(places()?)?),
            Self::Persona(persona) => persona.run(&Client::new(places()?)?),
            Self::Search(search) => search.run(&Client::new(places()?)?),
            Self::Index(index) => index.run(&Client::new(places()?)?),
            Self::Init(init) => init.run(&places()?, false),
            Self::Analyze(analyze) => analyze.run(&places()?, true),
            Self::Filter(filter) => filter.run(&places()?),
            Self::Cluster(cluster) => cluster.run(&places()?),
            Self::Server(server) => server.run(&places()?),
            Self::Plugin(plugin) => plugin.run(&places()?),
            Self::Token(token) => token.run(&places()?),
            Self::Install(install) => install.run(&places()?),
            Self::Import(import) => import.run(&places()?),
            Self::Doctor(doctor) => doctor.run(&places()?),
            Self::Console(console) => console.run(places()?),
            Self::Schema => say(format!("{:#}", toolbay_policy::schema())),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut <crate::Arguments as clap::CommandFactory>::command(),
                    "toolbay",
                    &mut script,
                );
                Ok(std::io::stdout().write_all(&script)?)
            }
            Self::Setup(setup) => setup.run(&places()?),
            Self::Audit(audit) => audit.run(places()?),
            Self::Stats(stats) => stats.run(&places()?),
            Self::Daemon(daemon) => daemon.run(places()?),
            Self::Parser => Ok(toolbay_search::serve_parser()?),
            Self::Supervisor => Ok(toolbay_os::supervise()?),
        }
    }
}

/// The option of every command that acts on a workspace.
#[derive(clap::Args)]
pub struct Workspace {
    /// The workspace's folder [default: the project of the IDE's terminal, else the working folder]
    #[arg(long, value_name = "DIR", global = true)]
    workspace: Option<PathBuf>,
}

impl Workspace {
    /// Unlike an IDE, a person would rather hear of a wrong folder than get another one.
    fn hints(&self) -> anyhow::Result<WorkspaceHints> {
        if let Some(folder) = &self.workspace {
            ensure!(folder.is_dir(), "--workspace {}: there is no such folder", folder.display());
        }
        Ok(WorkspaceHints::of_this_process(self.workspace.clone()))
    }

    fn call(
        &self,
        client: &Client,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> anyhow::Result<Reply> {
        let request = Request::Call {
            hints: self.hints()?,
            tool: tool.to_owned(),
            arguments,
            persona: None,
            can_ask: Terminal::of_this_process().is_some(),
        };
        client.ask_with_user(&request, ask_on_terminal)
    }

    /// The structured result of a core tool.
    fn query(
        &self,
        client: &Client,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> anyhow::Result<Value> {
        self.call(client, tool, arguments)
            .and_then(structure_of)
            .map_err(|why| anyhow!(printable(&format!("{why:#}"))))
    }
}

/// What the audit log and the statistics call a workspace, whose folder may be gone.
fn recorded_name(given: &Path) -> std::io::Result<String> {
    if given.as_os_str() == "default" {
        return Ok("default".into());
    }
    Ok(slashed_lossy(&paths::resolve(&std::path::absolute(given)?)).into())
}
