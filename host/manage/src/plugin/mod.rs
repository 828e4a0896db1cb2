//! Writing, testing, publishing and installing plugins.

mod add;
pub(crate) mod build;
mod candidate;
mod cases;
mod difference;
mod inspect;
mod list;
mod new;
mod registry;
mod remove;
mod settings;
mod source;
mod sync;
mod update;

pub use add::{Add, Added, PersonaChange};
pub use build::{OnInstall, build};
pub use candidate::Operator;
pub use cases::{CaseCall, TestSuite, ToolCaller};
pub use inspect::{inspect, inspect_source};
pub use list::{Listed, list};
pub use new::{Language, create};
pub use registry::push;
pub use remove::remove;
pub(crate) use settings::check_settings;
pub use sync::{Synced, sync};
pub use update::{Update, update};
