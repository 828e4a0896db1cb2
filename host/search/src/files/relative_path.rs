//! Paths from a workspace's root, with `/` between their names.

/// Whether a relative path is `folder` or lies below it. Everything lies below the empty path.
pub fn is_under(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A relative path, each folder above it, and the empty path.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path)))
}

/// Ends the key in the name of a document's stored text. Every system allows it in a name.
pub(crate) const KEY_END: char = '\u{2063}';

/// The part of a path that says something of its content. A file that stands for a document is
/// named by an id, [`KEY_END`], and its title.
pub(crate) fn without_document_key(path: &str) -> &str {
    path.rsplit(KEY_END).next().unwrap_or(path)
}

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
