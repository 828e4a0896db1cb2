//! Write toolbay plugins in Rust.
//!
//! A plugin is a `cdylib` crate, built for `wasm32-wasip2`, with one module marked [`plugin`].
//! Each function marked `#[tool]` becomes a tool: its doc comment is the description, and its
//! signature gives the schemas.
//!
//! ```
//! /// Tools for text.
//! #[toolbay_sdk::plugin(name = "words")]
//! mod words {
//!     /// Repeats a word.
//!     #[tool(read_only)]
//!     fn repeat(
//!         /// The word to repeat.
//!         word: String,
//!         #[default(2)] times: usize,
//!     ) -> toolbay_sdk::Result<String> {
//!         Ok(word.repeat(times))
//!     }
//! }
//!
//! # fn main() {
//! // Tools that use no host capability also run natively, in ordinary tests.
//! let output = PLUGIN.call("repeat", r#"{"word": "ho"}"#).unwrap();
//! assert_eq!(output, toolbay_sdk::Output::Text("hoho".into()));
//! # }
//! ```
//!
//! Files are plain [`std::fs`], with relative paths starting at the workspace's root. The other
//! capabilities are the modules [`host`], [`client`], [`git`], [`checkout`], [`http`], [`cluster`],
//! [`data`], [`search`], [`grep`], [`extraction`], [`model`], [`toolbox`], [`catalog`] and
//! [`python`].

/// The bindings of one optional export.
macro_rules! optional_export {
    ($world:tt, $macro:tt, $module:tt) => {
        #[doc(hidden)]
        #[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
        pub mod bindings {
            wit_bindgen::generate!({
                path: "wit",
                world: $world,
                pub_export_macro: true,
                export_macro_name: $macro,
                default_bindings_module: $module,
            });
        }
    };
}

pub mod capsules;
pub mod client;
pub mod content;
pub mod data;
mod definition;
mod exports;
pub mod extraction;
pub mod host;
pub mod http;
mod output;
pub mod page;
pub mod resources;

pub use bindings::toolbay::plugin::{
    catalog, checkout, cluster, git, grep, model, python, search, toolbox,
};
pub use definition::Plugin;
pub use exports::{advisor, briefing, completions, extractor, prompts, watcher, workflows};
pub use output::Output;
pub use toolbay_sdk_macros::plugin;

/// Why a tool failed. `?` converts any error, and `.into()` any string.
pub type Error = Box<dyn std::error::Error>;

/// What a tool returns.
pub type Result<T> = std::result::Result<T, Error>;

/// An optional text argument, unless it is blank. Models often send `""` for one that they mean to leave out.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "plugin",
        pub_export_macro: true,
        default_bindings_module: "::toolbay_sdk::bindings",
    });
}

/// What the code that [`plugin`] generates refers to.
#[doc(hidden)]
pub mod __private {
    pub use crate::definition::{Needs, Tool, input_schema};
    pub use crate::output::{Returned, output_schema};
    pub use {schemars, serde, serde_json};
}
