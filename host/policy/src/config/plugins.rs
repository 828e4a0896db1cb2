//! `[plugins]`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{Mistake, Name, check_range};
use crate::narrowing::RejectedKeys;
use crate::{Places, shipped};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PluginTable {
    /// Its `.wasm` file. A shipped module needs none.
    pub path: Option<PathBuf>,
    /// The registry reference that it comes from. With `digest`, it needs no `path`.
    source: Option<String>,
    /// The `sha256:…` that the file must have.
    #[schemars(with = "Option<String>")]
    digest: Option<Name>,
    /// A file with the cosign public key that must have signed it.
    signed_by: Option<PathBuf>,
    /// What the plugin can read.
    pub settings: serde_json::Map<String, serde_json::Value>,
    /// The deadline of one call.
    #[schemars(with = "Option<u64>", range(min = 1, max = 3_600_000))]
    pub timeout_ms: Option<Spanned<u64>>,
    /// How long one run of Python may take, besides the time that its tools take.
    #[schemars(with = "Option<u64>", range(min = 1, max = 3_600_000))]
    python_timeout_ms: Option<Spanned<u64>>,
    /// The memory of one call.
    #[schemars(with = "Option<u64>", range(min = 1, max = 4096))]
    pub memory_mb: Option<Spanned<u64>>,
    /// Its shared data folder.
    data_dir: Option<PathBuf>,
    /// A variable that names that folder for one window.
    data_dir_env: Option<String>,
}

/// How a plugin is loaded and run.
#[derive(Debug, Clone)]
pub struct PluginSettings {
    /// Its component; none for one that is shipped.
    pub path: Option<PathBuf>,
    /// The SHA-256 that the component must have, in hexadecimal.
    pub digest: Option<String>,
    /// The registry reference that it came from.
    pub source: Option<String>,
    /// Files of public keys. One key of each must have signed the component.
    pub signed_by: Vec<PathBuf>,
    /// The policy that has its table, if one does.
    pub policy: Option<PathBuf>,
    /// Its `settings` table, as a JSON object.
    pub settings: String,
    /// The deadline of one call.
    pub timeout: Duration,
    /// The time that one run of Python has for itself.
    pub python_timeout: Duration,
    /// The memory cap of one call, in MiB.
    pub memory_mb: u64,
    /// Its shared data folder, if the user has chosen one.
    pub data_dir: Option<PathBuf>,
    /// A variable of the window that names one, and comes first.
    pub data_dir_env: Option<String>,
}

impl PluginSettings {
    pub(crate) fn default_for(module: &str) -> Self {
        let shipped = shipped::MODULES.get(module);
        Self {
            path: None,
            digest: None,
            source: None,
            signed_by: Vec::new(),
            policy: None,
            settings: "{}".into(),
            timeout: shipped
                .and_then(|module| module.timeout_ms)
                .map_or(Duration::from_secs(30), Duration::from_millis),
            python_timeout: Duration::from_secs(20),
            memory_mb: shipped.and_then(|module| module.memory_mb).unwrap_or(256),
            data_dir: None,
            data_dir_env: shipped.and_then(|module| module.data_dir_env.clone()),
        }
    }
}

impl PluginSettings {
    /// Applies a later file's table to a plugin that a policy has decided on.
    pub(crate) fn narrow(
        &mut self,
        table: PluginTable,
        locate: impl Fn(&Path) -> PathBuf,
        rejected: &mut RejectedKeys,
    ) -> Result<(), Mistake> {
        let digest = self.digest.as_ref().map(|digest| format!("sha256:{digest}"));
        rejected.reject_if_changed("path", table.path.as_deref().map(&locate), &self.path);
        rejected.reject_if_changed("source", table.source, &self.source);
        rejected.reject_if_changed("digest", table.digest.map(Name::into_inner), &digest);
        rejected.reject_if_changed(
            "data_dir",
            table.data_dir.as_deref().map(&locate),
            &self.data_dir,
        );
        rejected.reject_if_changed("data_dir_env", table.data_dir_env, &self.data_dir_env);
        self.signed_by.extend(table.signed_by.as_deref().map(&locate));

        let time = |key, value| {
            check_range(key, value, 1..=3_600_000).map(|value| value.map(Duration::from_millis))
        };
        rejected.lower_or_reject(
            "timeout_ms",
            &mut self.timeout,
            time("timeout_ms", table.timeout_ms)?,
        );
        let python_timeout = time("python_timeout_ms", table.python_timeout_ms)?;
        rejected.lower_or_reject("python_timeout_ms", &mut self.python_timeout, python_timeout);
        let memory_mb = check_range("memory_mb", table.memory_mb, 1..=4096)?;
        rejected.lower_or_reject("memory_mb", &mut self.memory_mb, memory_mb);

        let mut settings: serde_json::Map<_, _> =
            serde_json::from_str(&self.settings).unwrap_or_default();
        for (key, value) in table.settings {
            if *settings.entry(&key).or_insert_with(|| value.clone()) != value {
                rejected.add(format!("settings.{key}"));
            }
        }
        self.settings = serde_json::Value::Object(settings).to_string();
        Ok(())
    }
}

impl PluginTable {
    /// Whether it says where its component is.
    pub(crate) fn has_component(&self) -> bool {
        self.path.is_some() || self.source.is_some() && self.digest.is_some()
    }

    pub(crate) fn resolve(
        self,
        module: &str,
        places: &Places,
        locate: impl Fn(&Path) -> PathBuf,
    ) -> Result<PluginSettings, Mistake> {
        let digest = |given: Name| match given.get_ref().strip_prefix("sha256:") {
            Some(hex) if hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Ok(hex.to_lowercase())
            }
            _ => Err(Mistake::at(
                &given,
                "digest must be sha256: and 64 hexadecimal digits, as `toolbay plugin inspect` shows it.",
            )),
        };
        let default = PluginSettings::default_for(module);
        let digest = self.digest.map(digest).transpose()?;
        let fetched = digest.as_ref().filter(|_| self.source.is_some());
        let fetched = fetched.map(|digest| places.stored_plugin(module, digest));
        Ok(PluginSettings {
            path: self.path.as_deref().map(&locate).or(fetched),
            digest,
            source: self.source,
            signed_by: self.signed_by.as_deref().map(&locate).into_iter().collect(),
            policy: None,
            data_dir_env: self
                .data_dir_env
                .or(default.data_dir_env.filter(|_| self.data_dir.is_none())),
            data_dir: self.data_dir.as_deref().map(&locate),
            settings: serde_json::Value::Object(self.settings).to_string(),
            timeout: check_range("timeout_ms", self.timeout_ms, 1..=3_600_000)?
                .map_or(default.timeout, Duration::from_millis),
            python_timeout: check_range(
                "python_timeout_ms",
                self.python_timeout_ms,
                1..=3_600_000,
            )?
            .map_or(default.python_timeout, Duration::from_millis),
            memory_mb: check_range("memory_mb", self.memory_mb, 1..=4096)?
                .unwrap_or(default.memory_mb),
        })
    }
}
