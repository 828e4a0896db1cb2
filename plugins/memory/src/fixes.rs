//! Known fixes for tools' errors. Each says which project it is from, and serves all.

use serde_json::{Value, json};
use toolbay_sdk::{Result, data, host};

use crate::document::Document;
use crate::dotted::{self, items, text};
use crate::store::{Memory, now};

const LIST: &str = "tool_fixes";
const MAX_ATTACHED: usize = 3;

fn document() -> Result<Document> {
    Memory::open()?.document("learned/tool_fixes")
}

/// As a tool is listed.
pub(crate) fn normalize_tool_name(tool: &str) -> String {
    tool.trim().to_lowercase().replace('.', "_")
}

/// The pattern is text, never an expression. Letter case and spacing do not count.
pub(crate) fn contains(whole: &str, part: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    !part.trim().is_empty() && plain(whole).contains(&plain(part))
}

fn is_for(fix: &Value, tool: &str, error: &str) -> bool {
    normalize_tool_name(text(&fix["tool_name"])) == normalize_tool_name(tool)
        && contains(error, text(&fix["error_pattern"]))
}

pub(crate) fn learn(tool: &str, pattern: &str, cause: &str, fix: &str) -> Result<Value> {
    if [tool, pattern, fix].iter().any(|given| given.trim().is_empty()) {
        return Err("Give the tool's name, a part of its error, and the fix.".into());
    }
    let project = host::context().project;
    let is_same = |known: &Value| {
        is_for(known, tool, pattern)
            && contains(text(&known["error_pattern"]), pattern)
            && origin(known).is_none_or(|origin| origin == project)
    };
    document()?.change(|content| {
        let fixes = dotted::list(content, LIST)?;
        let index = fixes.iter().position(is_same).unwrap_or_else(|| {
            fixes.push(
                json!({ "tool_name": normalize_tool_name(tool), "error_pattern": pattern.trim() }),
            );
            fixes.len() - 1
        });
        let entry = &mut fixes[index];
        for (key, value) in [
            ("root_cause", cause),
            ("fix_applied", fix),
            ("date_learned", &now().0),
            ("project", &project),
        ] {
            entry[key] = value.into();
        }
        entry["times_prevented"] = entry["times_prevented"].as_u64().unwrap_or(0).into();
        Ok(json!({ "learned": entry }))
    })
}

/// Its project. A fix from version 1 names none.
fn origin(fix: &Value) -> Option<&str> {
    fix["project"].as_str()
}

/// Those that were learned in this project, the oldest first.
pub(crate) fn of_project(project: &str) -> Result<Vec<Value>> {
    let content = document()?.read()?.unwrap_or_default();
    let own = items(&content[LIST]).iter().filter(|fix| origin(fix) == Some(project));
    let shown = ["tool_name", "error_pattern", "fix_applied", "project"];
    Ok(own.map(|fix| shown.iter().map(|key| (*key, fix[key].clone())).collect()).collect())
}

pub(crate) fn matching(tool: Option<&str>, error: Option<&str>) -> Result<Vec<Value>> {
    let content = document()?.read()?.unwrap_or_default();
    let matches = |fix: &&Value| {
        let pattern = text(&fix["error_pattern"]);
        tool.is_none_or(|tool| {
            normalize_tool_name(text(&fix["tool_name"])) == normalize_tool_name(tool)
        }) && error.is_none_or(|error| contains(error, pattern) || contains(pattern, error))
    };
    Ok(items(&content[LIST]).iter().filter(matches).cloned().collect())
}

/// The positions of the fixes that an error gets, this project's first.
fn attached(fixes: &[Value], tool: &str, error: &str, project: &str) -> Vec<usize> {
    let mut found: Vec<usize> =
        (0..fixes.len()).filter(|&index| is_for(&fixes[index], tool, error)).collect();
    found.sort_by_key(|&index| origin(&fixes[index]) != Some(project));
    found.truncate(MAX_ATTACHED);
    found
}

/// A line for each fix that an error has. Each is counted, where the persona may write.
pub(crate) fn advice(tool: &str, error: &str) -> Result<Vec<String>> {
    let (document, project) = (document()?, host::context().project);
    let content = document.read()?.unwrap_or_default();
    let fixes = items(&content[LIST]);
    let describe = |fix: &Value| {
        let mut line = format!("Known fix: {}", text(&fix["fix_applied"]));
        if let Some(cause) = fix["root_cause"].as_str().filter(|cause| !cause.is_empty()) {
            line += &format!(" (Cause: {cause})");
        }
        if let Some(other) = origin(fix).filter(|origin| *origin != project) {
            line += &format!(" (Learned in the project {other}.)");
        }
        line
    };
    let found = attached(fixes, tool, error, &project);
    if !found.is_empty() && data::is_writable() {
        // The advice matters more than its count.
        let _ = document.change(|content| {
            let fixes = dotted::list(content, LIST)?;
            for index in attached(fixes, tool, error, &project) {
                let count = &mut fixes[index]["times_prevented"];
                *count = (count.as_u64().unwrap_or(0) + 1).into();
            }
            Ok(())
        });
    }
    Ok(found.into_iter().map(|index| describe(&fixes[index])).collect())
}
