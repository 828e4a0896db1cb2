//! Results that come in pages, each with as many items as the client passes on.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};
use toolbay_dispatch::RequestContext;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

pub(crate) struct Page {
    skip: usize,
    limit: usize,
    max_bytes: usize,
}

impl Page {
    pub fn new(context: &RequestContext, skip: Option<usize>, limit: Option<usize>) -> Self {
        let limit = limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
        Self { skip: skip.unwrap_or(0), limit, max_bytes: context.max_result_bytes() }
    }

    pub fn range(&self) -> Range<usize> {
        self.skip..self.skip.saturating_add(self.limit)
    }

    /// `items` start at the page's start. As many are taken as fit, and at least one.
    pub fn result(
        &self,
        key: &str,
        items: impl IntoIterator<Item = impl Serialize>,
        total: usize,
        notes: Vec<String>,
    ) -> Value {
        let mut result = json!({ key: [], "total": total, "next_skip": total, "notes": notes });
        let (mut bytes, mut page) = (result.to_string().len(), Vec::new());
        for item in items.into_iter().map(|item| json!(item)) {
            bytes += item.to_string().len() + 1;
            if bytes > self.max_bytes && !page.is_empty() {
                break;
            }
            page.push(item);
        }
        let next = self.skip + page.len();
        (result["next_skip"], result[key]) = (json!((next < total).then_some(next)), page.into());
        without_empty_extras(result)
    }
}

/// Leaves out the keys that are null, and `notes` if there is none.
pub(crate) fn without_empty_extras(mut result: Value) -> Value {
    if let Some(members) = result.as_object_mut() {
        members.retain(|key, value| !(value.is_null() || key == "notes" && *value == json!([])));
    }
    result
}
