//! The `clusters` grant: deciding on a Kubernetes request by verb, resource, subresource and namespace.

mod target;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

pub use self::target::PathError;
use self::target::{Objects, Target};
use crate::narrowing::RejectedKeys;
use crate::{Access, Cluster};

/// The key that stands for every named cluster that has no entry of its own.
pub(crate) const EVERY_CLUSTER: &str = "*";

/// Any other may run a program, open a connection or issue a token, even on a GET.
const SUBRESOURCES: [&str; 5] = ["status", "scale", "log", "eviction", "resize"];
/// Any other may keep the answer from ending, as `watch` and `follow` do.
#[rustfmt::skip]
const PARAMETERS: &[&str] = &[
    "continue", "fieldSelector", "includeObject", "labelSelector", "limit", "resourceVersion", "resourceVersionMatch",
    "container", "limitBytes", "previous", "sinceSeconds", "sinceTime", "tailLines", "timestamps",
    "dryRun", "fieldManager", "fieldValidation", "force", "gracePeriodSeconds", "propagationPolicy",
    "hash", "pretty", "timeout", "verbose",
];
/// Any other may say who is asking.
const HEADERS: [&str; 2] = ["accept", "content-type"];

/// A `grants.<module>.clusters.<name>` table.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClusterGrant {
    #[serde(default)]
    access: Level,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespaces: Option<Vec<String>>,
    #[serde(default)]
    secrets: bool,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
enum Level {
    None,
    #[default]
    Read,
    Write,
}

/// What one call may do in one cluster.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rules {
    /// Which cluster.
    pub cluster: Arc<Cluster>,
    /// Reading, or writing too.
    pub access: Access,
    /// None for all of them, and for what is in none, such as nodes.
    pub namespaces: Option<Vec<String>>,
    /// Whether that includes Secrets.
    pub secrets: bool,
}

/// A request that may be sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct ApprovedRequest {
    /// What to send in place of the guest's path and query.
    pub path: String,
    /// It asked for every namespace, and gets the one that is granted.
    pub is_narrowed: bool,
    /// The answer holds Secrets.
    pub has_secrets: bool,
}

/// Why a request is not sent.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Denial {
    #[error("the method must be GET, POST, PUT, PATCH or DELETE.")]
    Method,
    #[error("a request cannot set the header {0:.60}: the host alone says who is asking.")]
    Header(String),
    #[error("{0}.")]
    Path(PathError),
    #[error("a request cannot have the parameter {0:.60}.")]
    Parameter(String),
    #[error("that path can only be read.")]
    ReadOnlyPath,
    #[error("{resource}/{name:.60} is never allowed. The subresources are {}.", SUBRESOURCES.join(", "))]
    Subresource { resource: String, name: String },
    #[error(
        "Secrets are not granted in the cluster {0}. The user can set secrets = true in its grant."
    )]
    Secrets(String),
    #[error(
        "this call may only read the cluster {0}. Changing it takes a tool that is not read-only, \
         and access = \"write\" in its grant."
    )]
    ReadOnlyCluster(String),
    #[error(
        "in the cluster {cluster}, only what is in these namespaces is granted: {}. \
         The user can change namespaces in its grant.",
        granted.join(", ")
    )]
    Namespace { cluster: String, granted: Vec<String> },
}

impl ClusterGrant {
    pub const NOTHING: Self = Self { access: Level::None, namespaces: None, secrets: false };

    /// Applies a later file's entry to a policy's.
    pub fn narrow(&mut self, wanted: Self, rejected: &mut RejectedKeys) {
        rejected.lower_or_reject("access", &mut self.access, Some(wanted.access));
        rejected.lower_or_reject("secrets", &mut self.secrets, Some(wanted.secrets));
        let is_granted =
            |name: &String| self.namespaces.as_ref().is_none_or(|all| all.contains(name));
        let kept =
            rejected.keep_covered("namespaces", wanted.namespaces, is_granted, String::clone);
        self.namespaces = kept.or(self.namespaces.take());
    }

    /// The access that it gives, whichever its namespaces.
    pub fn access(&self) -> Option<Access> {
        match self.access {
            Level::None => None,
            Level::Read => Some(Access::Read),
            Level::Write => Some(Access::Write),
        }
    }

    /// What this grant leaves of the access that a tool needs.
    pub fn rules(&self, cluster: &Arc<Cluster>, needed: Access) -> Option<Rules> {
        let granted =
            self.access().filter(|_| !self.namespaces.as_ref().is_some_and(Vec::is_empty))?;
        Some(Rules {
            cluster: cluster.clone(),
            access: granted.min(needed),
            namespaces: self.namespaces.clone(),
            secrets: self.secrets,
        })
    }
}

impl Rules {
    /// Decides on a request, given the names of its headers.
    pub fn decide<'a>(
        &self,
        method: &str,
        path_and_query: &str,
        mut headers: impl Iterator<Item = &'a str>,
    ) -> Result<ApprovedRequest, Denial> {
        let is_write = match method {
            "GET" => false,
            "POST" | "PUT" | "PATCH" | "DELETE" => true,
            _ => return Err(Denial::Method),
        };
        if let Some(name) =
            headers.find(|name| !HEADERS.iter().any(|known| name.eq_ignore_ascii_case(known)))
        {
            return Err(Denial::Header(name.into()));
        }
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        let mut target = Target::parse(path).map_err(Denial::Path)?;
        let parameters = form_urlencoded::parse(query.as_bytes());
        if let Some((name, _)) = parameters.clone().find(|(name, _)| !PARAMETERS.contains(&&**name))
        {
            return Err(Denial::Parameter(name.into()));
        }

        let (is_narrowed, has_secrets) = match &mut target {
            Target::Server(_) if is_write => return Err(Denial::ReadOnlyPath),
            Target::Server(_) => (false, false),
            Target::Objects(objects) => {
                self.check_kind(objects, is_write)?;
                (self.confine(objects, is_write)?, objects.is_core("secrets"))
            }
        };
        let query =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish();
        let path = if query.is_empty() { target.to_string() } else { format!("{target}?{query}") };
        Ok(ApprovedRequest { path, is_narrowed, has_secrets })
    }

    fn check_kind(&self, objects: &Objects, is_write: bool) -> Result<(), Denial> {
        let cluster = &self.cluster.name;
        if let Some(other) =
            objects.subresource.as_deref().filter(|name| !SUBRESOURCES.contains(name))
        {
            return Err(Denial::Subresource {
                resource: objects.resource.clone(),
                name: other.into(),
            });
        }
        if objects.is_core("secrets") && !self.secrets {
            return Err(Denial::Secrets(cluster.clone()));
        }
        if is_write && self.access == Access::Read {
            return Err(Denial::ReadOnlyCluster(cluster.clone()));
        }
        Ok(())
    }

    /// Keeps a request within the granted namespaces. True if it had to be narrowed.
    fn confine(&self, objects: &mut Objects, is_write: bool) -> Result<bool, Denial> {
        let Some(granted) = &self.namespaces else { return Ok(false) };
        let is_namespace = objects.is_core("namespaces");
        let named = objects
            .namespace
            .as_ref()
            .or(objects.name.as_ref().filter(|_| is_namespace && !is_write));
        match (named, &granted[..]) {
            (Some(namespace), _) if granted.contains(namespace) => Ok(false),
            (None, [only]) if !is_write && !is_namespace && objects.name.is_none() => {
                objects.namespace = Some(only.clone());
                Ok(true)
            }
            _ => Err(self.outside_namespaces()),
        }
    }

    /// The refusal of whatever is not in a granted namespace.
    pub fn outside_namespaces(&self) -> Denial {
        Denial::Namespace {
            cluster: self.cluster.name.clone(),
            granted: self.namespaces.clone().unwrap_or_default(),
        }
    }
}
