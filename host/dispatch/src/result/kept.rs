//! Keeping the results that were cut, so that the rest can be read without a second call.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;
use toolbay_policy::{Route, WorkspacePolicy};
use uuid::Uuid;

use super::limit::NOTICE_BYTES;
use super::output::{Cut, Output};
use crate::content::Block;
use crate::context::RequestContext;
use crate::failure::Failure;
use crate::outcome::Outcome;

/// The name of the tool that calls [`RequestContext::read_result`].
pub const RESULT_READER: &str = "result_read";

const LIFETIME: Duration = Duration::from_mins(10);
const MAX_RESULT_BYTES: usize = 8 << 20;
/// For each workspace. The oldest results make room.
const MAX_TOTAL_BYTES: usize = 16 << 20;
const MAX_RESULTS: usize = 32;

/// One workspace's, the newest first.
#[derive(Default)]
struct KeptResults(Mutex<VecDeque<KeptResult>>);

struct KeptResult {
    id: String,
    text: String,
    is_whole: bool,
    /// Under other rules, it may hold what the caller must not see.
    policy: WorkspacePolicy,
    _expiry: AbortOnDropHandle<()>,
}

#[derive(Debug, thiserror::Error)]
enum ReadError {
    #[error(
        "There is no such result. One that was cut is kept for up to {} minutes, and only while \
         the persona and the configuration stay the same. Call its tool again.",
        LIFETIME.as_secs() / 60
    )]
    Gone,
    #[error("This result has only {0} bytes. Give a lower offset.")]
    PastEnd(usize),
}

impl RequestContext {
    /// Returns a sentence on how to read the rest. Nothing is kept for a tool or a job.
    pub(super) fn keep(&self, Cut { whole: mut text, shown }: Cut) -> Option<String> {
        if self.window.caller.route != Route::Direct {
            return None;
        }
        let is_whole = text.len() <= MAX_RESULT_BYTES;
        text.truncate(text.floor_char_boundary(MAX_RESULT_BYTES));
        text.shrink_to_fit();

        let results = self.workspace().local::<KeptResults>();
        let id = format!("{:08x}", Uuid::new_v4().as_fields().0);
        let (owner, expiring) = (Arc::downgrade(&results), id.clone());
        let expiry = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            if let Some(results) = owner.upgrade() {
                results.0.lock().retain(|result| result.id != expiring);
            }
        }));
        let (how, policy) = (how_to_read(&id, shown), self.policy.clone());
        let mut results = results.0.lock();
        results.push_front(KeptResult { id, text, is_whole, policy, _expiry: expiry });
        results.truncate(MAX_RESULTS);
        let mut total = 0;
        results.retain(|result| {
            total += result.text.len();
            total <= MAX_TOTAL_BYTES
        });
        Some(how)
    }

    pub(crate) fn keeps_result(&self, id: &str) -> bool {
        self.workspace().local::<KeptResults>().0.lock().iter().any(|result| result.id == id)
    }

    /// As much of a result's text as fits, from a byte on, and then a block that says how to go on.
    pub fn read_result(&self, id: &str, offset: usize) -> Result<Output, Failure> {
        let results = self.workspace().local::<KeptResults>();
        let results = results.0.lock();
        let is_readable = |result: &&KeptResult| {
            result.id == id
                && std::ptr::eq(result.policy.policy(), self.policy.policy())
                && result.policy.has_same_rules(&self.policy)
        };
        let KeptResult { text, is_whole, .. } =
            results.iter().find(is_readable).ok_or_else(|| Failure::error(ReadError::Gone))?;
        if offset > text.len() {
            return Err(Failure::failed(Outcome::Arguments, ReadError::PastEnd(text.len())));
        }
        let start = text.floor_char_boundary(offset);
        let end = text.floor_char_boundary(start + self.max_result_bytes() - NOTICE_BYTES);
        let next = match (end < text.len(), is_whole) {
            (true, _) => how_to_read(id, end),
            (false, true) => "That is the end of the result.".into(),
            (false, false) => format!(
                "Only the first {} MiB of a result are kept. Ask its tool for less.",
                MAX_RESULT_BYTES >> 20
            ),
        };
        let blocks = [text[start..end].to_owned(), next].map(|text| Block::Text { text });
        Ok(Output::Blocks(json!(blocks).to_string()))
    }
}

fn how_to_read(id: &str, offset: usize) -> String {
    let call = json!({ "tool_name": RESULT_READER, "args": { "id": id, "offset": offset } });
    format!("For the rest, call tool_exec with {call}.")
}
