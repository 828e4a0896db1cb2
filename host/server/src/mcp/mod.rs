//! MCP's requests, on the revisions that start with `initialize` and on 2026-07-28.

mod clients;
mod convert;
mod notifications;
mod reports;
mod session;
mod throttle;

use std::sync::atomic::Ordering;

use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult,
    CompletionInfo, ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    Implementation, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, Reference, ServerCapabilities, ServerConfig, SubscribeRequestParams,
    SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use toolbay_dispatch::Message;
use toolbay_types::CompletionRequest;

use self::notifications::Channel;
use crate::protocol::{DAEMON_STOPPED, MAX_SUBSCRIPTIONS};

pub(crate) use self::session::{Handler, WorkspaceSource};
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
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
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
        let call = async {
            let window = self.session.window(&context.peer).await;
            let window = window.for_client(clients::profile_of(&context));
            let arguments = request.arguments.unwrap_or_default();
            let log_level = *self.session.log_level.lock();
            reports::forward_during(&context, log_level, &window, async |window| {
                self.session.dispatcher.call(window, &request.name, arguments).await
            })
            .await
        };
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(ErrorData::internal_error("The call was cancelled.", None)),
            () = self.session.abort_calls.cancelled() => Err(daemon_stopped()),
            reply = call => match reply {
                Ok(reply) => convert::result(reply).map(Into::into),
                Err(unknown) => Err(ErrorData::invalid_params(unknown.to_string(), None)),
            },
        }
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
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
        let window = self.session.window(&context.peer).await;
        let window = window.for_client(clients::profile_of(&context));
        let messages = self
            .session
            .dispatcher
            .prompt(&window, &request.name, &request.arguments.unwrap_or_default())
            .await;
        let messages =
            messages.map_err(|failure| ErrorData::invalid_params(failure.to_string(), None))?;
        Ok(GetPromptResult::new(convert::from_json(
            messages.iter().map(Message::to_json).collect(),
        )?)
        .into())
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
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let resources =
            self.session.dispatcher.resources(&*self.session.window(&context.peer).await).await;
        let templates = resources.into_iter().filter(|resource| resource.uri.contains('{'));
        Ok(ListResourceTemplatesResult::with_all_items(templates.map(convert::template).collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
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
        tokio::select! {
            () = self.session.send_notifications(&context.request_context().peer, Channel::Subscription(context.sink())) => Ok(()),
            () = context.cancelled() => Ok(()),
            // The relay hides this error from the client, and subscribes again on the next daemon.
            () = self.session.ended.cancelled() => Err(daemon_stopped()),
        }
    }
}

pub(crate) fn daemon_stopped() -> ErrorData {
    let message = "The toolbay daemon stopped during this call. The call was not repeated, and may or may not \
                   have taken effect: check before you try again. The next request starts a new daemon.";
    ErrorData::new(ErrorCode(DAEMON_STOPPED), message, None)
}
