//! `[credentials]` and `[clusters]`: what the host signs in with, on a plugin's behalf.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mistake, Name};

/// A secret that the host attaches to requests. Only where to find it is held here.
#[derive(Debug, PartialEq, Eq)]
pub struct Credential {
    /// The name of its table.
    pub name: String,
    /// How it is sent.
    pub scheme: Scheme,
    /// Where it is kept.
    pub source: Source,
}

/// How a secret is sent.
#[derive(Debug, PartialEq, Eq)]
pub enum Scheme {
    /// As the password of this user.
    Basic(String),
    /// As a bearer token.
    Bearer,
    /// As the value of this header.
    Header(String),
}

/// Where a secret is kept.
#[derive(Debug, PartialEq, Eq)]
pub enum Source {
    /// In a file of its own.
    File(PathBuf),
    /// In a variable of the calling window.
    Variable(String),
    /// In the system's keychain, under this service name.
    Keychain(String),
}

/// A cluster that the user has named.
#[derive(Debug, PartialEq, Eq)]
pub struct Cluster {
    /// The name of its table.
    pub name: String,
    /// Its context. It is never the current one, which `kubectl` can change at any time.
    pub context: String,
    /// The kubeconfig files, to be merged in this order.
    pub kubeconfig: Vec<PathBuf>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CredentialTable {
    #[serde(default)]
    scheme: SchemeName,
    name: Option<String>,
    user: Option<String>,
    file: Option<PathBuf>,
    env: Option<String>,
    keychain: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SchemeName {
    Basic,
    #[default]
    Bearer,
    Header,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClusterTable {
    context: Option<String>,
    kubeconfig: Option<Files>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "kubeconfig must be a path, or a list of paths")]
enum Files {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

impl CredentialTable {
    pub fn resolve(
        self,
        name: &Name,
        locate: impl Fn(&Path) -> PathBuf,
    ) -> Result<Credential, Mistake> {
        let needs =
            |what: &str| Err(Mistake::at(name, format!("[credentials.{name}] needs {what}.")));
        let source = match (self.file, self.env, self.keychain) {
            (Some(file), None, None) => Source::File(locate(&file)),
            (None, Some(variable), None) => Source::Variable(variable),
            (None, None, Some(service)) => Source::Keychain(service),
            _ => return needs("one of file, env and keychain"),
        };
        let scheme = match (self.scheme, self.user, self.name) {
            (SchemeName::Basic, Some(user), None) => Scheme::Basic(user),
            (SchemeName::Basic, ..) => return needs("a user, and no name, for the scheme basic"),
            (SchemeName::Bearer, None, None) => Scheme::Bearer,
            (SchemeName::Bearer, ..) => return needs("no user or name for the scheme bearer"),
            (SchemeName::Header, None, Some(header)) => Scheme::Header(header),
            (SchemeName::Header, ..) => {
                return needs("the header's name, and no user, for the scheme header");
            }
        };
        Ok(Credential { name: name.get_ref().clone(), scheme, source })
    }
}

impl ClusterTable {
    pub fn resolve(
        self,
        name: &Name,
        locate: impl Fn(&Path) -> PathBuf,
    ) -> Result<Cluster, Mistake> {
        if !super::is_plain(name.get_ref()) {
            let message = format!(
                "a cluster cannot be named {:?}. Use letters, digits, _ and -.",
                name.get_ref()
            );
            return Err(Mistake::at(name, message));
        }
        let files = match self.kubeconfig {
            None => vec!["~/.kube/config".into()],
            Some(Files::One(file)) => vec![file],
            Some(Files::Many(files)) => files,
        };
        Ok(Cluster {
            name: name.get_ref().clone(),
            context: self.context.unwrap_or_else(|| name.get_ref().clone()),
            kubeconfig: files.iter().map(|file| locate(file)).collect(),
        })
    }
}
