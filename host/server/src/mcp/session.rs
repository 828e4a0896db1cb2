//! What is kept for one client: its window, and what it has been told.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbay_dispatch::{Dispatcher, Tool, Window};

use super::reports::LogLevel;
use super::roots;
use super::suspended::SuspendedCalls;
use crate::WorkspaceHints;
use crate::protocol::ResumeState;

/// How long requests wait for a client that was asked for its roots.
const ROOTS_TIMEOUT: Duration = Duration::from_secs(2);
/// The timeout when `--workspace` has chosen the workspace, so that the roots can only add to it.
const OTHER_ROOTS_TIMEOUT: Duration = Duration::from_millis(200);
/// A client that has left so many requests for its roots unanswered is not asked again.
const MAX_UNANSWERED: u32 = 100;

/// The handler that rmcp owns. Dropping it cancels the session's background tasks.
pub(crate) struct Handler {
    pub(super) session: Arc<Session>,
    _end: DropGuard,
}

/// What decides a session's workspace.
pub(crate) enum WorkspaceSource {
    /// A process of this user.
    Local {
        hints: WorkspaceHints,
        /// The state of its session on an earlier daemon.
        resumed: Option<ResumeState>,
        /// Whether `--workspace` named a folder when the session began.
        is_from_flag: bool,
    },
    /// The window of a bearer token. The client cannot choose another workspace. On 2026-07-28 each
    /// of its requests is a session, so they share their suspended calls.
    Bound(Arc<Window>, Arc<SuspendedCalls>),
}

pub(super) struct Session {
    pub dispatcher: Arc<Dispatcher>,
    source: WorkspaceSource,
    pub roots: watch::Sender<Roots>,
    /// The window, and the roots that it was chosen with.
    window: tokio::sync::Mutex<Option<(Vec<String>, Arc<Window>)>>,
    /// The tool list that the client last got, or could have got. Changes are detected against it.
    pub listed_tools: Mutex<Option<Vec<Arc<Tool>>>>,
    /// The resources that a client before 2026-07-28 has subscribed to.
    pub subscribed: Mutex<BTreeSet<String>>,
    /// The lowest level of plugins' logs that a client before 2026-07-28 has asked for.
    pub log_level: Mutex<Option<LogLevel>>,
    pub suspended: Arc<SuspendedCalls>,
    /// A client may say so more than once.
    pub is_initialized: AtomicBool,
    /// Cancelled when the connection closes or the daemon shuts down.
    pub ended: CancellationToken,
    pub abort_calls: CancellationToken,
}

#[derive(Default)]
pub(super) struct Roots {
    uris: Vec<String>,
    /// How often the client was asked. Only the answer to the last request counts.
    requests: u32,
    unanswered: u32,
    /// Until when that answer is waited for.
    deadline: Option<Instant>,
}

impl Handler {
    pub fn new(
        dispatcher: Arc<Dispatcher>,
        source: WorkspaceSource,
        shutdown: &CancellationToken,
        abort_calls: CancellationToken,
    ) -> Self {
        let (resumed, suspended) = match &source {
            WorkspaceSource::Local { resumed, .. } => (resumed.clone(), Arc::default()),
            WorkspaceSource::Bound(_, suspended) => (None, suspended.clone()),
        };
        let uris = resumed.iter().flat_map(|resume| resume.roots.clone()).collect();
        let session = Session {
            roots: watch::Sender::new(Roots { uris, ..Roots::default() }),
            // What an earlier daemon listed is unknown, so the first comparison must differ.
            listed_tools: Mutex::new(resumed.as_ref().map(|_| Vec::new())),
            subscribed: Mutex::new(
                resumed.into_iter().flat_map(|resume| resume.subscribed).collect(),
            ),
            window: tokio::sync::Mutex::default(),
            log_level: Mutex::default(),
            is_initialized: AtomicBool::new(false),
            ended: shutdown.child_token(),
            suspended,
            dispatcher,
            source,
            abort_calls,
        };
        Self { _end: session.ended.clone().drop_guard(), session: session.into() }
    }
}

impl Session {
    /// Whether its client is behind a relay.
    pub fn is_local(&self) -> bool {
        matches!(self.source, WorkspaceSource::Local { .. })
    }

    /// Asks for the roots if the client offers them. An answer that comes late still counts.
    #[expect(deprecated, reason = "roots are how clients before 2026-07-28 name their workspace")]
    pub fn ask_for_roots(self: &Arc<Self>, peer: &Peer<RoleServer>, again: bool) {
        let WorkspaceSource::Local { is_from_flag, .. } = self.source else { return };
        if peer.peer_info().is_none_or(|client| client.capabilities.roots.is_none()) {
            return;
        }
        let mut request = 0;
        let is_asked = self.roots.send_if_modified(|roots| {
            if roots.requests > 0 && !again || roots.unanswered == MAX_UNANSWERED {
                return false;
            }
            let timeout = if is_from_flag { OTHER_ROOTS_TIMEOUT } else { ROOTS_TIMEOUT };
            roots.deadline = Some(Instant::now() + timeout);
            roots.requests += 1;
            roots.unanswered += 1;
            request = roots.requests;
            true
        });
        if !is_asked {
            return;
        }
        let (session, peer) = (self.clone(), peer.clone());
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(async move {
            let answer = peer.list_roots().await;
            session.roots.send_modify(|roots| {
                roots.unanswered -= 1;
                if roots.requests == request {
                    roots.deadline = None;
                    if let Ok(answer) = answer {
                        roots.uris = answer.roots.into_iter().map(|root| root.uri).collect();
                    }
                }
            });
        }));
    }

    pub async fn window(self: &Arc<Self>, peer: &Peer<RoleServer>) -> Arc<Window> {
        self.ask_for_roots(peer, false);
        let deadline = self.roots.borrow().deadline;
        if let Some(deadline) = deadline {
            let _ = tokio::time::timeout_at(
                deadline,
                self.roots.subscribe().wait_for(|roots| roots.deadline.is_none()),
            )
            .await;
        }

        let mut window = self.window.lock().await;
        let uris = self.roots.borrow().uris.clone();
        if let Some((_, current)) = window.as_ref().filter(|(chosen_with, _)| *chosen_with == uris)
        {
            return current.clone();
        }
        let earlier = window.as_ref().map(|(_, earlier)| &**earlier);
        // Boxed, because each request's future is copied several times, and few get this far.
        let opened = Box::pin(self.open_window(&uris, earlier)).await;
        window.insert((uris, opened)).1.clone()
    }

    async fn open_window(&self, uris: &[String], earlier: Option<&Window>) -> Arc<Window> {
        let opened = match &self.source {
            WorkspaceSource::Bound(window, _) => window.clone(),
            WorkspaceSource::Local { hints, resumed, .. } => {
                roots::open(&self.dispatcher, hints, uris, resumed.as_ref(), earlier).await.into()
            }
        };
        let tools = self.dispatcher.list(&opened).await;
        self.listed_tools.lock().get_or_insert(tools);
        opened
    }
}
