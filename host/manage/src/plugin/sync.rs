//! Fetching the plugins that the configuration pins.

use anyhow::{Context, anyhow, ensure};
use toolbay_policy::{Places, PluginSettings, Policy};
use toolbay_sandbox::Binary;

use super::source::{Source, is_copy};

/// What `sync` did about one plugin.
pub enum Synced {
    /// Its copy was there, and sound.
    Present,
    /// It has been fetched from this reference.
    Fetched(String),
}

/// Each plugin that has a `source` and a `digest`, with its outcome. One failure stops no other.
pub async fn sync(places: &Places) -> anyhow::Result<Vec<(String, anyhow::Result<Synced>)>> {
    let policy = Policy::load(places).context("the configuration is invalid")?;
    let mut outcomes = Vec::new();
    for (name, _) in policy.plugin_files() {
        let outcome = sync_one(&policy.plugin(name), places).await.transpose();
        outcomes.extend(outcome.map(|outcome| (name.to_owned(), outcome)));
    }
    Ok(outcomes)
}

async fn sync_one(plugin: &PluginSettings, places: &Places) -> anyhow::Result<Option<Synced>> {
    let PluginSettings { path: Some(file), source: Some(reference), digest: Some(digest), .. } =
        plugin
    else {
        return Ok(None);
    };
    let Err(why) = Binary::of_plugin(file, plugin) else { return Ok(Some(Synced::Present)) };
    ensure!(
        is_copy(file, places),
        "{} is not toolbay's own copy, and {why}. Remove path from its table to have it fetched",
        file.display()
    );
    let source = Source::pull(reference, Some(&format!("sha256:{digest}"))).await?;
    Binary::of_plugin(source.file(), plugin)
        .map_err(|why| anyhow!("{source} is refused: {why}"))?;
    source.copy_to(file)?;
    Ok(Some(Synced::Fetched(source.to_string())))
}
