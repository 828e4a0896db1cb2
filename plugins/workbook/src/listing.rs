//! The tools that list workbooks, folders and files.

use serde_json::{Map, Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::page::fit;

use crate::scope::Scope;
use crate::store::{Document, Library, Workbook, trimmed_non_blank};

/// How many files one result holds at most.
const PAGE: usize = 500;
const MAX_MATCHES: usize = 100;

pub(crate) fn workbooks(context_id: Option<String>, include_archived: bool) -> Result<Value> {
    let library = Library::open()?;
    let mut scope = Scope::of(&library, context_id)?;
    let workbooks = scope.workbooks(&library, None, include_archived)?;
    let workbooks: Value = workbooks.iter().map(|workbook| summary(workbook, &scope)).collect();
    Ok(scope.sign(json!({ "workbooks": workbooks }), Vec::new()))
}

pub(crate) fn structure(
    id: &str,
    include_files: bool,
    context_id: Option<String>,
) -> Result<Value> {
    let (workbook, scope) = one(id, context_id)?;
    let mut result =
        json!({ "workbook": summary(&workbook, &scope), "folders": scope.folders(&workbook) });
    let documents = scope.documents(&workbook);
    if include_files {
        let within = |folder: Option<&String>| {
            json!(
                documents
                    .iter()
                    .take(PAGE)
                    .filter(|file| file.folder.as_ref() == folder)
                    .collect::<Vec<_>>()
            )
        };
        let by_folder: Map<String, Value> = scope
            .folders(&workbook)
            .into_iter()
            .map(|name| (name.clone(), within(Some(name))))
            .collect();
        result["files"] = json!({ "root": within(None), "byFolder": by_folder });
    }
    let cut = (include_files && documents.len() > PAGE)
        .then(|| format!("Only {PAGE} files are shown. list_files_in_workbook pages through all."));
    Ok(scope.sign(result, Vec::from_iter(cut)))
}

pub(crate) fn folders(id: &str, context_id: Option<String>) -> Result<Value> {
    let (workbook, scope) = one(id, context_id)?;
    let result = json!({ "workbookId": workbook.id, "folders": scope.folders(&workbook) });
    Ok(scope.sign(result, Vec::new()))
}

pub(crate) fn files(
    id: &str,
    folder: Option<String>,
    offset: usize,
    context_id: Option<String>,
) -> Result<Value> {
    let (workbook, scope) = one(id, context_id)?;
    let folder = trimmed_non_blank(folder).map(|name| workbook.known_folder(&name)).transpose()?;
    let mut files = scope.documents(&workbook);
    files.retain(|file| folder.is_none() || file.folder == folder);
    let result = json!({ "workbookId": workbook.id, "folderName": folder });
    let outside = folder.filter(|name| !scope.has_folder(Some(name)));
    let problem = outside.map(|name| {
        format!("The folder {name} is outside the context. Give context_id \"all\" to see it.")
    });
    let result = scope.sign(result, Vec::from_iter(problem));
    Ok(paged(&result, "files", &files, offset, PAGE, |file| json!(file)))
}

pub(crate) fn metadata(id: &str, path: &str) -> Result<Value> {
    let workbook = Library::open()?.find(id)?;
    Ok(json!({ "workbookId": workbook.id, "file": workbook.document(path)? }))
}

pub(crate) fn all_files(
    named: Option<Vec<String>>,
    offset: usize,
    context_id: Option<String>,
) -> Result<Value> {
    let library = Library::open()?;
    let mut scope = Scope::of(&library, context_id)?;
    let workbooks = scope.workbooks(&library, named, false)?;
    let files = files_of(&workbooks, &scope);
    let result = scope.sign(json!({}), Vec::new());
    Ok(paged(&result, "files", &files, offset, PAGE, |(workbook, file)| cite(workbook, file)))
}

pub(crate) fn by_name(query: &str, offset: usize, context_id: Option<String>) -> Result<Value> {
    let query = query.to_lowercase();
    if query.trim().is_empty() {
        return Err("The query is empty. Give part of a name.".into());
    }
    let matches = |name: &str| {
        let name = name.to_lowercase();
        query.split_whitespace().all(|word| name.contains(word))
    };
    let library = Library::open()?;
    let mut scope = Scope::of(&library, context_id)?;
    let workbooks = scope.workbooks(&library, None, false)?;
    let named = workbooks.iter().filter(|workbook| {
        matches(workbook.name()) || scope.folders(workbook).iter().any(|name| matches(name))
    });
    let mut files = files_of(&workbooks, &scope);
    files.retain(|(_, file)| matches(file.path.trim_start_matches("documents/")));
    // Later pages have only files.
    let named: Value =
        named.filter(|_| offset == 0).map(|workbook| summary(workbook, &scope)).collect();
    let result = scope.sign(json!({ "workbooks": named }), Vec::new());
    Ok(paged(&result, "files", &files, offset, MAX_MATCHES, |(workbook, file)| {
        cite(workbook, file)
    }))
}

pub(crate) fn files_of<'a>(
    workbooks: &'a [Workbook],
    scope: &Scope,
) -> Vec<(&'a Workbook, &'a Document)> {
    workbooks
        .iter()
        .flat_map(|workbook| {
            scope.documents(workbook).into_iter().map(move |file| (workbook, file))
        })
        .collect()
}

/// A file, with the workbook that it is in.
pub(crate) fn cite(workbook: &Workbook, file: &Document) -> Value {
    json!({ "workbookId": workbook.id, "workbookName": workbook.name(), "docId": file.doc_id, "path": file.path, "filename": file.filename, "folder": file.folder })
}

fn one(id: &str, context_id: Option<String>) -> Result<(Workbook, Scope)> {
    let library = Library::open()?;
    let (workbook, mut scope) = (library.find(id)?, Scope::of(&library, context_id)?);
    scope.admits(&workbook);
    Ok((workbook, scope))
}

fn summary(workbook: &Workbook, scope: &Scope) -> Value {
    json!({
        "id": workbook.id,
        "name": workbook.name(),
        "created": workbook.stored.fields.get("created"),
        "updated": workbook.stored.fields.get("updated"),
        "archived": workbook.is_archived(),
        "folders": scope.folders(workbook),
        "fileCount": scope.documents(workbook).len(),
    })
}

/// Adds to a result as many items as fit, from an offset on, with their total and the next offset.
pub(crate) fn paged<T>(
    result: &Value,
    key: &str,
    items: &[T],
    offset: usize,
    most: usize,
    describe: impl Fn(&T) -> Value,
) -> Value {
    let rest = items.get(offset..).unwrap_or_default();
    fit(most.min(rest.len()), |count| {
        let mut result = result.clone();
        result[key] = rest[..count].iter().map(&describe).collect();
        result["total"] = items.len().into();
        if count < rest.len() {
            result["next_offset"] = (offset + count).into();
        }
        result
    })
}
