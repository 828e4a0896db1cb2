//! Adding, moving, renaming and deleting a document.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use toolbay_sdk::Result;

use super::{finish, open};
use crate::store::{
    Change, Document, Library, Workbook, checked_name, is_withheld, name_of, new_id,
    trimmed_non_blank,
};
use crate::trash;

const MAX_IMPORT_BYTES: u64 = 1 << 30;

pub(crate) fn add(
    id: &str,
    filename: &str,
    content: impl Read,
    folder: Option<String>,
) -> Result<Value> {
    let library = Library::open()?;
    let mut workbook = open(&library, id)?;
    let path = free_path(&mut workbook, folder, checked_name(filename)?, None)?;
    let mut change = Change::new(&library);
    let size = change.write(&workbook.folder.join(&path), content)?;
    let document = Document { size: Some(size), ..Document::new(new_id(), &path) };
    workbook.stored.documents.push(document.clone());
    report(&finish(&library, change, vec![workbook])?[0], &document)
}

pub(crate) fn import(
    id: &str,
    source: &str,
    filename: Option<String>,
    folder: Option<String>,
) -> Result<Value> {
    let unreadable = |error| format!("{source} cannot be read: {error}.");
    let file = File::open(source.trim()).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_IMPORT_BYTES {
        return Err(format!("{source} is not a file of at most 1 GiB.").into());
    }
    add(
        id,
        &trimmed_non_blank(filename).unwrap_or_else(|| name_of(Path::new(source.trim()))),
        file,
        folder,
    )
}

pub(crate) fn rename(id: &str, path: &str, new_name: &str) -> Result<Value> {
    let library = Library::open()?;
    let workbook = open(&library, id)?;
    let document = workbook.document(path)?.clone();
    let new_name = checked_name(new_name)?;
    // Another program may have put it deeper than one folder.
    let within_folder = document.path.splitn(3, '/').nth(2);
    let name = match within_folder.and_then(|path| path.rsplit_once('/')) {
        Some((subfolders, _)) => format!("{subfolders}/{new_name}"),
        None => new_name.to_owned(),
    };
    relocate(&library, workbook, None, document.folder.clone(), &name, document)
}

pub(crate) fn move_to(
    id: &str,
    path: &str,
    folder: Option<String>,
    target: Option<String>,
) -> Result<Value> {
    let library = Library::open()?;
    let workbook = open(&library, id)?;
    let target = trimmed_non_blank(target)
        .map(|target| open(&library, &target))
        .transpose()?
        .filter(|target| target.id != workbook.id);
    let document = workbook.document(path)?.clone();
    relocate(&library, workbook, target, folder, &document.filename.clone(), document)
}

pub(crate) fn delete(id: &str, path: &str) -> Result<Value> {
    let library = Library::open()?;
    let mut workbook = open(&library, id)?;
    let document = workbook.document(path)?.clone();
    workbook.stored.documents.retain(|other| other.doc_id != document.doc_id);
    let mut change = Change::new(&library);
    let item = trash::Item::new(trash::Kind::File, &document.filename)
        .from(&workbook, vec![document.clone()]);
    let trash_id = trash::put(&library, &mut change, &workbook.folder.join(&document.path), item)?;
    let result =
        json!({ "workbookId": workbook.id, "deleted": document.path, "trash_id": trash_id });
    finish(&library, change, vec![workbook]).map(|_| result)
}

fn relocate(
    library: &Library,
    mut source: Workbook,
    mut target: Option<Workbook>,
    folder: Option<String>,
    filename: &str,
    mut document: Document,
) -> Result<Value> {
    let from = source.folder.join(&document.path);
    let own_path = target.is_none().then(|| document.path.clone());
    source.stored.documents.retain(|other| other.doc_id != document.doc_id);
    let home = target.as_mut().unwrap_or(&mut source);
    document.place(&free_path(home, folder, filename, own_path.as_deref())?);
    if home.stored.documents.iter().any(|other| other.doc_id == document.doc_id) {
        return Err(format!("The workbook {} has a copy of this document, with the same docId. Delete one of the two.", home.name()).into());
    }
    let mut change = Change::new(library);
    change.rename(&from, &home.folder.join(&document.path))?;
    home.stored.documents.push(document.clone());
    report(&finish(library, change, target.into_iter().chain([source]).collect())?[0], &document)
}

/// Where a file goes, in a folder that is made if it is new. Letter case does not make a name free:
/// the workbook may be opened on a disk that ignores it.
fn free_path(
    workbook: &mut Workbook,
    folder: Option<String>,
    filename: &str,
    own_path: Option<&str>,
) -> Result<String> {
    let folder =
        trimmed_non_blank(folder).filter(|name| !matches!(name.trim_matches('/'), "" | "."));
    let folder = folder
        .map(|name| checked_name(&workbook.known_folder(&name).unwrap_or(name)).map(str::to_owned))
        .transpose()?;
    let path = folder
        .as_ref()
        .map_or(format!("documents/{filename}"), |folder| format!("documents/{folder}/{filename}"));
    let (file, lower) = (workbook.folder.join(&path), path.to_lowercase());
    if is_withheld(&file) {
        return Err(format!("The persona's deny_paths cover {path}. Give another name.").into());
    }
    let is_own = own_path.is_some_and(|own| {
        own == path
            || own.to_lowercase() == lower && workbook.documents().all(|other| other.path != path)
    });
    if !is_own
        && (file.exists() || workbook.documents().any(|other| other.path.to_lowercase() == lower))
    {
        return Err(format!(
            "The workbook {} has {path} already. Give another name, or delete that one first.",
            workbook.name()
        )
        .into());
    }
    workbook.stored.documents.retain(|gone| gone.path != path);
    workbook
        .stored
        .folders
        .extend(folder.filter(|folder| !workbook.stored.folders.contains(folder)));
    Ok(path)
}

fn report(workbook: &Workbook, document: &Document) -> Result<Value> {
    Ok(json!({ "workbookId": workbook.id, "file": workbook.document(&document.doc_id)? }))
}
