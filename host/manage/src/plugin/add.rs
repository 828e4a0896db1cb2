//! Adding a plugin, with the grants that the user confirms.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use toml_edit::{TableLike, value};
use toolbay_policy::http::HostPattern;
use toolbay_policy::{
    Capability, ConfigFile, HttpTerms, Need, PermissionRequest, Persona, Places, Policy,
};
use toolbay_provider_components::{Inspection, Shipped};

use super::candidate::{Candidate, Operator};
use super::settings::{Setting, check_with};
use super::source::{Source, discard, is_copy};
use crate::personas::chosen_personas;

/// A plugin to add or update.
#[derive(Default)]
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
    /// A file with the public key that must have signed it, now and from now on.
    pub signed_by: Option<PathBuf>,
}

/// What the user has answered for one persona.
pub(super) struct Answers<'a> {
    persona: &'a Persona,
    granted: Vec<PermissionRequest>,
    withheld: Vec<PermissionRequest>,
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
    /// The policy that limits the persona, so that the user was not asked.
    pub policy: Option<PathBuf>,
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
        let (key, name) = (self.signed_by.as_deref(), self.name.as_deref());
        let candidate = Candidate::fetch(&self.source, key, name, &policy, places).await?;
        let Candidate { module: name, plugin, .. } = &candidate;
        self.check_name(&candidate, &policy, shipped)?;
        let personas = self.personas_to_get(name, &policy)?;
        if let Some(credential) = &self.http.credential {
            ensure!(
                policy.credential(credential).is_some(),
                "there is no [credentials.{credential}] table in {}; add it first",
                places.config.display()
            );
        }
        let requests = self.permission_requests(plugin)?;
        let is_for_any_host = requests.iter().any(PermissionRequest::is_for_any_host);
        ensure!(
            !is_for_any_host || self.http.credential.is_none(),
            "it asks for any host, and a credential cannot go to all; name one with --host"
        );
        let settings = self.checked_settings(name, plugin, &policy)?;
        candidate.show(operator)?;

        // The questions come first: the file may be edited while they wait.
        let chosen = policy.personas().filter(|persona| personas.contains(&persona.name));
        let answers = chosen.map(|persona| self.ask(name, persona, &requests, operator));
        let answers = answers.collect::<io::Result<_>>()?;
        self.save(&candidate, settings, answers, &policy, places)
    }

    pub(super) fn ask<'a>(
        &self,
        module: &str,
        persona: &'a Persona,
        requests: &[PermissionRequest],
        operator: &mut impl Operator,
    ) -> io::Result<Answers<'a>> {
        let (mut granted, mut withheld) = (Vec::new(), Vec::<PermissionRequest>::new());
        let is_new = |request: &&PermissionRequest| {
            !request.is_answered_by(persona.grant(module))
                || request.capability() == Capability::Http && self.has_http_terms()
        };
        for request in requests.iter().filter(is_new).cloned() {
            let is_open = persona.limited_by().is_none()
                && (self.yes || !withheld.iter().any(|declined| request.builds_on(declined)));
            let question = format!(
                "May {module} {}, under the persona {}?",
                request.describe(&self.http),
                persona.name
            );
            let is_granted = is_open && (self.yes || operator.confirm(&question)?);
            if is_granted { &mut granted } else { &mut withheld }.push(request);
        }
        Ok(Answers { persona, granted, withheld })
    }

    pub(super) fn save(
        &self,
        candidate: &Candidate,
        settings: Vec<Setting>,
        answers: Vec<Answers<'_>>,
        policy: &Policy,
        places: &Places,
    ) -> anyhow::Result<Added> {
        let name = &candidate.module;
        let mut config = ConfigFile::open(places)?;
        let file = self.write_origin(candidate, config.table(&["plugins", name])?, places)?;
        for Setting { key, value: setting, .. } in settings {
            config.table(&["plugins", name, "settings"])?.insert(&key, value(setting));
        }
        for Answers { persona, granted, .. } in &answers {
            if !persona.has_module(name) {
                config.switch_module(&persona.name, name, true)?;
            }
            for request in granted {
                let table = config.table(&["personas", &persona.name, "grants", name])?;
                request.grant(table, &self.http)?;
            }
        }
        config.save()?;
        discard(policy.plugin(name).path.filter(|before| *before != file), places);

        let change = |Answers { persona, granted, withheld }| PersonaChange {
            persona: persona.name.clone(),
            policy: persona.limited_by().map(Path::to_owned),
            kept: persona.grants.get(name).map(|before| json!(before)),
            granted: granted.iter().map(|request| request.describe(&self.http)).collect(),
            withheld: withheld.iter().map(ToString::to_string).collect(),
        };
        Ok(Added { module: name.clone(), personas: answers.into_iter().map(change).collect() })
    }

    /// Says in its table where the component is, and returns that file.
    fn write_origin(
        &self,
        Candidate { module, source, plugin, .. }: &Candidate,
        table: &mut dyn TableLike,
        places: &Places,
    ) -> anyhow::Result<PathBuf> {
        let spelled = |file: &Path| {
            let file = std::path::absolute(file)?;
            file.to_str().map(value).with_context(|| format!("{} is not UTF-8", file.display()))
        };
        if let Some(key) = &self.signed_by {
            table.insert("signed_by", spelled(key)?);
        }
        match source {
            Source::File(file) => {
                ["source", "digest"].into_iter().for_each(|key| _ = table.remove(key));
                table.insert("path", spelled(file)?);
                Ok(std::path::absolute(file)?)
            }
            Source::Registry { reference, .. } => {
                let copy = places.stored_plugin(module, &plugin.digest["sha256:".len()..]);
                ensure!(is_copy(&copy, places), "a module cannot be named {module:?}; give --name");
                source.copy_to(&copy)?;
                table.remove("path");
                table.insert("source", value(reference));
                table.insert("digest", value(&plugin.digest));
                Ok(copy)
            }
        }
    }

    /// The given settings, if they fit the plugin's schema together with those that it has.
    pub(super) fn checked_settings(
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
        candidate: &Candidate,
        policy: &Policy,
        shipped: &[Shipped],
    ) -> anyhow::Result<()> {
        let (name, known) = (&candidate.module, policy.plugin(&candidate.module));
        let is_free = known.path.is_none() && shipped.iter().all(|shipped| shipped.module != name);
        if is_free || self.name.is_some() {
            return Ok(());
        }
        ensure!(
            candidate.source.is_origin_of(&known),
            "the module {name} is another plugin's; give --name {name} to replace that, with its grants and data, or give another name"
        );
        candidate.check_it_is_the_same_plugin()
    }

    fn personas_to_get(&self, module: &str, policy: &Policy) -> anyhow::Result<Vec<String>> {
        let having = policy.personas().filter(|persona| persona.has_module(module));
        let having: Vec<String> = having.map(|persona| persona.name.clone()).collect();
        let named = if self.personas.is_empty() { &having } else { &self.personas };
        let chosen = chosen_personas(named, policy.default_persona(), policy)?;
        for persona in policy.personas().filter(|persona| chosen.contains(&persona.name)) {
            if let Some(file) = persona.limited_by().filter(|_| !persona.may_have(module)) {
                let (file, persona) = (file.display(), &persona.name);
                bail!(
                    "the policy {file} does not give {module} to the persona {persona}; name one of your own with --persona"
                );
            }
        }
        Ok(chosen)
    }
}
