//! Server-side apply.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbay_sdk::{Result, given};

use crate::api::Api;
use crate::object::{cleaned, label};

const MAX_OBJECTS: usize = 200;
/// How many characters of a changed value are shown.
const EXCERPT: usize = 100;
const MAX_CHANGES: usize = 20;

pub(crate) struct Options {
    pub namespace: Option<String>,
    pub dry_run: bool,
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    environment: String,
    dry_run: bool,
    applied: Vec<Applied>,
}

#[derive(Serialize, JsonSchema)]
struct Applied {
    object: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    /// created, configured or unchanged.
    outcome: &'static str,
    /// The first fields that differ from before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    api_version: String,
    kind: String,
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    namespace: Option<String>,
}

/// The text goes to the server as it is, so that `0644` and `on` mean what they would to kubectl.
struct Document {
    head: Head,
    text: String,
}

pub(crate) fn apply(api: &Api, manifest: &str, options: &Options) -> Result<Report> {
    let wanted = given(options.namespace.clone());
    let documents = documents(manifest).map_err(|why| format!("Nothing was applied: {why}"))?;
    let namespaces =
        documents.iter().filter_map(|document| document.head.metadata.namespace.as_ref());
    if let Some((wanted, other)) = wanted
        .as_ref()
        .and_then(|wanted| Some((wanted, namespaces.into_iter().find(|own| *own != wanted)?)))
    {
        return Err(format!("Nothing was applied: the manifest names the namespace {other}, and the argument {wanted}. Give only one.").into());
    }

    let mut applied: Vec<Applied> = Vec::new();
    for document in documents {
        let object = label(&document.head.kind, &document.head.metadata.name);
        let one = apply_one(api, document, options).map_err(|error| {
            let before: Vec<&str> = applied.iter().map(|applied| applied.object.as_str()).collect();
            match &before[..] {
                _ if options.dry_run => format!("{object} would not be applied. {error}"),
                [] => format!("Applying {object} failed, and nothing else was applied. {error}"),
                _ => format!(
                    "Applying {object} failed, and nothing after it was applied. These were: {}. {error}",
                    before.join(", ")
                ),
            }
        })?;
        applied.push(one);
    }
    Ok(Report { environment: api.name(), dry_run: options.dry_run, applied })
}

fn apply_one(api: &Api, Document { head, text }: Document, options: &Options) -> Result<Applied> {
    let kind = api.exact_kind(&head.api_version, &head.kind)?;
    let namespace = given(head.metadata.namespace).or(options.namespace.clone());
    let namespace = kind.namespaced.then(|| api.namespace(namespace)).transpose()?;
    let path = kind.collection(namespace.as_deref()).below(&head.metadata.name);
    let before = api.find(path.clone())?;

    let path = path.with("fieldManager", Some("toolbay")).with("fieldValidation", Some("Strict"));
    let path = path
        .with("dryRun", options.dry_run.then_some("All"))
        .with("force", options.force.then_some(true));
    let after = api.parse(api.exchange(
        "PATCH",
        path,
        ("content-type", "application/apply-patch+yaml"),
        text.into(),
    )?)?;

    let (mut changed, existed) = (Vec::new(), before.is_some());
    if let Some(before) = before {
        differences(&cleaned(before), &cleaned(after), "", &mut changed);
    }
    if let more @ 1.. = changed.len().saturating_sub(MAX_CHANGES) {
        changed.splice(MAX_CHANGES.., [format!("and {more} more")]);
    }
    let outcome = match (existed, changed.is_empty()) {
        (false, _) => "created",
        (true, false) => "configured",
        (true, true) => "unchanged",
    };
    Ok(Applied { object: label(&head.kind, &head.metadata.name), namespace, outcome, changed })
}

/// Splits as kubectl does, at each line that starts with `---`, and unpacks a `List`.
fn documents(manifest: &str) -> Result<Vec<Document>> {
    let manifest = format!("\n{}", manifest.trim_start_matches('\u{feff}'));
    let mut documents = Vec::new();
    for (position, text) in
        manifest.split("\n---").filter(|text| !text.trim().is_empty()).enumerate()
    {
        let mistake =
            |why: String| format!("document {} of the manifest is unusable: {why}", position + 1);
        // The separator has taken the last line's end, which a block of text would miss.
        let text = format!("{}\n", text.strip_prefix('\n').unwrap_or(text).trim_end_matches('\n'));
        let value: Value =
            serde_saphyr::from_str(&text).map_err(|error| mistake(error.to_string()))?;
        let texts = match value["items"]
            .as_array()
            .filter(|_| value["kind"].as_str().is_some_and(|kind| kind.ends_with("List")))
        {
            Some(items) => items.iter().map(|item| (item, item.to_string())).collect(),
            None if value.is_null() => Vec::new(),
            None => vec![(&value, text)],
        };
        for (value, text) in texts {
            let head = Head::deserialize(value).map_err(|error| {
                mistake(format!("{error}. An object needs apiVersion, kind and metadata.name."))
            })?;
            documents.push(Document { head, text });
        }
    }
    match documents.len() {
        0 => Err("the manifest has no object. Give its YAML or JSON text, not a path.".into()),
        1..=MAX_OBJECTS => Ok(documents),
        _ => {
            Err(format!("the manifest has more than {MAX_OBJECTS} objects. Apply it in parts.")
                .into())
        }
    }
}

fn differences(before: &Value, after: &Value, path: &str, found: &mut Vec<String>) {
    match (before, after) {
        _ if before == after
            || matches!(path, ".status" | ".metadata.resourceVersion" | ".metadata.generation") => {
        }
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                differences(&before[key], &after[key], &format!("{path}.{key}"), found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (position, (old, new)) in old.iter().zip(new).enumerate() {
                differences(old, new, &format!("{path}[{position}]"), found);
            }
        }
        _ => {
            let (before, after) = (before.to_string(), after.to_string());
            let same =
                before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
            let start = if same < EXCERPT / 2 { 0 } else { same - EXCERPT / 4 };
            found.push(format!(
                "{}: {} → {}",
                path.trim_start_matches('.'),
                excerpt(&before, start),
                excerpt(&after, start)
            ));
        }
    }
}

fn excerpt(text: &str, start: usize) -> String {
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(EXCERPT).collect();
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", mark(start > 0), mark(rest.next().is_some()))
}
