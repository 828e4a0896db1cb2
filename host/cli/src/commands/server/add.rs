//! `server add`.

use toolbay_manage::server::{self, NewGrant};
use toolbay_policy::{Access, Places};
use toolbay_provider_gateway::ServerAction;

use super::{Workspace, say_state};
use crate::output::say;

#[derive(clap::Args)]
pub struct Add {
    /// Its module's name, with which its tools' names start
    name: String,
    /// Its program and arguments. Put -- before them
    #[arg(required_unless_present = "url", conflicts_with = "url")]
    command: Vec<String>,
    /// Where it serves streamable HTTP, in place of a command
    #[arg(long)]
    url: Option<String>,
    /// A [credentials] table, which is sent to that URL
    #[arg(long, value_name = "NAME", requires = "url")]
    credential: Option<String>,
    /// A variable for its process; may be repeated
    #[arg(long = "env", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// A variable that holds a credential's secret; may be repeated
    #[arg(long = "secret", value_name = "NAME=CREDENTIAL")]
    secrets: Vec<String>,
    /// A persona that gets it; may be repeated [default: the default persona]
    #[arg(long = "persona", value_name = "NAME")]
    personas: Vec<String>,
    /// Offer all its tools, and not only those that it marks read-only
    #[arg(long)]
    all_tools: bool,
    /// A folder that it may read, relative to each workspace or absolute; may be repeated
    #[arg(long, value_name = "DIR")]
    read: Vec<String>,
    /// A folder that it may write; may be repeated
    #[arg(long, value_name = "DIR")]
    write: Vec<String>,
    /// A host that it may reach, such as localhost:3000 or *; may be repeated
    #[arg(long = "host", value_name = "HOST")]
    hosts: Vec<String>,
    /// Run it with all of your own authority
    #[arg(long, conflicts_with_all = ["url", "read", "write", "hosts"])]
    no_confine: bool,
    #[command(flatten)]
    workspace: Workspace,
}

impl Add {
    pub fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { name, command, url, credential, variables, secrets, personas, .. } = self;
        let grant = NewGrant {
            server: if self.all_tools { Access::Write } else { Access::Read },
            read: self.read.into_iter().collect(),
            write: self.write.into_iter().collect(),
            hosts: self.hosts.into_iter().collect(),
        };
        let confine = !self.no_confine;
        let add = server::Add {
            name: name.clone(),
            command,
            url,
            credential,
            variables,
            secrets,
            confine,
            personas,
            grant,
        };
        let personas = add.run(places)?;
        say(format!(
            "The server {name} is in {}, for: {}.",
            places.config.display(),
            personas.join(", ")
        ))?;
        let report = self.workspace.administer(places, &name, ServerAction::Check)?;
        say_state(&report)?;
        if !self.all_tools && report.tools > Some(report.read_only_tools) {
            let persona = &personas[0];
            say(format!(
                "To offer the others too, set server = \"write\" under [personas.{persona}.grants.{name}]."
            ))?;
        }
        self.workspace.note_on_unlisted(places, &[&name]).iter().try_for_each(say)
    }
}
