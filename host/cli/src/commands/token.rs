//! `token`.

use std::io::Write;

use serde_json::json;
use toolbay_dispatch::audit::Change;
use toolbay_policy::Places;
use toolbay_server::tokens::{self, Tokens};

use super::Workspace;
use crate::output::{Format, printable, table};

#[derive(clap::Args)]
pub struct Token {
    /// [default: create]
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    workspace: Workspace,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token for one workspace, and print it this once
    Create {
        /// What to call it, such as the client that will have it
        name: Option<String>,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token at once, and its open streams within a second
    Revoke {
        /// Its name, or the token itself
        name: String,
    },
}

fn workspace_of(token: &tokens::Token) -> String {
    token.workspace.as_ref().map_or("default".into(), |folder| folder.display().to_string())
}

fn record(token: &tokens::Token, is_new: bool, places: &Places) {
    let (key, workspace) =
        (format!("tokens.{}.workspace", token.name), Some(workspace_of(token).into()));
    let (before, after) = if is_new { (None, workspace) } else { (workspace, None) };
    if let Err(error) = Change::new(key, before, after).record(places) {
        eprintln!(
            "This is done, but the audit log cannot record it: {error}. Run `toolbay doctor`."
        );
    }
}

impl Token {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let mut tokens = Tokens::of(places);
        match self.action.unwrap_or(Action::Create { name: None }) {
            Action::Create { name } => {
                let (token, secret) = tokens.create(name, self.workspace.hints()?.workspace())?;
                record(&token, true, places);
                let note = format!(
                    "The token {} is for {}. It is not shown again.",
                    token.name,
                    workspace_of(&token)
                );
                writeln!(std::io::stderr(), "{}", printable(&note))?;
                self.format.print(&json!({ "token": secret, "name": token.name, "workspace": workspace_of(&token) }), || secret.clone())
            }
            Action::List => {
                let rows: Vec<_> = tokens
                    .all()
                    .iter()
                    .map(|token| {
                        [
                            token.name.clone(),
                            workspace_of(token),
                            token.created.strftime("%F").to_string(),
                        ]
                    })
                    .collect();
                let data: Vec<_> = rows.iter().map(|[name, workspace, created]| json!({ "name": name, "workspace": workspace, "created": created })).collect();
                self.format.print(&json!({ "tokens": data }), || {
                    table(
                        [["NAME", "WORKSPACE", "CREATED"].map(String::from)]
                            .into_iter()
                            .chain(rows),
                    )
                })
            }
            Action::Revoke { name } => {
                let token = tokens.revoke(&name)?;
                record(&token, false, places);
                self.format.print(&json!({ "revoked": token.name }), || {
                    format!("The token {} is revoked.", token.name)
                })
            }
        }
    }
}
