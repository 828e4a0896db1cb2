//! `plugin add`.

use std::io;

use toolbay_manage::plugin::{self, Added, Operator, PersonaChange};
use toolbay_policy::{HttpTerms, Places};
use toolbay_provider_components::Inspection;
use toolbay_server::protocol::Request;
use toolbay_server::{Client, WorkspaceHints};

use crate::output::{confirm, say};
use crate::providers::SHIPPED;

#[derive(clap::Args)]
pub struct Add {
    /// A .wasm file, which is reloaded when it changes, or a registry reference, which is pinned
    source: String,
    /// Its module's name [default: the plugin's own]
    #[arg(long)]
    name: Option<String>,
    /// A persona that gets it; may be repeated [default: those that have it, else the default persona]
    #[arg(long = "persona", value_name = "NAME")]
    personas: Vec<String>,
    /// Grant all that it asks for, without a question
    #[arg(long, short)]
    yes: bool,
    /// Grant this host, in place of those that it asks for; may be repeated
    #[arg(long = "host", value_name = "HOST")]
    hosts: Vec<String>,
    /// The HTTP methods to grant [default: GET]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    methods: Vec<String>,
    /// A [credentials] table, for the host to attach to the plugin's requests
    #[arg(long, value_name = "NAME")]
    credential: Option<String>,
    /// One of the plugin's own settings; may be repeated
    #[arg(long = "setting", value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

impl Add {
    pub async fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { source, name, personas, yes, hosts, methods, credential, settings } = self;
        let add = plugin::Add {
            source,
            name,
            personas,
            yes,
            hosts,
            http: HttpTerms { methods, credential },
            settings,
        };
        let Added { module, personas } = add.run(places, SHIPPED, &mut Terminal).await?;
        for PersonaChange { persona, kept, granted, withheld } in personas {
            say(format!("The persona {persona} has the module {module}."))?;
            kept.iter().try_for_each(|grant| say(format!("  kept: {grant}")))?;
            granted.iter().try_for_each(|permission| say(format!("  granted: {permission}")))?;
            withheld.iter().try_for_each(|permission| say(format!("  withheld: {permission}")))?;
            if !withheld.is_empty() {
                say(
                    "The tools that need what is withheld are not offered. Add it again to be asked again, or give --yes.",
                )?;
            }
        }
        // This prints the daemon's warnings, such as that another module has a tool's name.
        let _ = Client::new(places.clone())?.ask_if_running::<serde_json::Value>(&Request::Tools(
            WorkspaceHints::of_this_process(None),
        ));
        Ok(())
    }
}

struct Terminal;

impl Operator for Terminal {
    fn show(&mut self, plugin: &Inspection) -> anyhow::Result<()> {
        say(super::describe(plugin))
    }

    fn confirm(&mut self, question: &str) -> io::Result<bool> {
        confirm(question)
    }
}
