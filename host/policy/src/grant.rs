//! What a persona gives a module.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cluster::ClusterGrant;
use crate::http::HttpGrant;

/// Access to files, data or a cluster. Writing includes reading.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// May look.
    Read,
    /// May change.
    Write,
}

/// Access to git. Each level includes those before it.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum GitAccess {
    /// Status, diffs and history.
    Read,
    /// The index, commits, branches and the working tree.
    Write,
    /// Fetch, pull and push.
    Remote,
}

impl fmt::Display for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for GitAccess {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A persona's `grants.<module>` table. A key that is absent grants nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// Folders that it may read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) read: Option<Vec<PathBuf>>,
    /// Folders that it may read and write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) write: Option<Vec<PathBuf>>,
    /// Its access to git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) git: Option<GitAccess>,
    /// Its access to folders of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Access>,
    /// The hosts that it may send requests to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) http: Option<Vec<HttpGrant>>,
    /// By name, or "*" for all that have no entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) clusters: Option<BTreeMap<String, ClusterGrant>>,
    /// The search engine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) search: Option<bool>,
    /// Summaries from a language model, if AI is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<bool>,
    /// Questions for the client's own language model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sampling: Option<bool>,
    /// Calling the persona's other tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tools: Option<bool>,
    /// For a server: `read`, the default, offers only the tools that it marks read-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) server: Option<Access>,
    /// For `workspace`: creating `.capsule.json` outside git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) capsule_file: Option<bool>,
}

impl Grant {
    /// This grant, with the keys that it leaves out taken from `base`.
    pub(crate) fn over(self, base: Self) -> Self {
        Self {
            read: self.read.or(base.read),
            write: self.write.or(base.write),
            git: self.git.or(base.git),
            data: self.data.or(base.data),
            http: self.http.or(base.http),
            clusters: base.clusters.into_iter().chain(self.clusters).reduce(|mut all, given| {
                all.extend(given);
                all
            }),
            search: self.search.or(base.search),
            model: self.model.or(base.model),
            sampling: self.sampling.or(base.sampling),
            tools: self.tools.or(base.tools),
            server: self.server.or(base.server),
            capsule_file: self.capsule_file.or(base.capsule_file),
        }
    }
}
