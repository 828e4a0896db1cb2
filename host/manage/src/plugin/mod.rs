//! Writing, testing, publishing and installing plugins.

mod add;
pub(crate) mod build;
mod cases;
mod inspect;
mod list;
mod new;
mod registry;
mod settings;

pub use add::{Add, Added, Operator, PersonaChange, remove};
pub use build::{OnInstall, build};
pub use cases::{CaseCall, TestSuite, ToolCaller};
pub use inspect::{inspect, inspect_source};
pub use list::{Listed, list};
pub use new::{Language, create};
pub use registry::push;
pub(crate) use settings::check_settings;
