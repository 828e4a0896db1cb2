//! `tools` and `call`.

use anyhow::{Context, bail};
use serde_json::{Value, json};
use toolbay_dispatch::Block;
use toolbay_server::Client;
use toolbay_server::protocol::Request;

use super::Workspace;
use crate::output::{Format, plain, printable, table};

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Call {
    /// The tool's name
    tool: String,
    /// Its arguments as a JSON object, or - to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

impl List {
    pub fn run(self, client: &Client) -> anyhow::Result<()> {
        let tools: Vec<Value> = client.ask(&Request::Tools(self.workspace.hints()?))?;
        let row = |tool: &Value| ["name", "module", "description"].map(|key| plain(&tool[key]));
        self.format.print(&json!({ "tools": tools }), || table(tools.iter().map(row)))
    }
}

impl Call {
    pub fn run(self, client: &Client) -> anyhow::Result<()> {
        let text = if self.arguments == "-" {
            std::io::read_to_string(std::io::stdin())?
        } else {
            self.arguments
        };
        let arguments = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .context(r#"the arguments must be a JSON object, such as '{"limit": 5}'"#)?;
        let reply = self.workspace.call(client, &self.tool, arguments)?;

        let is_error = reply.is_error;
        let (blocks, structured) = reply.into_blocks();
        let mut result = json!({ "content": blocks, "isError": is_error });
        let texts: Vec<String> = blocks.into_iter().map(Block::into_text).collect();
        if let Some(structured) = &structured {
            result["structuredContent"] = structured.clone();
        }
        let text = || structured.map_or_else(|| texts.join("\n"), |value| format!("{value:#}"));
        let printed =
            (!is_error || self.format.is_json()).then(|| self.format.print(&result, text));
        if is_error {
            bail!(printable(&texts.join("\n")));
        }
        printed.unwrap_or(Ok(()))
    }
}
