//! Scaling, restarting and deleting.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use toolbay_sdk::Result;

use crate::api::count;
use crate::object::{Object, Place};
use crate::rollout;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Changed {
    #[serde(flatten)]
    place: Place,
    object: String,
    outcome: String,
}

impl Changed {
    fn new(object: &Object, outcome: impl Into<String>) -> Self {
        Self { place: object.place(), object: object.label(), outcome: outcome.into() }
    }
}

pub(crate) fn scale(workload: &Object, replicas: u32) -> Result<Changed> {
    let path = workload.path().below("scale");
    let Some(scale) = workload.api.find(path.clone())? else {
        workload.get()?;
        return Err(format!("A {} cannot be scaled.", workload.kind.kind).into());
    };
    let before = count(&scale["spec"]["replicas"]);
    workload.api.merge(path, &json!({ "spec": { "replicas": replicas } }))?;
    Ok(Changed::new(workload, format!("scaled from {before} to {replicas} replicas")))
}

pub(crate) fn restart(workload: &Object) -> Result<Changed> {
    if !rollout::KINDS.contains(&workload.kind.kind.as_str()) {
        return Err(rollout::unsupported(workload));
    }
    if workload.get()?["spec"]["paused"] == true {
        return Err(format!(
            "{} is paused, so it would not restart. Set spec.paused to false first.",
            workload.label()
        )
        .into());
    }
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let annotations = json!({ "kubectl.kubernetes.io/restartedAt": now });
    workload.api.merge(
        workload.path(),
        &json!({ "spec": { "template": { "metadata": { "annotations": annotations } } } }),
    )?;
    Ok(Changed::new(workload, "restarting; kubectl_rollout_status says how far it is"))
}

pub(crate) fn delete(object: &Object, dry_run: bool) -> Result<Changed> {
    // As kubectl does. The server's own default would leave a job's pods behind.
    let path = object
        .path()
        .with("propagationPolicy", Some("Background"))
        .with("dryRun", dry_run.then_some("All"));
    let answer = object.api.parse(object.api.exchange(
        "DELETE",
        path,
        ("accept", "application/json"),
        Vec::new(),
    )?)?;
    let outcome = match (dry_run, answer["metadata"]["deletionTimestamp"].is_string()) {
        (true, _) => "would be deleted; this was a dry run",
        (false, true) => "being deleted; it goes once it has stopped and its finalizers have run",
        (false, false) => "deleted",
    };
    Ok(Changed::new(object, outcome))
}
