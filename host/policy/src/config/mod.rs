//! The shape of `config.toml`.

mod capsules;
mod daemon;
mod error;
mod remote;
mod search;

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use crate::Grant;
pub use capsules::{ActivitySettings, AiSettings, Budget, CapsuleSettings, Provider};
pub use daemon::{DaemonSettings, ListenAddress};
pub use error::ConfigError;
pub(crate) use error::Mistake;
pub use remote::{Cluster, Credential, Scheme, Source};
use remote::{ClusterTable, CredentialTable};
pub use search::{Device, FilterSettings, Globs, SearchSettings};

/// A name whose position is kept, so that a wrong one can be reported with its line.
pub(crate) type Name = Spanned<String>;

/// Whether a name is fit for a folder, a key and a message alike.
pub(crate) fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub default_persona: Option<Name>,
    pub switch_to: Option<Vec<Name>>,
    pub personas: IndexMap<Name, PersonaTable>,
    pub workspaces: Vec<WorkspaceTable>,
    pub plugins: IndexMap<Name, PluginTable>,
    pub credentials: IndexMap<Name, CredentialTable>,
    pub clusters: IndexMap<Name, ClusterTable>,
    pub search: SearchSettings,
    pub filter: FilterSettings,
    pub capsules: CapsuleSettings,
    pub ai: Option<AiSettings>,
    pub daemon: DaemonSettings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PersonaTable {
    pub description: Option<String>,
    pub instructions: Option<String>,
    pub modules: Option<Vec<String>>,
    pub add_modules: Vec<String>,
    pub remove_modules: Vec<String>,
    pub deny_tools: Vec<String>,
    pub pinned_tools: Option<Vec<String>>,
    pub deny_paths: Vec<Name>,
    pub max_listed_tools: Option<usize>,
    pub allow_indirect: Option<bool>,
    pub grants: IndexMap<Name, Grant>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkspaceTable {
    pub path: Spanned<PathBuf>,
    pub project: Option<String>,
    pub persona: Option<Name>,
    pub switch_to: Option<Vec<Name>>,
    #[serde(default)]
    pub app_globs: Vec<Name>,
    #[serde(default)]
    pub ignore: Vec<Name>,
    #[serde(default)]
    pub priority_paths: Vec<PathBuf>,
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

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PluginTable {
    pub path: Option<PathBuf>,
    source: Option<String>,
    digest: Option<Name>,
    pub settings: serde_json::Map<String, serde_json::Value>,
    pub timeout_ms: Option<Spanned<u64>>,
    pub memory_mb: Option<Spanned<u64>>,
    data_dir: Option<PathBuf>,
    data_dir_env: Option<String>,
}

/// How a plugin is loaded and run.
#[derive(Debug, Clone)]
pub struct PluginSettings {
    /// Its component; none for one that is shipped.
    pub path: Option<PathBuf>,
    /// The SHA-256 that the component must have, in hexadecimal.
    pub digest: Option<String>,
    /// The registry reference that it came from.
    pub source: Option<String>,
    /// Its `settings` table, as a JSON object.
    pub settings: String,
    /// The deadline of one call.
    pub timeout: Duration,
    /// The memory cap of one call, in MiB.
    pub memory_mb: u64,
    /// Its shared data folder, if the user has chosen one.
    pub data_dir: Option<PathBuf>,
    /// A variable of the window that names one, and comes first.
    pub data_dir_env: Option<String>,
}

impl PluginSettings {
    pub(crate) fn default_for(module: &str) -> Self {
        let (seconds, memory_mb, data_dir_env) = match module {
            // It waits for the user's hooks and for the network.
            "git" => (120, 256, None),
            // It may wait for a credential helper, and then page through thousands of pods.
            "k8s" => (60, 512, None),
            // It parses whole documents.
            "workbook" => (60, 1024, Some("INSIGHTLM_DATA_DIR".into())),
            // It waits for the tools of all its steps.
            "skills" => (600, 256, None),
            _ => (30, 256, None),
        };
        Self {
            path: None,
            digest: None,
            source: None,
            settings: "{}".into(),
            timeout: Duration::from_secs(seconds),
            memory_mb,
            data_dir: None,
            data_dir_env,
        }
    }
}

impl PluginTable {
    pub(crate) fn resolve(
        self,
        module: &str,
        locate: impl Fn(&std::path::Path) -> PathBuf,
    ) -> Result<PluginSettings, Mistake> {
        let within = |key: &str, value: Option<Spanned<u64>>, most: u64| match value {
            Some(value) if !(1..=most).contains(value.get_ref()) => {
                Err(Mistake::at(&value, format!("{key} must be between 1 and {most}.")))
            }
            value => Ok(value.map(Spanned::into_inner)),
        };
        let digest = |given: Name| {
            match given.get_ref().strip_prefix("sha256:") {
            Some(hex) if hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => Ok(hex.to_lowercase()),
            _ => Err(Mistake::at(&given, "digest must be sha256: and 64 hexadecimal digits, as `toolbay plugin inspect` shows it.".into())),
        }
        };
        let default = PluginSettings::default_for(module);
        Ok(PluginSettings {
            path: self.path.as_deref().map(&locate),
            digest: self.digest.map(digest).transpose()?,
            source: self.source,
            data_dir_env: self
                .data_dir_env
                .or(default.data_dir_env.filter(|_| self.data_dir.is_none())),
            data_dir: self.data_dir.as_deref().map(&locate),
            settings: serde_json::Value::Object(self.settings).to_string(),
            timeout: within("timeout_ms", self.timeout_ms, 3_600_000)?
                .map_or(default.timeout, Duration::from_millis),
            memory_mb: within("memory_mb", self.memory_mb, 4096)?.unwrap_or(default.memory_mb),
        })
    }
}
