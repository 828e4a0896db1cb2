//! A window with several roots: the list of their tools, and the root that a call is for.
//!
//! Only a client's own request comes this way. A tool's or a job's call goes straight to the gate,
//! and so stays in its workspace.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolbay_policy::{Route, paths};

use crate::catalog::Catalog;
use crate::context::{RequestContext, shortened};
use crate::dispatcher::tools::Dispatcher;
use crate::failure::Failure;
use crate::gate::state::Gate;
use crate::gate::work::DEADLINE;
use crate::outcome::{Decision, Outcome};
use crate::result::kept::RESULT_READER;
use crate::tool::{TOOL_RUNNER, Tool};
use crate::window::Window;

const PARAMETER: &str = "root";

#[derive(Debug, thiserror::Error)]
enum RootError {
    #[error("{0:.200} is not a root of this window. It has: {1}.")]
    Unknown(String, String),
    #[error("Several roots of this window are called {0:.200}. Give one's path: {1}.")]
    Ambiguous(String, String),
    #[error("The call names two different roots. Give root once.")]
    Two,
}

/// What a call's arguments say of its root.
#[derive(Default)]
struct Naming {
    /// The values of `root`, in the call and in those that it passes on.
    given: Vec<String>,
    /// The id of the result whose rest it asks for.
    result: Option<String>,
}

/// The roots of one window at one moment, the first one first.
struct Roots(Vec<RequestContext>);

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
        let mut naming = Naming::default();
        let mut context = self.gate.context(window).await;
        // Only a tool's schema tells whose parameter it is.
        if !naming.take(context.catalog(), window, name, arguments) {
            let _ = tokio::time::timeout(DEADLINE, self.gate.wait_for_modules()).await;
            context = self.gate.context(window).await;
            naming.take(context.catalog(), window, name, arguments);
        }
        let roots = Roots(self.gate.root_contexts(&context));
        let chosen = match naming {
            Naming { given, .. } if !given.is_empty() => {
                let threads = window.workspace.threads();
                threads.run(move || roots.named_by_all(&given).map(|root| Some(root.clone()))).await
            }
            Naming { result, .. } => {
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
        let mut notes = vec![format!(
            "This holds for the root {own}. To change its persona, give that root too."
        )];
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

impl Naming {
    /// False if a tool is not known yet.
    fn take(
        &mut self,
        catalog: &Catalog,
        window: &Window,
        name: &str,
        arguments: &mut Map<String, Value>,
    ) -> bool {
        let Some(tool) = catalog.tool(name) else { return catalog.is_complete() };
        // With one root, a tool that takes any argument gets this one too.
        let takes_any = tool.input_schema.get("additionalProperties") != Some(&false.into());
        if !declares_root(tool) && (window.roots.is_some() || !takes_any) {
            match arguments.shift_remove(PARAMETER).unwrap_or_default() {
                Value::Null => {}
                Value::String(text) => {
                    self.given.extend(Some(text).filter(|text| !text.trim().is_empty()))
                }
                other => self.given.push(other.to_string()),
            }
        }
        let text =
            |key| arguments.get(key).and_then(Value::as_str).map(|text| text.trim().to_owned());
        if tool.name == RESULT_READER {
            self.result = text("id");
        }
        let Some((name, passed_on)) =
            text("tool_name").filter(|_| tool.name == TOOL_RUNNER).zip(arguments.get_mut("args"))
        else {
            return true;
        };
        if let Some(parsed) = passed_on.as_str().and_then(|json| serde_json::from_str(json).ok()) {
            *passed_on = Value::Object(parsed);
        }
        passed_on.as_object_mut().is_none_or(|inner| self.take(catalog, window, &name, inner))
    }
}

impl Roots {
    /// This blocks.
    fn named_by_all(&self, given: &[String]) -> Result<&RequestContext, RootError> {
        let first = self.named(given[0].trim())?;
        for other in &given[1..] {
            if !std::ptr::eq(first, self.named(other.trim())?) {
                return Err(RootError::Two);
            }
        }
        Ok(first)
    }

    /// By its project, or else its folder's name, or else its path. This blocks.
    fn named(&self, given: &str) -> Result<&RequestContext, RootError> {
        let base = self.0[0].workspace().root().unwrap_or(Path::new("/"));
        let path = || paths::resolve(&paths::expand(Path::new(given), base));
        let readings: [&dyn Fn(&RequestContext) -> bool; 3] = [
            &|root| root.project() == given,
            &|root| root.workspace().root().and_then(Path::file_name) == Some(given.as_ref()),
            &|root| root.workspace().root() == Some(path().as_path()),
        ];
        for is_meant in readings {
            match &self.0.iter().filter(|root| is_meant(root)).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(only),
                several => {
                    let paths: Vec<String> =
                        several.iter().map(|root| root.workspace().name()).collect();
                    return Err(RootError::Ambiguous(given.into(), paths.join(", ")));
                }
            }
        }
        let labels: Vec<String> = self.0.iter().map(|root| self.label(root)).collect();
        Err(RootError::Unknown(given.into(), labels.join(", ")))
    }

    /// Its project, or its path if another root has that project too.
    fn label(&self, root: &RequestContext) -> String {
        let project = root.project();
        match self.0.iter().filter(|other| other.project() == project).count() {
            1 => project,
            _ => root.workspace().name(),
        }
    }

    fn permitting(&self, tool: &Tool) -> Vec<String> {
        let roots = self.0.iter().filter(|root| root.policy.allows(tool.action(), Route::Direct));
        roots.map(|root| self.label(root)).collect()
    }

    fn with_parameter(&self, tool: &Tool) -> Arc<Tool> {
        let (permitting, first) = (self.permitting(tool), self.label(&self.0[0]));
        let default = if permitting.contains(&first) { " The first is the default." } else { "" };
        let description = format!("Which root: {}.{default}", permitting.join(", "));
        let mut tool = tool.clone();
        let properties =
            Arc::make_mut(&mut tool.input_schema).entry("properties").or_insert(json!({}));
        properties[PARAMETER] = json!({ "type": "string", "description": description });
        tool.into()
    }
}

fn declares_root(tool: &Tool) -> bool {
    tool.input_schema.get("properties").is_some_and(|declared| declared.get(PARAMETER).is_some())
}
