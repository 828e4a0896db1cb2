//! One client's MCP session, on the revisions that start with `initialize` and on 2026-07-28.

mod convert;
mod follow;
mod reports;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorCode, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, PromptMessage, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ResourceContents, Role, ServerCapabilities, ServerConfig,
    SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use toolbay_workspace::{Host, Tool, Window};

use self::follow::Route;
use crate::Signals;
use crate::protocol::{DAEMON_LEFT, MAX_SUBSCRIPTIONS, Settled};

const INSTRUCTIONS: &str = "\
This window's workspace has a persona, which decides what tools exist here and what they may touch. \
session_start returns a briefing: the workspace's context, the persona's instructions and the current work. \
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
    /// The resources that a client before 2026-07-28 wants to hear of.
    subscribed: Mutex<BTreeSet<String>>,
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
        let subscribed =
            Mutex::new(resumed.iter().flat_map(|settled| settled.subscribed.clone()).collect());
        Self(Arc::new(State {
            host,
            signals,
            resumed,
            roots,
            window,
            known,
            subscribed,
            ended,
            out_of_time,
        }))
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
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_tool_list_changed()
                .enable_prompts()
                .enable_prompts_list_changed()
                .enable_resources()
                .enable_resources_list_changed()
                .enable_resources_subscribe()
                .build(),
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
            ListToolsResult::with_all_items(tools.iter().map(|tool| convert::tool(tool)).collect());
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
            let arguments = request.arguments.unwrap_or_default();
            reports::relaying(&context, &window, async |window| {
                self.0.host.call(window, &request.name, arguments).await
            })
            .await
        };
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(ErrorData::internal_error("The call was cancelled.", None)),
            () = self.0.out_of_time.cancelled() => Err(daemon_left()),
            reply = call => match reply {
                Ok(reply) => Ok(convert::result(reply).into()),
                Err(unknown) => Err(ErrorData::invalid_params(unknown.to_string(), None)),
            },
        }
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts = self.0.host.prompts(&*self.window(&context.peer).await).await;
        Ok(ListPromptsResult::with_all_items(
            prompts.iter().map(|prompt| convert::prompt(prompt)).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let window = self.window(&context.peer).await;
        let text =
            self.0.host.prompt(&window, &request.name, request.arguments.unwrap_or_default()).await;
        let text = text.map_err(|why| ErrorData::invalid_params(why, None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let resources = self.0.host.resources(&*self.window(&context.peer).await).await;
        Ok(ListResourcesResult::with_all_items(
            resources.into_iter().map(convert::resource).collect(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read =
            self.0.host.read_resource(&*self.window(&context.peer).await, &request.uri).await;
        let (mime_type, text) = read.map_err(|why| ErrorData::resource_not_found(why, None))?;
        let contents = ResourceContents::text(text, request.uri)
            .with_mime_type(mime_type.unwrap_or_else(|| "text/plain".into()));
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    /// Whether the persona may hear of it is decided for each event.
    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        let mut subscribed = self.0.subscribed.lock();
        if subscribed.len() >= MAX_SUBSCRIPTIONS {
            return Err(ErrorData::invalid_params(
                format!("A client has at most {MAX_SUBSCRIPTIONS} subscriptions. End one."),
                None,
            ));
        }
        subscribed.insert(request.uri);
        Ok(())
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.subscribed.lock().remove(&request.uri);
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (session, peer) = (self.clone(), context.peer);
        tokio::spawn(self.0.ended.clone().run_until_cancelled_owned(async move {
            session.follow(&peer, Route::Session).await;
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
        tokio::select! {
            () = self.follow(&context.request_context().peer, Route::Subscription(context.sink())) => Ok(()),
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
