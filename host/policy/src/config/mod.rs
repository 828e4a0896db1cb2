//! The shape of `config.toml`.

mod capsules;
mod daemon;
mod error;
mod file;
mod lists;
mod plugins;
mod remote;
mod search;
mod servers;
mod sources;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::Grant;
pub use capsules::{ActivitySettings, AiSettings, Budget, CapsuleSettings, Provider};
pub use daemon::{AddressError, DaemonSettings, ListenAddress};
pub use error::ConfigError;
pub(crate) use error::Mistake;
pub use file::{ConfigFile, EditError, table_or_insert};
pub use plugins::PluginSettings;
pub(crate) use plugins::PluginTable;
pub use remote::{Cluster, Credential, Scheme, Source};
pub(crate) use remote::{ClusterTable, CredentialTable};
pub use search::{Device, FilterSettings, Globs, SearchSettings};
pub(crate) use servers::ServerTable;
pub use servers::{
    Endpoint, LocalServer, RemoteServer, ServerSettings, ServerValue, is_data_file, is_script,
    tool_prefix,
};
pub use sources::Sources;
pub(crate) use sources::SourcesTable;

/// A name whose position is kept, so that a wrong one can be reported with its line.
pub(crate) type Name = Spanned<String>;

/// Whether a name is fit for a folder, a key and a message alike.
pub(crate) fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// A key's number, unless it is out of range.
pub(crate) fn check_range(
    key: &str,
    value: Option<Spanned<u64>>,
    range: RangeInclusive<u64>,
) -> Result<Option<u64>, Mistake> {
    match value {
        Some(value) if !range.contains(value.get_ref()) => {
            let (least, most) = range.into_inner();
            Err(Mistake::at(&value, format!("{key} must be between {least} and {most}.")))
        }
        value => Ok(value.map(Spanned::into_inner)),
    }
}

const MAX_PATTERN_BYTES: usize = 1000;

/// A mistake in a glob or in `deny_paths`.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PatternError {
    #[error("a pattern has at most {MAX_PATTERN_BYTES} bytes. Split it.")]
    TooLong,
    #[error("{0:?} can never match. Write it from the workspace, or as an absolute path.")]
    NeverMatches(String),
    #[error("{0:?} has a backslash. Separate folders with /.")]
    Backslash(String),
    #[error("{0}.")]
    Syntax(#[from] ignore::Error),
}

/// Compiling a glob recurses into its braces, so a long one could overflow the stack.
pub(crate) fn check_length(glob: &str) -> Result<(), PatternError> {
    if glob.len() > MAX_PATTERN_BYTES { Err(PatternError::TooLong) } else { Ok(()) }
}

/// The JSON Schema of `config.toml`, for editors.
pub fn schema() -> serde_json::Value {
    // TOML has no null, so a key that may be left out is not nullable.
    fn without_null(schema: &mut schemars::Schema) {
        for (keyword, null) in
            [("type", "null".into()), ("anyOf", serde_json::json!({ "type": "null" }))]
        {
            schema
                .get_mut(keyword)
                .and_then(|options| options.as_array_mut())
                .into_iter()
                .for_each(|options| options.retain(|option| *option != null));
        }
        schema.remove("default");
    }
    let settings = schemars::generate::SchemaSettings::draft07()
        .with_transform(schemars::transform::RecursiveTransform(without_null));
    settings.into_generator().into_root_schema_for::<Config>().to_value()
}

/// toolbay's configuration.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "config.toml")]
pub(crate) struct Config {
    /// A team's policy: a file in this format, which this one can narrow but not widen.
    #[schemars(with = "Option<String>")]
    pub policy: Option<Spanned<PathBuf>>,
    /// In a policy, where plugins and servers may come from.
    pub sources: SourcesTable,
    /// The persona of workspaces that name none. It pins them, unless `switch_to` stands beside it.
    #[schemars(with = "Option<String>")]
    pub default_persona: Option<Name>,
    /// What `persona_load` may choose besides.
    #[schemars(with = "Option<Vec<String>>")]
    pub switch_to: Option<Vec<Name>>,
    /// New personas, and changes to the shipped ones.
    #[schemars(with = "IndexMap<String, PersonaTable>")]
    pub personas: IndexMap<Name, PersonaTable>,
    /// Settings for folders. The longest matching path wins.
    pub workspaces: Vec<WorkspaceTable>,
    /// Plugins, by the names of their modules.
    #[schemars(with = "IndexMap<String, PluginTable>")]
    pub plugins: IndexMap<Name, PluginTable>,
    /// Other MCP servers, by the names of their modules.
    #[schemars(with = "IndexMap<String, ServerTable>")]
    pub servers: IndexMap<Name, ServerTable>,
    /// Secrets that the host attaches to plugins' requests, or gives to servers.
    #[schemars(with = "IndexMap<String, CredentialTable>")]
    pub credentials: IndexMap<Name, CredentialTable>,
    /// The Kubernetes clusters that tools may reach.
    #[schemars(with = "IndexMap<String, ClusterTable>")]
    pub clusters: IndexMap<Name, ClusterTable>,
    // These are only checked here, where a mistake has its line. `merge` takes their values.
    search: SearchSettings,
    filter: FilterSettings,
    capsules: CapsuleSettings,
    ai: Option<AiSettings>,
    daemon: DaemonSettings,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PersonaTable {
    /// One line on what it is for.
    pub description: Option<String>,
    /// Advice that the model gets when it starts a session.
    pub instructions: Option<String>,
    /// The modules whose tools it may use.
    pub modules: Option<Vec<String>>,
    /// Added to those.
    pub add_modules: Vec<String>,
    /// Taken from those.
    pub remove_modules: Vec<String>,
    /// If given, the only tools that it may use besides the session tools. `*` is a wildcard.
    pub allow_tools: Option<Vec<String>>,
    /// Tools that it may not use. `*` is a wildcard.
    pub deny_tools: Vec<String>,
    /// Tools that run only after the user has confirmed the call. `*` is a wildcard.
    pub confirm_tools: Vec<String>,
    /// Tools that stay listed, whatever the filter chooses.
    pub pinned_tools: Option<Vec<String>>,
    /// Files that none of its tools may see, in gitignore syntax.
    #[schemars(with = "Vec<String>")]
    pub deny_paths: Vec<Name>,
    /// Above this many tools, only the everyday and destructive ones are listed.
    pub max_listed_tools: Option<usize>,
    /// Larger results are cut. By default, it is what the connected client passes on to its model.
    #[schemars(with = "Option<u64>", range(min = 1000, max = 4_194_304))]
    pub max_result_bytes: Option<Spanned<u64>>,
    /// Lets destructive tools run through `tool_exec`, a skill, a script or a job.
    pub allow_indirect: Option<bool>,
    /// What each module may touch.
    #[schemars(with = "IndexMap<String, Grant>")]
    pub grants: IndexMap<Name, Grant>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkspaceTable {
    /// A folder, and all below it.
    #[schemars(with = "String")]
    pub path: Spanned<PathBuf>,
    /// Its project's name.
    pub project: Option<String>,
    /// Its persona. It pins the workspace, unless `switch_to` stands beside it.
    #[schemars(with = "Option<String>")]
    pub persona: Option<Name>,
    /// What `persona_load` may choose besides.
    #[schemars(with = "Option<Vec<String>>")]
    pub switch_to: Option<Vec<Name>>,
    /// The folders that are apps.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub app_globs: Vec<Name>,
    /// What is left out of its index.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub ignore: Vec<Name>,
    /// The folders whose capsules come first.
    #[serde(default)]
    pub priority_paths: Vec<PathBuf>,
    /// False keeps it from any language model.
    pub ai: Option<bool>,
}

impl WorkspaceTable {
    pub fn is_only_apps(&self) -> bool {
        let Self { path: _, project, persona, switch_to, app_globs, ignore, priority_paths, ai } =
            self;
        let sets_more = project.is_some()
            || persona.is_some()
            || switch_to.is_some()
            || ai.is_some()
            || !ignore.is_empty()
            || !priority_paths.is_empty();
        !app_globs.is_empty() && !sets_more
    }
}
