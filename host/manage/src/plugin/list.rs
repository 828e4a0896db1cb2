//! Listing the shipped and the added plugins.

use serde::Serialize;
use toolbay_policy::{Places, Policy, served_module};
use toolbay_provider_components::Shipped;

/// A plugin of this installation.
#[derive(Serialize)]
pub struct Listed {
    /// Its name in the configuration.
    pub name: String,
    /// A registry reference, a file's path, or `shipped`.
    pub source: String,
    /// The digest that it is pinned to, if any.
    pub digest: Option<String>,
    /// The personas that have it.
    pub personas: Vec<String>,
}

/// The shipped plugins that no added one replaces, and then the added ones.
pub fn list(places: &Places, shipped: &[Shipped]) -> anyhow::Result<Vec<Listed>> {
    let policy = Policy::load(places)?;
    let shipped = shipped
        .iter()
        .map(|shipped| shipped.module)
        .filter(|name| policy.plugin(name).path.is_none());
    let describe = |name: &str| {
        let plugin = policy.plugin(name);
        let having = policy
            .personas()
            .filter(|persona| persona.has_module(served_module(name).unwrap_or(name)));
        let path = plugin.path.map(|path| path.display().to_string());
        Listed {
            name: name.to_owned(),
            source: plugin.source.or(path).unwrap_or("shipped".into()),
            digest: plugin.digest.map(|digest| format!("sha256:{digest}")),
            personas: having.map(|persona| persona.name.clone()).collect(),
        }
    };
    Ok(shipped.chain(policy.plugin_files().map(|(name, _)| name)).map(describe).collect())
}
