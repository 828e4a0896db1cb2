//! One reading of the configuration, checked and with every name resolved.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use crate::config::{
    AiSettings, CapsuleSettings, Cluster, Config, ConfigError, Credential, DaemonSettings,
    FilterSettings, Globs, Mistake, Name, PluginSettings, SearchSettings, ServerSettings, Source,
    tool_prefix,
};
use crate::entries::{Entry, PersonaKeys};
use crate::references::{check_references, check_server_credentials};
use crate::{CORE_MODULE, FolderTracker, Persona, Places, paths, shipped, suggestion};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// Everything that the user's configuration says.
#[derive(Debug)]
pub struct Policy {
    pub(crate) file: PathBuf,
    pub(crate) personas: IndexMap<String, Arc<Persona>>,
    /// What applies where no `[[workspaces]]` entry says otherwise.
    pub(crate) default_persona: String,
    /// None if that persona is pinned.
    pub(crate) default_switch_to: Option<Vec<String>>,
    pub(crate) workspaces: Vec<Entry>,
    pub(crate) own_files: Arc<OwnFiles>,
    pub(crate) credentials: IndexMap<String, Arc<Credential>>,
    pub(crate) clusters: Vec<Arc<Cluster>>,
    /// What it was read from.
    text: String,
    grants_nothing: bool,
    plugins: IndexMap<String, PluginSettings>,
    servers: IndexMap<String, Arc<ServerSettings>>,
    search: Arc<SearchSettings>,
    filter: FilterSettings,
    capsules: CapsuleSettings,
    ai: Option<AiSettings>,
    daemon: DaemonSettings,
    warnings: Vec<String>,
}

/// The files that give toolbay its authority, in all their spellings. No grant covers them.
#[derive(Debug, Default)]
pub struct OwnFiles {
    /// Configuration, state, caches and credentials: never read or written.
    pub hidden: Vec<PathBuf>,
    /// The program, its plugins and its model: never written.
    pub frozen: Vec<PathBuf>,
}

impl Policy {
    /// Reads the configuration file. Without one, the defaults apply.
    pub fn load(places: &Places) -> Result<Self, ConfigError> {
        Self::load_with(places, &mut FolderTracker::default())
    }

    /// The same for a process that goes on to follow the configured folders.
    pub fn load_with(places: &Places, folders: &mut FolderTracker) -> Result<Self, ConfigError> {
        let text = match read_limited(&places.config) {
            Err(error)
                if error.kind() == io::ErrorKind::NotFound && !places.config.is_symlink() =>
            {
                String::new()
            }
            result => result.map_err(|error| ConfigError {
                file: places.config.clone(),
                line: None,
                message: format!("cannot be read as UTF-8 text: {error}."),
            })?,
        };
        Self::parse_with(&text, places, folders)
    }

    /// Checks the text of a configuration file.
    pub fn parse(text: &str, places: &Places) -> Result<Self, ConfigError> {
        Self::parse_with(text, places, &mut FolderTracker::default())
    }

    /// The same configuration, with its entries where `folders` finds them now.
    pub fn relocated(&self, places: &Places, folders: &mut FolderTracker) -> Option<Self> {
        (!self.grants_nothing).then(|| Self::parse_with(&self.text, places, folders).ok())?
    }

    fn parse_with(
        text: &str,
        places: &Places,
        folders: &mut FolderTracker,
    ) -> Result<Self, ConfigError> {
        toml::from_str(text)
            .map_err(Mistake::from)
            .and_then(|config| Self::resolve(config, text, places, folders))
            .map_err(|mistake| mistake.in_file(&places.config, text))
    }

    /// The policy for when there has never been a valid configuration: only the core tools.
    pub fn granting_nothing(places: &Places) -> Self {
        let mut persona = Persona::bare("none");
        persona.description = "Has nothing, until the configuration is valid".into();
        Self {
            file: places.config.clone(),
            default_persona: persona.name.clone(),
            default_switch_to: None,
            personas: IndexMap::from([(persona.name.clone(), Arc::new(persona))]),
            workspaces: Vec::new(),
            own_files: Arc::default(),
            credentials: IndexMap::new(),
            clusters: Vec::new(),
            text: String::new(),
            grants_nothing: true,
            plugins: IndexMap::new(),
            servers: IndexMap::new(),
            search: Arc::default(),
            filter: FilterSettings::default(),
            capsules: CapsuleSettings::default(),
            ai: None,
            daemon: DaemonSettings::default(),
            warnings: Vec::new(),
        }
    }

    fn resolve(
        config: Config,
        text: &str,
        places: &Places,
        tracker: &mut FolderTracker,
    ) -> Result<Self, Mistake> {
        check_references(&config)?;
        let folder = places.config.parent().unwrap_or(Path::new("/"));
        let locate = |path: &Path| paths::expand(path, folder);

        let mut plugins = IndexMap::new();
        for (module, table) in config.plugins {
            plugins.insert(module.get_ref().clone(), table.resolve(module.get_ref(), locate)?);
        }
        let mut servers = IndexMap::new();
        for (module, table) in config.servers {
            let settings = table.resolve(&module, locate)?;
            check_server_credentials(&module, &settings, |name| {
                config.credentials.contains_key(name)
            })?;
            servers.insert(module.into_inner(), Arc::new(settings));
        }
        let modules = plugins.keys().chain(servers.keys()).chain(shipped::MODULES.keys());
        let modules: Vec<&str> = modules.map(String::as_str).collect();

        let mut warnings = Vec::new();
        let mut personas = Persona::shipped();
        let shipped: Vec<String> = personas.keys().cloned().collect();
        for (name, table) in config.personas {
            let name = name.into_inner();
            let named = table
                .modules
                .iter()
                .flatten()
                .chain(&table.add_modules)
                .chain(&table.remove_modules);
            for module in named.chain(table.grants.keys().map(Name::get_ref)) {
                if module != CORE_MODULE && !modules.contains(&module.as_str()) {
                    let hint = suggestion(module, modules.iter().copied());
                    warnings.push(format!(
                        "The persona {name} names the module {module}, which has no [plugins.{module}] table, and is no server.{hint}"
                    ));
                }
            }
            for (module, grant) in &table.grants {
                let has_terms = grant.http.iter().flatten().any(|entry| entry.has_terms);
                if has_terms && servers.contains_key(module.get_ref()) {
                    warnings.push(format!(
                        "Only the hosts count in the http grant of the persona {name} to the server {module}. \
                         toolbay cannot read a server's requests, so it limits no method and adds no credential."
                    ));
                }
            }
            let base = personas.get(&name).cloned().unwrap_or_else(|| Persona::bare(&name));
            personas.insert(name, base.changed_by(table)?);
        }

        let default = persona_keys(config.default_persona, config.switch_to, &personas)?;
        let default_persona = default.persona.clone().unwrap_or_else(|| shipped[0].clone());
        let default_switch_to = if default.are_set() { default.switch_to } else { Some(shipped) };
        let mut configured = HashSet::new();
        let mut workspaces: Vec<Entry> = Vec::new();
        for table in config.workspaces {
            let written = locate(table.path.get_ref());
            let location = tracker.locate(&written);
            let path = &location.folders[0];
            if !configured.insert(written) {
                let message = format!("{} has two entries. Merge them.", path.display());
                return Err(Mistake::at(&table.path, message));
            }
            // No error, because whoever can change a link could then invalidate the configuration.
            if workspaces.iter().any(|entry| entry.path() == path) {
                warnings.push(format!(
                    "Two [[workspaces]] entries lead to {}. Where both set a key, the one with no link counts.",
                    path.display()
                ));
            }
            if location.is_missing {
                warnings
                    .push(format!("The configured workspace {} does not exist.", path.display()));
            }
            let is_only_apps = table.is_only_apps();
            let personas = persona_keys(table.persona, table.switch_to, &personas)?;
            let (app_globs, ignore) = (Globs::new(table.app_globs)?, Globs::new(table.ignore)?);
            workspaces.push(Entry {
                location,
                project: table.project,
                personas,
                app_globs,
                ignore,
                priority_paths: table.priority_paths,
                allows_ai: table.ai != Some(false),
                is_only_apps,
            });
        }

        let mut credentials = IndexMap::new();
        for (name, table) in config.credentials {
            credentials.insert(name.get_ref().clone(), Arc::new(table.resolve(&name, locate)?));
        }
        let clusters = config
            .clusters
            .into_iter()
            .map(|(name, table)| table.resolve(&name, locate).map(Arc::new));
        let clusters: Vec<Arc<Cluster>> = clusters.collect::<Result<_, _>>()?;

        let secrets = credentials.values().filter_map(|credential| match &credential.source {
            Source::File(file) => Some(file),
            Source::Variable(_) | Source::Keychain(_) => None,
        });
        let secrets = secrets.chain(clusters.iter().flat_map(|cluster| &cluster.kubeconfig));
        let Places { config: file, data, state, cache, run, assets } = places.clone();
        let hidden = secrets.cloned().chain([file, data, state, cache, run, assets]);
        let mut search = config.search;
        (search.model, search.runtime) =
            (search.model.as_deref().map(locate), search.runtime.as_deref().map(locate));
        let mut ai = config.ai;
        let gemini = ai.as_mut().and_then(|ai| ai.gemini_cli.as_mut());
        // A bare name is looked up in the window's PATH.
        let gemini = gemini.filter(|program| program.iter().count() > 1).map(|program| {
            *program = locate(program);
            program.clone()
        });
        let frozen = plugins
            .values()
            .map(|plugin| &plugin.path)
            .chain([&search.model, &search.runtime, &gemini])
            .flatten()
            .cloned()
            .chain(servers.values().flat_map(|server| server.program_files()));
        let own_files = OwnFiles {
            hidden: hidden.flat_map(|path| paths::spellings(&path)).collect(),
            frozen: frozen
                .chain(std::env::current_exe())
                .flat_map(|path| paths::spellings(&path))
                .collect(),
        };

        tracker.retain(|path| configured.contains(path));
        Ok(Self {
            file: places.config.clone(),
            personas: personas
                .into_iter()
                .map(|(name, persona)| (name, Arc::new(persona)))
                .collect(),
            default_persona,
            default_switch_to,
            workspaces,
            own_files: Arc::new(own_files),
            credentials,
            clusters,
            text: text.to_owned(),
            grants_nothing: false,
            plugins,
            servers,
            search: Arc::new(search),
            filter: config.filter,
            capsules: config.capsules,
            ai,
            daemon: config.daemon,
            warnings,
        })
    }

    /// The configuration file, which need not exist.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether it only stands in for a configuration that has never been valid.
    pub fn grants_nothing(&self) -> bool {
        self.grants_nothing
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
        self.plugins.get(module).cloned().unwrap_or_else(|| PluginSettings::default_for(module))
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
        self.workspaces.iter().any(|entry| entry.project.as_deref() == Some(name))
    }

    /// The clusters that the user has named.
    pub fn clusters(&self) -> &[Arc<Cluster>] {
        &self.clusters
    }

    /// The `[search]` table.
    pub fn search(&self) -> Arc<SearchSettings> {
        self.search.clone()
    }

    /// The `[filter]` table.
    pub fn filter(&self) -> &FilterSettings {
        &self.filter
    }

    /// The `[capsules]` table.
    pub fn capsules(&self) -> &CapsuleSettings {
        &self.capsules
    }

    /// The `[ai]` table, if there is one.
    pub fn ai(&self) -> Option<&AiSettings> {
        self.ai.as_ref()
    }

    /// The `[daemon]` table.
    pub fn daemon(&self) -> &DaemonSettings {
        &self.daemon
    }

    /// The persona of a workspace that names none.
    pub fn default_persona(&self) -> &str {
        &self.default_persona
    }

    /// The `[credentials]` table of this name.
    pub fn credential(&self, name: &str) -> Option<&Arc<Credential>> {
        self.credentials.get(name)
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

/// Checks that the keys name personas that exist.
fn persona_keys(
    persona: Option<Name>,
    switch_to: Option<Vec<Name>>,
    personas: &IndexMap<String, Persona>,
) -> Result<PersonaKeys, Mistake> {
    let known = |name: Name| {
        if personas.contains_key(name.get_ref()) {
            return Ok(name.into_inner());
        }
        let typed = name.get_ref();
        let hint = suggestion(typed, personas.keys().map(String::as_str));
        let message =
            format!("there is no persona {typed}.{hint} [personas.{typed}] would define it.");
        Err(Mistake::at(&name, message))
    };
    Ok(PersonaKeys {
        persona: persona.map(known).transpose()?,
        switch_to: switch_to.map(|names| names.into_iter().map(known).collect()).transpose()?,
    })
}

fn read_limited(file: &Path) -> io::Result<String> {
    let file = std::fs::File::open(file)?;
    if file.metadata()?.len() > MAX_CONFIG_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    io::read_to_string(file.take(MAX_CONFIG_BYTES))
}
