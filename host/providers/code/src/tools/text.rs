//! `workspace_grep` and `workspace_read_file`, which read the disk and need no index.

use std::io;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbay_os::blocking;
use toolbay_search::{Grep, Pattern, ScanError, not_utf8, read_lines};

use crate::apps::display_folder;
use crate::error::{CodeError, Result};
use crate::tools::lookup::{Request, given};
use crate::tools::page::{Page, without_empty_extras};
use crate::tools::workspace_files::WorkspaceFiles;

const MAX_CONTEXT: usize = 20;
/// What a result has besides its content and its path.
const FRAME_BYTES: usize = 300;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GrepArguments {
    /// Plain text, unless regex is set.
    #[schemars(length(max = 10_000))]
    pattern: String,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    case_sensitive: bool,
    #[serde(default)]
    whole_word: bool,
    /// Only this file or folder.
    #[schemars(length(max = 4096))]
    path: Option<String>,
    /// As in *.{ts,tsx} or !*.md.
    #[schemars(length(max = 1000))]
    glob: Option<String>,
    /// Lines around each match.
    context: Option<usize>,
    /// Default: 100.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    skip: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReadArguments {
    #[schemars(length(max = 4096))]
    path: String,
    start_line: Option<usize>,
    /// Included.
    end_line: Option<usize>,
}

pub(crate) async fn grep(request: Request, arguments: GrepArguments) -> Result<Value> {
    if arguments.pattern.is_empty() {
        return Err(CodeError::EmptyPattern);
    }
    let page = Page::new(&request.context, arguments.skip, arguments.limit);
    let looks_like_regex = !arguments.regex
        && ["\\", ".*", ".+", "|", "^", "$", "]+"].iter().any(|it| arguments.pattern.contains(it));
    let grep = Grep {
        glob: given(&arguments.glob).map(str::to_owned),
        only: |_| true,
        context: arguments.context.unwrap_or(0).min(MAX_CONTEXT),
        page: page.range(),
        pattern: Pattern {
            text: arguments.pattern,
            is_regex: arguments.regex,
            is_case_sensitive: arguments.case_sensitive,
            is_whole_word: arguments.whole_word,
        },
    };
    let files = WorkspaceFiles::open(&request.rights).await?;
    let mut found = files.work_in(given(&arguments.path), move |it| Ok(grep.run(it)?)).await?;
    if found.total == 0 && looks_like_regex {
        found.notes.push("The pattern was taken as plain text. Set regex if it is one.".into());
    }
    Ok(page.result("matches", found.matches, found.total, found.notes))
}

pub(crate) async fn read_file(request: Request, arguments: ReadArguments) -> Result<Value> {
    let start = arguments.start_line.unwrap_or(1).max(1);
    let end = arguments.end_line.unwrap_or(usize::MAX);
    if end < start {
        return Err(CodeError::EndBeforeStart { start, end });
    }
    let max_bytes = request.context.max_result_bytes();
    let files = WorkspaceFiles::open(&request.rights).await?;
    let scope = files.scope_of(Some(&arguments.path)).await?;
    let read = blocking(move || {
        let path = display_folder(&scope.path).to_owned();
        let room = max_bytes.saturating_sub(FRAME_BYTES + 2 * path.len());
        let lines = match read_lines(&scope, start..=end, room) {
            Ok(Some(lines)) => lines,
            Ok(None) => return Err(CodeError::NotText(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(ScanError::Missing(path).into());
            }
            Err(_) if scope.root.join(&path).is_dir() => return Err(CodeError::IsFolder(path)),
            Err(error) => return Err(CodeError::Unreadable(path, error)),
        };
        if start > lines.total.max(1) {
            return Err(CodeError::StartPastEnd { path, total: lines.total });
        }
        let next = start + lines.count;
        Ok(without_empty_extras(json!({
            "path": path,
            "start_line": start,
            "end_line": next - 1,
            "total_lines": lines.total,
            "next_start_line": (next <= end.min(lines.total)).then_some(next),
            "notes": Vec::from_iter(lines.is_lossy.then(|| not_utf8(&path))),
            "content": lines.content,
        })))
    });
    read.await
}
