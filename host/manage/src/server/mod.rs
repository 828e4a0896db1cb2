//! Adding the user's other MCP servers, by hand or from an IDE's settings, and removing them.

mod add;
mod adopt;
mod command_line;
mod draft;
mod entry;
mod grant;
mod secret;

pub use self::add::{Add, Removed, remove};
pub use self::adopt::{Adopt, Adopted, Adoption, Plan, SkippedServer};
pub use self::draft::{Draft, NewCredential, NewGrant};
