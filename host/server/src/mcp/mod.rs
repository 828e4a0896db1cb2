//! MCP's requests, on the revisions that start with `initialize` and on 2026-07-28.

mod asking;
mod clients;
mod convert;
mod handover;
mod notifications;
mod questions;
mod reports;
mod request_ids;
mod roots;
mod session;
mod suspended;
mod terse;
mod throttle;

use std::sync::atomic::Ordering;

use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams,
    CompleteResult, CompletionInfo, ContentBlock, ErrorCode, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Reference, ServerCapabilities, ServerConfig, SubscribeRequestParams, SubscriptionFilter,
    UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use toolbay_dispatch::Message;
use toolbay_types::CompletionRequest;

use self::asking::{Incoming, Round};
use self::notifications::Channel;
use crate::protocol::{DAEMON_STOPPED, DAEMON_STOPPED_STATELESS, MAX_SUBSCRIPTIONS};

pub(crate) use self::handover::Handover;
pub(crate) use self::session::{Handler, WorkspaceSource};
pub(crate) use self::suspended::SuspendedCalls;
pub(crate) use self::throttle::throttled;

const MAX_SUBSCRIBED_URI_BYTES: usize = 8 << 10;

const INSTRUCTIONS: &str = "\
This window's workspace has a persona, which decides what tools exist here and what they may touch. \
session_start returns a briefing: the workspace's context, the persona's instructions and the current work. \
workspace_search_semantic, where it is listed, finds code by a question or a name. \
A persona may permit more tools than are listed: context_filter finds those that fit a request, and tool_exec runs them. \
If a tool is refused, the message says why, and whether persona_load can help.";

impl ServerHandler for Handler {
    #[expect(deprecated, reason = "clients still show a server's log")]
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_completions()
                .enable_logging()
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
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        check_cursor(page)?;
        let tools = self.session.dispatcher.list(&*self.session.window(&context.peer).await).await;
        let result =
            ListToolsResult::with_all_items(tools.iter().map(|tool| convert::tool(tool)).collect());
        *self.session.listed_tools.lock() = Some(tools);
        Ok(result)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let CallToolRequestParams { name, arguments, request_state, input_responses, .. } = request;
        let incoming = Incoming {
            name: name.into_owned(),
            arguments: arguments.unwrap_or_default(),
            state: request_state,
            responses: input_responses,
        };
        let (session, dispatcher) = (&self.session, self.session.dispatcher.clone());
        let call = |window, name: String, arguments| async move {
            dispatcher.call(&window, &name, arguments).await
        };
        match asking::run(session, &context, &session.suspended.tools, incoming, call).await? {
            Round::Ended(Ok(reply), Some(kind)) if reply.is_error && is_stateless(&context) => {
                Err(asking::missing_capability(kind, reply.into_parts().0.join("\n"))?)
            }
            Round::Ended(Ok(reply), _) => convert::result(reply).map(Into::into),
            Round::Ended(Err(unknown), _) => {
                Err(ErrorData::invalid_params(unknown.to_string(), None))
            }
            Round::InputRequired(questions) => Ok(questions.into()),
            Round::TooLate(message) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(message)]).into())
            }
        }
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        check_cursor(page)?;
        let prompts =
            self.session.dispatcher.prompts(&*self.session.window(&context.peer).await).await;
        Ok(ListPromptsResult::with_all_items(
            prompts.iter().map(|prompt| convert::prompt(prompt)).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let GetPromptRequestParams { name, arguments, request_state, input_responses, .. } =
            request;
        let incoming = Incoming {
            name,
            arguments: arguments.unwrap_or_default(),
            state: request_state,
            responses: input_responses,
        };
        let (session, dispatcher) = (&self.session, self.session.dispatcher.clone());
        let get = |window, name: String, arguments| async move {
            dispatcher.prompt(&window, &name, &arguments).await
        };
        match asking::run(session, &context, &session.suspended.prompts, incoming, get).await? {
            Round::Ended(Ok(messages), _) => {
                let messages = convert::from_json(messages.iter().map(Message::to_json).collect())?;
                Ok(GetPromptResult::new(messages).into())
            }
            Round::Ended(Err(failure), Some(kind)) if is_stateless(&context) => {
                Err(asking::missing_capability(kind, failure.to_string())?)
            }
            Round::Ended(Err(failure), _) => {
                Err(ErrorData::invalid_params(failure.to_string(), None))
            }
            Round::InputRequired(questions) => Ok(questions.into()),
            Round::TooLate(message) => Err(ErrorData::invalid_params(message, None)),
        }
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        let subject = match request.r#ref {
            Reference::Prompt(prompt) => prompt.name,
            Reference::Resource(template) => template.uri,
            _ => return Ok(CompleteResult::default()),
        };
        let given =
            request.context.and_then(|context| context.arguments).into_iter().flatten().collect();
        let question = CompletionRequest {
            subject,
            argument: request.argument.name,
            value: request.argument.value,
            given,
        };
        let values = self
            .session
            .dispatcher
            .complete(&*self.session.window(&context.peer).await, &question)
            .await;
        let mut values =
            values.map_err(|failure| ErrorData::invalid_params(failure.to_string(), None))?;
        let total = values.len();
        values.truncate(CompletionInfo::MAX_VALUES);
        Ok(CompleteResult::new(convert::from_json(
            json!({ "total": total, "hasMore": total > values.len(), "values": values }),
        )?))
    }

    #[expect(deprecated, reason = "it is how clients before 2026-07-28 ask for a log")]
    async fn set_level(
        &self,
        request: model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        *self.session.log_level.lock() = Some(request.level);
        Ok(())
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        check_cursor(page)?;
        let resources =
            self.session.dispatcher.resources(&*self.session.window(&context.peer).await).await;
        let templates = resources.into_iter().filter(|resource| resource.uri.contains('{'));
        Ok(ListResourceTemplatesResult::with_all_items(templates.map(convert::template).collect()))
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        check_cursor(page)?;
        let resources =
            self.session.dispatcher.resources(&*self.session.window(&context.peer).await).await;
        Ok(ListResourcesResult::with_all_items(
            resources
                .into_iter()
                .filter(|resource| !resource.uri.contains('{'))
                .map(convert::resource)
                .collect(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read = self
            .session
            .dispatcher
            .read_resource(&*self.session.window(&context.peer).await, &request.uri)
            .await;
        let contents = read.map_err(|failure| {
            ErrorData::resource_not_found(failure.to_string(), Some(json!({ "uri": request.uri })))
        })?;
        Ok(ReadResourceResult::new(vec![convert::from_json(json!(contents))?]).into())
    }

    /// Any URI is accepted. Whether the persona may see the resource is checked for each event.
    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        if request.uri.len() > MAX_SUBSCRIBED_URI_BYTES {
            let message =
                format!("No resource has a URI of more than {MAX_SUBSCRIBED_URI_BYTES} bytes.");
            return Err(ErrorData::invalid_params(message, None));
        }
        let mut subscribed = self.session.subscribed.lock();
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
        self.session.subscribed.lock().remove(&request.uri);
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.session.is_initialized.swap(true, Ordering::Relaxed) {
            return;
        }
        let (session, peer) = (self.session.clone(), context.peer);
        tokio::spawn(self.session.ended.clone().run_until_cancelled_owned(async move {
            session.send_notifications(&peer, Channel::Session).await;
        }));
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.session.ask_for_roots(&context.peer, true);
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        // rmcp narrows it to what the capabilities advertise.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let (peer, channel) =
            (&context.request_context().peer, Channel::Subscription(context.sink()));
        // Boxed, because rmcp gives every request a future of the size of the largest handler's.
        let notifying = Box::pin(self.session.send_notifications(peer, channel));
        tokio::select! {
            () = notifying => Ok(()),
            () = context.cancelled() => Ok(()),
            // The relay hides this error from the client, and subscribes again on the next daemon.
            // It may be of an earlier release, which knows only the older code.
            () = self.session.ended.cancelled() => Err(daemon_stopped(!self.session.is_local())),
        }
    }
}

/// Whether a request is on 2026-07-28 or later, which has no `initialize`.
fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| !ProtocolVersion::has_initialize(&version))
}

/// Every list is one page, so toolbay has given out no cursor. Some clients start with an empty one.
fn check_cursor(page: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => {
            Err(ErrorData::invalid_params("This cursor is not toolbay's. List without one.", None))
        }
        None => Ok(()),
    }
}

pub(crate) fn daemon_stopped(is_stateless: bool) -> ErrorData {
    let code = if is_stateless { DAEMON_STOPPED_STATELESS } else { DAEMON_STOPPED };
    let message = "The toolbay daemon stopped during this call. The call was not repeated, and may or may not \
                   have taken effect: check before you try again. The next request starts a new daemon.";
    ErrorData::new(ErrorCode(code), message, None)
}
