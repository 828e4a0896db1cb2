//! The resources, and the prompt `/context`.

use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::resources::{Content, Resource};

use crate::contexts::{self, Reach};
use crate::store::Library;
use crate::{events, listing};

pub(crate) const WORKBOOKS: &str = "workbook://workbooks";
pub(crate) const EVENTS: &str = "workbook://events";
const JSON: &str = "application/json";

pub(crate) fn resources() -> Result<Vec<Resource>> {
    let resource = |uri: String, name: &str, description: &str| Resource {
        uri,
        name: name.into(),
        description: Some(description.into()),
        mime_type: Some(JSON.into()),
    };
    let (workbooks, _) = Library::open()?.load(|_| true)?;
    let each = workbooks.iter().filter(|workbook| !workbook.is_archived());
    let each = each.map(|workbook| {
        resource(
            format!("{WORKBOOKS}/{}", workbook.id),
            workbook.name(),
            "A workbook's folders and files",
        )
    });
    let fixed = [
        resource(WORKBOOKS.into(), "Workbooks", "All workbooks"),
        resource(EVENTS.into(), "Workbook events", "The latest changes to workbooks"),
    ];
    Ok(fixed.into_iter().chain(each).collect())
}

/// No context scopes them: a resource is the same for every client.
pub(crate) fn read_resource(uri: &str) -> Result<Content> {
    let all = || Some("all".to_owned());
    let value = match uri.strip_prefix(WORKBOOKS).and_then(|rest| rest.strip_prefix('/')) {
        Some(id) => listing::structure(id, true, all())?,
        None if uri == WORKBOOKS => listing::workbooks(all(), false)?,
        None if uri == EVENTS => json!({ "events": events::recent(&Library::open()?) }),
        None => {
            return Err(
                format!("There is no resource {uri}. {WORKBOOKS} lists the workbooks.").into()
            );
        }
    };
    Ok(Content::text(JSON, value.to_string()))
}

/// Clients differ in how they spread the user's words over the arguments, so it gets them as one line.
pub(crate) fn context_command(line: &str) -> Result<String> {
    let (action, name) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
    let describe = |context: &Value| {
        let folders = context["folders"]
            .as_array()
            .map_or(String::new(), |folders| format!(", folders {}", json!(folders)));
        format!(
            "{} (id {}, {} workbook(s){folders})",
            context["name"],
            context["id"],
            context["workbook_ids"].as_array().map_or(0, Vec::len)
        )
    };
    let state = |result: Value| match &result["active"] {
        Value::Null => "No context is active, so all workbooks are in scope.".to_owned(),
        context => format!("The active context is {}.", describe(context)),
    };
    match (&*action.to_lowercase(), name.trim().trim_matches('"')) {
        ("" | "list", _) => {
            let listed = contexts::list()?;
            let lines: String = listed["contexts"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|context| format!("- {}\n", describe(context)))
                .collect();
            Ok(format!(
                "The workbook contexts:\n{}{}",
                if lines.is_empty() { "None.\n" } else { &lines },
                state(contexts::active()?)
            ))
        }
        ("active", _) => contexts::active().map(state),
        ("activate", "") => Err("Name a context to activate, or \"none\".".into()),
        ("activate", name) => contexts::activate(name, Reach::Workspace).map(state),
        ("deactivate", _) => contexts::activate("", Reach::Workspace).map(state),
        _ => {
            Err(format!("{action} is no action. Give list, active, or activate with a name.")
                .into())
        }
    }
}
