//! Which of the things that a poll has found call for a run.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::timing;

/// Lists of a result that are about it, rather than in it.
const REMARKS: [&str; 2] = ["notes", "warnings"];
const IDENTITIES: [&str; 7] = ["id", "iid", "key", "uid", "url", "path", "name"];
const TIMES: [&str; 8] = [
    "created",
    "created_at",
    "createdAt",
    "creationTimestamp",
    "date",
    "started",
    "time",
    "updated",
];

/// `any`, `count > N` or `age > 3d`, as the user gave it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition(pub String);

#[derive(Debug, thiserror::Error)]
pub(crate) enum ConditionError {
    #[error("{0:?} is not a condition. Give any, count > 5 or age > 3d.")]
    Unknown(String),
    #[error("The items have no time to judge their age by. It would be in one of: {}.", TIMES.join(", "))]
    NoTimes,
}

enum Test {
    MoreThan(usize),
    OlderThan(std::time::Duration),
}

impl Condition {
    pub fn check(&self) -> Result<(), ConditionError> {
        self.test().map(drop)
    }

    fn test(&self) -> Result<Test, ConditionError> {
        let text = self.0.to_lowercase();
        let test = match text.split_once('>').map(|(what, limit)| (what.trim(), limit.trim())) {
            None if text.trim() == "any" => Some(Test::MoreThan(0)),
            Some(("count", limit)) => limit.parse().ok().map(Test::MoreThan),
            Some(("age", limit)) => timing::duration(limit).map(Test::OlderThan),
            _ => None,
        };
        test.ok_or_else(|| ConditionError::Unknown(self.0.clone()))
    }

    /// The items of a tool's result that meet it. This blocks, to read the time zone.
    pub fn select(
        &self,
        text: &str,
        structured: Option<Value>,
        now: Timestamp,
        zone: &TimeZone,
    ) -> Result<Vec<Value>, ConditionError> {
        let mut items = items(text, structured);
        match self.test()? {
            Test::MoreThan(limit) if items.len() <= limit => items.clear(),
            Test::MoreThan(_) => {}
            Test::OlderThan(_)
                if !items.is_empty() && items.iter().all(|item| time_of(item, zone).is_none()) =>
            {
                return Err(ConditionError::NoTimes);
            }
            Test::OlderThan(age) => {
                items.retain(|item| {
                    time_of(item, zone)
                        .and_then(|time| time.checked_add(age).ok())
                        .is_some_and(|due| due < now)
                });
            }
        }
        Ok(items)
    }
}

/// The members of a result's lists, or else the result itself. Of a text, the lines.
fn items(text: &str, structured: Option<Value>) -> Vec<Value> {
    match structured {
        Some(result) => listed(&result).unwrap_or_else(|| vec![result]),
        None => text.lines().filter(|line| !line.trim().is_empty()).map(Value::from).collect(),
    }
}

/// None if there is no list. The rows of a table become objects.
fn listed(value: &Value) -> Option<Vec<Value>> {
    if let Some((columns, rows)) = value["columns"].as_array().zip(value["rows"].as_array()) {
        let names = || columns.iter().filter_map(Value::as_str).map(str::to_lowercase);
        return Some(
            rows.iter()
                .filter_map(Value::as_array)
                .map(|row| names().zip(row.iter().cloned()).collect())
                .collect(),
        );
    }
    let flat = |item: &Value| item.as_array().cloned().unwrap_or_else(|| vec![item.clone()]);
    match value {
        Value::Array(items) => Some(items.iter().flat_map(flat).collect()),
        Value::Object(members) => {
            let lists = members
                .iter()
                .filter(|(name, _)| !REMARKS.contains(&name.as_str()))
                .filter_map(|(_, member)| listed(member));
            lists.reduce(|all, more| [all, more].concat())
        }
        _ => None,
    }
}

/// What stays the same while an item's other fields, such as its age, change.
pub(crate) fn identity(item: &Value) -> String {
    let own = IDENTITIES.iter().find_map(|key| item.get(key)).unwrap_or(item);
    toolbay_policy::digest(format!("{}{own}", item["namespace"]))[..16].into()
}

/// `zone` is for a time that names none.
fn time_of(item: &Value, zone: &TimeZone) -> Option<Timestamp> {
    let text = TIMES.iter().find_map(|key| item[key].as_str())?;
    text.parse().ok().or_else(|| zone.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_condition_selects_among_the_items_of_any_result() {
        let now = "2026-03-10T12:00:00Z".parse().unwrap();
        let dated = json!({"notes": ["x"], "total": 2, "found": [{"id": 1, "date": "2026-03-01T08:00:00+01:00"}, {"id": 2, "created": "2026-03-09"}]});
        let table = json!({"columns": ["NAME", "AGE"], "rows": [["web", "3m"]]});
        for (condition, result, expected) in [
            ("any", &dated, Ok(2)),
            ("Count>1", &dated, Ok(2)),
            ("count > 2", &dated, Ok(0)),
            ("age > 3d", &dated, Ok(1)),
            ("any", &table, Ok(1)),
            ("any", &json!({"content": {"tasks": [[1, 2]], "more": [3]}}), Ok(3)),
            ("age > 3d", &table, Err("no time")),
            ("count < 2", &dated, Err("not a condition")),
        ] {
            match (
                Condition(condition.into()).select("", Some(result.clone()), now, &TimeZone::UTC),
                expected,
            ) {
                (Ok(items), Ok(count)) => assert_eq!(items.len(), count, "{condition}"),
                (Err(why), Err(part)) => assert!(why.to_string().contains(part), "{why}"),
                (other, _) => panic!("{condition}: {other:?}"),
            }
        }
        assert_eq!(items("a\n\nb\n", None), ["a", "b"]);
        assert_eq!(
            identity(&items("", Some(table))[0]),
            identity(&json!({"name": "web", "age": "4m"}))
        );
    }
}
