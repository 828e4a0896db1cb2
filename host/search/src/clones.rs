//! Repositories that a `.gitignore` hides. They are not searched, and the answer says so.

use std::path::Path;

use crate::files::{Visibility, is_generated_folder};

/// How many ignored folders are looked into, and how many entries of each.
pub(crate) const MAX_FOLDERS: usize = 200;
const MAX_ENTRIES: usize = 50;

/// An ignored folder if it is a repository, or else one directly in it. This blocks.
pub(crate) fn first_in(root: &Path, folder: &str, visibility: &Visibility) -> Option<String> {
    let (absolute, name) = (root.join(folder), folder.rsplit('/').next()?);
    // Tools keep their own clones in these.
    let is_tool_folder = folder.starts_with('.') || is_generated_folder(&absolute, name);
    if is_tool_folder || !visibility(&absolute, true) {
        return None;
    }
    let entries = absolute.read_dir().ok()?.take(MAX_ENTRIES).flatten();
    let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let candidates = inner.map(|entry| entry.path()).chain([absolute]);
    let clone = candidates.filter(|it| it.join(".git").exists() && visibility(it, true)).min()?;
    Some(crate::os::slashed(clone.strip_prefix(root).ok()?)?.into_owned())
}

pub(crate) fn note(clones: impl Iterator<Item = String>) -> Option<String> {
    let named = Vec::from_iter(clones.take(5)).join(", ");
    (!named.is_empty()).then(|| {
        format!(
            "A .gitignore hides repositories from the search, such as {named}. Open one as a \
             workspace, or give it as path to workspace_grep or workspace_find_symbol."
        )
    })
}
