//! The short form of what is remembered, for the start of a session and for each message.

use serde_json::{Map, Value, json};
use toolbay_sdk::briefing::Occasion;
use toolbay_sdk::{Result, checkout};

use crate::keys::CURRENT_WORK;
use crate::store::Memory;
use crate::{fixes, knowledge, log};

const LOG_ENTRIES: usize = 5;

pub(crate) fn brief(occasion: Occasion) -> Result<Value> {
    let memory = Memory::open()?;
    let work = memory.document(CURRENT_WORK)?.read()?.unwrap_or_default();
    if occasion == Occasion::Message {
        return Ok(json!({ "current_work": shortened(&work, 1500) }));
    }
    let known = knowledge::document(&memory)?.read()?.unwrap_or_default();
    let list = |items: &Value, budget| {
        Some(shortened(items, budget)).filter(Value::is_array).unwrap_or(json!([]))
    };
    // These files are every project's, and a damaged one must not cost each its briefing.
    let (logged, fixes) =
        (log::latest(&memory, LOG_ENTRIES), fixes::of_project(&memory.context.project));
    let mut briefing = json!({
        "current_work": shortened(&work, 4000),
        "gotchas": list(&known["gotchas"], 3000),
        "lessons": list(&known["learned_from_tasks"], 1500),
        "session_log": list(&logged.unwrap_or_default().into(), 1500),
        "known_fixes": list(&fixes.unwrap_or_default().into(), 1500),
    });
    if let Some(note) = branch_note(&work) {
        briefing["branch_note"] = note.into();
    }
    Ok(briefing)
}

/// Says so if the branch that `wrap_up` has stored is no longer checked out.
fn branch_note(work: &Value) -> Option<String> {
    let stored = work["last_session"]["branch"].as_str().filter(|name| !name.is_empty())?;
    let real = checkout::current()?.branch.filter(|real| real != stored)?;
    Some(format!(
        "The last session ended on the branch {stored:.250}, but {real} is checked out now."
    ))
}

/// At most about `budget` bytes: without empty members, with long texts cut, and with the latest items of each list.
fn shortened(value: &Value, budget: usize) -> Value {
    match value {
        Value::String(text) if text.len() > budget => {
            format!("{}…", &text[..text.floor_char_boundary(budget)]).into()
        }
        Value::Array(items) => {
            let (mut kept, mut left) = (Vec::new(), budget);
            for item in items.iter().rev() {
                let item = shortened(item, budget);
                match left.checked_sub(size(&item) + 1) {
                    None if !kept.is_empty() => break,
                    rest => left = rest.unwrap_or(0),
                }
                kept.push(item);
            }
            kept.extend(
                (kept.len() < items.len())
                    .then(|| format!("({} earlier)", items.len() - kept.len()).into()),
            );
            kept.into_iter().rev().collect()
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .iter()
                .filter(|(_, member)| !member.is_null() && size(member) > 2 || member.is_number())
                .enumerate()
                .collect();
            // The smallest first, so that only the large ones are cut.
            members.sort_by_cached_key(|(_, (_, member))| size(member));
            let (mut kept, mut left) = (Vec::new(), budget);
            for (done, &(position, (name, member))) in members.iter().enumerate() {
                let Some(rest) = left.checked_sub(name.len() + 4) else { break };
                let member = shortened(member, (rest / (members.len() - done)).max(rest.min(80)));
                left = rest.saturating_sub(size(&member));
                kept.push((position, name.clone(), member));
            }
            kept.sort_by_key(|(position, ..)| *position);
            kept.into_iter().map(|(_, name, member)| (name, member)).collect::<Map<_, _>>().into()
        }
        other => other.clone(),
    }
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_document_keeps_its_small_members_and_its_latest_items() {
        let tasks: Vec<Value> = (0..5000).map(|number| json!({"task": number})).collect();
        let short = shortened(
            &json!({"tasks": tasks, "notes": "é".repeat(9000), "none": [], "issue": "A-1"}),
            1000,
        );
        assert!(size(&short) < 1100, "{short}");
        assert_eq!(
            (&short["issue"], short["tasks"].as_array().unwrap().last()),
            (&json!("A-1"), tasks.last())
        );
        assert!(
            short.get("none").is_none()
                && short["tasks"][0].as_str().unwrap().ends_with("earlier)")
        );
    }
}
