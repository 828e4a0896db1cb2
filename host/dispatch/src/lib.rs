//! Providers of tools, and the one loop that decides, waits and runs.
//!
//! A [`Provider`] lists tools, says what a call must wait for, and runs one. The [`Dispatcher`]
//! takes requests from the server. Each request brings its [`Window`], and goes through the
//! [`Gate`], which decides under the persona and configuration of that moment.
//!
//! This crate knows no protocol, no sandbox and no search engine.

pub mod audit;
mod catalog;
mod content;
mod content_provider;
mod context;
mod conversation;
mod dispatcher;
mod failure;
mod gate;
mod interactive;
mod listing;
mod module;
mod native;
mod origin;
mod outcome;
mod projects;
mod provider;
mod registry;
mod result;
mod schema;
pub mod services;
mod snapshot;
pub mod stats;
mod tool;
mod window;
mod window_list;
mod workspace;

pub use catalog::Catalog;
pub use content::{Block, Embedded, Message, ResourceTooLarge, ResultError};
pub use content_provider::{
    ContentList, ContentProvider, Event, Notification, prompt_label, resource_label, scheme_of,
};
pub use context::{RequestContext, shortened};
pub use conversation::{Asker, Inquiry};
pub use dispatcher::content::{Listener, Received};
pub use dispatcher::edits::PersonaEditError;
pub use dispatcher::explanation::{Explanation, UnknownName};
pub use dispatcher::overview::HostStatus;
pub use dispatcher::tools::{Dispatcher, Providers};
pub use failure::Failure;
pub use gate::changes::Changes;
pub use gate::state::Gate;
pub use gate::work::{Allowed, Resolved, Work};
pub use interactive::{Interactive, Step};
pub use module::{Module, ModuleState, ModuleStatus};
pub use native::{NativeModule, NoArguments, ToolSpec};
pub use outcome::{Decision, Outcome};
pub use provider::{Next, Provider, Reservation, ToolCall};
pub use result::kept::RESULT_READER;
pub use result::output::Output;
pub use result::reply::{ErrorReply, Reply};
pub use schema::contract::{Contract, Mismatch};
pub use tool::{TOOL_RUNNER, Tool};
pub use window::{Caller, ClientProfile, Window};
pub use workspace::{ActiveToolFilter, State, Workspace, threads_of};
