//! Creating, renaming and deleting a folder of a workbook.

use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::data::create_folder;

use super::{finish, open};
use crate::store::{Change, Library, Workbook, checked_name};
use crate::trash;

pub(crate) fn create(id: &str, name: &str) -> Result<Value> {
    let (name, library) = (checked_name(name)?, Library::open()?);
    let mut workbook = open(&library, id)?;
    ensure_free(&workbook, name, None)?;
    create_folder(&workbook.folder_path(name))?;
    workbook.stored.folders.push(name.into());
    let result = json!({ "workbookId": workbook.id, "folderName": name });
    finish(&library, Change::new(&library), vec![workbook]).map(|_| result)
}

pub(crate) fn rename(id: &str, name: &str, new_name: &str) -> Result<Value> {
    let (new_name, library) = (checked_name(new_name)?, Library::open()?);
    let (mut workbook, name) = open_with_folder(&library, id, name)?;
    ensure_free(&workbook, new_name, Some(&name))?;
    let mut change = Change::new(&library);
    change.rename(&workbook.folder_path(&name), &workbook.folder_path(new_name))?;

    workbook
        .stored
        .folders
        .iter_mut()
        .filter(|other| **other == name)
        .for_each(|other| *other = new_name.into());
    for document in &mut workbook.stored.documents {
        if let Some(rest) = document.path.strip_prefix(&format!("documents/{name}/")) {
            document.place(&format!("documents/{new_name}/{rest}"));
        }
    }
    let result = json!({ "workbookId": workbook.id, "oldName": name, "folderName": new_name });
    finish(&library, change, vec![workbook]).map(|_| result)
}

pub(crate) fn delete(id: &str, name: &str) -> Result<Value> {
    let library = Library::open()?;
    let (mut workbook, name) = open_with_folder(&library, id, name)?;
    workbook.stored.folders.retain(|other| *other != name);
    let documents = workbook
        .stored
        .documents
        .extract_if(.., |document| document.folder.as_ref() == Some(&name))
        .collect();
    let mut change = Change::new(&library);
    let item = trash::Item::new(trash::Kind::Folder, &name).from(&workbook, documents);
    let trash_id = trash::put(&library, &mut change, &workbook.folder_path(&name), item)?;
    let result = json!({ "workbookId": workbook.id, "deleted": name, "trash_id": trash_id });
    finish(&library, change, vec![workbook]).map(|_| result)
}

/// With the folder's own spelling. One that is only listed is made real first.
fn open_with_folder(library: &Library, id: &str, name: &str) -> Result<(Workbook, String)> {
    let workbook = library.find(id)?;
    let name = workbook.known_folder(name)?;
    // The name is from a file that anyone may have written.
    if name.contains('/') || name == ".." {
        return Err(
            format!("{name} is not a folder of one level. Correct it in workbook.json.").into()
        );
    }
    create_folder(&workbook.folder_path(&name))?;
    Ok((open(library, &workbook.id)?, name))
}

fn ensure_free(workbook: &Workbook, name: &str, except: Option<&str>) -> Result<()> {
    let is_taken = match workbook.known_folder(name) {
        Ok(known) => Some(&*known) != except || known == name,
        Err(_) => workbook.folder_path(name).exists(),
    };
    if is_taken {
        Err(format!("The workbook {} has {name} already. Give another name.", workbook.name())
            .into())
    } else {
        Ok(())
    }
}
