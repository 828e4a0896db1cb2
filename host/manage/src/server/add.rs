//! Adding one server, and removing one.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use serde_json::{Map, json};
use toolbay_policy::{ConfigFile, Places, Policy, is_script, suggestion};
use toolbay_provider_gateway::ServerFiles;

use super::draft::{Draft, NewGrant};
use crate::personas::chosen_personas;

/// A server to add.
pub struct Add {
    /// Its module's name.
    pub name: String,
    /// Its program and arguments, unless it has a URL.
    pub command: Vec<String>,
    /// Its endpoint, unless it has a command.
    pub url: Option<String>,
    /// The `[credentials]` table that is sent there.
    pub credential: Option<String>,
    /// Its variables, each as `NAME=VALUE`.
    pub variables: Vec<String>,
    /// Those that hold secrets, each as `NAME=CREDENTIAL`.
    pub secrets: Vec<String>,
    /// False runs it with all of the user's authority.
    pub confine: bool,
    /// The personas that get it. If empty, the default one.
    pub personas: Vec<String>,
    /// What they grant it.
    pub grant: NewGrant,
}

impl Add {
    /// Saves the configuration, and returns the personas that have the server.
    pub fn run(self, places: &Places) -> anyhow::Result<Vec<String>> {
        let mut config = ConfigFile::open(places)?;
        let (policy, name) = (config.policy()?, &self.name);
        ensure!(
            policy.server(name).is_none(),
            "there is a server {name} already; edit [servers.{name}] in {}, or remove it first",
            places.config.display()
        );
        let personas = chosen_personas(&self.personas, policy.default_persona(), &policy)?;
        let plain = self
            .variables
            .iter()
            .map(|given| pair(given).map(|(name, value)| (name, json!(value))));
        let secret = self
            .secrets
            .iter()
            .map(|given| pair(given).map(|(name, it)| (name, json!({ "credential": it }))));
        let env = plain.chain(secret).collect::<anyhow::Result<Map<_, _>>>()?;
        let words =
            self.command.iter().enumerate().map(|(position, word)| anchored(word, position == 0));
        let words = words.collect::<anyhow::Result<Vec<_>>>()?;
        let table = json!({
            "command": words.first(),
            "args": words.get(1..),
            "env": env,
            "confine": (!self.confine).then_some(false),
            "url": self.url,
            "credential": self.credential,
        });
        let table = serde_json::from_value(table)?;
        let draft = Draft { name: self.name, table, grant: self.grant, credentials: Vec::new() };
        draft.insert(&mut config, &personas)?;
        config.save()?;
        Ok(personas)
    }
}

fn pair(given: &str) -> anyhow::Result<(String, &str)> {
    let (name, value) =
        given.split_once('=').with_context(|| format!("write {given:.40}=VALUE"))?;
    Ok((name.into(), value))
}

/// A server does not start in this folder, so its program and its script get their whole paths.
fn anchored(word: &str, is_program: bool) -> anyhow::Result<String> {
    let path = Path::new(word);
    let is_file = path.is_file()
        && if is_program { word.contains(std::path::is_separator) } else { is_script(path) };
    Ok(if is_file { std::path::absolute(path)?.display().to_string() } else { word.into() })
}

/// What is left of a removed server.
pub struct Removed {
    /// Where its data is.
    pub files: ServerFiles,
    /// The names of the credentials that it used. Something else may use them too.
    pub credentials: Vec<String>,
}

/// Removes a server with its grants, its definitions and its sign-in. Its private folders stay.
pub fn remove(name: &str, places: &Places) -> anyhow::Result<Removed> {
    let mut config = ConfigFile::open(places)?;
    let policy = Policy::load(places)?;
    let hint = suggestion(name, policy.servers().map(|(name, _)| name));
    // The file is asked too, because a policy may have the table ignored.
    let table = config.document.get("servers").and_then(|servers| servers.get(name));
    ensure!(
        policy.server(name).is_some() || table.is_some(),
        "there is no server {name}.{hint} `toolbay server list` shows them"
    );
    if let Some(file) = policy.policy_with(name) {
        bail!(
            "{name} is a server of the policy {}; remove_modules takes it from a persona",
            file.display()
        );
    }
    config.remove_server(name)?;
    config.save()?;
    let files = ServerFiles::of(places, name);
    files
        .forget()
        .context("it is out of the configuration, but its sign-in and log cannot be deleted")?;
    let used = policy.server(name).into_iter().flat_map(|server| server.credentials());
    Ok(Removed { files, credentials: used.map(str::to_owned).collect() })
}
