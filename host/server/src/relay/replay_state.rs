//! What the relay remembers of a session, so that it can replay it to a new daemon.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use rmcp::model::RequestId;

use super::message::{Envelope, Line, id_at, uri_in};
use crate::protocol::{DAEMON_STOPPED, RECEIPT, needs_receipt};

/// How often a request is sent at most. A request that crashes the daemon must not be retried for ever.
const MAX_ATTEMPTS: u8 = 3;

#[derive(Default)]
pub(super) struct ReplayState {
    /// The `initialize` request, once it has succeeded.
    initialize: Option<Line>,
    initialized: Option<Line>,
    subscriptions: HashMap<RequestId, Subscription>,
    /// The URIs of `resources/subscribe`, which is how clients before 2026-07-28 do it.
    subscribed: BTreeSet<String>,
    /// In the order in which they were sent.
    unanswered: IndexMap<RequestId, Request>,
    /// The daemon's requests for which the client may be showing a dialog.
    open_questions: HashSet<RequestId>,
}

struct Subscription {
    line: Line,
    acknowledged: bool,
}

#[derive(Clone)]
pub(super) struct Request {
    pub line: Line,
    pub attempts: u8,
    method: String,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// A thread is about to send it to the next daemon.
    Unsent,
    Sent,
    /// The daemon has sent its receipt.
    Taken,
}

impl ReplayState {
    /// Records a message that is about to be sent for the `attempts`th time.
    pub fn record_sent(&mut self, envelope: &Envelope, line: &Line, attempts: u8) {
        match (envelope.method.as_deref(), envelope.id.clone()) {
            (Some("subscriptions/listen"), Some(id)) => {
                self.subscriptions
                    .insert(id, Subscription { line: line.clone(), acknowledged: false });
            }
            (Some(method), Some(id)) => {
                let (line, method) = (line.clone(), method.to_owned());
                self.unanswered
                    .insert(id, Request { line, attempts, method, progress: Progress::Sent });
            }
            (Some("notifications/initialized"), None) => self.initialized = Some(line.clone()),
            (Some("notifications/cancelled"), None) => {
                if let Some(id) = id_at(line, "/params/requestId") {
                    self.withdraw(&id);
                }
            }
            (None, Some(id)) => _ = self.open_questions.remove(&id),
            _ => {}
        }
    }

    /// Takes back [`Self::record_sent`] for a line that was not written whole.
    pub fn record_unsent(&mut self, id: &RequestId) {
        self.subscriptions.remove(id);
        if let Some(request) = self.unanswered.get_mut(id) {
            request.progress = Progress::Unsent;
        }
    }

    /// False once the client has cancelled it.
    pub fn is_awaited(&self, id: &RequestId) -> bool {
        self.unanswered.contains_key(id)
    }

    pub fn withdraw(&mut self, id: &RequestId) {
        self.unanswered.shift_remove(id);
        self.subscriptions.remove(id);
    }

    /// Records a message from the daemon, and says whether the client should get it.
    pub fn record_received(&mut self, envelope: &Envelope, line: &[u8]) -> bool {
        match (envelope.method.as_deref(), &envelope.id) {
            (Some(RECEIPT), None) => {
                let taken = id_at(line, "/params/requestId");
                if let Some(request) = taken.and_then(|id| self.unanswered.get_mut(&id)) {
                    request.progress = Progress::Taken;
                }
                false
            }
            (Some("notifications/subscriptions/acknowledged"), _) => {
                let id = id_at(line, "/params/_meta/io.modelcontextprotocol~1subscriptionId");
                let subscription = id.and_then(|id| self.subscriptions.get_mut(&id));
                subscription.is_none_or(|subscription| {
                    !std::mem::replace(&mut subscription.acknowledged, true)
                })
            }
            (None, Some(id)) => {
                let daemon_stopped =
                    envelope.error.as_ref().is_some_and(|error| error.code == DAEMON_STOPPED);
                if daemon_stopped && self.subscriptions.contains_key(id) {
                    return false;
                }
                self.subscriptions.remove(id);
                if let Some(request) =
                    self.unanswered.shift_remove(id).filter(|_| envelope.error.is_none())
                {
                    match &*request.method {
                        "initialize" => self.initialize = Some(request.line),
                        "resources/subscribe" => self.subscribed.extend(uri_in(&request.line)),
                        "resources/unsubscribe" => {
                            _ = uri_in(&request.line).map(|uri| self.subscribed.remove(&uri))
                        }
                        _ => {}
                    }
                }
                true
            }
            (Some("elicitation/create" | "sampling/createMessage"), Some(id)) => {
                self.open_questions.insert(id.clone());
                true
            }
            (Some("notifications/cancelled"), None) => {
                id_at(line, "/params/requestId").map(|id| self.open_questions.remove(&id));
                true
            }
            _ => true,
        }
    }

    /// The messages that restore the session on a new daemon: `initialize`, whose answer the client
    /// already has, and then `initialized` and the subscriptions.
    pub fn messages_to_replay(&self) -> (Option<Line>, Vec<Line>) {
        let subscriptions = self.subscriptions.values().map(|subscription| &subscription.line);
        (self.initialize.clone(), self.initialized.iter().chain(subscriptions).cloned().collect())
    }

    pub fn subscribed(&self) -> Vec<String> {
        self.subscribed.iter().cloned().collect()
    }

    /// Whether the session is on 2026-07-28 or later, which has no `initialize`.
    pub fn is_stateless(&self) -> bool {
        self.initialize.is_none()
    }

    pub fn take_open_questions(&mut self) -> HashSet<RequestId> {
        std::mem::take(&mut self.open_questions)
    }

    pub fn is_waiting(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// The requests that a daemon has left unanswered, each with its line if it may be sent again.
    ///
    /// A tool call or a prompt is sent again only if it cannot have started: the daemon sends
    /// receipts, and has sent none for it.
    pub fn left_behind(&mut self, has_receipts: bool) -> Vec<(RequestId, Option<Request>)> {
        let sent = self.unanswered.iter_mut().filter(|(_, it)| it.progress != Progress::Unsent);
        let sort = |(id, request): (&RequestId, &mut Request)| {
            let progress = std::mem::replace(&mut request.progress, Progress::Unsent);
            let is_harmless =
                !needs_receipt(&request.method) || has_receipts && progress == Progress::Sent;
            (id.clone(), (is_harmless && request.attempts < MAX_ATTEMPTS).then(|| request.clone()))
        };
        sent.map(sort).collect()
    }
}
