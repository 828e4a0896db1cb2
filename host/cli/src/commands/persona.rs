//! `persona`.

use serde_json::{Map, Value};
use toolbay_dispatch::Explanation;
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use super::Workspace;
use crate::output::{Format, fields, plain, table};

#[derive(clap::Args)]
pub struct Persona {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the personas, marking the workspace's with *
    List,
    /// Show a persona's modules, grants and denied paths
    Show {
        /// The persona [default: the workspace's]
        name: Option<String>,
    },
    /// Say why a tool is or is not available in the workspace
    Explain {
        /// The tool's name
        tool: String,
    },
    /// Switch the workspace, and every window on it, to another persona
    Use {
        /// The persona
        name: String,
    },
}

impl Persona {
    pub fn run(self, client: &Client) -> anyhow::Result<()> {
        let Self { action, workspace, format } = self;
        match action {
            Action::List => {
                let list = workspace.query(client, "persona_list", Map::new())?;
                let row = |persona: &Value| {
                    let mark = if persona["name"] == list["current"] { "*" } else { " " };
                    let locked =
                        if persona["loadable"] == true { "" } else { "(not loadable here)" };
                    [
                        format!("{mark} {}", plain(&persona["name"])),
                        plain(&persona["description"]),
                        locked.into(),
                    ]
                };
                let personas = list["personas"].as_array().into_iter().flatten();
                format.print(&list, || table(personas.map(row)) + &plain(&list["toolbay_notice"]))
            }
            Action::Show { name } => {
                let persona: Value = client.ask(&Request::Persona(workspace.hints()?, name))?;
                format.print(&persona, || fields(&persona))
            }
            Action::Explain { tool } => {
                let why: Explanation = client.ask(&Request::Explain(workspace.hints()?, tool))?;
                let verdict = if why.available { "available" } else { "not available" };
                format.print(&why, || {
                    format!("{} is {verdict} here.\n{}", why.tool, why.reasons.join("\n"))
                })
            }
            Action::Use { name } => {
                let session = workspace.query(
                    client,
                    "persona_load",
                    Map::from_iter([("persona_name".into(), name.into())]),
                )?;
                format.print(&session, || fields(&session))
            }
        }
    }
}
