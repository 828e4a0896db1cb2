//! Known fixes for tools' errors. They are for all projects.

use serde_json::{Value, json};
use toolbay_sdk::{Result, data};

use crate::dotted::{self, items, text};
use crate::store::{Document, Memory, now};

const LIST: &str = "tool_fixes";
const MAX_ATTACHED: usize = 3;

fn document() -> Result<Document> {
    Memory::open()?.document("learned/tool_fixes")
}

/// As a tool is listed.
pub(crate) fn spelled(tool: &str) -> String {
    tool.trim().to_lowercase().replace('.', "_")
}

/// The pattern is text, never an expression. Letter case and spacing do not count.
pub(crate) fn contains(whole: &str, part: &str) -> bool {
    let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    !part.trim().is_empty() && plain(whole).contains(&plain(part))
}

fn is_for(fix: &Value, tool: &str, error: &str) -> bool {
    spelled(text(&fix["tool_name"])) == spelled(tool)
        && contains(error, text(&fix["error_pattern"]))
}

pub(crate) fn learn(tool: &str, pattern: &str, cause: &str, fix: &str) -> Result<Value> {
    if [tool, pattern, fix].iter().any(|given| given.trim().is_empty()) {
        return Err("Give the tool's name, a part of its error, and the fix.".into());
    }
    document()?.change(|content| {
        let fixes = dotted::list(content, LIST)?;
        let known = fixes.iter().position(|known| is_for(known, tool, pattern) && contains(text(&known["error_pattern"]), pattern));
        let index = known.unwrap_or_else(|| {
            fixes.push(json!({ "tool_name": spelled(tool), "error_pattern": pattern.trim(), "root_cause": "", "fix_applied": "", "date_learned": "", "times_prevented": 0 }));
            fixes.len() - 1
        });
        let entry = &mut fixes[index];
        (entry["root_cause"], entry["fix_applied"], entry["date_learned"]) = (cause.into(), fix.into(), now().0.into());
        Ok(json!({ "learned": entry }))
    })
}

pub(crate) fn matching(tool: Option<&str>, error: Option<&str>) -> Result<Vec<Value>> {
    let content = document()?.read()?.unwrap_or_default();
    let matches = |fix: &&Value| {
        let pattern = text(&fix["error_pattern"]);
        tool.is_none_or(|tool| spelled(text(&fix["tool_name"])) == spelled(tool))
            && error.is_none_or(|error| contains(error, pattern) || contains(pattern, error))
    };
    Ok(items(&content[LIST]).iter().filter(matches).cloned().collect())
}

/// A line for each fix that an error has. Each is counted, where the persona may write.
pub(crate) fn advice(tool: &str, error: &str) -> Result<Vec<String>> {
    let document = document()?;
    let content = document.read()?.unwrap_or_default();
    let describe = |fix: &Value| match text(&fix["root_cause"]) {
        "" => format!("Known fix: {}", text(&fix["fix_applied"])),
        cause => format!("Known fix: {} (Cause: {cause})", text(&fix["fix_applied"])),
    };
    let lines: Vec<String> = items(&content[LIST])
        .iter()
        .filter(|fix| is_for(fix, tool, error))
        .take(MAX_ATTACHED)
        .map(describe)
        .collect();
    if !lines.is_empty() && data::is_writable() {
        // The advice matters more than its count.
        let _ = document.change(|content| {
            for fix in dotted::list(content, LIST)?
                .iter_mut()
                .filter(|fix| is_for(fix, tool, error))
                .take(MAX_ATTACHED)
            {
                fix["times_prevented"] = (fix["times_prevented"].as_u64().unwrap_or(0) + 1).into();
            }
            Ok(())
        });
    }
    Ok(lines)
}
