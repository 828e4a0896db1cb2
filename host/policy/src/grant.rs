//! What a persona gives a module.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cluster::{ClusterGrant, EVERY_CLUSTER};
use crate::http::HttpGrant;
use crate::narrowing::RejectedKeys;
use crate::paths;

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

    /// Applies a later file's grant to a policy's.
    pub(crate) fn narrow(&mut self, wanted: Self, rejected: &mut RejectedKeys) {
        let Self {
            read,
            write,
            git,
            data,
            http,
            clusters,
            search,
            model,
            sampling,
            tools,
            server,
            capsule_file,
        } = wanted;
        rejected.lower_or_reject("git", &mut self.git, git.map(Some));
        rejected.lower_or_reject("data", &mut self.data, data.map(Some));
        if server.is_some() {
            rejected.lower_or_reject("server", self.server.get_or_insert(Access::Read), server);
        }
        for (key, own, wanted) in [
            ("search", &mut self.search, search),
            ("model", &mut self.model, model),
            ("sampling", &mut self.sampling, sampling),
            ("tools", &mut self.tools, tools),
            ("capsule_file", &mut self.capsule_file, capsule_file),
        ] {
            if wanted.is_some() {
                rejected.lower_or_reject(key, own.get_or_insert(false), wanted);
            }
        }

        let mut covered = |key, wanted, access| {
            let is_covered = |inner: &PathBuf| self.folders(access).any(|it| holds(it, inner));
            rejected.keep_covered(key, wanted, is_covered, |folder| folder.display().to_string())
        };
        let (read, write) =
            (covered("read", read, Access::Read), covered("write", write, Access::Write));
        (self.read, self.write) = (read.or(self.read.take()), write.or(self.write.take()));

        let allowed = self.http.as_deref().unwrap_or_default();
        let is_covered = |entry: &HttpGrant| allowed.iter().any(|own| own.covers(entry));
        let mut http =
            rejected.keep_covered("http", http, is_covered, |entry| entry.host.to_string());
        http.iter_mut().flatten().for_each(|entry| entry.inherit_bounds(allowed));
        self.http = http.or(self.http.take());

        self.narrow_clusters(clusters.unwrap_or_default(), rejected);
    }

    fn narrow_clusters(
        &mut self,
        wanted: BTreeMap<String, ClusterGrant>,
        rejected: &mut RejectedKeys,
    ) {
        let allowed = self.clusters.clone().unwrap_or_default();
        for (name, wanted) in wanted {
            let entry = allowed.get(&name).or(allowed.get(EVERY_CLUSTER));
            let (mut entry, mut inner) =
                (entry.cloned().unwrap_or(ClusterGrant::NOTHING), RejectedKeys::default());
            entry.narrow(wanted, &mut inner);
            rejected.add_below(&format!("clusters.{name}"), inner);
            self.clusters.get_or_insert_default().insert(name, entry);
        }
    }

    /// The folders that it gives this access to, as they are written.
    pub(crate) fn folders(&self, access: Access) -> impl Iterator<Item = &PathBuf> {
        let read = self.read.iter().filter(move |_| access == Access::Read);
        read.chain(&self.write).flatten()
    }

    /// Its keys as they would stand in `config.toml`, one to a line.
    pub fn lines(&self) -> Vec<String> {
        let table = toml::Table::try_from(self).unwrap_or_default();
        table.iter().map(|(key, value)| format!("{key} = {value}")).collect()
    }
}

/// Whether one granted path holds another in every workspace, as far as their spellings tell.
fn holds(outer: &Path, inner: &Path) -> bool {
    // No real folder has this name, and no grant climbs out of so many.
    let workspace = PathBuf::from("/\0".repeat(64));
    paths::expand(inner, &workspace).starts_with(paths::expand(outer, &workspace))
}
