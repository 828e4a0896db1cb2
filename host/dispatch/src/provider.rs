//! The trait that every kind of tool implements.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};
use toolbay_policy::{Permit, Policy};

use crate::content_provider::ContentProvider;
use crate::context::RequestContext;
use crate::failure::Failure;
use crate::module::Module;
use crate::outcome::Outcome;
use crate::result::output::Output;
use crate::tool::Tool;
use crate::window::Window;
use crate::workspace::Workspace;

/// A source of tools. It owns its state, and is asked to run a tool only once the gate has allowed
/// that.
///
/// Only [`list`](Self::list) and [`run`](Self::run) are required.
#[async_trait]
pub trait Provider: Any + Send + Sync {
    /// Its modules under a configuration.
    ///
    /// It is called whenever the gate refreshes, on a thread that may block. It must not wait for
    /// compiling or the network: it lists such a module as loading.
    fn list(&self, config: &Policy) -> Vec<Arc<dyn Module>>;

    /// Waits until a tool can start at once, and reserves what it needs for that.
    ///
    /// If this had to wait, the gate decides again before it calls [`run`](Self::run).
    async fn wait(&self, _context: &RequestContext, _tool: &Tool) -> Result<Reservation, Failure> {
        Ok(Reservation::new(()))
    }

    /// Runs a tool. Dropping the future cancels the call.
    async fn run(&self, call: ToolCall) -> Result<Next, Failure>;

    /// Whether [`list`](Self::list) would answer otherwise for the same configuration. This may
    /// block.
    fn is_outdated(&self) -> bool {
        false
    }

    /// Waits for the modules that are being replaced.
    async fn finish_reloading(&self) {}

    /// What is wrong for every window, as sentences.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Adds what it knows about another tool's failure.
    async fn advise(&self, _context: &RequestContext, _tool: &str, _failure: &mut Failure) {}

    /// Hears that a call of any provider's tool has succeeded. This must not wait.
    fn note_call(&self, _window: &Window, _tool: &str) {}

    /// Hears that an IDE, which runs in `process`, has opened a window.
    async fn register_ide_window(&self, _window: &Window, _process: u32) {}

    /// Works for as long as the daemon runs.
    async fn run_in_background(&self) {}

    /// Whether the daemon must stay up although it has no client.
    fn has_background_work(&self) -> bool {
        false
    }

    /// Adds members to the console's description of a workspace. This may block.
    fn describe_workspace(&self, _workspace: &Workspace, _description: &mut Value) {}

    /// Its prompts and resources, if it has any.
    fn content(&self) -> Option<&dyn ContentProvider> {
        None
    }
}

/// One call that the gate has allowed.
pub struct ToolCall {
    /// What it was decided under.
    pub context: RequestContext,
    /// The tool to run.
    pub tool: Arc<Tool>,
    /// The permit for that tool, issued after the last wait.
    pub permit: Permit,
    /// What [`Provider::wait`] returned.
    pub reservation: Reservation,
    /// A JSON object that fits the tool's input schema.
    pub arguments: Value,
}

/// What follows from running a tool.
pub enum Next<Done = Output> {
    /// The result.
    Done(Done),
    /// A call of another tool by name. The gate decides on that one too, as an indirect call.
    Call(String, Map<String, Value>),
    /// The same call once more, with these arguments, because the rules changed while it ran.
    Retry(Map<String, Value>),
}

impl ToolCall {
    /// What a tool returns if the rules change while it waits for something of its own, before it
    /// has changed anything.
    pub fn retry(&self) -> Next {
        Next::Retry(self.arguments.as_object().cloned().unwrap_or_default())
    }
}

/// Whatever a provider holds between waiting and running, such as a slot or a lock.
pub struct Reservation(Box<dyn Any + Send>);

#[derive(Debug, thiserror::Error)]
#[error("A provider was handed another one's reservation. This is a bug in toolbay.")]
struct ForeignReservation;

impl Reservation {
    /// Wraps a value.
    pub fn new(held: impl Any + Send) -> Self {
        Self(Box::new(held))
    }

    /// Takes the value back.
    pub fn into_inner<T: Any>(self) -> Result<T, Failure> {
        self.0
            .downcast()
            .map(|held| *held)
            .map_err(|_| Failure::failed(Outcome::Crash, ForeignReservation))
    }
}
