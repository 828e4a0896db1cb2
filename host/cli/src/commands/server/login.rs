//! `server login`.

use std::process::{Command, Stdio};

use anyhow::bail;
use toolbay_os::{opener, own_environment};
use toolbay_policy::{Endpoint, Places};
use toolbay_provider_gateway::{self as gateway, ServerAction, ServerFiles};

use super::{Workspace, configured, say_state};
use crate::output::say;

#[derive(clap::Args)]
pub struct Login {
    /// The server
    name: String,
    /// Only print the address of the sign-in page
    #[arg(long)]
    no_open: bool,
    /// The app that you have registered, for a service that registers none by itself
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The port in that app's redirect URI, http://127.0.0.1:PORT/callback [default: any]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    workspace: Workspace,
}

impl Login {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { name, no_open, client_id, port, workspace } = self;
        let url = match configured(places, &name)? {
            Endpoint::Remote(remote) if remote.credential.is_none() => remote.url,
            Endpoint::Remote(_) => bail!(
                "{name} has a credential; take that out of [servers.{name}] to sign in instead"
            ),
            Endpoint::Local(_) => {
                bail!("{name} is a local server, which gets its secrets through env")
            }
        };
        let login = gateway::Login {
            files: ServerFiles::of(places, &name),
            url,
            client_id,
            port: port.unwrap_or(0),
            environment: own_environment().collect(),
        };
        tokio::runtime::Runtime::new()?.block_on(login.run(|page| {
            let _ = say(format!("Sign in to {name} on this page:\n{page}"));
            if !no_open {
                // With no browser, the address is all that is needed.
                let mut opener = std::env::var_os("BROWSER").map_or_else(opener, Command::new);
                opener
                    .arg(page.as_str())
                    .stdin(Stdio::null())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                let _ = opener.spawn();
            }
        }))?;
        say("You are signed in.")?;
        say_state(&workspace.administer(places, &name, ServerAction::Restart)?)
    }
}
