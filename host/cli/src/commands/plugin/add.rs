//! `plugin add`, `update` and `sync`.

use std::io;
use std::path::PathBuf;

use anyhow::ensure;
use toolbay_manage::plugin::{self, Added, Operator, PersonaChange, Synced, Update};
use toolbay_policy::{HttpTerms, Places, Policy};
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
    /// A cosign public key that must have signed it, and every later version
    #[arg(long, value_name = "FILE")]
    signed_by: Option<PathBuf>,
}

impl Add {
    pub async fn run(self, places: &Places) -> anyhow::Result<()> {
        let Self { source, name, personas, yes, hosts, methods, credential, settings, signed_by } =
            self;
        let add = plugin::Add {
            source,
            name,
            personas,
            yes,
            hosts,
            http: HttpTerms { methods, credential },
            settings,
            signed_by,
        };
        report(add.run(places, SHIPPED, &mut Terminal).await?)?;
        show_warnings(places)
    }
}

/// With no names, it updates each of the user's own plugins that is from a registry.
pub async fn update(mut names: Vec<String>, yes: bool, places: &Places) -> anyhow::Result<()> {
    if names.is_empty() {
        let policy = Policy::load(places)?;
        let is_own = |name: &&str| {
            policy.plugin(name).source.is_some() && policy.policy_with(name).is_none()
        };
        names.extend(policy.plugin_files().map(|(name, _)| name).filter(is_own).map(String::from));
    }
    if names.is_empty() {
        return say("You have added no plugin from a registry.");
    }
    let mut failures = Vec::new();
    for name in names {
        match plugin::update(&name, yes, places, &mut Terminal).await {
            Ok(Update::Current) => say(format!("{name} is up to date."))?,
            Ok(Update::NoTag) => say(format!("{name} has no tag to follow. Add it by one."))?,
            Ok(Update::Declined) => say(format!("{name} stays as it is."))?,
            Ok(Update::Done(added)) => {
                say(format!("{name} is updated."))?;
                report(added)?;
            }
            Err(why) => failures.push(format!("{name} is not updated: {why:#}")),
        }
    }
    ensure!(failures.is_empty(), failures.join("\n"));
    show_warnings(places)
}

pub async fn sync(places: &Places) -> anyhow::Result<()> {
    let outcomes = plugin::sync(places).await?;
    if outcomes.is_empty() {
        return say("The configuration pins no plugin by source and digest.");
    }
    let mut failures = Vec::new();
    for (name, outcome) in outcomes {
        match outcome {
            Ok(Synced::Present) => say(format!("{name} is here already."))?,
            Ok(Synced::Fetched(reference)) => say(format!("Fetched {name} from {reference}."))?,
            Err(why) => failures.push(format!("{name} is not fetched: {why:#}")),
        }
    }
    ensure!(failures.is_empty(), failures.join("\n"));
    show_warnings(places)
}

fn report(Added { module, personas }: Added) -> anyhow::Result<()> {
    for PersonaChange { persona, kept, granted, withheld, policy } in personas {
        say(format!("The persona {persona} has the module {module}."))?;
        kept.iter().try_for_each(|grant| say(format!("  kept: {grant}")))?;
        granted.iter().try_for_each(|permission| say(format!("  granted: {permission}")))?;
        withheld.iter().try_for_each(|permission| say(format!("  withheld: {permission}")))?;
        if !withheld.is_empty() {
            let way = policy
                .map_or("Add it again to be asked again, or give --yes".into(), |file| {
                    format!("Only the policy {} can grant it", file.display())
                });
            say(format!("The tools that need what is withheld are not offered. {way}."))?;
        }
    }
    Ok(())
}

/// Prints those of a running daemon, such as that another module has a tool's name.
fn show_warnings(places: &Places) -> anyhow::Result<()> {
    let tools = Request::Tools(WorkspaceHints::of_this_process(None));
    let _ = Client::new(places.clone())?.ask_if_running::<serde_json::Value>(&tools);
    Ok(())
}

struct Terminal;

impl Operator for Terminal {
    fn show(&mut self, plugin: &Inspection) -> anyhow::Result<()> {
        say(super::describe(plugin))
    }

    fn show_changes(&mut self, module: &str, changes: &[String]) -> anyhow::Result<()> {
        say(format!("{module} has changed:\n  {}", changes.join("\n  ")))
    }

    fn confirm(&mut self, question: &str) -> io::Result<bool> {
        confirm(question)
    }
}
