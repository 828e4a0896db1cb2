//! The names that users give to workbooks, folders and files.

use toolbay_sdk::Result;

const MAX_BYTES: usize = 240;

/// An optional name, without the spaces around it.
pub(crate) fn trimmed_non_blank(text: Option<String>) -> Option<String> {
    toolbay_sdk::given(text).map(|text| text.trim().to_owned())
}

/// The name of a workbook or a context, which is no file's.
pub(crate) fn checked_title(title: &str) -> Result<&str> {
    match title.trim() {
        "" => Err("The name is empty.".into()),
        title if title.len() > MAX_BYTES => {
            Err(format!("A name has at most {MAX_BYTES} bytes.").into())
        }
        title => Ok(title),
    }
}

/// The name of a folder or a file, which must be usable wherever the desktop app runs.
pub(crate) fn checked_name(name: &str) -> Result<&str> {
    let name = checked_title(name)?;
    if name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c))
        || name.ends_with('.')
        || is_litter(name)
    {
        return Err(format!(r#"{name:?} cannot be a name. Give one without / \ : * ? " < > |, that is not hidden or temporary, and give a folder separately."#).into());
    }
    Ok(name)
}

/// What editors and file managers leave behind.
pub(super) fn is_litter(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || ["~", ".crdownload", ".part", ".tmp"].iter().any(|ending| name.ends_with(ending))
        || matches!(name, "Thumbs.db" | "desktop.ini")
}

/// A path as it is stored, `documents/[folder/]file`, from any way that it has been written.
pub(super) fn canonical(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    format!(
        "documents/{}",
        names
            .strip_prefix(&["documents"])
            .filter(|rest| !rest.is_empty())
            .unwrap_or(&names)
            .join("/")
    )
}
