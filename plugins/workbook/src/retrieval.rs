//! The tools on the text of documents. The host has it extracted, keeps it and indexes it.

use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::grep::{self, Matches, Pattern};
use toolbay_sdk::page::fit;
use toolbay_sdk::search::{self, State};

use crate::listing::{cite, files_of};
use crate::scope::Scope;
use crate::store::{Document, Library, Workbook};

const READ_BYTES: usize = 60_000;
const MAX_MATCHES: usize = 500;

type Files<'a> = Vec<(&'a Workbook, &'a Document)>;

pub(crate) fn search(
    query: &str,
    limit: u32,
    named: Option<Vec<String>>,
    context_id: Option<String>,
) -> Result<Value> {
    if query.trim().is_empty() {
        return Err("The query is empty. Give a question or some words.".into());
    }
    let (workbooks, scope) = in_scope(named, context_id)?;
    let files = searchable(&workbooks, &scope);
    let answer = search::query(query, &paths(&files), limit)?;
    let describe = |hit: &search::Hit| {
        let mut found = located(files[hit.document as usize], hit.label.as_deref());
        (found["score"], found["text"]) = (hit.score.into(), hit.text.as_str().into());
        found
    };
    let result = json!({ "results": answer.hits.iter().map(describe).collect::<Value>(), "searched": count_ready(&answer.states), "parsed": answer.parsed, "notes": answer.notes });
    let problems = problems(&files, &answer.states);
    Ok(scope.sign(result, problems))
}

pub(crate) fn read(id: &str, path: &str, offset: usize) -> Result<Value> {
    let workbook = Library::open()?.find(id)?;
    let file = vec![(&workbook, workbook.document(path)?)];
    let states = search::index(&paths(&file))?;
    let problem = problems(&file, &states).pop();
    if count_ready(&states) == 0 {
        return Err(problem.unwrap_or_default().into());
    }
    let headed = |section: search::Section| {
        section.label.map_or(String::new(), |label| format!("[{label}]\n")) + &section.text
    };
    let text =
        search::text(&paths(&file)[0])?.into_iter().map(headed).collect::<Vec<_>>().join("\n\n");

    let start = text.floor_char_boundary(offset);
    Ok(fit(READ_BYTES, |bytes| {
        let end = text.ceil_char_boundary(start + bytes);
        let mut result = cite(file[0].0, file[0].1);
        result["content"] = text[start..end].into();
        if end < text.len() {
            result["next_offset"] = end.into();
        }
        if let Some(problem) = &problem {
            result["problems"] = json!([problem]);
        }
        result
    }))
}

pub(crate) fn grep(
    pattern: &Pattern,
    max_results: usize,
    offset: u32,
    named: Option<Vec<String>>,
    context_id: Option<String>,
) -> Result<Value> {
    if pattern.text.is_empty() {
        return Err("The pattern is empty. Give a text to find.".into());
    }
    let (workbooks, scope) = in_scope(named, context_id)?;
    let files = searchable(&workbooks, &scope);
    let most = max_results.clamp(1, MAX_MATCHES);
    // One more tells whether there are more.
    let Matches { lines, states } = grep::find(pattern, &paths(&files), offset, most as u32 + 1)?;
    let describe = |line: grep::Line| {
        let mut found = located(files[line.document as usize], line.label.as_deref());
        (found["line"], found["text"]) = (line.number.into(), line.text.into());
        found
    };
    let matches = Vec::from_iter(lines.into_iter().map(describe));
    let result = scope.sign(json!({ "searched": count_ready(&states) }), problems(&files, &states));
    Ok(fit(most.min(matches.len()), |count| {
        let mut result = result.clone();
        (result["truncated"], result["results"]) =
            (json!(count < matches.len()), json!(matches[..count]));
        if count < matches.len() {
            result["next_offset"] = (offset as usize + count).into();
        }
        result
    }))
}

/// The lock is given back before the slow part.
fn in_scope(
    named: Option<Vec<String>>,
    context_id: Option<String>,
) -> Result<(Vec<Workbook>, Scope)> {
    let library = Library::open()?;
    let mut scope = Scope::of(&library, context_id)?;
    Ok((scope.workbooks(&library, named, false)?, scope))
}

fn searchable<'a>(workbooks: &'a [Workbook], scope: &Scope) -> Files<'a> {
    files_of(workbooks, scope).into_iter().filter(|(_, file)| !file.is_archived()).collect()
}

fn paths(files: &Files<'_>) -> Vec<String> {
    files
        .iter()
        .map(|(workbook, file)| format!("{}/{}", workbook.folder.display(), file.path))
        .collect()
}

/// The extractor's labels are `page 3`, `slide 3`, `sheet Name`, `attachment NAME`, and one of those
/// before ` of attachment NAME`.
fn located((workbook, file): (&Workbook, &Document), label: Option<&str>) -> Value {
    let mut cited = cite(workbook, file);
    let mut label = label.unwrap_or_default();
    if !label.starts_with("attachment ")
        && let Some((inner, name)) = label.split_once(" of attachment ")
    {
        (cited["attachment"], label) = (name.into(), inner);
    }
    match label.split_once(' ') {
        Some((kind @ ("page" | "slide"), number)) => {
            cited[kind] = number.parse::<u32>().ok().into()
        }
        Some((kind, name)) => cited[kind] = name.into(),
        None => {}
    }
    cited
}

fn count_ready(states: &[State]) -> usize {
    states.iter().filter(|state| matches!(state, State::Ready(_))).count()
}

fn problems(files: &Files<'_>, states: &[State]) -> Vec<String> {
    let pending = states.iter().filter(|state| matches!(state, State::Pending)).count();
    let pending = (pending > 0).then(|| {
        format!("{pending} document(s) are still being read. Ask again for fuller results.")
    });
    let describe = |((workbook, file), state): (&(&Workbook, &Document), &State)| match state {
        State::Ready(Some(why)) => {
            Some(format!("{} in {} is read only in part: {why}", file.path, workbook.name()))
        }
        State::Failed(why) => {
            Some(format!("{} in {} cannot be read: {why}", file.path, workbook.name()))
        }
        State::Ready(None) | State::Pending => None,
    };
    pending.into_iter().chain(files.iter().zip(states).filter_map(describe)).collect()
}
