//! What the host heeds in a folder's `.capsule.json`. It can only narrow what is read or sent.

use std::io;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use toolbay_os::read_confined;

use crate::files;

const MAX_BYTES: u64 = 64 << 10;
/// Compiling a pattern recurses into its braces, so a long one could overflow the stack.
pub(crate) const MAX_PATTERN_BYTES: usize = 1000;

/// A folder's `.capsule.json`.
#[derive(Debug, Clone)]
pub struct Hints {
    /// As it is written.
    pub text: String,
    /// Who looks after the app.
    pub owners: Vec<String>,
    /// False if its `ai.mode` keeps the app from any model.
    pub allows_ai: bool,
    include: Gitignore,
    exclude: Gitignore,
}

/// What is wrong with a `.capsule.json`.
#[derive(Debug, thiserror::Error)]
pub enum HintsError {
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is binary, or too large.
    #[error("it is not text of at most 64 KiB")]
    NotText,
    /// The file is not JSON, or a key has the wrong type.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// The file is for a later version of toolbay.
    #[error("its schema is newer than this toolbay")]
    NewerSchema,
    /// A pattern under `indexing` is invalid.
    #[error(transparent)]
    Pattern(#[from] ignore::Error),
    /// A pattern under `indexing` is too long.
    #[error("a pattern has more than {MAX_PATTERN_BYTES} bytes")]
    LongPattern,
}

/// Any key may be missing or null.
#[derive(Default, Deserialize)]
struct Written {
    schema: Option<u32>,
    owners: Option<Vec<String>>,
    indexing: Option<Indexing>,
    ai: Option<Ai>,
    // The capsule plugin reads these. They are here so that a wrong type is reported.
    #[serde(rename = "purpose_hint")]
    _purpose_hint: Option<String>,
    #[serde(rename = "intended_role")]
    _intended_role: Option<String>,
    #[serde(rename = "important_paths")]
    _important_paths: Option<Vec<String>>,
    #[serde(rename = "entrypoints")]
    _entrypoints: Option<Vec<String>>,
    #[serde(rename = "tags")]
    _tags: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
struct Indexing {
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Ai {
    mode: Option<String>,
}

impl Hints {
    /// The file's name.
    pub const FILE: &str = ".capsule.json";

    /// Those of a folder, if it has the file.
    pub fn read(folder: &Path) -> Result<Option<Self>, HintsError> {
        if !folder.join(Self::FILE).is_file() {
            return Ok(None);
        }
        let bytes = read_confined(folder, Self::FILE.as_ref(), MAX_BYTES)?.whole();
        let text = bytes.and_then(|bytes| files::text_of(&bytes)).ok_or(HintsError::NotText)?;
        let written: Written = serde_json::from_str(&text)?;
        if written.schema > Some(1) {
            return Err(HintsError::NewerSchema);
        }
        let Indexing { include, exclude } = written.indexing.unwrap_or_default();
        let mode = written.ai.and_then(|ai| ai.mode).unwrap_or_default().trim().to_lowercase();
        Ok(Some(Self {
            owners: written.owners.unwrap_or_default(),
            allows_ai: !matches!(&*mode, "off" | "disabled" | "none" | "never" | "local" | "false"),
            include: patterns(include)?,
            exclude: patterns(exclude)?,
            text,
        }))
    }

    /// Whether its lists leave out a path, which is relative to its folder.
    pub(crate) fn leaves_out(&self, path: &Path, is_folder: bool) -> bool {
        let is_in =
            |list: &Gitignore| list.matched_path_or_any_parents(path, is_folder).is_ignore();
        is_in(&self.exclude) || !is_folder && !self.include.is_empty() && !is_in(&self.include)
    }
}

fn patterns(list: Option<Vec<String>>) -> Result<Gitignore, HintsError> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in list.iter().flatten() {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(HintsError::LongPattern);
        }
        let pattern = pattern.trim().replace('\\', "/");
        let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        builder.add_line(None, anchored.unwrap_or(&pattern))?;
    }
    Ok(builder.build()?)
}
