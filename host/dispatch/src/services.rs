//! What one provider needs of another. Providers do not import each other; `host/cli` connects
//! them.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};
use toolbay_policy::{Permit, Route};
use toolbay_types::capsule::{App, Draft};
use toolbay_types::{BoxError, Occasion, Summarizer};

use crate::context::RequestContext;
use crate::failure::Failure;
use crate::module::Module;
use crate::provider::Reservation;
use crate::tool::Tool;
use crate::window::Window;

/// What modules have to tell an agent.
#[async_trait]
pub trait Briefing: Send + Sync {
    /// Adds their members to a JSON object, and a warning for each module that fails.
    async fn brief(&self, context: &RequestContext, occasion: Occasion, report: &mut Value);
}

/// Search of a workspace's code.
#[async_trait]
pub trait CodeSearch: Send + Sync {
    /// A few chunks that clearly bear on a message. None if the persona has no search, or the
    /// search fails.
    async fn relevant_code(&self, window: &Window, message: &str) -> Option<Vec<Value>>;
}

/// Scheduled jobs.
pub trait Jobs: Send + Sync {
    /// The workspace's jobs, if its persona may list them.
    fn visible_jobs(&self, context: &RequestContext) -> Vec<Value>;
}

/// Running the plugin that writes capsules. `module` is that plugin.
#[async_trait]
pub trait CapsuleWriter: Send + Sync {
    /// Waits until the plugin is compiled.
    async fn wait_until_loaded(&self, module: &Arc<dyn Module>) -> Result<(), Failure>;

    /// Waits until the plugin can start at once.
    async fn reserve(
        &self,
        context: &RequestContext,
        module: &Arc<dyn Module>,
    ) -> Result<Reservation, Failure>;

    /// Has an app described. The plugin sees no file outside the app's folder.
    async fn write(
        &self,
        order: CapsuleOrder<'_>,
        reservation: Reservation,
        permit: Permit,
    ) -> Result<Draft, BoxError>;
}

/// One app for a [`CapsuleWriter`].
pub struct CapsuleOrder<'a> {
    /// What the permit was issued under.
    pub context: &'a RequestContext,
    /// The plugin's module.
    pub module: &'a str,
    /// The app to describe.
    pub app: &'a App,
    /// The app's folder.
    pub folder: &'a Path,
    /// What answers the plugin's requests for a summary, if AI is on.
    pub summarizer: Option<Arc<dyn Summarizer>>,
}

/// The workflows of a persona's modules.
#[async_trait]
pub trait Workflows: Send + Sync {
    /// All of them. A module that fails has none.
    async fn all(&self, context: &RequestContext) -> Vec<Workflow>;

    /// The one of that name.
    async fn find(&self, context: &RequestContext, name: &str) -> Option<Workflow> {
        self.all(context).await.into_iter().find(|workflow| workflow.prompt.name == name)
    }

    /// Those whose every tool the gate allows.
    async fn permitted(&self, context: &RequestContext) -> Vec<Workflow> {
        let mut workflows = self.all(context).await;
        workflows.retain(|workflow| workflow.check(context).is_ok());
        workflows
    }
}

/// A named series of tool calls, such as a skill.
#[derive(Clone, PartialEq)]
pub struct Workflow {
    /// Its name, description and inputs.
    pub prompt: Arc<Tool>,
    /// The tool that runs it.
    pub runner: String,
    /// The tools that its steps call.
    pub tools: Vec<String>,
}

impl Workflow {
    /// What its runner takes.
    pub fn arguments(&self, inputs: Value) -> Map<String, Value> {
        Map::from_iter([
            ("skill_name".into(), self.prompt.name.clone().into()),
            ("inputs".into(), inputs),
        ])
    }

    /// The first refusal that a run would meet.
    pub fn check(&self, context: &RequestContext) -> Result<(), Failure> {
        let steps = self.tools.iter().map(|name| (name, Route::Indirect));
        let mut calls = [(&self.runner, Route::Direct)].into_iter().chain(steps);
        calls.try_for_each(|(name, route)| context.check(context.tool(name)?.action(), route))
    }
}
