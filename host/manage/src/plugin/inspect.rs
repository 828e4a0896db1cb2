//! Reading a plugin's tools, needs and digest.

use std::path::Path;

use anyhow::{anyhow, ensure};
use toolbay_policy::{Places, Policy};
use toolbay_provider_components::Inspection;

use super::registry::Source;

/// Compiles a component, and reads what it declares.
pub async fn inspect(file: &Path, places: &Places) -> anyhow::Result<Inspection> {
    Inspection::of(file, places)
        .await
        .map_err(|why| anyhow!("{} is no usable plugin: {why}", file.display()))
}

/// Inspects an added plugin by its name, a `.wasm` file or a registry reference. A pinned plugin must still have its digest.
pub async fn inspect_source(given: &str, places: &Places) -> anyhow::Result<Inspection> {
    let added = Policy::load(places).ok().map(|policy| policy.plugin(given));
    let (file, pinned) = added.map(|added| (added.path, added.digest)).unwrap_or_default();
    let source = match file {
        Some(file) => Source::File(file),
        None => Source::fetch(given).await?,
    };
    let inspection = inspect(source.file(), places).await?;
    ensure!(
        pinned.is_none_or(|pinned| inspection.digest.ends_with(&pinned)),
        "{} has been altered, and no longer has its pinned digest; add the plugin again",
        source.file().display()
    );
    Ok(inspection)
}
