//! One reading of the configuration, checked and with every name resolved.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use toolbay_os::{System, is_same_name};

use crate::config::{
    AiSettings, CapsuleSettings, Cluster, ConfigError, Credential, DaemonSettings, FilterSettings,
    PluginSettings, SearchSettings, ServerSettings, Source, Sources, tool_prefix,
};
use crate::entries::{Defaults, Entry};
use crate::layers::{self, Layer, Level};
use crate::merge::{Settings, merge};
use crate::{CORE_MODULE, FolderTracker, Persona, Places, paths, shipped};

/// Everything that the user's configuration says, with the policies above it.
#[derive(Debug)]
pub struct Policy {
    pub(crate) file: PathBuf,
    /// What it was read from. There are none if it only stands in for a valid configuration.
    pub(crate) layers: Vec<Layer>,
    /// The team's policy that the user's file names, while a file is at fault.
    awaited: Option<PathBuf>,
    pub(crate) personas: IndexMap<String, Arc<Persona>>,
    /// For each level.
    pub(crate) defaults: [Defaults; 3],
    pub(crate) workspaces: Vec<Entry>,
    pub(crate) own_files: Arc<OwnFiles>,
    pub(crate) credentials: IndexMap<String, Arc<Credential>>,
    pub(crate) clusters: Vec<Arc<Cluster>>,
    pub(crate) plugins: IndexMap<String, PluginSettings>,
    pub(crate) servers: IndexMap<String, Arc<ServerSettings>>,
    /// The policy that has a server's table, for each server that is not the user's own.
    pub(crate) server_policies: IndexMap<String, PathBuf>,
    pub(crate) sources: Vec<Sources>,
    pub(crate) settings: Settings,
    pub(crate) warnings: Vec<String>,
    /// Those of the warnings that are about what a policy overrules.
    pub(crate) overruled: Vec<String>,
}

/// The files that give toolbay its authority, in all their spellings. No grant covers them.
#[derive(Debug, Clone, Default)]
pub struct OwnFiles {
    /// Configuration, state, caches and credentials: never read or written.
    pub hidden: Vec<PathBuf>,
    /// The program, its plugins, its model and the guarded files: never written.
    pub frozen: Vec<PathBuf>,
    /// Policies and signers' keys: not changed by git either.
    pub guarded: Vec<PathBuf>,
}

impl Policy {
    /// Reads the configuration file and its policies. Without one, the defaults apply.
    pub fn load(places: &Places) -> Result<Self, ConfigError> {
        Self::read(places, &[], &mut FolderTracker::default())
    }

    /// The same with this text in the configuration file.
    pub fn parse(text: &str, places: &Places) -> Result<Self, ConfigError> {
        let user = Layer::of_user(text.into(), places);
        Self::read(places, &[&user], &mut FolderTracker::default())
    }

    /// Reads the files again, for a process that goes on to follow the configured folders.
    ///
    /// A file that is at fault counts as it was last read, so that the others still take effect.
    /// Where that is not possible, nothing is granted. The error is the first fault.
    pub fn reload(
        &self,
        places: &Places,
        folders: &mut FolderTracker,
    ) -> (Self, Option<ConfigError>) {
        let (mut stand_ins, mut first_fault) = (Vec::<&Layer>::new(), None::<ConfigError>);
        loop {
            let fault = match Self::read(places, &stand_ins, folders) {
                Ok(policy) if first_fault.is_none() => return (policy, None),
                Ok(policy) => {
                    return (policy.protecting_pending_policy(named_policy(places)), first_fault);
                }
                Err(fault) => fault,
            };
            // A team's policy that has never been valid is a fault of the file that names it.
            let is_known = self.layers.iter().any(|layer| layer.file == fault.file);
            let file = if is_known || fault.file == places.system_policy {
                &fault.file
            } else {
                &self.file
            };
            let is_unused = stand_ins.iter().all(|layer| layer.file != *file);
            let last_valid = self.layers.iter().find(|layer| is_unused && layer.file == *file);
            first_fault.get_or_insert(fault);
            match last_valid {
                Some(layer) => stand_ins.push(layer),
                None => return (Self::granting_nothing(places), first_fault),
            }
        }
    }

    /// The same configuration, with its entries where `folders` finds them now.
    pub fn relocated(&self, places: &Places, folders: &mut FolderTracker) -> Option<Self> {
        let layers = Some(self.layers.clone()).filter(|_| !self.grants_nothing())?;
        Some(merge(layers, places, folders).ok()?.protecting_pending_policy(self.awaited.clone()))
    }

    /// Guards a policy that does not apply yet, since whoever writes it would decide.
    fn protecting_pending_policy(mut self, file: Option<PathBuf>) -> Self {
        let OwnFiles { frozen, guarded, .. } = Arc::make_mut(&mut self.own_files);
        for spelling in file.iter().flat_map(|file| paths::spellings(file)) {
            if !guarded.contains(&spelling) {
                frozen.push(spelling.clone());
                guarded.push(spelling);
            }
        }
        Self { awaited: file, ..self }
    }

    fn read(
        places: &Places,
        stand_ins: &[&Layer],
        folders: &mut FolderTracker,
    ) -> Result<Self, ConfigError> {
        let user = stand_ins.iter().copied().find(|layer| layer.level == Level::User);
        let user = user.cloned().map_or_else(|| Layer::read_user(places), Ok)?;
        merge(layers::with_policies(user, places, stand_ins)?, places, folders)
    }

    /// The policies that [`reload`](Self::reload) may read. They need not exist. This blocks.
    pub fn policies_to_follow(&self, places: &Places) -> Vec<PathBuf> {
        let named = named_policy(places);
        let last = self.policy_file(Level::Team).map(Path::to_owned);
        let last = last.filter(|last| Some(last) != named.as_ref());
        [places.system_policy.clone()].into_iter().chain(named).chain(last).collect()
    }

    /// Keeps this home from starting without the system's policy, once it has had one.
    pub fn remember_system_policy(&self, places: &Places) -> io::Result<()> {
        if self.grants_nothing() {
            return Ok(());
        }
        layers::remember_system_policy(&self.layers, places)
    }

    /// What applies with no file at all.
    pub fn shipped(places: &Places) -> Result<Self, ConfigError> {
        merge(vec![Layer::of_user(String::new(), places)], places, &mut FolderTracker::default())
    }

    /// The policy for when there has never been a valid configuration: only the core tools.
    pub fn granting_nothing(places: &Places) -> Self {
        let mut persona = Persona::bare("none");
        persona.description = "Has nothing, until the configuration is valid".into();
        let defaults = Defaults { persona: persona.name.clone(), switch_to: None, set_by: None };
        Self::with_only(IndexMap::from([(persona.name.clone(), persona)]), &defaults, places)
    }

    pub(crate) fn with_only(
        personas: IndexMap<String, Persona>,
        defaults: &Defaults,
        places: &Places,
    ) -> Self {
        Self {
            file: places.config.clone(),
            layers: Vec::new(),
            awaited: None,
            personas: personas.into_iter().map(|(name, it)| (name, Arc::new(it))).collect(),
            defaults: Level::ALL.map(|_| defaults.clone()),
            workspaces: Vec::new(),
            own_files: Arc::default(),
            credentials: IndexMap::new(),
            clusters: Vec::new(),
            plugins: IndexMap::new(),
            servers: IndexMap::new(),
            server_policies: IndexMap::new(),
            sources: Vec::new(),
            settings: Settings::default(),
            warnings: Vec::new(),
            overruled: Vec::new(),
        }
    }

    /// The policies that apply, the system's first.
    pub fn policy_files(&self) -> impl Iterator<Item = &Path> {
        Level::ALL.into_iter().filter_map(|level| self.policy_file(level))
    }

    pub(crate) fn policy_file(&self, level: Level) -> Option<&Path> {
        let layer = self.layers.iter().find(|layer| layer.level == level && level != Level::User);
        layer.map(|layer| layer.file.as_path())
    }

    /// The policy that has a module's table, if one does.
    pub fn policy_with(&self, module: &str) -> Option<&Path> {
        let of_plugin = self.plugins.get(module).and_then(|plugin| plugin.policy.as_ref());
        of_plugin.or(self.server_policies.get(module)).map(PathBuf::as_path)
    }

    /// The `[sources]` table of each file.
    pub fn sources(&self) -> &[Sources] {
        &self.sources
    }

    /// The configuration file, which need not exist.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether it only stands in for a configuration that has never been valid.
    pub fn grants_nothing(&self) -> bool {
        self.layers.is_empty()
    }

    /// Every persona, the shipped ones first.
    pub fn personas(&self) -> impl Iterator<Item = &Persona> {
        self.personas.values().map(Arc::as_ref)
    }

    /// The modules that are loaded from a file, in the configuration's order.
    pub fn plugin_files(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.plugins
            .iter()
            .filter_map(|(module, plugin)| Some((module.as_str(), plugin.path.as_deref()?)))
    }

    /// How a module's calls are run.
    pub fn plugin(&self, module: &str) -> PluginSettings {
        let own = self.plugins.get(module).cloned();
        let mut plugin = own.unwrap_or_else(|| PluginSettings::default_for(module));
        plugin.signed_by.extend(self.sources.iter().filter_map(|it| it.signed_by.clone()));
        plugin
    }

    /// The other MCP servers, in the configuration's order.
    pub fn servers(&self) -> impl Iterator<Item = (&str, &Arc<ServerSettings>)> {
        self.servers.iter().map(|(name, settings)| (name.as_str(), settings))
    }

    /// The server that a module is, if it is one.
    pub fn server(&self, module: &str) -> Option<&Arc<ServerSettings>> {
        self.servers.get(module)
    }

    /// Whether a new server of this name would clash with a module.
    pub fn has_module_like(&self, name: &str) -> bool {
        let modules = self.plugins.keys().chain(self.servers.keys()).chain(shipped::MODULES.keys());
        let mut modules = modules.map(String::as_str).chain([CORE_MODULE]);
        modules.any(|module| tool_prefix(module) == tool_prefix(name))
    }

    /// Whether the configuration gives some workspace this project name.
    pub fn configures_project(&self, name: &str) -> bool {
        // Where file names ignore case, two such projects would share one folder of memory.
        let is_same = |own: &str| match System::THIS {
            System::Linux => own == name,
            System::MacOs | System::Windows => is_same_name(own, name),
        };
        self.workspaces.iter().any(|entry| entry.project.as_deref().is_some_and(is_same))
    }

    /// The clusters that the user has named.
    pub fn clusters(&self) -> &[Arc<Cluster>] {
        &self.clusters
    }

    /// The `[search]` table.
    pub fn search(&self) -> Arc<SearchSettings> {
        self.settings.search.clone()
    }

    /// The `[filter]` table.
    pub fn filter(&self) -> &FilterSettings {
        &self.settings.filter
    }

    /// The `[capsules]` table.
    pub fn capsules(&self) -> &CapsuleSettings {
        &self.settings.capsules
    }

    /// The `[ai]` table, if there is one.
    pub fn ai(&self) -> Option<&AiSettings> {
        self.settings.ai.as_ref()
    }

    /// The `[daemon]` table.
    pub fn daemon(&self) -> &DaemonSettings {
        &self.settings.daemon
    }

    /// The persona of a workspace that names none.
    pub fn default_persona(&self) -> &str {
        &self.defaults[Level::User as usize].persona
    }

    /// The `[credentials]` table of this name.
    pub fn credential(&self, name: &str) -> Option<&Arc<Credential>> {
        self.credentials.get(name)
    }

    /// The `[credentials]` tables.
    pub fn credentials(&self) -> impl Iterator<Item = &Arc<Credential>> {
        self.credentials.values()
    }

    /// The variables of a window that hold credentials.
    pub fn credential_variables(&self) -> impl Iterator<Item = &str> {
        self.credentials.values().filter_map(|credential| match &credential.source {
            Source::Variable(name) => Some(name.as_str()),
            Source::File(_) | Source::Keychain(_) => None,
        })
    }

    /// The variables of a window that name data folders.
    pub fn data_variables(&self) -> impl Iterator<Item = String> {
        let modules = shipped::MODULES.keys().chain(self.plugins.keys());
        modules.filter_map(|module| self.plugin(module).data_dir_env)
    }

    /// What is probably wrong, but leaves the rest usable.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// The team's policy that the configuration file names now.
fn named_policy(places: &Places) -> Option<PathBuf> {
    Layer::read_user(places).and_then(|user| user.team_policy()).ok().flatten()
}
