//! The result of `git_read_file`, which is that of `workspace_read_file`.

use schemars::JsonSchema;
use serde::Serialize;
use toolbay_sdk::page::fit;
use toolbay_sdk::{Result, git};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";

#[derive(Serialize, JsonSchema)]
pub(crate) struct Excerpt {
    path: String,
    start_line: usize,
    end_line: usize,
    total_lines: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "usize")]
    next_start_line: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    content: String,
}

impl Excerpt {
    /// As many of the lines `start` to `end`, counted from 1, as fit in a result.
    pub(crate) fn of(
        git::File { path, content }: &git::File,
        start: usize,
        end: usize,
    ) -> Result<Self> {
        if end < start {
            return Err(format!("end_line, {end}, is before start_line, {start}.").into());
        }
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(content);
        if text.contains('\0') {
            return Err(format!("{path} is not text. git_log with file shows its history.").into());
        }
        let text = text.replace("\r\n", "\n");
        let lines = || text.split_inclusive('\n');
        let total_lines = lines().count();
        if start > total_lines.max(1) {
            return Err(format!("{path} has only {total_lines} lines at that revision.").into());
        }
        let wanted = end.min(total_lines) + 1 - start;
        let note = if text.starts_with(LFS_POINTER) {
            Some(format!("{path} is stored with Git LFS, so this is only its pointer."))
        } else {
            is_lossy.then(|| format!("{path} is not UTF-8, so some characters are replaced."))
        };
        Ok(fit(wanted, |count| Self {
            path: path.clone(),
            start_line: start,
            end_line: start + count - 1,
            total_lines,
            next_start_line: (count < wanted).then_some(start + count),
            notes: Vec::from_iter(note.clone()),
            content: lines().skip(start - 1).take(count).collect(),
        }))
    }
}
