//! Reading a plugin's tools, needs and digest.

use std::path::Path;

use anyhow::anyhow;
use toolbay_policy::{Places, PluginSettings, Policy};
use toolbay_provider_components::Inspection;
use toolbay_sandbox::{Binary, LoadError};

use super::source::Source;

/// Compiles a component, and reads what it declares.
pub async fn inspect(file: &Path, places: &Places) -> anyhow::Result<Inspection> {
    describe(Binary::read(file), file.display(), places).await
}

/// Inspects an added plugin by its name, a `.wasm` file or a registry reference.
pub async fn inspect_source(given: &str, places: &Places) -> anyhow::Result<Inspection> {
    let added = Policy::load(places).ok().map(|policy| policy.plugin(given));
    if let Some(added) = &added
        && let Some(inspection) = inspect_added(added, places).await
    {
        return inspection;
    }
    inspect(Source::fetch(given).await?.file(), places).await
}

/// It must have the digest and the signatures that its table demands. None if it has no file.
pub(super) async fn inspect_added(
    plugin: &PluginSettings,
    places: &Places,
) -> Option<anyhow::Result<Inspection>> {
    let file = plugin.path.as_ref()?;
    Some(describe(Binary::of_plugin(file, plugin), file.display(), places).await)
}

/// `origin` is what an error calls it.
pub(super) async fn describe(
    binary: Result<Binary, LoadError>,
    origin: impl std::fmt::Display,
    places: &Places,
) -> anyhow::Result<Inspection> {
    let inspection = async { Inspection::of_binary(binary?, places).await };
    inspection.await.map_err(|why| anyhow!("{origin} is no usable plugin: {why}"))
}
