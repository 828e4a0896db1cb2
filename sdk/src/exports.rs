//! The optional exports that need nothing but their bindings.

/// Reading documents for [`search`](crate::search): `#[extract] fn(path: String) -> Result<Extracted>`.
pub mod extractor {
    pub use bindings::exports::toolbay::plugin::extractor::{Extracted, Section};

    optional_export!("text-extractor", "export_extractor", "::toolbay_sdk::extractor::bindings");
}

#[doc(hidden)]
pub mod prompts {
    pub use bindings::exports::toolbay::plugin::prompts::Messages;

    optional_export!("prompt-provider", "export_prompts", "::toolbay_sdk::prompts::bindings");
}

/// Suggestions for the arguments of prompts and resource templates:
/// `#[complete] fn(question: Question) -> Result<Vec<String>>`. The host completes an `enum` by itself.
pub mod completions {
    pub use bindings::exports::toolbay::plugin::completions::Question;

    optional_export!("completer", "export_completions", "::toolbay_sdk::completions::bindings");
}

#[doc(hidden)]
pub mod watcher {
    optional_export!("data-watcher", "export_watcher", "::toolbay_sdk::watcher::bindings");
}

/// What an agent is told when it starts work: `#[brief] fn(occasion: Occasion) -> Result<T>`, where `T` is
/// serialized as an object.
pub mod briefing {
    pub use bindings::exports::toolbay::plugin::briefing::Occasion;

    optional_export!("briefer", "export_briefing", "::toolbay_sdk::briefing::bindings");
}

/// Advice on other tools' errors: `#[advise] fn(tool: String, error: String) -> Result<Option<String>>`.
/// It is called only where the persona grants the plugin `tools`.
pub mod advisor {
    optional_export!("error-advisor", "export_advisor", "::toolbay_sdk::advisor::bindings");
}

/// Sequences of tool calls, for prompts and the tool filter: `#[workflows] fn() -> Result<Vec<Workflow>>`.
pub mod workflows {
    pub use bindings::exports::toolbay::plugin::workflows::Workflow;

    optional_export!("workflow-provider", "export_workflows", "::toolbay_sdk::workflows::bindings");
}
