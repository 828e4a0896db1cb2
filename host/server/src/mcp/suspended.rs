//! The calls that wait for a client on 2026-07-28 to send its request again.
//!
//! The client gets a random name for the call as its `requestState`. That holds nothing that could be
//! forged, and it works once.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use toolbay_dispatch::{Failure, Inquiry, Message, Reply};
use uuid::Uuid;

use super::asking::Running;

const EARLIER_STEPS: &str = "What came before the question, such as a skill's earlier steps, was done: check before you repeat it.";

/// Those of one connection or one bearer token. Dropping them cancels the calls.
#[derive(Default)]
pub(crate) struct SuspendedCalls {
    pub(super) tools: Suspended<Result<Reply, Failure>>,
    pub(super) prompts: Suspended<Result<Vec<Message>, Failure>>,
}

/// Those of one method, by their `requestState`.
pub(super) struct Suspended<T>(Arc<Mutex<HashMap<String, Entry<T>>>>);

struct Entry<T> {
    running: Running<T>,
    inquiry: Inquiry,
    fingerprint: Fingerprint,
    _expiry: AbortOnDropHandle<()>,
}

/// Stands for a request's name and arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fingerprint(u64);

#[derive(Debug, thiserror::Error)]
pub(super) enum NotResumed {
    #[error(
        "The time to answer is up, and no call waits for this answer. A call that gets none in \
         time is stopped at its question. {EARLIER_STEPS} A new call asks the user again."
    )]
    TooLate,
    #[error(
        "No call waits under this requestState: it has been used, is altered, or is from before \
         the toolbay daemon restarted. {EARLIER_STEPS} Send the request without it to start anew."
    )]
    Unknown,
    #[error("This requestState is for a request with another name or other arguments.")]
    OtherRequest,
}

impl SuspendedCalls {
    pub fn is_empty(&self) -> bool {
        self.tools.0.lock().is_empty() && self.prompts.0.lock().is_empty()
    }
}

impl Fingerprint {
    pub fn of(name: &str, arguments: &Map<String, Value>) -> Self {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEY.hash_one((name, arguments)))
    }
}

impl<T> Default for Suspended<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Send + 'static> Suspended<T> {
    /// Keeps a call until its inquiry's deadline, and returns its `requestState`.
    ///
    /// The state ends with that deadline, so that a late answer can be told from a wrong one.
    pub fn insert(
        &self,
        running: Running<T>,
        inquiry: Inquiry,
        fingerprint: Fingerprint,
    ) -> String {
        let deadline = inquiry.deadline();
        let left = deadline.saturating_duration_since(Instant::now());
        let due = Timestamp::now().as_millisecond() + left.as_millis() as i64;
        let state = format!("{}.{due}", Uuid::new_v4().simple());

        let (owner, expiring) = (Arc::downgrade(&self.0), state.clone());
        let mut calls = self.0.lock();
        let _expiry = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep_until(deadline).await;
            drop(owner.upgrade().and_then(|calls| calls.lock().remove(&expiring)));
        }));
        calls.insert(state.clone(), Entry { running, inquiry, fingerprint, _expiry });
        state
    }

    /// Hands a call back, with the questions that it waits on.
    pub fn resume(
        &self,
        state: &str,
        fingerprint: Fingerprint,
    ) -> Result<(Running<T>, Inquiry), NotResumed> {
        let mut calls = self.0.lock();
        if calls.get(state).is_some_and(|entry| entry.fingerprint != fingerprint) {
            return Err(NotResumed::OtherRequest);
        }
        calls.remove(state).map(|entry| (entry.running, entry.inquiry)).ok_or_else(|| {
            match state.split_once('.').and_then(|(_, due)| due.parse::<i64>().ok()) {
                Some(due) if due <= Timestamp::now().as_millisecond() => NotResumed::TooLate,
                _ => NotResumed::Unknown,
            }
        })
    }
}
