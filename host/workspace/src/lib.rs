//! Workspaces and their tools: the part of the daemon that knows no protocol.
//!
//! The [`Host`] has no current workspace. Each request brings its [`Window`], and is decided under
//! the persona and configuration of that moment.

mod advice;
pub mod audit;
mod briefing;
mod capsules;
mod catalog;
mod completion;
mod content;
mod core_tools;
mod data;
mod dispatch;
mod documents;
mod events;
mod explanation;
mod filter;
mod host;
mod indexing;
mod inspection;
mod listing;

mod model;
mod module;
mod native;
mod navigation;
mod offers;
mod overview;
mod plugin_call;
mod projects;
mod registry;
mod reply;
pub mod schedule;
mod schema;

pub mod stats;

pub mod tokens;
mod tool;
mod toolbox;
mod window;
mod workflows;
mod workspace;

use toolbay_os::{self as os, blocking};

pub use content::{Block, Embedded, Message};
pub use dispatch::UnknownTool;
pub use events::{Heard, Listener};
pub use explanation::Explanation;
pub use host::{Host, HostStatus};
pub use indexing::Analysis;
pub use inspection::Inspection;
pub use module::{ModuleStatus, Shipped};
pub use offers::{Offers, Resource};
pub use reply::Reply;
pub use tool::Tool;
pub use toolbay_sandbox::{Kubeconfig, MAX_PLUGIN_BYTES};
pub use toolbay_store::LogFile;
pub use toolbay_types::{CannedReply, CompletionRequest, Level, Report};
pub use window::Window;
pub use workspace::Workspace;
