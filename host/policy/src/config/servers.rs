//! `[servers]`: the user's other MCP servers.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use url::Url;

use super::{Mistake, Name, check_range};
use crate::paths;

/// How the files end that an interpreter runs.
const SCRIPT_EXTENSIONS: [&str; 12] =
    ["py", "pyz", "js", "mjs", "cjs", "ts", "mts", "rb", "php", "pl", "sh", "jar"];

/// How a server is reached and run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ServerSettings {
    /// Where it is.
    pub endpoint: Endpoint,
    /// How long it keeps running with no call.
    pub idle: Duration,
    /// How long a call waits for an answer or for progress.
    pub timeout: Duration,
    /// Whether a tool that has no hint counts as destructive, as MCP says.
    pub assumes_destructive: bool,
}

impl ServerSettings {
    /// Whether an argument or a variable is a path in that folder.
    pub fn names(&self, folder: &Path) -> bool {
        let Endpoint::Local(LocalServer { args, env, .. }) = &self.endpoint else { return false };
        args.iter().chain(env.values()).any(|value| match value {
            ServerValue::Text(text) => text
                .split('=')
                .any(|part| paths::expand(part.as_ref(), "".as_ref()).starts_with(folder)),
            ServerValue::Secret { .. } => false,
        })
    }
}

/// Where a server is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum Endpoint {
    /// A program that speaks MCP on stdio.
    Local(LocalServer),
    /// A service that speaks streamable HTTP.
    Remote(RemoteServer),
}

/// A server that toolbay starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LocalServer {
    /// A name for the window's `PATH`, or a path.
    pub command: String,
    /// Its arguments.
    pub args: Vec<ServerValue>,
    /// Its variables.
    pub env: IndexMap<String, ServerValue>,
    /// Whether its grant bounds its process.
    pub confine: bool,
}

/// A server that toolbay connects to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RemoteServer {
    /// Its MCP endpoint.
    pub url: Url,
    /// A `[credentials]` table. Without one, the sign-in of `toolbay server login` is used.
    pub credential: Option<String>,
    /// Sent with each request.
    pub headers: IndexMap<String, ServerValue>,
}

/// An argument, a variable or a header of a server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "this must be a text in quotes, or { credential = \"NAME\" }")]
pub enum ServerValue {
    /// A text.
    Text(String),
    /// A secret.
    Secret {
        /// A `[credentials]` table.
        credential: String,
    },
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerTable {
    /// The program that serves MCP on stdio.
    command: Option<String>,
    /// Its arguments.
    args: Vec<ServerValue>,
    /// Its variables.
    env: IndexMap<String, ServerValue>,
    /// False runs it with all of your own authority.
    confine: Option<bool>,
    /// In place of a command, where it serves streamable HTTP.
    url: Option<String>,
    /// The `[credentials]` table that is sent there.
    credential: Option<String>,
    /// More headers to send there.
    headers: IndexMap<String, ServerValue>,
    /// It is stopped after so long with no call.
    #[schemars(with = "Option<u64>", range(min = 1, max = 86_400))]
    idle_seconds: Option<Spanned<u64>>,
    /// How long a call waits for an answer or for progress.
    #[schemars(with = "Option<u64>", range(min = 1, max = 3_600_000))]
    timeout_ms: Option<Spanned<u64>>,
    /// False counts only the tools that it marks so as destructive.
    assume_destructive: Option<bool>,
}

impl ServerTable {
    pub fn resolve(
        self,
        name: &Name,
        locate: impl Fn(&Path) -> PathBuf,
    ) -> Result<ServerSettings, Mistake> {
        let mistake = |what: &str| Mistake::at(name, format!("[servers.{name}] {what}."));
        let endpoint = match (self.command, self.url) {
            (Some(_), None) if self.credential.is_some() || !self.headers.is_empty() => {
                return Err(mistake(
                    "has a command, and so takes no credential or headers. Give it a secret with \
                     env = { VARIABLE = { credential = \"NAME\" } }",
                ));
            }
            (Some(command), None) => {
                let command = located_program(&command, locate);
                let confine = self.confine.unwrap_or(true);
                Endpoint::Local(LocalServer { command, args: self.args, env: self.env, confine })
            }
            (None, Some(_)) if !self.args.is_empty() || !self.env.is_empty() => {
                return Err(mistake("has a url, and so takes no args or env"));
            }
            (None, Some(url)) => {
                let is_usable = |url: &Url| {
                    matches!(url.scheme(), "http" | "https") && url.password().is_none()
                };
                let url = Url::parse(&url).ok().filter(is_usable).ok_or_else(|| {
                    mistake("needs a url that starts with https:// or http://, with no password")
                })?;
                let (credential, headers) = (self.credential, self.headers);
                Endpoint::Remote(RemoteServer { url, credential, headers })
            }
            _ => return Err(mistake("needs either a command or a url")),
        };
        let idle = check_range("idle_seconds", self.idle_seconds, 1..=86_400)?.unwrap_or(300);
        let timeout = check_range("timeout_ms", self.timeout_ms, 1..=3_600_000)?.unwrap_or(120_000);
        Ok(ServerSettings {
            endpoint,
            idle: Duration::from_secs(idle),
            timeout: Duration::from_millis(timeout),
            assumes_destructive: self.assume_destructive.unwrap_or(true),
        })
    }
}

impl ServerSettings {
    /// The names of the credentials that it uses.
    pub fn credentials(&self) -> Vec<&str> {
        let (own, values): (_, Vec<_>) = match &self.endpoint {
            Endpoint::Local(local) => (None, local.args.iter().chain(local.env.values()).collect()),
            Endpoint::Remote(remote) => {
                (remote.credential.as_deref(), remote.headers.values().collect())
            }
        };
        let named = values.into_iter().filter_map(|value| match value {
            ServerValue::Secret { credential } => Some(credential.as_str()),
            ServerValue::Text(_) => None,
        });
        own.into_iter().chain(named).collect()
    }

    /// The files that it runs, as far as its table spells them out.
    pub(crate) fn program_files(&self) -> Vec<PathBuf> {
        let Endpoint::Local(local) = &self.endpoint else { return Vec::new() };
        let arguments = local.args.iter().filter_map(ServerValue::text).map(Path::new);
        let files = arguments.filter(|path| is_script(path)).chain([Path::new(&local.command)]);
        let spelled_out = files.filter(|path| path.is_absolute() || path.starts_with("~"));
        spelled_out.map(|path| crate::paths::expand(path, Path::new("/"))).collect()
    }
}

impl ServerValue {
    /// None for a secret.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Secret { .. } => None,
        }
    }
}

/// A program with a slash is a path. Any other is left for the window's `PATH`.
pub(super) fn located_program(program: &str, locate: impl Fn(&Path) -> PathBuf) -> String {
    let is_path = program.contains(std::path::is_separator) && !program.starts_with("${");
    if is_path { locate(program.as_ref()).display().to_string() } else { program.into() }
}

/// Whether a file is named as those are that an interpreter runs.
pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|end| SCRIPT_EXTENSIONS.iter().any(|known| end == *known))
}

/// Whether a file is named as those are in which a server keeps its data.
pub fn is_data_file(path: &Path) -> bool {
    let known = ["json", "jsonl", "db", "sqlite", "sqlite3", "duckdb", "log"];
    path.extension().is_some_and(|end| known.iter().any(|known| end == *known))
}

/// What the names of a server's tools start with.
pub fn tool_prefix(server: &str) -> String {
    server.to_lowercase().replace('-', "_")
}
