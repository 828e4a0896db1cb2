//! The MCP clients that toolbay knows, and their settings files.

mod check;
mod ide;
mod settings;
mod trust;
mod variables;

pub(crate) use self::check::check_entry;
pub use self::ide::{Ide, find_on_path, fixed_workspace, is_http, is_toolbay};
pub use self::settings::Settings;
