//! `plugin list`.

use serde_json::{Value, json};
use toolbay_policy::{Places, Policy};

use crate::commands::daemon::SHIPPED;
use crate::output::{Format, plain, table};

pub(super) fn list(places: &Places, format: &Format) -> anyhow::Result<()> {
    let policy = Policy::load(places)?;
    let shipped = SHIPPED
        .iter()
        .map(|shipped| shipped.module)
        .filter(|name| policy.plugin(name).path.is_none());
    let describe = |name: &str| {
        let plugin = policy.plugin(name);
        // The capsule plugin works for the module `workspace`.
        let having = policy.personas().filter(|persona| {
            persona.has_module(if name == "capsule" { "workspace" } else { name })
        });
        json!({
            "name": name,
            "source": plugin.source.or(plugin.path.map(|path| path.display().to_string())).unwrap_or("shipped".into()),
            "digest": plugin.digest.map(|digest| format!("sha256:{digest}")),
            "personas": having.map(|persona| &persona.name).collect::<Vec<_>>(),
        })
    };
    let plugins: Vec<Value> =
        shipped.chain(policy.plugin_files().map(|(name, _)| name)).map(describe).collect();
    let row = |plugin: &Value| {
        [
            plain(&plugin["name"]),
            plain(&plugin["personas"]),
            plain(&plugin["source"]),
            format!("{:.19}", plain(&plugin["digest"])),
        ]
    };
    format.print(&json!({ "plugins": plugins }), || {
        table(
            [["NAME", "PERSONAS", "SOURCE", "PINNED"].map(String::from)]
                .into_iter()
                .chain(plugins.iter().map(row)),
        )
    })
}
