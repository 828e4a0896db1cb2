//! The `clusters` grant: deciding on a Kubernetes request by verb, resource, subresource and namespace.

mod target;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use self::target::{Objects, Target};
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

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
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

impl ClusterGrant {
    /// What this grant leaves of the access that a tool needs.
    pub fn rules(&self, cluster: &Arc<Cluster>, needed: Access) -> Option<Rules> {
        let granted = match self.access {
            _ if self.namespaces.as_ref().is_some_and(Vec::is_empty) => return None,
            Level::None => return None,
            Level::Read => Access::Read,
            Level::Write => Access::Write,
        };
        Some(Rules {
            cluster: cluster.clone(),
            access: granted.min(needed),
            namespaces: self.namespaces.clone(),
            secrets: self.secrets,
        })
    }
}

impl Rules {
    /// Decides on a request, given the names of its headers. The error is a sentence.
    pub fn decide<'a>(
        &self,
        method: &str,
        path_and_query: &str,
        mut headers: impl Iterator<Item = &'a str>,
    ) -> Result<ApprovedRequest, String> {
        let is_write = match method {
            "GET" => false,
            "POST" | "PUT" | "PATCH" | "DELETE" => true,
            _ => return Err("the method must be GET, POST, PUT, PATCH or DELETE.".into()),
        };
        if let Some(name) =
            headers.find(|name| !HEADERS.iter().any(|known| name.eq_ignore_ascii_case(known)))
        {
            return Err(format!(
                "a request cannot set the header {name:.60}: the host alone says who is asking."
            ));
        }
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        let mut target = Target::parse(path).map_err(|why| format!("{why}."))?;
        let parameters = form_urlencoded::parse(query.as_bytes());
        if let Some((name, _)) = parameters.clone().find(|(name, _)| !PARAMETERS.contains(&&**name))
        {
            return Err(format!("a request cannot have the parameter {name:.60}."));
        }

        let (is_narrowed, has_secrets) = match &mut target {
            Target::Server(_) if is_write => return Err("that path can only be read.".into()),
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

    fn check_kind(&self, objects: &Objects, is_write: bool) -> Result<(), String> {
        let cluster = &self.cluster.name;
        if let Some(other) =
            objects.subresource.as_deref().filter(|name| !SUBRESOURCES.contains(name))
        {
            return Err(format!(
                "{}/{other:.60} is never allowed. The subresources are {}.",
                objects.resource,
                SUBRESOURCES.join(", ")
            ));
        }
        if objects.is_core("secrets") && !self.secrets {
            return Err(format!(
                "Secrets are not granted in the cluster {cluster}. The user can set secrets = true in its grant."
            ));
        }
        if is_write && self.access == Access::Read {
            return Err(format!(
                "this call may only read the cluster {cluster}. Changing it takes a tool that is not read-only, and access = \"write\" in its grant."
            ));
        }
        Ok(())
    }

    /// Keeps a request within the granted namespaces. True if it had to be narrowed.
    fn confine(&self, objects: &mut Objects, is_write: bool) -> Result<bool, String> {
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
    pub fn outside_namespaces(&self) -> String {
        let granted = self.namespaces.as_deref().unwrap_or_default().join(", ");
        format!(
            "in the cluster {}, only what is in these namespaces is granted: {granted}. The user can change namespaces in its grant.",
            self.cluster.name
        )
    }
}
