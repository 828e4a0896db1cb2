//! The results of the tools that only ask and pass on.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbay_sdk::page::fit;
use toolbay_sdk::{Result, cluster, given};

use crate::api::Api;
use crate::events::{self, Event};
use crate::health::keep_first;
use crate::kinds::Kind;
use crate::object::{Object, Place, cleaned, resource_and_name};
use crate::rollout::{self, Rollout};
use crate::table::Table;

const MAX_EVENTS: u32 = 300;
const MAX_KINDS: usize = 500;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Clusters {
    clusters: Vec<Cluster>,
}

#[derive(Serialize, JsonSchema)]
struct Cluster {
    environment: String,
    /// All, if this is absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    namespaces: Option<Vec<String>>,
    secrets: bool,
}

impl Clusters {
    pub fn granted() -> Self {
        let describe = |grant: cluster::Grant| Cluster {
            environment: grant.name,
            namespaces: grant.namespaces,
            secrets: grant.secrets,
        };
        Self { clusters: cluster::granted().into_iter().map(describe).collect() }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum GetResult {
    List(Table),
    One { environment: String, object: Value },
}

impl GetResult {
    pub fn one(object: &Object) -> Result<Self> {
        Ok(Self::One { environment: object.api.name(), object: cleaned(object.get()?) })
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Events {
    #[serde(flatten)]
    place: Place,
    events: Vec<Event>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_skip: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl Events {
    pub fn of(
        api: &Api,
        namespace: String,
        name: Option<String>,
        warnings_only: bool,
        limit: u32,
        skip: usize,
    ) -> Result<Self> {
        let (_, name) = resource_and_name("", name);
        let fields = [
            name.as_deref().map(|name| ("involvedObject.name", name)),
            warnings_only.then_some(("type", "Warning")),
        ];
        let events =
            events::list(api, Some(&namespace), &Vec::from_iter(fields.into_iter().flatten()))?;
        let rest = events.get(skip..).unwrap_or_default();
        Ok(fit(rest.len().min(limit.clamp(1, MAX_EVENTS) as usize), |count| {
            let next_skip = (count < rest.len()).then(|| skip + count);
            let which = if skip == 0 { "first" } else { "next" };
            let note = next_skip
                .map(|_| format!("These are the {which} {count} of {} events.", events.len()));
            Self {
                place: Place { environment: api.name(), namespace: Some(namespace.clone()) },
                events: rest[..count].to_vec(),
                next_skip,
                notes: Vec::from_iter(note),
            }
        }))
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct RolloutStatus {
    #[serde(flatten)]
    place: Place,
    object: String,
    #[serde(flatten)]
    rollout: Rollout,
}

impl RolloutStatus {
    pub fn of(workload: &Object) -> Result<Self> {
        let rollout = rollout::of(&workload.kind.kind, &workload.get()?)
            .ok_or_else(|| rollout::unsupported(workload))?;
        Ok(Self { place: workload.place(), object: workload.label(), rollout })
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Kinds {
    environment: String,
    resources: Vec<Kind>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl Kinds {
    pub fn of(api: &Api, contains: Option<String>) -> Result<Self> {
        let (part, mut kinds, mut notes) =
            (given(contains).unwrap_or_default().to_lowercase(), api.kinds()?, Vec::new());
        kinds.retain(|kind| {
            kind.name.contains(&part)
                || kind.api_version.contains(&part)
                || kind.short_names.contains(&part)
        });
        Ok(Self {
            environment: api.name(),
            resources: keep_first(kinds, MAX_KINDS, "resources", &mut notes),
            notes,
        })
    }
}
