//! How far a workload's rollout is, by the rules of `kubectl rollout status`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::api::{condition, count, text};
use crate::object::Object;

pub(crate) const KINDS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Complete,
    InProgress,
    Paused,
    Failed,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Rollout {
    pub state: State,
    pub message: String,
    pub desired: u64,
    pub updated: u64,
    pub available: u64,
}

pub(crate) fn unsupported(object: &Object) -> toolbay_sdk::Error {
    format!("{} has no rollouts. These kinds do: {}.", object.label(), KINDS.join(", ")).into()
}

/// None for a kind that has no rollouts.
pub(crate) fn of(kind: &str, workload: &Value) -> Option<Rollout> {
    let (spec, status) = (&workload["spec"], &workload["status"]);
    let [desired, updated, available] = match kind {
        "Deployment" => {
            [&spec["replicas"], &status["updatedReplicas"], &status["availableReplicas"]]
        }
        "StatefulSet" => [&spec["replicas"], &status["updatedReplicas"], &status["readyReplicas"]],
        "DaemonSet" => [
            &status["desiredNumberScheduled"],
            &status["updatedNumberScheduled"],
            &status["numberAvailable"],
        ],
        _ => return None,
    }
    .map(count);
    // With OnDelete no pod is updated unasked, and with a partition only those above it are.
    let strategy = &spec["updateStrategy"];
    let to_update = if strategy["type"] == "OnDelete" {
        0
    } else {
        desired.saturating_sub(count(&strategy["rollingUpdate"]["partition"]))
    };
    let old =
        if kind == "Deployment" { count(&status["replicas"]).saturating_sub(updated) } else { 0 };
    let (progress, failure) =
        (condition(workload, "Progressing"), condition(workload, "ReplicaFailure"));

    let waiting = |message: String| {
        (if spec["paused"] == true { State::Paused } else { State::InProgress }, message)
    };
    let (state, message) = if count(&status["observedGeneration"])
        < count(&workload["metadata"]["generation"])
    {
        waiting("Its controller has not yet seen the latest change.".into())
    } else if progress["reason"] == "ProgressDeadlineExceeded" {
        let cause = format!("{} {}", text(&progress["message"]), text(&failure["message"]));
        (
            State::Failed,
            format!(
                "It exceeded its progress deadline, with {available} of {desired} replicas available. {}",
                cause.trim()
            ),
        )
    } else if failure["status"] == "True" {
        (State::Failed, format!("Its pods cannot be created: {}", text(&failure["message"])))
    } else if updated < to_update {
        waiting(format!("{updated} of {to_update} replicas have been updated."))
    } else if old > 0 {
        waiting(format!("{old} old replicas have yet to end."))
    } else if available < desired {
        waiting(format!("{available} of {desired} replicas are available."))
    } else {
        (State::Complete, "It is successfully rolled out.".into())
    };
    Some(Rollout { state, message, desired, updated, available })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_is_judged_by_its_own_counts() {
        let partitioned =
            json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}});
        for (kind, spec, status, expected) in [
            ("Deployment", json!({"replicas": 0}), json!({}), "successfully"),
            (
                "Deployment",
                json!({"replicas": 2}),
                json!({"replicas": 3, "updatedReplicas": 2}),
                "1 old replicas",
            ),
            (
                "StatefulSet",
                partitioned.clone(),
                json!({"updatedReplicas": 1, "readyReplicas": 3}),
                "successfully",
            ),
            (
                "StatefulSet",
                partitioned,
                json!({"readyReplicas": 3}),
                "0 of 1 replicas have been updated",
            ),
            (
                "DaemonSet",
                json!({}),
                json!({"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 1}),
                "1 of 2 replicas are",
            ),
        ] {
            let message = of(kind, &json!({"spec": spec, "status": status})).unwrap().message;
            assert!(message.contains(expected), "{kind}: {message}");
        }
    }
}
