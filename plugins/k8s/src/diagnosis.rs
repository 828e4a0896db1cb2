//! What is wrong with one object, from its status.

use std::time::Duration;

use serde_json::Value;

use crate::api::{condition, count, items, text};
use crate::rollout::{self, State};

/// A container that crashed within this time is in a loop, even if it is running at the moment.
const RECENT: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    /// It will not mend by itself.
    Error,
    /// It may.
    Warning,
}

pub(crate) struct Finding {
    pub severity: Severity,
    pub reason: String,
    pub detail: String,
    pub next_step: String,
}

const DESCRIBE: &str = "kubectl_describe shows its events.";

fn finding(
    severity: Severity,
    reason: &str,
    detail: impl AsRef<str>,
    next_step: impl Into<String>,
) -> Option<Finding> {
    let detail = format!("{:.600}", detail.as_ref().trim());
    Some(Finding { severity, reason: reason.into(), detail, next_step: next_step.into() })
}

/// For a service.
pub(crate) fn no_pods() -> Option<Finding> {
    finding(
        Severity::Error,
        "NoPods",
        "Its selector matches no pod.",
        "Compare it with the labels of the workload's pods.",
    )
}

pub(crate) fn of(kind: &str, object: &Value) -> Option<Finding> {
    match kind {
        "Pod" => pod(object),
        "Job" => {
            let failed =
                Some(condition(object, "Failed")).filter(|failed| failed["status"] == "True")?;
            let detail = format!("{}: {}", text(&failed["reason"]), text(&failed["message"]));
            finding(Severity::Error, "JobFailed", detail, "Read the logs of its pods.")
        }
        "PersistentVolumeClaim" => match text(&object["status"]["phase"]) {
            "Pending" => finding(
                Severity::Warning,
                "ClaimPending",
                "It is bound to no volume yet.",
                DESCRIBE,
            ),
            "Lost" => finding(Severity::Error, "ClaimLost", "Its volume is gone.", DESCRIBE),
            _ => None,
        },
        _ => match rollout::of(kind, object) {
            Some(rollout) => match rollout.state {
                State::Complete => None,
                State::Failed => finding(
                    Severity::Error,
                    "RolloutFailed",
                    rollout.message,
                    "The problems of its pods say why.",
                ),
                State::Paused => finding(
                    Severity::Warning,
                    "RolloutPaused",
                    rollout.message,
                    "It goes on once spec.paused is false.",
                ),
                State::InProgress => finding(
                    Severity::Warning,
                    "RolloutIncomplete",
                    rollout.message,
                    "The problems of its pods say why, if it is stuck.",
                ),
            },
            // Nodes and most custom resources follow this convention.
            None => {
                let ready = Some(condition(object, "Ready")).filter(|ready| {
                    ready["status"].as_str().is_some_and(|status| status != "True")
                })?;
                finding(
                    Severity::Error,
                    "NotReady",
                    format!("{} {}", text(&ready["reason"]), text(&ready["message"])),
                    DESCRIBE,
                )
            }
        },
    }
}

fn pod(pod: &Value) -> Option<Finding> {
    let status = &pod["status"];
    let phase = text(&status["phase"]);
    if phase == "Succeeded" {
        return None;
    }
    // The time is that by which it should be gone.
    if let Some(due) = pod["metadata"].get("deletionTimestamp") {
        age(due).filter(|overdue| *overdue > Duration::from_secs(60))?;
        return finding(
            Severity::Warning,
            "StuckTerminating",
            "It is past its grace period.",
            "Look at its finalizers and its node.",
        );
    }
    if let Some(reason) = status["reason"].as_str().filter(|_| phase == "Failed") {
        return finding(Severity::Error, reason, text(&status["message"]), DESCRIBE);
    }
    let scheduled = condition(pod, "PodScheduled");
    if scheduled["status"] == "False" {
        let detail = format!("It is Pending, with no node: {}", text(&scheduled["message"]));
        return finding(
            Severity::Error,
            scheduled["reason"].as_str().unwrap_or("Unschedulable"),
            detail,
            "Compare its requests, selectors and tolerations with the nodes.",
        );
    }
    let containers =
        || items(&status["initContainerStatuses"]).chain(items(&status["containerStatuses"]));
    if let Some(found) = containers().filter_map(container).min_by_key(|found| found.severity) {
        return Some(found);
    }
    match phase {
        "Failed" => finding(Severity::Error, "Failed", text(&status["message"]), DESCRIBE),
        "Running" => {
            let unready =
                items(&status["containerStatuses"]).filter(|container| container["ready"] == false);
            let unready: Vec<&str> = unready.map(|container| text(&container["name"])).collect();
            let ready = condition(pod, "Ready");
            let detail = match &unready[..] {
                [] if ready["status"] != "False" => return None,
                [] => format!("It runs, but is not ready. {}", text(&ready["message"])),
                names => {
                    format!("It runs, but these containers are not ready: {}.", names.join(", "))
                }
            };
            finding(
                Severity::Warning,
                "NotReady",
                detail,
                "Its events say how its readiness probe fails.",
            )
        }
        _ => finding(Severity::Warning, phase, "It has not started.", DESCRIBE),
    }
}

fn container(container: &Value) -> Option<Finding> {
    let (name, restarts) = (text(&container["name"]), count(&container["restartCount"]));
    let (state, last) = (&container["state"], &container["lastState"]["terminated"]);
    let crash = |severity, reason: &str, end: &Value, previous: bool| {
        let ending = match end["exitCode"].as_i64() {
            Some(code) => format!(
                " It last ended with {}, exit code {code}. {}",
                text(&end["reason"]),
                text(&end["message"])
            ),
            None => String::new(),
        };
        let next_step = match text(&end["reason"]) {
            "OOMKilled" => "It ran out of memory: compare its use with its memory limit.".into(),
            _ => format!(
                "Call kubectl_logs with container = {name}{}.",
                if previous { " and previous = true" } else { "" }
            ),
        };
        finding(
            severity,
            reason,
            format!("The container {name} has restarted {restarts} times.{ending}"),
            next_step,
        )
    };
    let waiting =
        format!("The container {name} cannot start: {}", text(&state["waiting"]["message"]));
    match text(&state["waiting"]["reason"]) {
        "CrashLoopBackOff" => crash(Severity::Error, "CrashLoopBackOff", last, true),
        reason if reason.contains("Image") => {
            let next_step = format!(
                "Check the image {}, and the pod's pull secret.",
                text(&container["image"])
            );
            finding(Severity::Error, reason, waiting, next_step)
        }
        "" | "ContainerCreating" | "PodInitializing" => {
            let end = &state["terminated"];
            if end["exitCode"].as_i64().is_some_and(|code| code != 0) {
                return crash(
                    Severity::Error,
                    end["reason"].as_str().unwrap_or("Error"),
                    end,
                    false,
                );
            }
            age(&last["finishedAt"]).filter(|age| *age < RECENT && end.is_null())?;
            crash(Severity::Warning, "Restarting", last, true)
        }
        reason => finding(
            Severity::Error,
            reason,
            waiting,
            "Check the ConfigMaps, Secrets and command that it names.",
        ),
    }
}

/// None for a time that has not come.
fn age(time: &Value) -> Option<Duration> {
    humantime::parse_rfc3339(time.as_str()?).ok()?.elapsed().ok()
}
