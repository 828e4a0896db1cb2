//! Events, the newest first.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbay_sdk::Result;

use crate::api::{Api, count, text};
use crate::kinds::collection;
use crate::object::label;

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Event {
    pub last_seen: String,
    #[serde(rename = "type")]
    pub severity: String,
    pub reason: String,
    pub object: String,
    pub message: String,
    pub count: u64,
}

/// `fields` are pairs for a field selector. With no namespace, all are searched.
pub(crate) fn list(
    api: &Api,
    namespace: Option<&str>,
    fields: &[(&str, &str)],
) -> Result<Vec<Event>> {
    let literal = |value: &str| value.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=");
    let fields: Vec<String> =
        fields.iter().map(|(field, value)| format!("{field}={}", literal(value))).collect();
    let path = collection("v1", namespace, "events").with("fieldSelector", Some(fields.join(",")));
    let mut events = Vec::new();
    api.each(&path, |event| events.push(Event::of(event)))?;
    // All are in UTC, so they sort as text.
    events.sort_by(|a, b| b.last_seen.cmp(&a.last_seen));
    Ok(events)
}

impl Event {
    fn of(event: &Value) -> Self {
        // Which of them is set depends on the API that the reporter has used.
        let times = [
            &event["series"]["lastObservedTime"],
            &event["lastTimestamp"],
            &event["eventTime"],
            &event["metadata"]["creationTimestamp"],
        ];
        let object = &event["involvedObject"];
        Self {
            last_seen: format!(
                "{:.19}Z",
                times.into_iter().find_map(Value::as_str).unwrap_or_default()
            ),
            severity: text(&event["type"]).into(),
            reason: text(&event["reason"]).into(),
            object: label(text(&object["kind"]), text(&object["name"])),
            message: format!("{:.500}", text(&event["message"]).trim()),
            count: count(&event["series"]["count"]).max(count(&event["count"])).max(1),
        }
    }
}
