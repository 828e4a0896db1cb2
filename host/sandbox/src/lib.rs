//! Runs WebAssembly plugins, each call in a fresh instance that has only the call's rights.
//!
//! A [`Binary`] is a component's checked bytes. The [`Sandbox`] compiles it into a [`Plugin`],
//! which describes itself with no authority, and runs a [`Call`] in a [`Slot`] that was reserved
//! for it.

mod authority;
mod binary;
mod cache;
mod call;
mod capability;
mod console;
mod deadline;
mod engine;
mod epoch;
mod exports;
mod guest;
mod output;
mod plugin;
mod pool;
pub mod signature;
mod spare;
mod wit;

pub use authority::{Authority, Reauthorize};
pub use binary::{Binary, Export, Interfaces, LoadError, MAX_BYTES as MAX_PLUGIN_BYTES};
pub use call::{Call, CallError};
pub use capability::client::Client;
pub use capability::cluster::{Kubeconfig, KubeconfigError};
pub use capability::extraction::Parts;
pub use capability::files::VisibleEntry;
pub use capability::host::{Audience, Emitted, Event};
pub use capability::{search, toolbox};
pub use engine::Sandbox;
pub use output::{Extracted, Messages, Output, Workflow};
pub use plugin::{Plugin, Slot};
pub use pool::{MAX_NESTING, Queue, Share};
pub use spare::WithSpare;
