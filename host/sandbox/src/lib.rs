//! Runs WebAssembly plugins, each call in a fresh instance that has only what its permit allows.
//!
//! A [`Binary`] is a component's checked bytes. The [`Sandbox`] compiles it into a [`Plugin`],
//! which describes itself with no authority and runs a tool with that of a `Rights`.

mod binary;
mod cache;
mod capability;
mod console;
mod engine;

mod epoch;
pub mod exports;
mod guest;
mod manifest;
mod plugin;
mod secret_program;
mod wit;

use toolbay_os as os;

pub use binary::{Binary, Export, LoadError, MAX_BYTES as MAX_PLUGIN_BYTES};
pub use capability::cluster::Kubeconfig;
pub use capability::files::Seen;

pub use capability::host::{Audience, Emitted, Level, Report, Reporter};
pub use capability::http::CannedReply;
pub use capability::model::{Snippet, Summarized, Summarizer, Summary};

pub use capability::{search, toolbox};
pub use engine::Sandbox;

pub use manifest::{Manifest, ToolManifest};

pub use plugin::{Call, CallError, Output, Plugin};

#[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit/0.1.0",
        world: "plugin",
        imports: {
            "toolbay:plugin/git": async | trappable,
            "toolbay:plugin/data": async | trappable,
            "toolbay:plugin/search": async | trappable,
            "toolbay:plugin/model": async | trappable,
            "toolbay:plugin/cluster": async | trappable,
            "toolbay:plugin/toolbox": async | trappable,
            "toolbay:plugin/web": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        with: {
            "toolbay:plugin/git.repository": toolbay_git::Repository,
            "toolbay:plugin/data.lock": crate::capability::data::Lock,
        },
    });
}
