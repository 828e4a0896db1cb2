//! The optional exports that need nothing but their bindings.

/// Reading documents for [`search`](crate::search): `#[extract] fn(path: String) -> Result<Extracted>`.
pub mod extractor {
    pub use bindings::exports::toolbay::plugin::extractor::{Extracted, Section};

    optional_export!("text-extractor", "export_extractor", "::toolbay_sdk::extractor::bindings");
}

#[doc(hidden)]
pub mod prompts {
    optional_export!("prompt-provider", "export_prompts", "::toolbay_sdk::prompts::bindings");
}

/// Resources: `#[resources] fn() -> Result<Vec<Resource>>` lists them, and
/// `#[read_resource] fn(uri: String) -> Result<Content>` reads one.
pub mod resources {
    pub use bindings::exports::toolbay::plugin::resources::{Content, ResourceInfo as Resource};

    optional_export!("resource-provider", "export_resources", "::toolbay_sdk::resources::bindings");
}

#[doc(hidden)]
pub mod watcher {
    optional_export!("data-watcher", "export_watcher", "::toolbay_sdk::watcher::bindings");
}
