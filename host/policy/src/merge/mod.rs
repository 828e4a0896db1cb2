//! Making one [`Policy`] of the files of a configuration, each on top of those before it.

mod modules;
mod personas;
mod settings;
mod workspaces;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::settings::Settings;
use crate::config::{Config, ConfigError, Mistake, Source};
use crate::entries::Defaults;
use crate::layers::{Layer, Level};
use crate::narrowing::RejectedKeys;
use crate::references::check_module_names;
use crate::{FolderTracker, OwnFiles, Persona, Places, Policy, paths, shipped};

/// A policy in the making.
struct Merge<'a> {
    policy: Policy,
    places: &'a Places,
    /// Every module that has a table in some file, or needs none.
    modules: Vec<String>,
    /// The `[credentials]` and `[clusters]` tables, by kind and name, with the file that has each.
    tables: HashMap<(&'static str, String), PathBuf>,
    settings: settings::Tables,
}

pub(crate) fn merge(
    layers: Vec<Layer>,
    places: &Places,
    folders: &mut FolderTracker,
) -> Result<Policy, ConfigError> {
    let mut configs: Vec<Config> = layers.iter().map(Layer::parse).collect::<Result<_, _>>()?;
    let mut merge = Merge::new(&configs, places);
    merge.policy.layers.clone_from(&layers);
    // These come first, because a policy may leave them to each user.
    for (layer, config) in layers.iter().zip(&mut configs) {
        merge.add_sign_ins(layer, config).map_err(|mistake| layer.blame(mistake))?;
    }
    for (layer, config) in layers.iter().zip(configs) {
        merge.add(layer, config, folders).map_err(|mistake| layer.blame(mistake))?;
        merge.add_settings(layer)?;
    }
    merge.warn_of_ignored_entries();

    let mut policy = merge.policy;
    policy.own_files = own_files(&policy, places).into();
    let configured: HashSet<&Path> = policy.workspaces.iter().map(|it| &*it.written).collect();
    folders.retain(|path| configured.contains(path));
    Ok(policy)
}

impl<'a> Merge<'a> {
    fn new(configs: &[Config], places: &'a Places) -> Self {
        let personas = Persona::shipped();
        let names: Vec<String> = personas.keys().cloned().collect();
        let defaults = Defaults { persona: names[0].clone(), switch_to: Some(names), set_by: None };
        let modules = configs.iter().flat_map(|it| it.plugins.keys().chain(it.servers.keys()));
        let modules = modules.map(|name| name.get_ref()).chain(shipped::MODULES.keys());
        Self {
            policy: Policy::with_only(personas, &defaults, places),
            places,
            modules: modules.cloned().collect(),
            tables: HashMap::new(),
            settings: settings::Tables::default(),
        }
    }

    fn add(
        &mut self,
        layer: &Layer,
        config: Config,
        folders: &mut FolderTracker,
    ) -> Result<(), Mistake> {
        if let Some(named) = config.policy.as_ref().filter(|_| layer.level != Level::User) {
            return Err(Mistake::at(named, "a policy cannot name another. Remove this key."));
        }
        check_module_names(&config)?;
        self.add_plugins(layer, config.plugins)?;
        self.add_servers(layer, config.servers)?;
        self.add_sources(layer, config.sources);

        let mut decided = self.add_personas(layer, config.personas)?;
        decided.extend(self.add_defaults(layer, config.default_persona, config.switch_to)?);
        decided.extend(self.add_workspaces(layer, config.workspaces, folders)?);
        if layer.level != Level::User {
            let personas = self.policy.personas.iter_mut();
            for (_, persona) in personas.filter(|(name, _)| decided.contains(*name)) {
                Arc::make_mut(persona).limit_by(&layer.file);
            }
        }
        Ok(())
    }

    fn add_sign_ins(&mut self, layer: &Layer, config: &mut Config) -> Result<(), Mistake> {
        let locate = |path: &Path| layer.locate(path);
        for (name, table) in std::mem::take(&mut config.credentials) {
            let credential = table.resolve(&name, locate)?;
            if self.claim(layer, "credentials", name.get_ref()) {
                self.policy.credentials.insert(name.into_inner(), credential.into());
            }
        }
        for (name, table) in std::mem::take(&mut config.clusters) {
            let cluster = table.resolve(&name, locate)?;
            if self.claim(layer, "clusters", name.get_ref()) {
                self.policy.clusters.push(cluster.into());
            }
        }
        Ok(())
    }

    /// Whether this is the first file to have a table.
    fn claim(&mut self, layer: &Layer, kind: &'static str, name: &str) -> bool {
        let entry = self.tables.entry((kind, name.into()));
        let first = entry.or_insert_with(|| layer.file.clone()).clone();
        if first != layer.file {
            self.overrule(layer, &format!("[{kind}.{name}]"), &first, "has that table");
        }
        first == layer.file
    }

    fn lacks(&self, (kind, name): (&'static str, &str)) -> bool {
        !self.tables.contains_key(&(kind, name.into()))
    }

    /// Warns that something in a file has no effect. `reason` follows the policy's name.
    fn overrule(&mut self, layer: &Layer, what: &str, policy: &Path, reason: &str) {
        let (file, policy) = (layer.file.display(), policy.display());
        let warning = format!("{what} in {file} is ignored, because the policy {policy} {reason}.");
        self.policy.overruled.push(warning.clone());
        self.policy.warnings.push(warning);
    }

    /// The same for the keys of a table that would widen a policy. The top level has no name.
    fn overrule_keys(&mut self, layer: &Layer, table: &str, policy: &Path, rejected: RejectedKeys) {
        for key in rejected.0 {
            let what = format!("{table}.{key}");
            self.overrule(layer, what.trim_start_matches('.'), policy, "does not allow it");
        }
    }

    fn warn(&mut self, warning: String) {
        self.policy.warnings.push(warning);
    }
}

fn own_files(policy: &Policy, places: &Places) -> OwnFiles {
    fn spelled<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
        files.flat_map(|file| paths::spellings(file)).collect()
    }
    let secrets = policy.credentials.values().filter_map(|credential| match &credential.source {
        Source::File(file) => Some(file),
        Source::Variable(_) | Source::Keychain(_) => None,
    });
    let secrets = secrets.chain(policy.clusters.iter().flat_map(|cluster| &cluster.kubeconfig));
    let Places { config, system_policy: _, data, state, cache, run, assets } = places;

    let policies = policy.layers.iter().filter(|layer| layer.level != Level::User);
    let keys = policy.plugins.values().flat_map(|plugin| &plugin.signed_by);
    let keys = keys.chain(policy.sources.iter().flat_map(|sources| &sources.signed_by));
    let guarded = spelled(policies.map(|layer| &layer.file).chain(keys));

    let programs = policy.servers.values().flat_map(|server| server.program_files());
    let programs: Vec<PathBuf> = programs.chain(std::env::current_exe()).collect();
    let components = policy.plugins.values().flat_map(|plugin| &plugin.path);
    let frozen = spelled(components.chain(policy.settings.programs()).chain(&programs));
    OwnFiles {
        hidden: spelled(secrets.chain([config, data, state, cache, run, assets])),
        frozen: [frozen, guarded.clone()].concat(),
        guarded,
    }
}
