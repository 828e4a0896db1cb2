//! A plugin's settings, and whether they fit the schema that it declares.

use anyhow::Context;
use serde_json::Value;
use toolbay_dispatch::{Contract, Mismatch};
use toolbay_policy::Policy;

/// One `--setting`.
pub(super) struct Setting {
    pub key: String,
    pub value: toml_edit::Value,
    json: Value,
}

impl Setting {
    /// Reads `KEY=VALUE`. The value is TOML, unless the schema wants text or it is no TOML.
    pub fn parse(given: &str, schema: Option<&Value>) -> anyhow::Result<Self> {
        let (key, text) =
            given.split_once('=').with_context(|| format!("--setting {given}: write KEY=VALUE"))?;
        let key = key.trim();
        let kind = schema.map(|schema| &schema["properties"][key]["type"]);
        let is_text = kind.is_some_and(|kind| kind == "string" || kind[0] == "string");
        let value =
            text.parse().ok().filter(|_| !is_text).unwrap_or_else(|| toml_edit::Value::from(text));
        let json = toml::from_str::<Value>(&format!("value = {value}"))?["value"].take();
        Ok(Self { key: key.into(), value, json })
    }
}

/// Checks a module's configured settings.
pub(crate) fn check_settings(
    module: &str,
    schema: &Value,
    policy: &Policy,
) -> Result<(), Mismatch> {
    check_with(module, schema, policy, &[])
}

/// The same, with some of them replaced.
pub(super) fn check_with(
    module: &str,
    schema: &Value,
    policy: &Policy,
    changes: &[Setting],
) -> Result<(), Mismatch> {
    let mut settings: Value =
        serde_json::from_str(&policy.plugin(module).settings).unwrap_or_default();
    for change in changes {
        settings[&change.key] = change.json.clone();
    }
    Contract::new(schema.clone()).check(&settings)
}
