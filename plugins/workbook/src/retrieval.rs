//! The tools on the text of documents. The host has it extracted, keeps it and indexes it.

use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};
use toolbay_sdk::Result;
use toolbay_sdk::page::fit;
use toolbay_sdk::search::{self, State};

use crate::listing::{cite, files_of};
use crate::scope::Scope;
use crate::store::{Document, Library, Workbook};

const READ_BYTES: usize = 60_000;
const MAX_MATCHES: usize = 500;
/// How much of a line is shown on each side of a match.
const MARGIN: usize = 150;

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

pub(crate) fn matcher(pattern: &str, is_regex: bool, case_sensitive: bool) -> Result<Regex> {
    if pattern.is_empty() {
        return Err("The pattern is empty. Give a text to find.".into());
    }
    let pattern = if is_regex { pattern.into() } else { regex::escape(pattern) };
    let built = RegexBuilder::new(&pattern).case_insensitive(!case_sensitive).build();
    built.map_err(|error| format!("{error}\nWith regex false, the pattern is plain text.").into())
}

pub(crate) fn grep(
    matcher: &Regex,
    max_results: usize,
    offset: usize,
    named: Option<Vec<String>>,
    context_id: Option<String>,
) -> Result<Value> {
    let (workbooks, scope) = in_scope(named, context_id)?;
    let files = searchable(&workbooks, &scope);
    let paths = paths(&files);
    let states = search::index(&paths)?;
    let most = max_results.clamp(1, MAX_MATCHES);
    let (mut matches, mut to_skip) = (Vec::new(), offset);
    for ((file, path), _) in
        files.iter().zip(&paths).zip(&states).filter(|(_, state)| matches!(state, State::Ready(_)))
    {
        // One that has gone since has no lines.
        for section in search::text(path).unwrap_or_default() {
            let mut found = section
                .text
                .lines()
                .zip(1..)
                .filter_map(|(line, number)| Some((line, number, matcher.find(line)?)));
            to_skip -= found.by_ref().take(to_skip).count();
            for (line, number, found) in found.take((most + 1).saturating_sub(matches.len())) {
                let end = found.end().min(found.start() + 4 * MARGIN) + MARGIN;
                let shown = &line[line.floor_char_boundary(found.start().saturating_sub(MARGIN))
                    ..line.floor_char_boundary(end)];
                let mut located = located(*file, section.label.as_deref());
                (located["line"], located["text"]) = (json!(number), shown.into());
                matches.push(located);
            }
        }
        if matches.len() > most {
            break;
        }
    }
    let result = scope.sign(json!({ "searched": count_ready(&states) }), problems(&files, &states));
    Ok(fit(most.min(matches.len()), |count| {
        let mut result = result.clone();
        (result["truncated"], result["results"]) =
            (json!(count < matches.len()), json!(matches[..count]));
        if count < matches.len() {
            result["next_offset"] = (offset + count).into();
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

/// The extractor's labels are `page 3` and `sheet Name`.
fn located((workbook, file): (&Workbook, &Document), label: Option<&str>) -> Value {
    let mut cited = cite(workbook, file);
    match label.and_then(|label| label.split_once(' ')) {
        Some(("page", number)) => cited["page"] = number.parse::<u32>().ok().into(),
        Some((_, name)) => cited["sheet"] = name.into(),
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
