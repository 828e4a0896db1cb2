//! `server`.

mod add;
mod adopt;
mod approve;
mod login;

use anyhow::{Context, bail};
use serde_json::{Map, Value, json};
use toolbay_manage::server::Removed;
use toolbay_manage::{plain, structure_of};
use toolbay_os::durable;
use toolbay_policy::{Places, Policy, suggestion};
use toolbay_provider_gateway::{ServerAction, ServerFiles, ServerReport};
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use super::Workspace;
use crate::output::{Format, printable, say, table};

#[derive(clap::Subcommand)]
pub enum Server {
    /// Put an MCP server behind the gate, and pin its tools
    Add(add::Add),
    /// Move the servers in an IDE's settings behind the gate
    Adopt(adopt::Adopt),
    /// List the servers, their tools and where they run
    List(Format),
    /// Show a server's new and changed tools, and offer them
    Approve(approve::Approve),
    /// Sign in to a remote server, in a browser
    Login(login::Login),
    /// Stop a server, download it anew if it runs through npx or uvx, and check its tools
    Update {
        /// The server
        name: String,
        #[command(flatten)]
        workspace: Workspace,
    },
    /// Show what a server has printed, and what it was refused
    Logs {
        /// The server
        name: String,
        /// How many of the last lines
        #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
        lines: usize,
        #[command(flatten)]
        format: Format,
    },
    /// Remove a server, with its grants and its sign-in
    Remove {
        /// The server
        name: String,
    },
}

impl Server {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        match self {
            Self::Add(add) => add.run(places),
            Self::Adopt(adopt) => adopt.run(places),
            Self::List(format) => list(places, &format),
            Self::Approve(approve) => approve.run(places),
            Self::Login(login) => login.run(places),
            Self::Update { name, workspace } => {
                say_state(&workspace.administer(places, &name, ServerAction::Update)?)
            }
            Self::Logs { name, lines, format } => logs(places, &name, lines, &format),
            Self::Remove { name } => remove(places, &name),
        }
    }
}

impl Workspace {
    fn administer(
        &self,
        places: &Places,
        name: &str,
        action: ServerAction,
    ) -> anyhow::Result<ServerReport> {
        let request = Request::Server { hints: self.hints()?, name: name.into(), action };
        Client::new(places.clone())?.ask(&request)
    }

    /// What to say if this workspace's list leaves out some tools of these servers.
    fn note_on_unlisted(&self, places: &Places, servers: &[&str]) -> Option<String> {
        let client = Client::new(places.clone()).ok()?;
        let list = structure_of(self.call(&client, "tool_list", Map::new()).ok()?).ok()?;
        let is_left_out = |tool: &&Value| {
            tool["listed"] == false && servers.iter().any(|server| tool["module"] == *server)
        };
        let count = list["tools"].as_array()?.iter().filter(is_left_out).count();
        (count > 0).then(|| {
            format!(
                "The tool list leaves out {count} of the new tools, but context_filter finds them. \
                 If the list is full, raise max_listed_tools under [personas.{}].",
                plain(&list["persona"])
            )
        })
    }
}

/// Says how a check has come out, and fails if the server does not start.
fn say_state(report: &ServerReport) -> anyhow::Result<()> {
    let ServerReport { name, read_only_tools, .. } = report;
    if let Some(failure) = &report.failure {
        bail!(printable(failure));
    }
    let tools = report.tools.unwrap_or(0);
    say(format!(
        "The server {name} works. It has {tools} tool(s), and marks {read_only_tools} as read-only."
    ))?;
    report.problem.iter().try_for_each(say)
}

fn configured(places: &Places, name: &str) -> anyhow::Result<toolbay_policy::Endpoint> {
    let policy = Policy::load(places)?;
    let hint = suggestion(name, policy.servers().map(|(name, _)| name));
    let server = policy.server(name).map(|server| server.endpoint.clone());
    server.with_context(|| {
        format!("there is no server {name}.{hint} `toolbay server list` shows them")
    })
}

fn list(places: &Places, format: &Format) -> anyhow::Result<()> {
    Policy::load(places)?;
    let servers: Vec<ServerReport> = Client::new(places.clone())?.ask(&Request::Servers)?;
    format.print(&json!({ "servers": servers }), || {
        if servers.is_empty() {
            return "There are no servers. `toolbay server adopt CLIENT` moves an IDE's here."
                .into();
        }
        let row = |server: &ServerReport| {
            let kind = server
                .confined
                .map_or("remote", |confined| if confined { "confined" } else { "not confined" });
            [
                server.name.clone(),
                format!("{} ({kind})", server.source),
                server.tools.map_or("not known yet".into(), |tools| tools.to_string()),
                server.personas.join(", "),
                server.running_in.join(", "),
            ]
        };
        let heading = ["NAME", "SOURCE", "TOOLS", "PERSONAS", "RUNS IN"].map(String::from);
        let problems = servers.iter().filter_map(|server| server.problem.as_deref());
        table([heading].into_iter().chain(servers.iter().map(row)))
            + &Vec::from_iter(problems).join("\n")
    })
}

fn remove(places: &Places, name: &str) -> anyhow::Result<()> {
    let Removed { files, credentials } = toolbay_manage::server::remove(name, places)?;
    // The daemon reads the configuration before it answers, and so forgets the server.
    let _ = Client::new(places.clone())?.ask_if_running::<Value>(&Request::Status);
    say(format!("The server {name} is removed."))?;
    if files.data().exists() {
        say(format!("What it has stored stays in {}.", files.data().display()))?;
    }
    credentials.iter().try_for_each(|credential| {
        say(format!("The table [credentials.{credential}] and its secret stay."))
    })
}

fn logs(places: &Places, name: &str, count: usize, format: &Format) -> anyhow::Result<()> {
    configured(places, name)?;
    let files = ServerFiles::of(places, name).log().files();
    let text =
        files.iter().map(|file| durable::read_or_empty(file)).collect::<Result<String, _>>()?;
    let lines: Vec<&str> = text.lines().collect();
    let lines = &lines[lines.len().saturating_sub(count)..];
    format.print(&json!({ "lines": lines }), || match lines {
        [] => format!("The server {name} has printed nothing."),
        lines => lines.join("\n"),
    })
}
