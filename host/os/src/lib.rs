//! Files, processes, sockets and threads as toolbay needs them. A port to another system starts here.

mod confined;
mod detached;
mod environment;
mod files;
mod keyed_lock;
mod process;
pub mod secret_program;
mod socket;
mod supervisor;
mod task;
mod terminal;
mod thread_share;
mod worker;

pub use confined::*;
pub use detached::*;
pub use environment::*;
pub use files::*;
pub use keyed_lock::*;
pub use process::*;
pub use socket::*;
pub use supervisor::*;
pub use task::*;
pub use terminal::*;
pub use thread_share::*;
pub use worker::*;
