//! WebAssembly plugins as modules: their tools, prompts, resources, events and other exports.

mod advice;
mod briefing;
mod call;
mod capsules;
mod client;
mod compile_order;
mod completion;
mod data;
mod documents;
mod events;
mod exports;
mod extraction;
mod failure;
mod folder_watch;
mod inspection;
mod interpreter;
mod loader;
mod module;
mod origin;
mod prompts;
mod provider;
mod resources;
mod runner;
mod shipped;
mod stopwatch;
mod summarizer;
mod toolbox;
mod watching;
mod workflows;

pub use inspection::{Inspection, InspectionError};
pub use interpreter::FindInterpreter;
pub use provider::Components;
pub use runner::Runner;
pub use shipped::Shipped;
