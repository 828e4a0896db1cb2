//! A configuration as flat keys and values, so that two can be compared.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::config::{Endpoint, PluginSettings, RemoteServer, ServerSettings, ServerValue, Sources};
use crate::entries::Entry;
use crate::layers::Level;
use crate::{Persona, Policy, digest};

/// Values by dotted keys, which are those of `config.toml` where it has them.
pub type Summary = BTreeMap<String, Value>;

impl Policy {
    /// All that gives or takes authority. It holds no secret, and no key that is unset or false.
    pub fn summary(&self) -> Summary {
        let mut tables = vec![(String::new(), self.top_level())];
        for layer in self.layers.iter().filter(|layer| !layer.text.is_empty()) {
            let kind = if layer.level == Level::User { "configuration." } else { "policy." };
            let file = layer.file.to_string_lossy();
            tables.push((kind.into(), json!({ file: fingerprint(&layer.text) })));
        }
        for persona @ Persona { name, grants, .. } in self.personas() {
            tables.push((format!("personas.{name}."), of_persona(persona)));
            for (module, grant) in grants {
                tables.push((format!("personas.{name}.grants.{module}."), json!(grant)));
            }
        }
        for entry in &self.workspaces {
            let file = self.policy_file(entry.level).map(|file| format!(" in {}", file.display()));
            let (folder, file) = (entry.written.display(), file.unwrap_or_default());
            tables.push((format!("workspaces[{folder}{file}]."), of_entry(entry)));
        }
        for name in self.plugins.keys() {
            tables.push((format!("plugins.{name}."), of_plugin(self.plugin(name))));
        }
        for (name, server) in self.servers() {
            tables.push((format!("servers.{name}."), of_server(server)));
        }
        for (name, credential) in &self.credentials {
            let place = format!("{:?}, {:?}", credential.source, credential.scheme);
            tables.push(("credentials.".into(), json!({ name: place })));
        }
        for cluster in &self.clusters {
            let files = Vec::from_iter(cluster.kubeconfig.iter().cloned().map(text_of));
            let keys = json!({ "context": cluster.context, "kubeconfig": files });
            tables.push((format!("clusters.{}.", cluster.name), keys));
        }
        for Sources { file, plugins, servers, signed_by } in &self.sources {
            let signed_by = signed_by.clone().map(of_key_file);
            let keys = json!({ "plugins": plugins, "servers": servers, "signed_by": signed_by });
            tables.push((format!("sources[{}].", file.display()), keys));
        }
        tables.iter().flat_map(|(prefix, keys)| flattened(prefix, keys)).collect()
    }

    fn top_level(&self) -> Value {
        let defaults = &self.defaults[Level::User as usize];
        let ai = self.ai().map(|ai| {
            let rest = fingerprint(format!("{ai:?}"));
            format!("enabled = {}, providers = {:?} {rest}", ai.enabled, ai.providers)
        });
        json!({
            "default_persona": defaults.persona,
            "switch_to": defaults.switch_to,
            "ai": ai,
            "daemon.http": self.daemon().http.map(|address| address.0),
            "daemon.http_hosts": if_any(&self.daemon().http_hosts),
        })
    }
}

fn flattened<'a>(prefix: &'a str, keys: &'a Value) -> impl Iterator<Item = (String, Value)> {
    let keys = keys.as_object().into_iter().flatten().filter(|(_, value)| is_set(value));
    keys.map(move |(key, value)| (format!("{prefix}{key}"), sorted(value)))
}

fn of_persona(persona: &Persona) -> Value {
    json!({
        "modules": persona.modules,
        "allow_tools": persona.allow_tools,
        "deny_tools": if_any(&persona.deny_tools),
        "confirm_tools": if_any(&persona.confirm_tools),
        "deny_paths": if_any(persona.deny_paths.added()),
        "allow_indirect": persona.allow_indirect,
    })
}

fn of_entry(entry: &Entry) -> Value {
    json!({
        "persona": entry.personas.persona,
        "switch_to": entry.personas.switch_to,
        "project": entry.project,
        "ai": if_off(entry.allows_ai),
    })
}

fn of_plugin(plugin: PluginSettings) -> Value {
    json!({
        "path": plugin.path.filter(|_| plugin.source.is_none()).map(text_of),
        "source": plugin.source,
        "digest": plugin.digest.map(|digest| format!("sha256:{digest}")),
        "signed_by": if_any(Vec::from_iter(plugin.signed_by.into_iter().map(of_key_file))),
        "data_dir": plugin.data_dir.map(text_of),
    })
}

/// Arguments, variables, headers and URLs may hold secrets, so only their fingerprints show.
fn of_server(server: &ServerSettings) -> Value {
    let hidden = |values: &IndexMap<String, ServerValue>| {
        let names = Vec::from_iter(values.keys().map(String::as_str)).join(", ");
        (!values.is_empty()).then(|| format!("{names} {}", fingerprint(json!(values).to_string())))
    };
    let mut keys = match &server.endpoint {
        Endpoint::Local(local) => json!({
            "command": local.command,
            "args": if_any(&local.args).map(|args| fingerprint(args.to_string())),
            "env": hidden(&local.env),
            "confine": if_off(local.confine),
        }),
        Endpoint::Remote(RemoteServer { url, credential, headers }) => json!({
            "url": format!("{} {}", url.origin().ascii_serialization(), fingerprint(url.as_str())),
            "credential": credential,
            "headers": hidden(headers),
        }),
    };
    keys["assume_destructive"] = if_off(server.assumes_destructive).into();
    keys
}

/// For a list that means nothing when it is empty.
fn if_any(list: impl Serialize) -> Option<Value> {
    Some(json!(list)).filter(|list| *list != json!([]))
}

/// For a switch that is on unless it is set.
fn if_off(is_on: bool) -> Option<&'static str> {
    (!is_on).then_some("false")
}

fn fingerprint(text: impl AsRef<[u8]>) -> String {
    format!("#{:.8}", digest(text))
}

fn text_of(path: PathBuf) -> String {
    path.display().to_string()
}

/// The order of a list seldom matters, and a change of it alone would say nothing.
fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.as_array_mut().into_iter().for_each(|list| list.sort_by_key(Value::to_string));
    value
}

/// With a fingerprint of the keys in it, since those decide who may sign.
fn of_key_file(file: PathBuf) -> String {
    let keys = file.is_file().then(|| std::fs::read(&file).ok()).flatten().map(fingerprint);
    format!("{} {}", file.display(), keys.as_deref().unwrap_or("(unreadable)"))
}

fn is_set(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
}
