//! The trash. Each deletion is a folder in `.toolbay/trash`, with what was deleted and a note of where it was.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_sdk::Result;

use crate::edit;
use crate::listing::paged;
use crate::store::{
    Change, Document, Library, Workbook, checked_name, entries, is_withheld, name_of, new_id, now,
    read_json,
};

const TRASH: &str = ".toolbay/trash";
const NOTE: &str = "item.json";
const NOTE_VERSION: u32 = 1;
const MAX_LISTED: usize = 200;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Workbook,
    Folder,
    File,
    Context,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item {
    version: u32,
    kind: Kind,
    name: String,
    deleted_at: String,
    /// Where it was, from the data folder. Below its own folder in the trash, it has the same path,
    /// so that a pattern of `deny_paths` still fits.
    path: PathBuf,
    workbook_id: Option<String>,
    documents: Vec<Document>,
}

impl Item {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self {
            version: NOTE_VERSION,
            kind,
            name: name.into(),
            deleted_at: now(),
            path: PathBuf::new(),
            workbook_id: None,
            documents: Vec::new(),
        }
    }

    /// With the entries that it takes along.
    pub fn from(self, workbook: &Workbook, documents: Vec<Document>) -> Self {
        Self { workbook_id: Some(workbook.id.clone()), documents, ..self }
    }
}

/// Adds a deletion to a change. Returns its id.
pub(crate) fn put(
    library: &Library,
    change: &mut Change<'_>,
    path: &Path,
    mut item: Item,
) -> Result<String> {
    let id = new_id();
    let folder = library.root.join(TRASH).join(&id);
    item.path = path.strip_prefix(&library.root)?.into();
    change.rename(path, &folder.join(&item.path))?;
    change.write_json(&folder.join(NOTE), &item)?;
    Ok(id)
}

pub(crate) fn list(offset: usize) -> Result<Value> {
    let library = Library::open()?;
    let folders = entries(&library.root.join(TRASH))?;
    let mut items: Vec<(String, Item)> = folders
        .iter()
        .filter_map(|folder| Some((name_of(folder), read(&library, folder).ok()?)))
        .collect();
    items.sort_by(|(_, a), (_, b)| b.deleted_at.cmp(&a.deleted_at));
    let describe = |(id, item): &(String, Item)| json!({ "trash_id": id, "kind": item.kind, "name": item.name, "workbookId": item.workbook_id, "deletedAt": item.deleted_at });
    Ok(paged(&json!({}), "items", &items, offset, MAX_LISTED, describe))
}

pub(crate) fn restore(id: &str) -> Result<Value> {
    let library = Library::open()?;
    let folder = library.root.join(TRASH).join(checked_name(id)?);
    let item = read(&library, &folder)?;
    let result =
        json!({ "restored": item.name, "kind": item.kind, "workbookId": item.workbook_id });

    // Its workbook may have been archived since.
    let inside = item.workbook_id.as_ref().filter(|_| item.kind != Kind::Workbook);
    let owner = inside
        .map(|id| {
            edit::open(&library, id)
                .map_err(|error| format!("{error} If it is in the trash, restore it first."))
        })
        .transpose()?;
    let target = owner.as_ref().map_or(library.root.join(&item.path), |workbook| {
        workbook.folder.join(item.path.iter().skip(2).collect::<PathBuf>())
    });
    if target.exists() {
        return Err(format!(
            "There is a new {} in its place. Rename that, and try again.",
            item.name
        )
        .into());
    }
    let mut change = Change::new(&library);
    change.rename(&folder.join(&item.path), &target)?;
    match owner {
        Some(mut workbook) => {
            workbook
                .stored
                .documents
                .retain(|other| item.documents.iter().all(|document| document.path != other.path));
            workbook.stored.documents.extend(item.documents);
            edit::finish(&library, change, vec![workbook])?;
        }
        None => {
            change.commit()?;
            edit::announce(&library, item.workbook_id.as_deref().as_slice())?;
        }
    }
    // Only empty folders are left, and without its content it is not listed.
    let _ = fs::remove_dir_all(folder);
    Ok(result)
}

fn read(library: &Library, folder: &Path) -> Result<Item> {
    let is_there = |item: &Item| {
        let is_plain = item.path.components().all(|part| matches!(part, Component::Normal(_)));
        is_plain && folder.join(&item.path).exists() && !is_withheld(&library.root.join(&item.path))
    };
    match read_json::<Item>(&folder.join(NOTE))?.filter(is_there) {
        Some(item) if item.version > NOTE_VERSION => {
            Err("It was deleted by a newer toolbay. Upgrade this one.".into())
        }
        item => item.ok_or_else(|| {
            format!("The trash has no {}. list_workbook_trash shows what it has.", name_of(folder))
                .into()
        }),
    }
}
