//! The SDKs, which the program carries so that building a plugin needs no checkout.

use std::path::Path;
use std::{fs, io};

use anyhow::Context;
use include_dir::{Dir, File, include_dir};

/// With the WIT, and the SDKs for Python and JavaScript.
pub(crate) static SDK: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../sdk");

/// The files of a folder at any depth, without what Python's tools leave in a checkout.
pub(crate) fn files_of<'a>(folder: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    let inner = folder.dirs().filter(|inner| !inner.path().ends_with("__pycache__"));
    folder.files().chain(inner.flat_map(files_of)).collect()
}

pub(crate) fn extract(folder: &Dir<'_>, into: &Path) -> anyhow::Result<()> {
    files_of(folder).into_iter().try_for_each(|file| {
        write(&into.join(file.path().strip_prefix(folder.path())?), file.contents())
    })
}

pub(crate) fn extract_sdk(part: &str, into: &Path) -> anyhow::Result<()> {
    extract(SDK.get_dir(part).with_context(|| format!("the SDK has no {part}"))?, into)
}

/// Starts a folder of types afresh, with a part of the SDK as `toolbay` in it. Git ignores it.
pub(crate) fn extract_types(part: &str, folder: &Path) -> anyhow::Result<()> {
    let marker = folder.join(".gitignore");
    let content = "# `toolbay plugin build` writes this folder anew.\n*\n";
    match fs::read_to_string(&marker) {
        Ok(found) if found == content => fs::remove_dir_all(folder)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound && !folder.exists() => {}
        _ => anyhow::bail!("{} is for the SDK's types; move what is there", folder.display()),
    }
    write(&marker, content)?;
    extract_sdk(part, &folder.join("toolbay"))
}

pub(crate) fn write(file: &Path, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let written =
        fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| fs::write(file, content));
    written.with_context(|| format!("cannot write {}", file.display()))
}
