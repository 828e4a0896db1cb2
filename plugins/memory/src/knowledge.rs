//! What a persona knows of a project. It starts from the workspace's capsules.

use serde_json::{Value, json};
use toolbay_sdk::{Result, data, toolbox};

use crate::document::Document;
use crate::dotted::{self, items, text};
use crate::keys::as_part;
use crate::store::{Memory, now};
use crate::yaml::{Parsed, Yaml, with_warning};

/// Of a larger workspace, the others get only a line in the overview.
const MAX_APPS: usize = 12;
const MODULES_PER_APP: usize = 8;

pub(crate) fn document(memory: &Memory) -> Result<Document> {
    memory.document(&format!(
        "knowledge/personas/{}/{}.yaml",
        as_part(&memory.context.persona),
        as_part(&memory.context.project)
    ))
}

fn call(tool: &str, arguments: &Value) -> Result<Value> {
    Ok(serde_json::from_str(&toolbox::call(tool, &arguments.to_string())?.text)?)
}

fn empty(memory: &Memory) -> Value {
    json!({
        "metadata": { "project": memory.context.project, "persona": memory.context.persona },
        "architecture": { "overview": "", "key_modules": [], "data_flow": "", "dependencies": [] },
        "patterns": { "coding": [], "testing": [], "deployment": [] },
        "gotchas": [],
        "learned_from_tasks": [],
    })
}

/// It must not be called under the lock: an error of these tools comes back to this plugin for advice.
fn from_capsules(memory: &Memory) -> Result<Value> {
    let listed = call("workspace_list_apps", &json!({}))?;
    let (mut modules, mut flow, mut testing) = (Vec::new(), Vec::new(), Vec::new());
    for app in items(&listed["apps"]).iter().take(MAX_APPS) {
        let capsule = call("workspace_bootstrap", &json!({ "app": app }))?;
        let describe =
            |module: &Value| json!({ "path": module["path"], "purpose": text(&module["summary"]) });
        modules.extend(
            items(&capsule["architecture"]["key_modules"])
                .iter()
                .take(MODULES_PER_APP)
                .map(describe),
        );
        flow.extend(
            items(&capsule["architecture"]["flow"]).iter().map(|step| text(step).to_owned()),
        );
        testing.extend(
            capsule["test_command"]
                .as_str()
                .map(|command| json!({ "app": app, "command": command })),
        );
    }
    let overview = items(&listed["capsules"])
        .iter()
        .map(|app| format!("{}: {}", text(&app["name"]), text(&app["purpose"])));
    let mut knowledge = empty(memory);
    knowledge["metadata"]["last_scanned"] = now().0.into();
    knowledge["architecture"]["overview"] = overview.collect::<Vec<_>>().join("\n").into();
    knowledge["architecture"]["key_modules"] = modules.into();
    knowledge["architecture"]["data_flow"] = flow.join("\n").into();
    knowledge["patterns"]["testing"] = testing.into();
    Ok(knowledge)
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Changes the knowledge, which is first filled if there is none. A workspace without capsules starts empty.
fn change<T>(change: impl FnOnce(&mut Value) -> Result<T>) -> Result<T> {
    let memory = Memory::open()?;
    let document = document(&memory)?;
    let first = document.read()?.is_none().then(|| from_capsules(&memory).ok()).flatten();
    document.change(|knowledge| {
        if knowledge.is_null() {
            *knowledge = first.unwrap_or_else(|| empty(&memory));
        }
        change(knowledge)
    })
}

pub(crate) fn query(section: Option<&str>) -> Result<Value> {
    let memory = Memory::open()?;
    let document = document(&memory)?;
    let mut result =
        json!({ "project": memory.context.project, "persona": memory.context.persona });
    let knowledge = match document.read()?.map_or_else(|| from_capsules(&memory), Ok) {
        Ok(knowledge) if data::is_writable() => document.change(|stored| {
            if stored.is_null() {
                *stored = knowledge;
            }
            Ok(stored.clone())
        })?,
        Ok(knowledge) => knowledge,
        Err(why) => {
            result["note"] =
                format!("Nothing is known yet, and the capsules cannot be read. {why}").into();
            empty(&memory)
        }
    };
    match section {
        None => result["knowledge"] = knowledge,
        Some(section) => {
            let content = dotted::get(&knowledge, section).ok_or_else(|| {
                let sections: Vec<&str> = knowledge
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, _)| name.as_str())
                    .collect();
                format!("There is no section {section}. There are: {}.", sections.join(", "))
            })?;
            (result["section"], result["content"]) = (section.into(), content.clone());
        }
    }
    Ok(result)
}

pub(crate) fn scan(force: bool) -> Result<Value> {
    let memory = Memory::open()?;
    let found = from_capsules(&memory)?;
    document(&memory)?.change(|knowledge| {
        if knowledge.is_null() {
            *knowledge = empty(&memory);
        }
        let mut filled = Vec::new();
        for path in [
            "architecture.overview",
            "architecture.key_modules",
            "architecture.data_flow",
            "patterns.testing",
        ] {
            let (known, new) = (
                dotted::place(knowledge, path)?,
                dotted::get(&found, path).unwrap_or(&Value::Null),
            );
            if !is_blank(new)
                && known != new
                && (is_blank(known) || force && path.starts_with("architecture"))
            {
                *known = new.clone();
                filled.push(path);
            }
        }
        *dotted::place(knowledge, "metadata.last_scanned")? = now().0.into();
        Ok(json!({ "filled": filled, "knowledge": knowledge }))
    })
}

pub(crate) fn learn(learning: &str, task: Option<String>) -> Result<Value> {
    if learning.trim().is_empty() {
        return Err("The learning is empty. Say what should be remembered.".into());
    }
    let lesson = json!({ "date": now().0, "task": task.unwrap_or_default(), "learning": learning });
    change(|knowledge| {
        dotted::list(knowledge, "learned_from_tasks")?.push(lesson.clone());
        Ok(json!({ "learned": lesson }))
    })
}

pub(crate) fn update(section: &str, content: Yaml) -> Result<Value> {
    change(|knowledge| {
        let known = dotted::place(knowledge, section)?;
        let Parsed { value: content, warning } = content.into_value(known)?;
        let previous = match (&mut *known, content) {
            (Value::Array(items), Value::Array(given)) if given.len() == 1 => {
                items.extend(given);
                Value::Null
            }
            (Value::Array(items), item) if !item.is_array() => {
                items.push(item);
                Value::Null
            }
            (known, content) => std::mem::replace(known, content),
        };
        Ok(with_warning(
            json!({ "section": section, "content": known, "previous": previous }),
            warning,
        ))
    })
}

pub(crate) fn list() -> Result<Value> {
    let memory = Memory::open()?;
    let (keys, ending) =
        (memory.names_in("knowledge/personas")?, format!("/{}", as_part(&memory.context.project)));
    let personas: Vec<&str> = keys.iter().filter_map(|key| key.strip_suffix(&ending)).collect();
    Ok(json!({ "project": memory.context.project, "personas": personas }))
}
