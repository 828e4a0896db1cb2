//! Removing a plugin.

use anyhow::{bail, ensure};
use toolbay_policy::{ConfigFile, Places};
use toolbay_provider_components::Shipped;

use super::source::discard;

/// Removes an added plugin and its grants. Its data stays.
pub fn remove(name: &str, places: &Places, shipped: &[Shipped]) -> anyhow::Result<()> {
    let mut config = ConfigFile::open(places)?;
    let plugin = config.policy()?.plugin(name);
    if let Some(policy) = plugin.policy {
        bail!(
            "{name} is a plugin of the policy {}; remove_modules takes it from a persona",
            policy.display()
        );
    }
    // The file is asked, because a policy may have the table ignored.
    let table = config.document.get("plugins").and_then(|plugins| plugins.get(name));
    ensure!(
        table.and_then(|table| table.get("path").or(table.get("source"))).is_some(),
        "no plugin {name} has been added; `toolbay plugin list` shows them, and remove_modules takes a shipped one from a persona"
    );
    config.table(&["plugins"])?.remove(name);
    // If it replaced a shipped plugin, the shipped one takes over its personas and grants.
    if shipped.iter().all(|shipped| shipped.module != name) {
        config.remove_from_personas(name);
    }
    config.save()?;
    discard(plugin.path, places);
    Ok(())
}
