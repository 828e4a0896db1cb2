//! Contexts: listing, editing and activating them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolbay_sdk::Result;

use crate::active_context::{ACTIVE, Choices, choose_globally, global_choice};
use crate::store::{Change, Library, checked_title, entries, name_of, new_id, now, read_json};
use crate::trash;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Context {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub workbook_ids: Vec<String>,
    pub folders: Option<Vec<String>>,
    #[serde(flatten)]
    others: Map<String, Value>,
    #[serde(skip)]
    file: PathBuf,
}

/// "workspace" (default) is for this workspace. "global" is for the desktop app, and for every
/// workspace that has made no choice of its own.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reach {
    #[default]
    Workspace,
    Global,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Updates {
    name: Option<String>,
    /// Replaces its workbooks.
    workbook_ids: Option<Vec<String>>,
    add_workbook_ids: Option<Vec<String>>,
    remove_workbook_ids: Option<Vec<String>>,
    /// Replaces its folders; an empty list means all files.
    folders: Option<Vec<String>>,
}

pub(crate) fn list() -> Result<Value> {
    let library = Library::open()?;
    let (contexts, problems) = all(&library)?;
    let mut result = json!({ "contexts": contexts, "active": find_active(&library).ok().flatten().map(|context| context.id) });
    if !problems.is_empty() {
        result["problems"] = problems.into();
    }
    Ok(result)
}

pub(crate) fn get(wanted: &str) -> Result<Value> {
    Ok(json!(find(&Library::open()?, wanted)?))
}

pub(crate) fn active() -> Result<Value> {
    let library = Library::open()?;
    let scope =
        if Choices::read()?.contexts.contains_key(&library.root) { "workspace" } else { "global" };
    Ok(json!({ "active": find_active(&library)?, "scope": scope }))
}

pub(crate) fn workbooks() -> Result<Value> {
    let context = json!(find_active(&Library::open()?)?);
    Ok(
        json!({ "context_id": context["id"], "workbook_ids": context["workbook_ids"], "folders": context["folders"] }),
    )
}

pub(crate) fn create(
    name: &str,
    workbook_ids: Vec<String>,
    folders: Option<Vec<String>>,
) -> Result<Value> {
    let (library, id) = (Library::open()?, new_id());
    let file = library.root.join(format!("contexts/{id}.json"));
    let others = Map::from_iter([("created".to_owned(), now().into())]);
    let empty =
        Context { id, name: String::new(), workbook_ids: Vec::new(), folders: None, others, file };
    let updates = Updates {
        name: Some(name.into()),
        workbook_ids: Some(workbook_ids),
        add_workbook_ids: None,
        remove_workbook_ids: None,
        folders,
    };
    save(&library, empty, updates)
}

pub(crate) fn update(wanted: &str, updates: Updates) -> Result<Value> {
    let library = Library::open()?;
    save(&library, find(&library, wanted)?, updates)
}

pub(crate) fn delete(wanted: &str) -> Result<Value> {
    let library = Library::open()?;
    let context = find(&library, wanted)?;
    let mut change = Change::new(&library);
    let trash_id = trash::put(
        &library,
        &mut change,
        &context.file,
        trash::Item::new(trash::Kind::Context, &context.name),
    )?;
    // The desktop app should not be left pointing at nothing.
    if global_choice(&library)?.as_ref() == Some(&context.id) {
        choose_globally(&library, &mut change, None)?;
    }
    change.commit()?;
    Ok(json!({ "deleted": context.id, "trash_id": trash_id }))
}

/// An empty name deactivates.
pub(crate) fn activate(wanted: &str, reach: Reach) -> Result<Value> {
    let library = Library::open()?;
    if !library.is_writable {
        return Err("This persona may only read workbooks. Give context_id to each listing or search instead.".into());
    }
    let context = if wanted.trim().is_empty() { None } else { find_unless_all(&library, wanted)? };
    let id = context.as_ref().map(|context| context.id.clone());
    if reach == Reach::Global {
        let mut change = Change::new(&library);
        choose_globally(&library, &mut change, id.clone())?;
        change.commit()?;
    }
    Choices::set(&library, (reach == Reach::Workspace).then_some(id))?;
    Ok(
        json!({ "active": context, "scope": if reach == Reach::Global { "global" } else { "workspace" } }),
    )
}

pub(crate) fn follow_global() -> Result<Value> {
    Choices::set(&Library::open()?, None)?;
    active()
}

/// A context that has been deleted counts as no choice. One that cannot be read is an error, and
/// does not bring everything into scope.
pub(crate) fn find_active(library: &Library) -> Result<Option<Context>> {
    let with_id = |id: &str| -> Result<Option<Context>> {
        let is_plain = !id.contains(['/', '\\']);
        let own_file = is_plain
            .then(|| read(library.root.join(format!("contexts/{id}.json"))))
            .transpose()?
            .flatten();
        own_file.map_or_else(
            || Ok(all(library)?.0.into_iter().find(|context| context.id == id)),
            |context| Ok(Some(context)),
        )
    };
    match Choices::read()?.contexts.remove(&library.root) {
        Some(None) => return Ok(None),
        Some(Some(id)) => {
            if let Some(context) = with_id(&id)? {
                return Ok(Some(context));
            }
        }
        None => {}
    }
    Ok(global_choice(library)?.map(|id| with_id(&id)).transpose()?.flatten())
}

/// None for "all" and "none". A context of such a name is found by its id.
pub(crate) fn find_unless_all(library: &Library, wanted: &str) -> Result<Option<Context>> {
    (!matches!(&*wanted.trim().to_lowercase(), "all" | "none"))
        .then(|| find(library, wanted))
        .transpose()
}

fn find(library: &Library, wanted: &str) -> Result<Context> {
    let (mut contexts, problems) = all(library)?;
    let wanted = wanted.trim();
    let has_id = contexts.iter().any(|context| context.id == wanted);
    contexts.retain(|context| {
        if has_id {
            context.id == wanted
        } else {
            context.name.to_lowercase() == wanted.to_lowercase()
        }
    });
    let ids: Vec<&str> = contexts.iter().map(|context| context.id.as_str()).collect();
    match ids[..] {
        [] => Err(format!(
            "There is no context {wanted}. list_contexts shows them. {}",
            problems.join(" ")
        )
        .trim_end()
        .into()),
        [_] => Ok(contexts.remove(0)),
        _ => Err(format!(
            "Several contexts are named {wanted}. Give one of the ids {}.",
            ids.join(", ")
        )
        .into()),
    }
}

fn all(library: &Library) -> Result<(Vec<Context>, Vec<String>)> {
    let (mut contexts, mut problems) = (Vec::new(), Vec::new());
    let is_context = |file: &PathBuf| {
        file.extension().is_some_and(|ending| ending == "json")
            && !file.ends_with(ACTIVE)
            && !name_of(file).starts_with('.')
    };
    for file in entries(&library.root.join("contexts"))?.into_iter().filter(is_context) {
        match read(file) {
            Ok(context) => contexts.extend(context),
            Err(problem) => problems.push(problem.to_string()),
        }
    }
    contexts.sort_by_cached_key(|context| context.name.to_lowercase());
    Ok((contexts, problems))
}

fn read(file: PathBuf) -> Result<Option<Context>> {
    let with_file = |context: Context| {
        let id = if context.id.is_empty() { name_of(&file.with_extension("")) } else { context.id };
        Context { id, file: file.clone(), ..context }
    };
    Ok(read_json(&file)?.map(with_file))
}

fn save(library: &Library, mut context: Context, updates: Updates) -> Result<Value> {
    let Updates { name, workbook_ids, add_workbook_ids, remove_workbook_ids, folders } = updates;
    if let Some(name) = name.as_deref().map(checked_title).transpose()? {
        if all(library)?
            .0
            .iter()
            .any(|other| other.id != context.id && other.name.to_lowercase() == name.to_lowercase())
        {
            return Err(format!("There is a context {name} already. Give another name, or change that one with update_context.").into());
        }
        context.name = name.into();
    }
    // One that it has may have been deleted since.
    let known = context.workbook_ids.clone();
    let id_of = |wanted: &String| {
        if known.contains(wanted) {
            Ok(wanted.clone())
        } else {
            library.find(wanted).map(|workbook| workbook.id)
        }
    };
    let removed = remove_workbook_ids.iter().flatten().map(id_of).collect::<Result<Vec<_>>>()?;
    context.workbook_ids.clear();
    for id in workbook_ids
        .as_ref()
        .unwrap_or(&known)
        .iter()
        .chain(add_workbook_ids.iter().flatten())
        .map(id_of)
    {
        context.workbook_ids.extend(
            Some(id?).filter(|id| !removed.contains(id) && !context.workbook_ids.contains(id)),
        );
    }
    if let Some(folders) = folders {
        let bare = |name: &String| {
            name.trim().trim_start_matches("documents/").trim_matches('/').to_owned()
        };
        context.folders = (!folders.is_empty()).then(|| folders.iter().map(bare).collect());
    }
    context.others.insert("updated".into(), now().into());

    let mut change = Change::new(library);
    change.write_json(&context.file, &context)?;
    change.commit()?;

    let (workbooks, _) = library.load(|folder| context.workbook_ids.contains(&name_of(folder)))?;
    let unknown = context
        .folders
        .iter()
        .flatten()
        .filter(|name| workbooks.iter().all(|workbook| workbook.known_folder(name).is_err()));
    let problems: Vec<String> =
        unknown.map(|name| format!("None of its workbooks has a folder {name}.")).collect();
    let mut result = json!(context);
    if !problems.is_empty() {
        result["problems"] = problems.into();
    }
    Ok(result)
}
