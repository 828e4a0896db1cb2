//! A server on its way into the configuration.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Map, Value, json};
use toolbay_os::durable;
use toolbay_policy::{Access, ConfigFile, Places, Policy};

/// All that is written for one server.
#[derive(Serialize)]
pub struct Draft {
    /// Its module's name.
    pub name: String,
    /// Its `[servers]` table.
    pub table: Map<String, Value>,
    /// What each persona that gets it grants it.
    pub grant: NewGrant,
    /// The `[credentials]` tables that it brings.
    pub credentials: Vec<NewCredential>,
}

/// A `grants.<server>` table.
#[derive(Serialize)]
pub struct NewGrant {
    /// Which of its tools are offered.
    pub server: Access,
    /// Folders for reading.
    pub read: IndexSet<String>,
    /// Folders for writing.
    pub write: IndexSet<String>,
    /// The hosts that it may reach.
    pub hosts: IndexSet<String>,
}

/// A `[credentials]` table. It has a file, or else a variable.
#[derive(Serialize)]
pub struct NewCredential {
    /// Its name.
    pub name: String,
    /// The window's variable that holds the secret.
    pub env: Option<String>,
    /// The file that the secret is moved to.
    pub file: Option<PathBuf>,
    /// The value that is moved.
    #[serde(skip)]
    pub secret: String,
}

impl NewGrant {
    pub(super) fn of(server: Access) -> Self {
        Self { server, read: IndexSet::new(), write: IndexSet::new(), hosts: IndexSet::new() }
    }
}

impl Draft {
    /// Adds it to a configuration, which is not saved yet.
    pub(super) fn insert(
        &self,
        config: &mut ConfigFile<'_>,
        personas: &[String],
    ) -> anyhow::Result<()> {
        set(config, &["servers", &self.name], json!(self.table))?;
        for NewCredential { name, env, file, .. } in &self.credentials {
            set(config, &["credentials", name], json!({ "env": env, "file": file }))?;
        }
        personas.iter().try_for_each(|persona| self.give_to(config, persona))
    }

    pub(super) fn give_to(&self, config: &mut ConfigFile<'_>, persona: &str) -> anyhow::Result<()> {
        let NewGrant { server, read, write, hosts } = &self.grant;
        let http: Vec<Value> = hosts.iter().map(|host| json!({ "host": host })).collect();
        let grant = json!({ "server": server, "read": read, "write": write, "http": http });
        config.switch_module(persona, &self.name, true)?;
        set(config, &["personas", persona, "grants", &self.name], grant)
    }

    pub(super) fn shares_a_name_with(&self, other: &Self) -> bool {
        let is_shared =
            |own: &NewCredential| other.credentials.iter().any(|it| it.name == own.name);
        self.name == other.name || self.credentials.iter().any(is_shared)
    }

    /// Says why its table is invalid.
    pub(super) fn check(&self, places: &Places) -> anyhow::Result<()> {
        let credentials = self.credentials.iter().map(|it| (&it.name, json!({ "env": "ANY" })));
        let alone = json!({
            "servers": { &self.name: self.table },
            "credentials": Value::from_iter(credentials),
        });
        Policy::parse(&toml::to_string(&alone)?, places)
            .map_err(|error| anyhow!("{}", error.message.trim_end_matches('.')))?;
        Ok(())
    }

    pub(super) fn store_secrets(&self) -> anyhow::Result<()> {
        for NewCredential { file, secret, .. } in &self.credentials {
            if let Some(file) = file {
                durable::replace(file, secret)
                    .with_context(|| format!("cannot write {}", file.display()))?;
            }
        }
        Ok(())
    }
}

/// Sets an object's members in a table, without those that are null or empty.
fn set(config: &mut ConfigFile<'_>, keys: &[&str], members: Value) -> anyhow::Result<()> {
    let table = config.table(keys)?;
    let is_given = |value: &Value| ![Value::Null, json!([]), json!({})].contains(value);
    for (key, value) in
        members.as_object().into_iter().flatten().filter(|(_, value)| is_given(value))
    {
        let value: toml_edit::Value = toml::Value::try_from(value)?.to_string().parse()?;
        table.insert(key, value.into());
    }
    Ok(())
}
