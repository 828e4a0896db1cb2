//! The tables of plain settings. Of each key, the first file's value counts.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use toml::{Table, Value};

use super::Merge;
use crate::config::{
    AiSettings, CapsuleSettings, ConfigError, DaemonSettings, FilterSettings, SearchSettings,
};
use crate::layers::Layer;

const TABLES: [&str; 5] = ["search", "filter", "capsules", "ai", "daemon"];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub search: Arc<SearchSettings>,
    pub filter: FilterSettings,
    pub capsules: CapsuleSettings,
    pub ai: Option<AiSettings>,
    pub daemon: DaemonSettings,
}

/// The settings of the files so far.
#[derive(Default)]
pub(super) struct Tables {
    merged: Table,
    /// The file that has set each key, by its dotted name.
    files: HashMap<String, PathBuf>,
}

impl Settings {
    /// The files of code and models that they name.
    pub(super) fn programs(&self) -> impl Iterator<Item = &PathBuf> {
        let gemini = self.ai.iter().flat_map(|ai| &ai.gemini_cli).filter(|it| it.is_absolute());
        self.search.model.iter().chain(&self.search.runtime).chain(gemini)
    }
}

impl Merge<'_> {
    pub(super) fn add_settings(&mut self, layer: &Layer) -> Result<(), ConfigError> {
        let mut tables: Table = layer.parse()?;
        tables.retain(|name, _| TABLES.contains(&name));
        let mut merged = std::mem::take(&mut self.settings.merged);
        self.add_keys(layer, "", &mut merged, tables);
        self.policy.settings = merged
            .clone()
            .try_into()
            .map_err(|error: toml::de::Error| layer.blame(error.into()))?;
        self.settings.merged = merged;
        Ok(())
    }

    fn add_keys(&mut self, layer: &Layer, prefix: &str, merged: &mut Table, table: Table) {
        for (key, value) in table {
            let name = format!("{prefix}{key}");
            match (located(&name, value, layer), merged.get(&key)) {
                (Value::Table(inner), _) => {
                    if let Value::Table(own) = merged.entry(key).or_insert(Table::new().into()) {
                        self.add_keys(layer, &format!("{name}."), own, inner);
                    }
                }
                (value, Some(set)) if !is_within(&name, &value, set) => {
                    let policy = self.settings.files.get(&name).cloned().unwrap_or_default();
                    self.overrule(layer, &name, &policy, "sets it");
                }
                (value, _) => {
                    merged.insert(key, value);
                    self.settings.files.insert(name, layer.file.clone());
                }
            }
        }
    }
}

/// Makes the settings that are paths absolute. A bare name is looked up in the window's `PATH`.
fn located(key: &str, value: Value, layer: &Layer) -> Value {
    match (key, value.as_str()) {
        ("ai.gemini_cli", Some(name)) if !name.contains(std::path::is_separator) => value,
        ("search.model" | "search.runtime" | "ai.gemini_cli", Some(path)) => {
            layer.locate(path.as_ref()).display().to_string().into()
        }
        _ => value,
    }
}

/// Whether a later file's value allows no more than a policy's.
fn is_within(key: &str, wanted: &Value, set: &Value) -> bool {
    match (key, wanted, set) {
        ("ai.enabled" | "filter.learn" | "capsules.activity.enable", Value::Boolean(false), _) => {
            true
        }
        ("ai.providers" | "daemon.http_hosts", Value::Array(wanted), Value::Array(set)) => {
            wanted.iter().all(|entry| set.contains(entry))
        }
        _ => wanted == set,
    }
}
