//! Creating, renaming, archiving and deleting a workbook.

use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::data::create_folder;

use super::{announce, finish, open};
use crate::store::{Change, Library, checked_title, new_id, now};
use crate::{events, trash};

pub(crate) fn create(name: &str) -> Result<Value> {
    let (name, library, id, time) = (checked_title(name)?, Library::open()?, new_id(), now());
    let folder = library.root.join("workbooks").join(&id);
    let stored = json!({ "id": id, "name": name, "created": time, "updated": time, "archived": false, "folders": [], "documents": [] });
    create_folder(&folder.join("documents"))?;
    let mut change = Change::new(&library);
    change.write_json(&folder.join("workbook.json"), &stored)?;
    change.commit()?;
    announce(&library, &[&id])?;
    Ok(json!({ "workbookId": id, "name": name }))
}

pub(crate) fn rename(id: &str, name: &str) -> Result<Value> {
    let (name, library) = (checked_title(name)?, Library::open()?);
    let mut workbook = open(&library, id)?;
    let result = json!({ "workbookId": workbook.id, "oldName": workbook.name(), "name": name });
    workbook.stored.fields.insert("name".into(), name.into());
    finish(&library, Change::new(&library), vec![workbook])?;
    Ok(result)
}

pub(crate) fn archive(id: &str, archived: bool) -> Result<Value> {
    let library = Library::open()?;
    let mut workbook = open(&library, id)?;
    let target =
        library.root.join(if archived { "archive" } else { "workbooks" }).join(&workbook.id);
    let mut change = Change::new(&library);
    if target != workbook.folder {
        if target.exists() {
            return Err(
                format!("{} is in the way. Move it, and try again.", target.display()).into()
            );
        }
        change.rename(&workbook.folder, &target)?;
    }
    workbook.stored.fields.insert("archived".into(), archived.into());
    workbook.save_in(&target, &mut change)?;
    change.commit()?;
    announce(&library, &[&workbook.id])?;
    Ok(json!({ "workbookId": workbook.id, "archived": archived }))
}

pub(crate) fn delete(id: &str) -> Result<Value> {
    let library = Library::open()?;
    let workbook = open(&library, id)?;
    let mut change = Change::new(&library);
    let item = trash::Item::new(trash::Kind::Workbook, workbook.name()).from(&workbook, Vec::new());
    let trash_id = trash::put(&library, &mut change, &workbook.folder, item)?;
    change.commit()?;
    let _ = events::compare(&library, &[], std::slice::from_ref(&workbook.id));
    Ok(json!({ "deleted": workbook.id, "trash_id": trash_id }))
}
