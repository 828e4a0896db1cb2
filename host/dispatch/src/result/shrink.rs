//! Parsing only so much of a JSON value, in a way that keeps its shape.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

/// How deep a cut goes into nested values.
const MAX_DEPTH: usize = 32;
/// An object with more members is a map, and loses its last ones. A smaller one keeps every key.
const MAX_FIELDS: usize = 64;
/// A shorter string may be an id or one of an enum, and stays whole.
const MIN_STRING_BYTES: usize = 64;

/// Parses about `budget` bytes' worth of a value. Lists and strings lose their ends.
pub(super) fn shrink(raw: &RawValue, budget: usize) -> serde_json::Result<Value> {
    shrink_at(raw, budget, 0)
}

fn shrink_at(raw: &RawValue, budget: usize, depth: usize) -> serde_json::Result<Value> {
    let json = raw.get();
    if json.len() <= budget {
        return serde_json::from_str(json);
    }
    match json.as_bytes()[0] {
        b'"' if json.len() > MIN_STRING_BYTES => {
            Ok(start_of_string(json, budget.max(MIN_STRING_BYTES)).into())
        }
        b'[' | b'{' if depth == MAX_DEPTH => Ok(Value::Null),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json)?;
            let count = fitting(items.iter().map(|item| item.get().len() + 1), budget);
            let shrunk = |item: &&RawValue| shrink_at(item, budget.saturating_sub(2), depth + 1);
            items.iter().take(count).map(shrunk).collect()
        }
        b'{' => {
            let mut members: IndexMap<String, &RawValue> = serde_json::from_str(json)?;
            let overhead = |name: &String| name.len() + r#""":,"#.len();
            if members.len() > MAX_FIELDS {
                let sizes = members.iter().map(|(name, value)| overhead(name) + value.get().len());
                members.truncate(fitting(sizes, budget));
            }
            let room = budget.saturating_sub(1 + members.keys().map(overhead).sum::<usize>());
            let share = fair_share(members.values().map(|value| value.get().len()).collect(), room);
            let shrunk = |(name, value): (String, &RawValue)| {
                Ok((name, shrink_at(value, share, depth + 1)?))
            };
            members.into_iter().map(shrunk).collect::<Result<_, _>>().map(Value::Object)
        }
        _ => serde_json::from_str(json),
    }
}

/// `literal` is a JSON string, and longer than `budget`.
fn start_of_string(literal: &str, budget: usize) -> String {
    // The cut may fall inside a character or an escape, and then moves back to before it.
    let parse = |end: usize| serde_json::from_str(&format!("{}\"", literal.get(..end)?)).ok();
    (1..budget).rev().take(r"\ud83d\ude00".len()).find_map(parse).unwrap_or_default()
}

/// How many of the first items fit. It is at least one, which then has to be cut.
fn fitting(sizes: impl Iterator<Item = usize>, budget: usize) -> usize {
    let totals = sizes.scan(1, |total, size| {
        *total += size;
        Some(*total)
    });
    totals.take_while(|total| *total <= budget).count().max(1)
}

/// The size to which the large members are cut, so that the small ones stay whole.
fn fair_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (position, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - position);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    fn shrunk(json: &str, budget: usize) -> Value {
        shrink(serde_json::from_str(json).unwrap(), budget).unwrap()
    }

    #[test]
    fn a_long_structure_fills_its_budget_and_keeps_its_shape() {
        let rows: Vec<Value> = (0..20_000).map(|n| json!({"n": n})).collect();
        let keys: Map<String, Value> = (0..20_000).map(|n| (n.to_string(), n.into())).collect();
        let text = "x".repeat(9000) + &"é\n\u{1}".repeat(20_000);
        let long = json!({"rows": rows, "text": text, "keys": keys, "total": 7}).to_string();
        for budget in [680, 9680, 40_000, 256 << 10] {
            let value = shrunk(&long, budget);
            assert!((budget * 9 / 10..=budget).contains(&value.to_string().len()), "{budget}");
            assert_eq!((&value["total"], &value["rows"][10]), (&json!(7), &json!({"n": 10})));
            assert!(text.starts_with(value["text"].as_str().unwrap()));
        }
    }

    #[test]
    fn a_record_keeps_its_keys_and_short_values_however_small_the_budget() {
        let file = json!({"patch": "x".repeat(1000), "status": "type_changed", "additions": 3});
        let value = shrunk(&json!({"files": [file, file]}).to_string(), 10);
        let cut = json!({"patch": "x".repeat(62), "status": "type_changed", "additions": 3});
        assert_eq!(value, json!({"files": [cut]}));
    }

    #[test]
    fn a_string_is_never_cut_inside_an_escape() {
        let literal = format!("\"{}\"", r"\ud83d\ude00".repeat(100));
        for budget in 100..120 {
            assert_eq!(shrunk(&literal, budget), "😀".repeat((budget - 2) / 12));
        }
    }
}
