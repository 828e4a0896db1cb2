//! A window with several roots: the list of their tools, and the root that a call is for.
//!
//! Only a client's own request comes this way. A tool's or a job's call goes straight to the gate,
//! and so stays in its workspace.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::context::{RequestContext, shortened};
use crate::dispatcher::root_arguments::{PARAMETER, RootArguments, declares_root};
use crate::dispatcher::root_names::Roots;
use crate::dispatcher::tools::Dispatcher;
use crate::failure::Failure;
use crate::gate::state::Gate;
use crate::outcome::{Decision, Outcome};
use crate::tool::Tool;
use crate::window::Window;

impl Gate {
    /// What the same request would be decided under in each root of its window.
    pub fn root_contexts(&self, context: &RequestContext) -> Vec<RequestContext> {
        let window = &context.window;
        let at = |root| self.context_in(&window.at_root(root), context.snapshot.clone());
        window.each_root().iter().map(at).collect()
    }
}

impl Dispatcher {
    /// What any root lists. A tool with a `root` of its own is listed for the first root only.
    pub(super) fn list_roots(&self, context: &RequestContext) -> Vec<Arc<Tool>> {
        let roots = Roots(self.gate.root_contexts(context));
        let lists: Vec<_> = roots.0.iter().map(RequestContext::listed).collect();
        let is_in = |list: &Vec<Arc<Tool>>, tool| list.iter().any(|other| Arc::ptr_eq(other, tool));
        let list = |tool| match declares_root(Arc::as_ref(tool)) {
            true => is_in(&lists[0], tool).then(|| Arc::clone(tool)),
            false => lists.iter().any(|list| is_in(list, tool)).then(|| roots.with_parameter(tool)),
        };
        context.catalog().tools().filter_map(list).collect()
    }

    /// Takes `root` out of a call's arguments, and returns the window that it names. None is the
    /// one that the call came through.
    pub(super) async fn take_root(
        &self,
        window: &Window,
        name: &str,
        arguments: &mut Map<String, Value>,
    ) -> Result<Option<Window>, Failure> {
        let has_root = |arguments: &Map<_, _>| arguments.contains_key(PARAMETER);
        let passed_on = arguments.get("args").and_then(Value::as_object);
        if window.roots.is_none() && !has_root(arguments) && !passed_on.is_some_and(has_root) {
            return Ok(None);
        }
        let mut named = RootArguments::default();
        let mut context = self.gate.context(window).await;
        if named.extract(context.catalog(), window, name, arguments).is_err() {
            self.gate.wait_for_modules().await;
            context = self.gate.context(window).await;
            let _ = named.extract(context.catalog(), window, name, arguments);
        }
        let roots = Roots(self.gate.root_contexts(&context));
        let chosen = match named {
            RootArguments { given, .. } if !given.is_empty() => {
                let threads = window.workspace.threads();
                threads.run(move || roots.named_by_all(&given).map(|root| Some(root.clone()))).await
            }
            RootArguments { result, .. } => {
                let holds =
                    |root: &RequestContext| result.as_ref().is_some_and(|id| root.keeps_result(id));
                Ok(roots.0.into_iter().find(holds))
            }
        };
        chosen.map(|root| Some(root?.window)).map_err(|error| {
            let failure = Failure::failed(Outcome::Arguments, error);
            self.record_unstarted(&context, shortened(name).into(), &failure);
            failure
        })
    }

    /// What the other roots mean for a call that the gate has refused.
    pub(super) fn root_notes(
        &self,
        context: &RequestContext,
        name: &str,
        failure: &Failure,
    ) -> Vec<String> {
        if context.window.each_root().len() == 1 || failure.decision() != Decision::Refused {
            return Vec::new();
        }
        let roots = Roots(self.gate.root_contexts(context));
        let own = roots.label(context);
        let mut notes = vec![format!("This holds for the root {own}.")];
        if context.window.caller.persona.is_none() && !context.policy.is_pinned() {
            notes.push(format!("To change its persona, give persona_load root={own:?}."));
        }
        let tool = context.catalog().tool(name).filter(|tool| !declares_root(tool));
        let permitting = tool.map(|tool| roots.permitting(tool)).unwrap_or_default();
        if !permitting.is_empty() && !permitting.contains(&own) {
            notes.push(format!(
                "These roots have {name}, for their own files: {}.",
                permitting.join(", ")
            ));
        }
        notes
    }
}
