//! What `personas.toml` says of the modules that come with toolbay.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::Grant;

/// The shipped personas and modules.
pub(crate) const TOML: &str = include_str!("personas.toml");

/// The shipped modules, which need no `[plugins]` table.
pub(crate) static MODULES: LazyLock<IndexMap<String, ShippedModule>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        modules: IndexMap<String, ShippedModule>,
    }
    toml::from_str::<File>(TOML).expect("personas.toml is tested").modules
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShippedModule {
    #[serde(default)]
    pub is_native: bool,
    serves: Option<String>,
    cluster_check: Option<ClusterCheck>,
    pub grant: Option<Grant>,
    pub timeout_ms: Option<u64>,
    pub memory_mb: Option<u64>,
    pub data_dir_env: Option<String>,
}

/// The tools of a shipped module that show whether a cluster can be reached.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterCheck {
    /// Lists the clusters that the persona is granted, under `clusters`.
    pub list_tool: String,
    /// Sends a harmless request to one cluster.
    pub probe_tool: String,
    /// The parameter of `probe_tool` that names the cluster.
    pub cluster_parameter: String,
    /// Its other arguments.
    pub probe_arguments: IndexMap<String, String>,
}

/// How to try a cluster, if a shipped module can.
pub fn cluster_check() -> Option<&'static ClusterCheck> {
    MODULES.values().find_map(|module| module.cluster_check.as_ref())
}

/// The module that a plugin works for, if it has no tools and grants of its own.
pub fn served_module(plugin: &str) -> Option<&'static str> {
    MODULES.get(plugin)?.serves.as_deref()
}

/// The plugin that works for a module.
pub fn serving_plugin(module: &str) -> Option<&'static str> {
    MODULES.keys().map(String::as_str).find(|plugin| served_module(plugin) == Some(module))
}

/// Whether a module's name is one of toolbay's own.
pub fn is_shipped(module: &str) -> bool {
    module == crate::CORE_MODULE || MODULES.contains_key(module)
}
