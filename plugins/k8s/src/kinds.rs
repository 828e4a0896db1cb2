//! Finding a kind of resource by any of its names, through the server's discovery.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbay_sdk::Result;
use toolbay_sdk::http::escape;

use crate::api::{Api, Path, items, text};

/// All kinds in one answer. Servers from 1.27 to 1.29 have only the second.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// A kind of resource, in one version.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Kind {
    /// Its plural.
    pub name: String,
    pub kind: String,
    pub api_version: String,
    pub namespaced: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub short_names: Vec<String>,
    #[serde(skip)]
    singular: String,
    #[serde(skip)]
    categories: Vec<String>,
}

/// Where objects of a kind are.
pub(crate) fn collection(api_version: &str, namespace: Option<&str>, plural: &str) -> Path {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let namespace =
        namespace.map(|namespace| format!("/namespaces/{}", escape(namespace))).unwrap_or_default();
    Path(format!("/{root}/{api_version}{namespace}/{plural}"))
}

impl Kind {
    pub fn collection(&self, namespace: Option<&str>) -> Path {
        collection(&self.api_version, namespace.filter(|_| self.namespaced), &self.name)
    }

    fn group_and_version(&self) -> (&str, &str) {
        self.api_version.split_once('/').unwrap_or(("", &self.api_version))
    }

    /// As `kubectl` takes it: `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`.
    fn answers_to(&self, typed: &str, by_short_name: bool) -> bool {
        let (name, qualifier) = typed.split_once('.').unwrap_or((typed, ""));
        let (group, version) = self.group_and_version();
        let is_named = if by_short_name {
            self.short_names.iter().any(|short| short == name)
        } else {
            [&self.name, &self.singular, &self.kind]
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name))
        };
        let rest = qualifier.strip_prefix(version).and_then(|rest| rest.strip_prefix('.'));
        is_named
            && (qualifier.is_empty()
                || rest == Some(group)
                || format!("{group}.").starts_with(&format!("{qualifier}.")))
    }
}

impl Api {
    /// In the server's order of preference, which puts the core group and stable versions first.
    fn discover(&self, root: &str) -> Result<Vec<Kind>> {
        let list = self.get_as(Path(root.into()), AGGREGATED)?;
        if list["kind"] != "APIGroupDiscoveryList" {
            return Err(format!(
                "The cluster {} is older than Kubernetes 1.27, which these tools need.",
                self.name()
            )
            .into());
        }
        let mut kinds = Vec::new();
        for group in items(&list["items"]) {
            for version in items(&group["versions"]) {
                let api_version =
                    format!("{}/{}", text(&group["metadata"]["name"]), text(&version["version"]));
                let texts = |list: &Value| items(list).map(|item| text(item).to_owned()).collect();
                kinds.extend(items(&version["resources"]).map(|resource| Kind {
                    name: text(&resource["resource"]).into(),
                    kind: text(&resource["responseKind"]["kind"]).into(),
                    api_version: api_version.trim_start_matches('/').into(),
                    namespaced: resource["scope"] == "Namespaced",
                    short_names: texts(&resource["shortNames"]),
                    singular: text(&resource["singularResource"]).into(),
                    categories: texts(&resource["categories"]),
                }));
            }
        }
        Ok(kinds)
    }

    /// Every kind, in its preferred version.
    pub fn kinds(&self) -> Result<Vec<Kind>> {
        let mut seen = std::collections::HashSet::new();
        let all = self.discover("/api")?.into_iter().chain(self.discover("/apis")?);
        Ok(all
            .filter(|kind| seen.insert((kind.group_and_version().0.to_owned(), kind.name.clone())))
            .collect())
    }

    /// The kind that a user means.
    pub fn kind(&self, typed: &str) -> Result<Kind> {
        let typed = typed.trim().to_lowercase();
        let find = |kinds: &[Kind]| {
            [false, true]
                .into_iter()
                .find_map(|short| kinds.iter().find(|kind| kind.answers_to(&typed, short)).cloned())
        };
        // The other groups can be a hundred times as much to read.
        let mut kinds = self.discover("/api")?;
        if find(&kinds).is_none() {
            kinds.extend(self.discover("/apis")?);
        }
        find(&kinds).ok_or_else(|| {
            let members = kinds.iter().filter(|kind| kind.categories.contains(&typed));
            let members: indexmap::IndexSet<&str> = members.map(|kind| kind.name.as_str()).collect();
            if members.is_empty() {
                format!("The cluster {} has no resource {typed}. Give one at a time; kubectl_api_resources lists them.", self.name()).into()
            } else {
                format!("{typed} is a category. Give one of its resources: {}.", Vec::from_iter(members).join(", ")).into()
            }
        })
    }

    /// The kind that a manifest names.
    pub fn exact_kind(&self, api_version: &str, kind: &str) -> Result<Kind> {
        let kinds = self.discover(if api_version.contains('/') { "/apis" } else { "/api" })?;
        let found =
            kinds.into_iter().find(|known| known.api_version == api_version && known.kind == kind);
        Ok(found.ok_or_else(|| format!("The cluster {} has no kind {kind} in {api_version}. kubectl_api_resources lists them.", self.name()))?)
    }
}
