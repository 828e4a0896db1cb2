//! Adding a plugin with the grants that the user confirms, and removing one.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use toml_edit::value;
use toolbay_policy::http::HostPattern;
use toolbay_policy::paths::replace;
use toolbay_policy::{
    Capability, ConfigFile, HttpTerms, Need, PermissionRequest, Places, Policy, suggestion,
};
use toolbay_provider_components::{Inspection, Shipped};

use super::registry::Source;
use super::settings::{Setting, check_with};

/// A plugin to add or update.
pub struct Add {
    /// A `.wasm` file or a registry reference.
    pub source: String,
    /// Its module's name, in place of the plugin's own.
    pub name: Option<String>,
    /// The personas that get it. If empty, those that have it, or else the default persona.
    pub personas: Vec<String>,
    /// Whether to grant all that it asks for, without a question.
    pub yes: bool,
    /// The hosts to grant, in place of those that the plugin asks for.
    pub hosts: Vec<String>,
    /// The terms of its HTTP grants.
    pub http: HttpTerms,
    /// Settings to store, each as `KEY=VALUE`.
    pub settings: Vec<String>,
}

/// The person who decides what a plugin is granted.
pub trait Operator {
    /// Shows the plugin, before any question about it.
    fn show(&mut self, plugin: &Inspection) -> anyhow::Result<()>;
    /// Asks a question, and returns whether the answer is yes.
    fn confirm(&mut self, question: &str) -> io::Result<bool>;
}

/// A plugin that has been added.
pub struct Added {
    /// Its module's name.
    pub module: String,
    /// The personas that have it.
    pub personas: Vec<PersonaChange>,
}

/// What one persona grants an added plugin.
pub struct PersonaChange {
    /// The persona's name.
    pub persona: String,
    /// The grant that the module had before, if any.
    pub kept: Option<Value>,
    /// The new permissions, in words.
    pub granted: Vec<String>,
    /// The permissions that were declined, in words.
    pub withheld: Vec<String>,
}

/// Where the components from registries are kept. No module's name starts with a dot.
fn store(places: &Places) -> PathBuf {
    places.data.join(".plugins")
}

impl Add {
    /// Fetches the plugin, asks about each need that is not granted yet, and saves the configuration.
    pub async fn run(
        self,
        places: &Places,
        shipped: &[Shipped],
        operator: &mut impl Operator,
    ) -> anyhow::Result<Added> {
        let policy = Policy::load(places)
            .context("nothing is added, because the configuration is invalid")?;
        let source = Source::fetch(&self.source).await?;
        let plugin = super::inspect(source.file(), places).await?;
        let added = policy
            .plugin_files()
            .map(|(name, _)| name.to_owned())
            .find(|name| is_update(name, &source, &policy));
        let name = &self.name.clone().or(added).unwrap_or(plugin.name.clone());
        self.check_name(name, &source, &policy, shipped)?;
        let personas = self.chosen_personas(name, &policy)?;
        if let Some(credential) = &self.http.credential {
            ensure!(
                policy.credential(credential).is_some(),
                "there is no [credentials.{credential}] table in {}; add it first",
                places.config.display()
            );
        }
        let requests = self.permission_requests(&plugin)?;
        let is_for_any_host = requests.iter().any(PermissionRequest::is_for_any_host);
        ensure!(
            !is_for_any_host || self.http.credential.is_none(),
            "it asks for any host, and a credential cannot go to all; name one with --host"
        );
        let settings = self.checked_settings(name, &plugin, &policy)?;
        operator.show(&plugin)?;

        // The questions come first: the file may be edited while they wait.
        let mut answers = Vec::new();
        for persona in policy.personas().filter(|persona| personas.contains(&persona.name)) {
            let (mut granted, mut withheld) = (Vec::new(), Vec::<PermissionRequest>::new());
            let is_new = |request: &&PermissionRequest| {
                !request.is_answered_by(persona.grant(name))
                    || request.capability() == Capability::Http && self.has_http_terms()
            };
            for request in requests.iter().filter(is_new).cloned() {
                let is_open = !withheld.iter().any(|declined| request.builds_on(declined));
                let is_granted = self.yes
                    || is_open
                        && operator.confirm(&format!(
                            "May {name} {}, under the persona {}?",
                            request.describe(&self.http),
                            persona.name
                        ))?;
                if is_granted { &mut granted } else { &mut withheld }.push(request);
            }
            answers.push((persona, granted, withheld));
        }

        let mut config = ConfigFile::open(places)?;
        let table = config.table(&["plugins", name])?;
        let path = match &source {
            Source::File(file) => {
                ["source", "digest"].into_iter().for_each(|key| _ = table.remove(key));
                std::path::absolute(file)?
            }
            Source::Registry { reference, download } => {
                let kept = store(places)
                    .join(format!("{name}-{}.wasm", &plugin.digest["sha256:".len()..]));
                ensure!(
                    kept.parent() == Some(&store(places)),
                    "a module cannot be named {name:?}; give --name"
                );
                replace(&kept, std::fs::read(download)?)?;
                table.insert("source", value(reference));
                table.insert("digest", value(&plugin.digest));
                kept
            }
        };
        table.insert("path", value(path.to_str().context("the plugin's path is not UTF-8")?));
        for Setting { key, value: setting, .. } in settings {
            config.table(&["plugins", name, "settings"])?.insert(&key, value(setting));
        }
        for (persona, granted, _) in &answers {
            if !persona.has_module(name) {
                config.switch_module(&persona.name, name, true)?;
            }
            for request in granted {
                request.grant(
                    config.table(&["personas", &persona.name, "grants", name])?,
                    &self.http,
                )?;
            }
        }
        config.save()?;
        discard(policy.plugin(name).path.filter(|before| *before != path), places);

        let personas = answers.into_iter().map(|(persona, granted, withheld)| PersonaChange {
            persona: persona.name.clone(),
            kept: persona.grants.get(name).map(|before| json!(before)),
            granted: granted.iter().map(|request| request.describe(&self.http)).collect(),
            withheld: withheld.iter().map(ToString::to_string).collect(),
        });
        Ok(Added { module: name.clone(), personas: personas.collect() })
    }

    /// The given settings, if they fit the plugin's schema together with those that it has.
    fn checked_settings(
        &self,
        name: &str,
        plugin: &Inspection,
        policy: &Policy,
    ) -> anyhow::Result<Vec<Setting>> {
        let schema = plugin.settings_schema.as_ref();
        let settings = self.settings.iter().map(|given| Setting::parse(given, schema));
        let settings = settings.collect::<anyhow::Result<Vec<_>>>()?;
        if let Some(Err(mismatch)) =
            schema.map(|schema| check_with(name, schema, policy, &settings))
        {
            bail!(
                "nothing is added, because the settings of {name} do not fit: {mismatch}. Give them with \
                 --setting KEY=VALUE; `toolbay plugin inspect` shows which it takes"
            );
        }
        Ok(settings)
    }

    fn permission_requests(&self, plugin: &Inspection) -> anyhow::Result<Vec<PermissionRequest>> {
        let mut needs = plugin.needs.clone();
        if !self.hosts.is_empty() {
            let hosts = self.hosts.iter().cloned().map(HostPattern::try_from);
            needs = needs.with(Need::Http(hosts.collect::<Result<_, _>>()?));
        }
        Ok(PermissionRequest::all_of(&needs))
    }

    /// With new terms, the user is asked again even about a host that is granted.
    fn has_http_terms(&self) -> bool {
        !self.hosts.is_empty() || !self.http.methods.is_empty() || self.http.credential.is_some()
    }

    /// A plugin chooses its own name, and must not get another plugin's grants and data by taking its name.
    fn check_name(
        &self,
        name: &str,
        source: &Source,
        policy: &Policy,
        shipped: &[Shipped],
    ) -> anyhow::Result<()> {
        let is_free = policy.plugin(name).path.is_none()
            && shipped.iter().all(|shipped| shipped.module != name);
        ensure!(
            is_free || self.name.is_some() || is_update(name, source, policy),
            "the module {name} is another plugin's; give --name {name} to replace that, with its grants and data, or give another name"
        );
        Ok(())
    }

    fn chosen_personas(&self, module: &str, policy: &Policy) -> anyhow::Result<Vec<String>> {
        let known = || policy.personas().map(|persona| persona.name.as_str());
        for name in &self.personas {
            ensure!(
                known().any(|known| known == name),
                "there is no persona {name}.{}",
                suggestion(name, known())
            );
        }
        let having = policy
            .personas()
            .filter(|persona| persona.has_module(module))
            .map(|persona| persona.name.clone())
            .collect();
        let choices =
            [self.personas.clone(), having].into_iter().find(|personas| !personas.is_empty());
        Ok(choices.unwrap_or_else(|| vec![policy.default_persona().into()]))
    }
}

/// Whether a module came from the same repository, or the same file.
fn is_update(module: &str, source: &Source, policy: &Policy) -> bool {
    let known = policy.plugin(module);
    match (source, known.source, known.path) {
        (Source::Registry { reference, .. }, Some(before), _) => {
            super::registry::is_same_repository(reference, &before)
        }
        (Source::File(file), None, Some(before)) => {
            file.canonicalize().ok() == before.canonicalize().ok()
        }
        _ => false,
    }
}

/// Deletes a component that came from a registry, and never a file of the user's.
fn discard(file: Option<PathBuf>, places: &Places) {
    let _ = file
        .filter(|file| file.parent() == Some(Path::new(&store(places))))
        .map(std::fs::remove_file);
}

/// Removes an added plugin and its grants. Its data stays.
pub fn remove(name: &str, places: &Places, shipped: &[Shipped]) -> anyhow::Result<()> {
    let mut config = ConfigFile::open(places)?;
    let file = Policy::load(places)?.plugin(name).path;
    ensure!(
        file.is_some(),
        "no plugin {name} has been added; `toolbay plugin list` shows them, and remove_modules takes a shipped one from a persona"
    );
    config.table(&["plugins"])?.remove(name);
    // If it replaced a shipped plugin, the shipped one takes over its personas and grants.
    if shipped.iter().all(|shipped| shipped.module != name) {
        config.remove_from_personas(name);
    }
    config.save()?;
    discard(file, places);
    Ok(())
}
