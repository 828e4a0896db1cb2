//! Managing an installation: plugins, other servers, import, IDE settings and doctor.
//!
//! Nothing here parses arguments or prints. A function returns data, and asks the user through a
//! trait or a closure that its caller provides.

mod call;
pub mod doctor;
mod embedded;
mod finding;
mod ides;
pub mod import;
pub mod install;
pub mod interpreter;
mod personas;
pub mod plugin;
pub mod server;

pub use call::{plain, structure_of};
pub use ides::Ide;
