//! What is wrong in a namespace, or with one object and its pods.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbay_sdk::Result;

use crate::api::{Api, condition, items, text};
use crate::diagnosis::{self, Severity};
use crate::events::{self, Event};
use crate::kinds::collection;
use crate::object::{Object, Place, cleaned, label};
use crate::rollout;

const MAX_PROBLEMS: usize = 50;
const MAX_EXAMPLES: usize = 5;
const MAX_EVENTS: usize = 20;

/// The kinds that are looked at besides pods.
const OTHERS: [(&str, &str, &str); 5] = [
    ("Deployment", "apps/v1", "deployments"),
    ("StatefulSet", "apps/v1", "statefulsets"),
    ("DaemonSet", "apps/v1", "daemonsets"),
    ("Job", "batch/v1", "jobs"),
    ("PersistentVolumeClaim", "v1", "persistentvolumeclaims"),
];

/// One fault, of all the objects of one owner that have it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Problem {
    severity: Severity,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<String>,
    /// How many objects have it.
    count: usize,
    /// The first few.
    objects: Vec<String>,
    /// Of the first.
    detail: String,
    next_step: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    #[serde(flatten)]
    place: Place,
    /// False if there is a problem, or if something could not be looked at.
    healthy: bool,
    summary: String,
    /// The worst first.
    problems: Vec<Problem>,
    /// The latest warning events.
    warnings: Vec<Event>,
    /// How many pods are in each phase.
    pods: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Description {
    #[serde(flatten)]
    place: Place,
    /// Its own, and those of its pods.
    problems: Vec<Problem>,
    /// The newest first.
    events: Vec<Event>,
    /// The first of the pods that it selects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pods: Vec<String>,
    object: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

/// By owner and reason, so that a thousand replicas that fail alike are one problem.
#[derive(Default)]
struct Problems(IndexMap<(String, String), Problem>);

impl Problems {
    fn note(&mut self, kind: &str, object: &Value) {
        self.add(kind, object, diagnosis::of(kind, object));
    }

    /// The failed pods of a job that went on to succeed are no problem.
    fn forget_retries(&mut self, kind: &str, object: &Value) {
        if kind == "Job" && condition(object, "Complete")["status"] == "True" {
            let job = label(kind, text(&object["metadata"]["name"]));
            self.0.retain(|_, problem| problem.owner.as_ref() != Some(&job));
        }
    }

    fn add(&mut self, kind: &str, object: &Value, finding: Option<diagnosis::Finding>) {
        let Some(diagnosis::Finding { severity, reason, detail, next_step }) = finding else {
            return;
        };
        let (name, owner) = (label(kind, text(&object["metadata"]["name"])), owner(object));
        // Pods that have no owner are one problem only if they fail in the same words.
        let key = owner
            .clone()
            .unwrap_or_else(|| if kind == "Pod" { detail.clone() } else { name.clone() });
        let problem = self.0.entry((key, reason.clone())).or_insert(Problem {
            severity,
            reason,
            owner,
            count: 0,
            objects: Vec::new(),
            detail,
            next_step,
        });
        problem.count += 1;
        if problem.objects.len() < MAX_EXAMPLES {
            problem.objects.push(name);
        }
    }

    fn worst(self, notes: &mut Vec<String>) -> Vec<Problem> {
        let mut problems: Vec<Problem> = self.0.into_values().collect();
        problems.sort_by_key(|problem| (problem.severity, std::cmp::Reverse(problem.count)));
        keep_first(problems, MAX_PROBLEMS, "problems", notes)
    }
}

/// A deployment names its replica sets after itself and their template's hash.
fn owner(object: &Value) -> Option<String> {
    let metadata = &object["metadata"];
    let owner = items(&metadata["ownerReferences"]).find(|owner| owner["controller"] == true)?;
    let (kind, name) = (text(&owner["kind"]), text(&owner["name"]));
    let deployment = name
        .strip_suffix(text(&metadata["labels"]["pod-template-hash"]))
        .and_then(|name| name.strip_suffix('-'));
    Some(
        deployment
            .filter(|_| kind == "ReplicaSet")
            .map_or_else(|| label(kind, name), |name| label("Deployment", name)),
    )
}

pub(crate) fn keep_first<T>(
    mut list: Vec<T>,
    most: usize,
    what: &str,
    notes: &mut Vec<String>,
) -> Vec<T> {
    if list.len() > most {
        notes.push(format!("These are the first {most} of {} {what}.", list.len()));
        list.truncate(most);
    }
    list
}

/// A role may cover only some kinds. What it does cover is still worth telling.
fn or_note<T: Default>(result: Result<T>, what: &str, notes: &mut Vec<String>) -> T {
    result.unwrap_or_else(|error| {
        notes.push(format!("The {what} were not looked at. {error}"));
        T::default()
    })
}

pub(crate) fn of_namespace(api: &Api, namespace: String) -> Result<Health> {
    let (mut problems, mut pods, mut notes) = (Problems::default(), BTreeMap::new(), Vec::new());
    api.each(&collection("v1", Some(&namespace), "pods"), |pod| {
        *pods.entry(text(&pod["status"]["phase"]).to_owned()).or_default() += 1;
        problems.note("Pod", pod);
    })?;
    // A mistyped namespace has nothing wrong in it.
    if pods.is_empty()
        && api
            .find(collection("v1", None, "namespaces").below(&namespace))
            .is_ok_and(|found| found.is_none())
    {
        return Err(format!(
            "The cluster {} has no namespace {namespace}. kubectl_get lists the namespaces.",
            api.name()
        )
        .into());
    }
    for (kind, api_version, plural) in OTHERS {
        let looked = api.each(&collection(api_version, Some(&namespace), plural), |object| {
            problems.note(kind, object);
            problems.forget_retries(kind, object);
        });
        or_note(looked, plural, &mut notes);
    }
    let warnings =
        or_note(events::list(api, Some(&namespace), &[("type", "Warning")]), "events", &mut notes);

    let (is_complete, found) = (notes.is_empty(), problems.0.len());
    let counts =
        format!("{} pods and {} warning events", pods.values().sum::<usize>(), warnings.len());
    let problems = problems.worst(&mut notes);
    let summary = match problems.first() {
        Some(worst) => {
            let subject = worst.owner.as_ref().unwrap_or(&worst.objects[0]);
            format!(
                "Problems: {found}, with {counts}. The worst is {} of {subject}. {}",
                worst.reason, worst.detail
            )
        }
        None if is_complete => format!("No problem was found, with {counts}."),
        None => format!("No problem was found in what could be looked at, with {counts}."),
    };
    Ok(Health {
        place: Place { environment: api.name(), namespace: Some(namespace) },
        healthy: is_complete && problems.is_empty(),
        warnings: keep_first(warnings, MAX_EVENTS, "warning events", &mut notes),
        summary,
        problems,
        pods,
        notes,
    })
}

pub(crate) fn describe(target: &Object) -> Result<Description> {
    let (object, kind) = (target.get()?, target.kind.kind.as_str());
    let (mut problems, mut pods, mut notes) = (Problems::default(), Vec::new(), Vec::new());
    problems.note(kind, &object);
    if let Some(selector) = pod_selector(kind, &object) {
        let path = collection("v1", target.namespace.as_deref(), "pods")
            .with("labelSelector", Some(selector));
        let looked = target.api.each(&path, |pod| {
            pods.push(text(&pod["metadata"]["name"]).to_owned());
            problems.note("Pod", pod);
        });
        if looked.is_ok() && pods.is_empty() && kind == "Service" {
            problems.add(kind, &object, diagnosis::no_pods());
        }
        or_note(looked, "pods", &mut notes);
        problems.forget_retries(kind, &object);
    }
    let fields = [("involvedObject.kind", kind), ("involvedObject.name", &target.name)];
    let events = or_note(
        events::list(&target.api, target.namespace.as_deref(), &fields),
        "events",
        &mut notes,
    );
    Ok(Description {
        place: target.place(),
        problems: problems.worst(&mut notes),
        events: keep_first(events, MAX_EVENTS, "events", &mut notes),
        pods: keep_first(pods, MAX_EVENTS, "pods", &mut notes),
        object: cleaned(object),
        notes,
    })
}

fn pod_selector(kind: &str, object: &Value) -> Option<String> {
    let selector = &object["spec"]["selector"];
    let labels = match kind {
        "Service" => selector,
        _ if rollout::KINDS.contains(&kind) || matches!(kind, "ReplicaSet" | "Job") => {
            &selector["matchLabels"]
        }
        _ => return None,
    };
    let equal = labels
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key}={}", text(value)));
    let others = items(&selector["matchExpressions"]).map(|term| {
        let (key, values): (_, Vec<&str>) =
            (text(&term["key"]), items(&term["values"]).map(text).collect());
        match text(&term["operator"]) {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
        }
    });
    Some(equal.chain(others).collect::<Vec<_>>().join(",")).filter(|selector| !selector.is_empty())
}
