//! The MCP clients that toolbay knows, and their settings files.

mod ide;
mod settings;

pub use self::ide::{Ide, find_program, fixed_workspace, is_http, is_serving};
pub use self::settings::Settings;
