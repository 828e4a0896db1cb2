//! Servers' prompts, resources and completions.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toolbay_dispatch::{
    Allowed, ContentList, ContentProvider, Embedded, Failure, Message, RequestContext, Resolved,
    Tool, Window, Work, prompt_label, resource_label,
};
use toolbay_policy::{Action, Route};
use toolbay_types::{CompletionRequest, ResourceInfo};

use crate::calls::Call;
use crate::catalog::{ResourceDefinition, ServerModule};
use crate::error::Cause;
use crate::pool::Pool;
use crate::services::Services;
use crate::uris;

const MAX_RESOURCE_BYTES: usize = 8 << 20;

pub(crate) struct Content {
    pub services: Arc<Services>,
    pub pool: Arc<Pool>,
}

/// One request that is no call of a tool.
struct Request<'a, Convert> {
    content: &'a Content,
    action: Arc<Action>,
    method: &'static str,
    params: Value,
    convert: Convert,
}

impl<T: Send, Convert: FnOnce(Value) -> Result<T, Cause> + Send + Sync> Work
    for Request<'_, Convert>
{
    type Target = Action;
    type Reservation = ();
    type Output = T;

    fn resolve(&self, _: &RequestContext) -> Result<Option<Resolved<Action>>, Failure> {
        let action = self.action.clone();
        Ok(Some(Resolved { target: action.clone(), action, route: Route::Direct }))
    }

    /// Starting the server takes a permit, so that is part of the run.
    async fn wait(&mut self, _: &RequestContext, _: &Arc<Action>) -> Result<(), Failure> {
        Ok(())
    }

    async fn run(self, Allowed { context, permit, .. }: Allowed<Self>) -> Result<T, Failure> {
        let call =
            Call::begin(&self.content.services, &self.content.pool, context, permit, None).await?;
        let read = self.params["uri"].as_str().map(str::to_owned);
        let result = call.request(self.method, self.params).await?;
        if let Some(uri) = read {
            call.instance.connection.subscribe(&uri).await;
        }
        (self.convert)(result).map_err(|cause| call.instance.log.error(cause).into())
    }
}

fn servers(context: &RequestContext) -> impl Iterator<Item = Arc<ServerModule>> {
    context.catalog().modules_of::<ServerModule>()
}

fn readable(context: &RequestContext) -> impl Iterator<Item = Arc<ServerModule>> {
    servers(context).filter(|module| context.policy.allows(&module.reading, Route::Direct))
}

/// A prompt, with its server's own name for it.
fn find_prompt(context: &RequestContext, name: &str) -> Option<(Arc<Tool>, String)> {
    servers(context)
        .find_map(|module| module.prompts.iter().find(|(it, _)| it.name == name).cloned())
}

impl Content {
    /// Those of the workspace's own instance if it runs, and else the stored ones.
    fn resources_of(
        &self,
        context: &RequestContext,
        module: &ServerModule,
    ) -> Vec<ResourceDefinition> {
        match self.pool.peek(context, &module.name) {
            Some(instance) => instance.last_offer().resources.clone(),
            None => module.resources_for(&context.workspace().name()),
        }
    }

    /// A URI's server, and its own spelling there. A result's text may give a URI without its prefix.
    fn owner_of<'a>(
        &self,
        context: &RequestContext,
        uri: &'a str,
    ) -> Option<(Arc<ServerModule>, &'a str)> {
        let prefixed = servers(context)
            .find_map(|module| uris::own(&module.name, uri).map(|own| (module, own)));
        let covers = |known: &ResourceDefinition| match known.uri.split_once('{') {
            Some((start, _)) => !start.is_empty() && uri.starts_with(start),
            None => known.uri == uri,
        };
        let has_it =
            |module: &Arc<ServerModule>| self.resources_of(context, module).iter().any(covers);
        prefixed.or_else(|| Some((readable(context).find(has_it)?, uri)))
    }
}

#[async_trait]
impl ContentProvider for Content {
    fn content_list(&self, context: &RequestContext) -> ContentList {
        let mut list = ContentList::default();
        for module in servers(context) {
            let prompts = module.prompts.iter().map(|(prompt, _)| prompt.clone());
            list.prompts
                .extend(prompts.filter(|it| context.policy.allows(it.action(), Route::Direct)));
        }
        list.resources_of =
            readable(context).filter(|it| it.has_resources()).map(|it| it.name.clone()).collect();
        list
    }

    async fn generated_prompts(&self, _: &RequestContext) -> Vec<Arc<Tool>> {
        Vec::new()
    }

    async fn prompt(
        &self,
        context: &RequestContext,
        name: &str,
        arguments: &Map<String, Value>,
    ) -> Option<Result<Vec<Message>, Failure>> {
        let (prompt, own) = find_prompt(context, name)?;
        let convert = |result| messages_of(result, &prompt.module);
        let (action, params) =
            (prompt.action().clone(), json!({ "name": own, "arguments": arguments }));
        let request = Request { content: self, action, method: "prompts/get", params, convert };
        Some(self.services.gate.run_audited(&context.window, prompt_label(name), request).await)
    }

    async fn resources(&self, context: &RequestContext) -> Vec<ResourceInfo> {
        let listed = |module: Arc<ServerModule>| {
            self.resources_of(context, &module).into_iter().map(move |resource| {
                let ResourceDefinition { uri, name, description, mime_type } = resource;
                ResourceInfo { uri: uris::listed(&module.name, &uri), name, description, mime_type }
            })
        };
        readable(context).flat_map(listed).collect()
    }

    async fn read_resource(
        &self,
        context: &RequestContext,
        uri: &str,
    ) -> Option<Result<Embedded, Failure>> {
        let (module, own) = self.owner_of(context, uri)?;
        let (action, params) = (module.reading.clone(), json!({ "uri": own }));
        let convert = |result| resource_of(result, uri);
        let request = Request { content: self, action, method: "resources/read", params, convert };
        Some(self.services.gate.run_audited(&context.window, resource_label(uri), request).await)
    }

    async fn complete(
        &self,
        context: &RequestContext,
        CompletionRequest { subject, argument, value, given }: &CompletionRequest,
    ) -> Option<Result<Vec<String>, Failure>> {
        let (action, reference) = match find_prompt(context, subject) {
            Some((prompt, own)) => {
                (prompt.action().clone(), json!({ "type": "ref/prompt", "name": own }))
            }
            None => {
                let (module, own) = self.owner_of(context, subject)?;
                (module.reading.clone(), json!({ "type": "ref/resource", "uri": own }))
            }
        };
        let params = json!({
            "ref": reference,
            "argument": { "name": argument, "value": value },
            "context": { "arguments": Value::from_iter(given.iter().cloned()) },
        });
        let convert = |result: Value| {
            Vec::deserialize(&result["completion"]["values"]).map_err(Cause::unusable)
        };
        let (is_allowed, method) =
            (context.policy.allows(&action, Route::Direct), "completion/complete");
        let request = Request { content: self, action, method, params, convert };
        match self.services.gate.run(&context.window, request).await {
            // Most servers have no completions, and someone is typing.
            Err(_) if is_allowed => Some(Ok(Vec::new())),
            result => Some(result),
        }
    }

    async fn watch(&self, _: &Window) {}
}

fn messages_of(mut result: Value, server: &str) -> Result<Vec<Message>, Cause> {
    let flatten = |message: &mut Value| {
        let mut block = message.get_mut("content").map(Value::take).filter(Value::is_object)?;
        uris::rewrite_in(&mut block, server);
        block["role"] = message["role"].take();
        Some(block)
    };
    let messages =
        result["messages"].as_array_mut().and_then(|all| all.iter_mut().map(flatten).collect());
    Message::parse_all(&messages.unwrap_or(Value::Null).to_string()).map_err(Cause::unusable)
}

/// A resource has one content here, so several texts are joined.
fn resource_of(result: Value, uri: &str) -> Result<Embedded, Cause> {
    let contents = result["contents"].as_array().map(Vec::as_slice).unwrap_or_default();
    let texts: Option<Vec<&str>> =
        contents.iter().map(|content| content["text"].as_str()).collect();
    let mut content = json!({ "uri": uri, "mimeType": result["contents"][0]["mimeType"] });
    match (texts, contents) {
        (Some(texts), _) => content["text"] = texts.join("\n").into(),
        (None, [only]) => content["blob"] = only["blob"].clone(),
        (None, _) => return Err(Cause::unusable("it has several contents, and not all are text")),
    }
    if content.to_string().len() > MAX_RESOURCE_BYTES {
        return Err(Cause::unusable(format!("it is larger than {} MiB", MAX_RESOURCE_BYTES >> 20)));
    }
    serde_json::from_value(content).map_err(Cause::unusable)
}
