//! A configuration as flat keys and values, so that two can be compared.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::config::{Endpoint, ServerSettings, ServerValue};
use crate::layers::Level;
use crate::{Persona, Policy, digest};

/// Values by dotted keys, which are those of `config.toml` where it has them.
pub type Summary = BTreeMap<String, Value>;

impl Policy {
    /// All that gives or takes authority. It holds no secret, and no key that is empty or false.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::new();
        let mut add = |table: String, keys: Value| {
            let keys = keys.as_object().into_iter().flatten().filter(|(_, value)| is_set(value));
            summary.extend(keys.map(|(key, value)| (format!("{table}{key}"), sorted(value))));
        };
        for layer in self.layers.iter().filter(|layer| !layer.text.is_empty()) {
            let kind = if layer.level == Level::User { "configuration" } else { "policy" };
            add(
                format!("{kind}."),
                json!({ layer.file.to_string_lossy(): fingerprint(&layer.text) }),
            );
        }
        let defaults = &self.defaults[Level::User as usize];
        add(
            "".into(),
            json!({ "default_persona": defaults.persona, "switch_to": defaults.switch_to }),
        );
        for persona in self.personas() {
            add(format!("personas.{}.", persona.name), of_persona(persona));
            for (module, grant) in &persona.grants {
                add(format!("personas.{}.grants.{module}.", persona.name), json!(grant));
            }
        }
        for entry in &self.workspaces {
            let policy =
                self.policy_file(entry.level).map(|file| format!(" in {}", file.display()));
            let keys = json!({
                "persona": entry.personas.persona,
                "switch_to": entry.personas.switch_to,
                "project": entry.project,
                "ai": (!entry.allows_ai).then_some("false"),
            });
            add(
                format!("workspaces[{}{}].", entry.written.display(), policy.unwrap_or_default()),
                keys,
            );
        }
        for name in self.plugins.keys() {
            let plugin = self.plugin(name);
            let keys = json!({
                "path": plugin.path.filter(|_| plugin.source.is_none()).map(text_of),
                "source": plugin.source,
                "digest": plugin.digest.map(|digest| format!("sha256:{digest}")),
                "signed_by": (!plugin.signed_by.is_empty()).then(|| Vec::from_iter(plugin.signed_by.into_iter().map(of_key_file))),
                "data_dir": plugin.data_dir.map(text_of),
            });
            add(format!("plugins.{name}."), keys);
        }
        for (name, server) in self.servers() {
            add(format!("servers.{name}."), of_server(server));
            let assumes = (!server.assumes_destructive).then_some("false");
            add(format!("servers.{name}."), json!({ "assume_destructive": assumes }));
        }
        for (name, credential) in &self.credentials {
            add(
                "credentials.".into(),
                json!({ name: format!("{:?}, {:?}", credential.source, credential.scheme) }),
            );
        }
        for cluster in &self.clusters {
            let files = Vec::from_iter(cluster.kubeconfig.iter().cloned().map(text_of));
            let keys = json!({ "context": cluster.context, "kubeconfig": files });
            add(format!("clusters.{}.", cluster.name), keys);
        }
        for sources in &self.sources {
            let keys = json!({
                "plugins": sources.plugins,
                "servers": sources.servers,
                "signed_by": sources.signed_by.clone().map(of_key_file),
            });
            add(format!("sources[{}].", sources.file.display()), keys);
        }
        let ai = self.ai().map(|ai| {
            let rest = fingerprint(format!("{ai:?}"));
            format!("enabled = {}, providers = {:?} {rest}", ai.enabled, ai.providers)
        });
        let hosts = Some(&self.daemon().http_hosts).filter(|hosts| !hosts.is_empty());
        let http = self.daemon().http.map(|address| address.0);
        add("".into(), json!({ "ai": ai, "daemon.http": http, "daemon.http_hosts": hosts }));
        summary
    }
}

fn of_persona(persona: &Persona) -> Value {
    let if_any = |list: Value| Some(list).filter(|list| *list != json!([]));
    json!({
        "modules": persona.modules,
        "allow_tools": persona.allow_tools,
        "deny_tools": if_any(json!(persona.deny_tools)),
        "confirm_tools": if_any(json!(persona.confirm_tools)),
        "deny_paths": if_any(json!(persona.deny_paths.added())),
        "allow_indirect": persona.allow_indirect,
    })
}

/// Arguments, variables, headers and a URL's query may hold secrets, so only a fingerprint shows.
fn of_server(server: &ServerSettings) -> Value {
    let hidden = |values: Vec<(&String, &ServerValue)>| {
        let names = Vec::from_iter(values.iter().map(|(name, _)| name.as_str())).join(", ");
        (!values.is_empty()).then(|| format!("{names} {}", fingerprint(json!(values).to_string())))
    };
    match &server.endpoint {
        Endpoint::Local(local) => json!({
            "command": local.command,
            "args": (!local.args.is_empty()).then(|| fingerprint(json!(local.args).to_string())),
            "env": hidden(local.env.iter().collect()),
            "confine": (!local.confine).then_some("false"),
        }),
        Endpoint::Remote(remote) => json!({
            "url": format!("{} {}", remote.url.origin().ascii_serialization(), fingerprint(remote.url.as_str())),
            "credential": remote.credential,
            "headers": hidden(remote.headers.iter().collect()),
        }),
    }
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
