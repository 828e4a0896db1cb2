//! One client's MCP session, on the revisions that start with `initialize` and on 2026-07-28.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    SubscriptionFilter, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use toolbay_workspace::{Host, Reply, Tool, Window};

use crate::Signals;
use crate::protocol::{DAEMON_LEFT, Settled};

const INSTRUCTIONS: &str = "\
This window's workspace has a persona, which decides what tools exist here and what they may touch. \
session_start returns the workspace's context and the persona's instructions. \
workspace_search_semantic, where it is listed, finds code by a question or a name. \
A persona may permit more tools than are listed: context_filter finds those that fit a request, and tool_exec runs them. \
If a tool is refused, the message says why, and whether persona_load can help.";

/// How long requests wait for a client that was asked for its roots.
const ROOTS_PATIENCE: Duration = Duration::from_secs(2);
/// The same, where the answer cannot change the workspace and is only reported.
const OTHER_ROOTS_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub(crate) struct Session(Arc<State>);

struct State {
    host: Arc<Host>,
    signals: Signals,
    resumed: Option<Settled>,
    roots: watch::Sender<Roots>,
    /// The window, and the roots that it was chosen with.
    window: tokio::sync::Mutex<Option<(Vec<String>, Arc<Window>)>>,
    /// The tools as the client has last had a chance to see them.
    known: Mutex<Option<Vec<Arc<Tool>>>>,
    /// The connection is over, or the daemon is leaving.
    ended: CancellationToken,
    out_of_time: CancellationToken,
}

#[derive(Default)]
struct Roots {
    uris: Vec<String>,
    /// How often the client was asked. Only the answer to the last question counts.
    questions: u32,
    /// Until when that answer is waited for.
    awaited: Option<Instant>,
}

impl Session {
    pub fn new(
        host: Arc<Host>,
        signals: Signals,
        resumed: Option<Settled>,
        ended: CancellationToken,
        out_of_time: CancellationToken,
    ) -> Self {
        let uris = resumed.iter().flat_map(|settled| settled.roots.clone()).collect();
        let roots = watch::Sender::new(Roots { uris, ..Roots::default() });
        // What an earlier daemon listed is unknown, so the first comparison must differ.
        let known = Mutex::new(resumed.as_ref().map(|_| Vec::new()));
        let window = tokio::sync::Mutex::default();
        Self(Arc::new(State { host, signals, resumed, roots, window, known, ended, out_of_time }))
    }

    /// Asks for the roots if the client offers them. An answer that comes late still counts.
    #[expect(deprecated, reason = "roots are how clients before 2026-07-28 name their workspace")]
    fn ask_for_roots(&self, peer: &Peer<RoleServer>, again: bool) {
        if peer.peer_info().is_none_or(|client| client.capabilities.roots.is_none()) {
            return;
        }
        let mut question = 0;
        let is_asked = self.0.roots.send_if_modified(|roots| {
            if roots.questions > 0 && !again {
                return false;
            }
            let patience =
                if self.0.signals.flag_decides() { OTHER_ROOTS_PATIENCE } else { ROOTS_PATIENCE };
            roots.awaited = Some(Instant::now() + patience);
            roots.questions += 1;
            question = roots.questions;
            true
        });
        if !is_asked {
            return;
        }
        let (state, peer) = (self.0.clone(), peer.clone());
        tokio::spawn(self.0.ended.clone().run_until_cancelled_owned(async move {
            let answer = peer.list_roots().await;
            state.roots.send_modify(|roots| {
                if roots.questions == question {
                    roots.awaited = None;
                    if let Ok(answer) = answer {
                        roots.uris = answer.roots.into_iter().map(|root| root.uri).collect();
                    }
                }
            });
        }));
    }

    async fn window(&self, peer: &Peer<RoleServer>) -> Arc<Window> {
        let State { host, signals, resumed, roots, window, known, .. } = &*self.0;
        self.ask_for_roots(peer, false);
        let awaited = roots.borrow().awaited;
        if let Some(deadline) = awaited {
            let _ = tokio::time::timeout_at(
                deadline,
                roots.subscribe().wait_for(|roots| roots.awaited.is_none()),
            )
            .await;
        }

        let mut window = window.lock().await;
        let uris = roots.borrow().uris.clone();
        if let Some((_, current)) = window.as_ref().filter(|(chosen_with, _)| *chosen_with == uris)
        {
            return current.clone();
        }
        let opened = Arc::new(signals.open(host, &uris, resumed.as_ref()).await);
        host.attend(&opened, signals.process).await;
        let tools = host.list(&opened).await;
        known.lock().get_or_insert(tools);
        window.insert((uris, opened)).1.clone()
    }

    /// Calls `notify` whenever this window's tools change, and only then.
    async fn follow_tools<Sent: Future>(&self, peer: &Peer<RoleServer>, notify: impl Fn() -> Sent) {
        let (mut changes, mut roots) = (self.0.host.changes(), self.0.roots.subscribe());
        self.window(peer).await;
        let mut announced = self.0.known.lock().clone();
        loop {
            let tools = self.0.host.list(&*self.window(peer).await).await;
            if announced.as_ref() != Some(&tools) {
                announced = Some(tools);
                notify().await;
            }
            // Neither sender can be gone: this session holds both.
            tokio::select! {
                _ = changes.changed() => {}
                _ = roots.changed() => {}
            }
        }
    }
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build(),
        )
        .with_server_info(Implementation::new("toolbay", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.host.list(&*self.window(&context.peer).await).await;
        let result =
            ListToolsResult::with_all_items(tools.iter().map(|tool| describe(tool)).collect());
        *self.0.known.lock() = Some(tools);
        Ok(result)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = async {
            let window = self.window(&context.peer).await;
            self.0.host.call(&window, &request.name, request.arguments.unwrap_or_default()).await
        };
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(ErrorData::internal_error("The call was cancelled.", None)),
            () = self.0.out_of_time.cancelled() => Err(daemon_left()),
            reply = call => match reply {
                Ok(reply) => Ok(result_of(reply).into()),
                Err(unknown) => Err(ErrorData::invalid_params(unknown.to_string(), None)),
            },
        }
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (session, peer) = (self.clone(), context.peer);
        tokio::spawn(self.0.ended.clone().run_until_cancelled_owned(async move {
            session.follow_tools(&peer, || peer.notify_tool_list_changed()).await;
        }));
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.ask_for_roots(&context.peer, true);
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        // rmcp narrows it to what the capabilities advertise.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let notify = || context.sink().notify_tool_list_changed();
        tokio::select! {
            () = self.follow_tools(&context.request_context().peer, notify) => Ok(()),
            () = context.cancelled() => Ok(()),
            // The relay keeps this from the client, and listens again on the next daemon.
            () = self.0.ended.cancelled() => Err(daemon_left()),
        }
    }
}

pub(crate) fn daemon_left() -> ErrorData {
    let message = "The toolbay daemon stopped during this call. The call was not repeated, and may or may not \
                   have taken effect: check before you try again. The next request starts a new daemon.";
    ErrorData::new(ErrorCode(DAEMON_LEFT), message, None)
}

fn describe(tool: &Tool) -> model::Tool {
    let mut described =
        model::Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema.clone());
    described.output_schema.clone_from(&tool.output_schema);
    described.annotations =
        Some(ToolAnnotations::new().read_only(tool.read_only).destructive(tool.destructive));
    described
}

fn result_of(reply: Reply) -> CallToolResult {
    let is_error = reply.is_error;
    let (texts, structured) = reply.into_parts();
    let mut result = CallToolResult::success(texts.into_iter().map(ContentBlock::text).collect());
    result.structured_content = structured;
    result.is_error = Some(is_error);
    result
}
