//! Calling a tool by its name.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Map, Value};
use toolbay_policy::{CORE_MODULE, Capability, Confirmed, Route};

use crate::audit::record::Confirmation;
use crate::context::{RequestContext, shortened};
use crate::failure::Failure;
use crate::gate::state::Gate;
use crate::gate::work::{Allowed, Resolved, Work};
use crate::outcome::{Decision, Outcome};
use crate::provider::{Next, Provider, Reservation, ToolCall};
use crate::result::reply::Reply;
use crate::tool::Tool;
use crate::window::Window;
use crate::workspace::MAX_CALLS;

/// For all advisors together, compiling included.
const ADVICE_TIMEOUT: Duration = Duration::from_secs(3);

/// One tool by its name.
struct CallByName<'a> {
    gate: &'a Gate,
    name: &'a str,
    route: Route,
    arguments: Value,
}

#[derive(Debug, thiserror::Error)]
enum CallError {
    #[error("{0} crashed. This is a bug in toolbay.")]
    Panicked(String),
    #[error("{0} cannot run, because toolbay is shutting down.")]
    ShuttingDown(String),
    #[error(
        "This workspace has {MAX_CALLS} calls under way. Wait for some to end, or cancel them."
    )]
    TooManyCalls,
}

impl Gate {
    /// Calls a tool, and records that in the audit log. Dropping the future cancels the call.
    pub async fn call(
        &self,
        window: &Window,
        name: &str,
        mut arguments: Map<String, Value>,
    ) -> Result<Reply, Failure> {
        let mut entry = self.0.audit.begin(window.workspace.name());
        let is_poll = window.caller.is_polling && window.caller.depth == 0;
        entry.is_wanted = !is_poll;
        let (record, mut name) = (&mut entry.record, Cow::Borrowed(name));
        record.route = window.caller.route;
        // A nested call counts as part of its caller.
        let Ok(_under_way) =
            window.workspace.calls.try_acquire_many((window.caller.depth == 0).into())
        else {
            let failure = Failure::error(CallError::TooManyCalls);
            record.note_decision(&self.context(window).await, None);
            shortened(&name).clone_into(&mut record.tool);
            record.conclude(Some(&failure));
            return Err(failure);
        };
        let mut earlier_answer = None;
        let result = loop {
            // An answer holds for a retry, which has the same arguments.
            let is_accepted = record.confirmation == Some(Confirmation::Accepted);
            let confirmed = if is_accepted { Confirmed::Yes } else { Confirmed::No };
            let call = CallByName {
                gate: self,
                name: &name,
                route: record.route,
                arguments: arguments.into(),
            };
            shortened(&name).clone_into(&mut record.tool);
            match self.decide_wait_run(window, call, confirmed, Some(&mut *record)).await {
                Ok(Next::Done(reply)) => break Ok(reply),
                Ok(Next::Call(other, given)) => {
                    (name, arguments, record.route) = (other.into(), given, Route::Indirect);
                    // The other tool needs an answer of its own.
                    earlier_answer = record.confirmation.take().or(earlier_answer);
                }
                Ok(Next::Retry(given)) => arguments = given,
                Err(failure) => break Err(failure),
            }
        };
        record.confirmation = record.confirmation.or(earlier_answer);
        record.conclude(result.as_ref().err());
        match result {
            Err(failure) => Err(self.with_advice(window, &record.tool, failure).await),
            Ok(reply) if is_poll => Ok(reply),
            Ok(reply) => {
                self.providers()
                    .iter()
                    .for_each(|provider| provider.note_call(window, &record.tool));
                Ok(reply)
            }
        }
    }

    /// A tool that the window's caller may run, or why it may not.
    pub async fn permitted_tool(&self, window: &Window, name: &str) -> Result<Arc<Tool>, Failure> {
        let context = self.context_knowing(window, name).await;
        let tool = context.tool(name)?;
        context.check(tool.action(), window.caller.route).map(|()| tool.clone())
    }

    /// Whether any module has a tool, whether or not the window's persona permits it.
    pub async fn has_tool(&self, window: &Window, name: &str) -> bool {
        self.context_knowing(window, name).await.catalog().tool(name).is_some()
    }

    /// A tool that is not known yet may be one of a module that is still loading.
    async fn context_knowing(&self, window: &Window, tool: &str) -> RequestContext {
        if self.snapshot().await.catalog.tool(tool).is_none() {
            self.wait_for_modules().await;
        }
        self.context(window).await
    }

    async fn with_advice(&self, window: &Window, tool: &str, mut failure: Failure) -> Failure {
        // The gate's refusals already say what to do.
        if failure.decision() == Decision::Refused && failure.outcome() != Outcome::Capability {
            return failure;
        }
        let context = self.context(window).await;
        // A tool that calls others most likely passes on their error, which has had its advice.
        if context
            .catalog()
            .tool(tool)
            .is_some_and(|tool| tool.action().needs.has(Capability::Tools))
        {
            return failure;
        }
        let providers = self.providers();
        let gather = async {
            for provider in &*providers {
                provider.advise(&context, tool, &mut failure).await;
            }
        };
        let _ = tokio::time::timeout(ADVICE_TIMEOUT, gather).await;
        failure
    }

    fn provider_of(
        &self,
        context: &RequestContext,
        tool: &Tool,
    ) -> Result<Arc<dyn Provider>, Failure> {
        let position = context.catalog().provider_of(tool);
        let provider = position.and_then(|position| self.providers().get(position).cloned());
        provider.ok_or_else(|| Failure::error(CallError::ShuttingDown(tool.name.clone())))
    }
}

impl Work for CallByName<'_> {
    type Target = Tool;
    type Reservation = Reservation;
    type Output = Next<Reply>;

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<Tool>>, Failure> {
        let catalog = context.catalog();
        if !catalog.is_complete() && catalog.tool(self.name).is_none() {
            return Ok(None);
        }
        let tool = context.tool(self.name)?;
        Ok(Some(Resolved {
            target: tool.clone(),
            action: tool.action_for(&self.arguments),
            route: self.route,
        }))
    }

    fn arguments(&mut self, tool: &Tool) -> Result<Option<&Value>, Failure> {
        tool.accept_in_place(&mut self.arguments)?;
        Ok(Some(&self.arguments))
    }

    async fn wait(
        &mut self,
        context: &RequestContext,
        tool: &Arc<Tool>,
    ) -> Result<Reservation, Failure> {
        // A call with unusable arguments does not queue.
        tool.accept_in_place(&mut self.arguments)?;
        self.gate.provider_of(context, tool)?.wait(context, tool).await
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<Next<Reply>, Failure> {
        let Allowed { context, target: tool, reservation, permit } = allowed;
        let (provider, arguments) = (self.gate.provider_of(&context, &tool)?, self.arguments);
        let call = ToolCall {
            context: context.clone(),
            tool: tool.clone(),
            permit,
            reservation,
            arguments,
        };
        // Without this, a panic would leave the client waiting for an answer.
        let result = AssertUnwindSafe(provider.run(call)).catch_unwind().await;
        let crashed = |_| Failure::failed(Outcome::Crash, CallError::Panicked(tool.name.clone()));
        Ok(match result.map_err(crashed)?? {
            // Such a tool may load a persona, and reports under that one.
            Next::Done(output) if tool.module == CORE_MODULE && !tool.read_only => {
                Next::Done(self.gate.context(&context.window).await.reply(&tool, output)?)
            }
            Next::Done(output) => Next::Done(context.reply(&tool, output)?),
            Next::Call(other, arguments) => Next::Call(other, arguments),
            Next::Retry(arguments) => Next::Retry(arguments),
        })
    }
}
