//! Tools that are Rust functions. Each is one registration, and its schema comes from its argument
//! type.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolbay_policy::{Needs, Rights};
use toolbay_types::ToolManifest;

use crate::context::RequestContext;
use crate::failure::Failure;
use crate::gate::state::DEADLINE;
use crate::module::Module;
use crate::outcome::Outcome;
use crate::provider::{Next, ToolCall};
use crate::result::output::Output;
use crate::tool::Tool;

/// The arguments of a tool that takes none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoArguments {}

/// What is listed of a native tool, besides its schema.
#[must_use]
pub struct ToolSpec {
    manifest: ToolManifest,
    deadline: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{name} gave no answer in {} minutes. If the workspace is on a network drive, check that the \
     drive answers.",
    deadline.as_secs() / 60
)]
struct TimedOut {
    name: String,
    deadline: Duration,
}

impl ToolSpec {
    /// A tool that may change things, and is left out of a list that is too long.
    pub fn new(name: &str, description: &str) -> Self {
        let (name, description) = (name.into(), description.into());
        Self {
            manifest: ToolManifest { name, description, ..ToolManifest::default() },
            deadline: DEADLINE,
        }
    }

    /// Requests that it serves, in a user's words, for the tool filter.
    pub fn examples(mut self, examples: [&str; 3]) -> Self {
        self.manifest.examples = examples.map(str::to_owned).into();
        self
    }

    /// It changes nothing.
    pub fn read_only(mut self) -> Self {
        self.manifest.read_only = true;
        self
    }

    /// It stays listed when there are too many tools to list.
    pub fn everyday(mut self) -> Self {
        self.manifest.everyday = true;
        self
    }

    /// It may run for longer than the usual five minutes.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }
}

/// A native tool returns a JSON object, or a [`Next`].
impl From<Value> for Next {
    fn from(object: Value) -> Self {
        Self::Done(Output::Object(object))
    }
}

type Handler<Request> =
    Box<dyn Fn(Request, Value) -> BoxFuture<'static, Result<Next, Failure>> + Send + Sync>;

/// A module of native tools. Its provider makes a `Request` for each call, with all that the tools
/// may use.
pub struct NativeModule<Request> {
    name: &'static str,
    needs: Needs,
    tools: Vec<Arc<Tool>>,
    handlers: HashMap<String, (Handler<Request>, Duration)>,
}

impl<Request: Send + 'static> NativeModule<Request> {
    /// A module with no tools yet. `needs` is what each of them needs.
    pub fn new(name: &'static str, needs: Needs) -> Self {
        Self { name, needs, tools: Vec::new(), handlers: HashMap::new() }
    }

    /// Registers a function as a tool.
    pub fn add<Arguments, Running, Returned, E>(
        &mut self,
        spec: ToolSpec,
        function: fn(Request, Arguments) -> Running,
    ) where
        Arguments: DeserializeOwned + JsonSchema + Send + 'static,
        Running: Future<Output = Result<Returned, E>> + Send + 'static,
        Returned: Into<Next>,
        E: Into<Failure>,
    {
        let mut schema = schemars::schema_for!(Arguments);
        // The tool has a name and a description of its own.
        schema.remove("title");
        schema.remove("description");
        let manifest = ToolManifest { input_schema: schema.to_value(), ..spec.manifest };
        let handler: Handler<Request> = Box::new(move |request, arguments| {
            Box::pin(async move {
                let arguments = serde_json::from_value(arguments)
                    .map_err(|error| Failure::failed(Outcome::Arguments, error))?;
                function(request, arguments).await.map(Into::into).map_err(Into::into)
            })
        });
        self.handlers.insert(manifest.name.clone(), (handler, spec.deadline));
        self.tools.push(Tool::new(self.name, &self.needs, manifest).into());
    }

    /// Runs the tool that a permit is for. `request` gets the call's context and rights.
    pub async fn run(
        &self,
        call: ToolCall,
        request: impl FnOnce(RequestContext, Rights) -> Request,
    ) -> Result<Next, Failure> {
        let &(ref handler, deadline) = &self.handlers[&call.permit.action().name];
        let running = handler(request(call.context, call.permit.redeem()), call.arguments);
        tokio::time::timeout(deadline, running).await.unwrap_or_else(|_| {
            Err(Failure::failed(
                Outcome::Deadline,
                TimedOut { name: call.tool.name.clone(), deadline },
            ))
        })
    }
}

impl<Request: 'static> Module for NativeModule<Request> {
    fn name(&self) -> &str {
        self.name
    }

    fn tools(&self) -> Option<&[Arc<Tool>]> {
        Some(&self.tools)
    }

    fn needs(&self) -> Needs {
        self.needs.clone()
    }
}
