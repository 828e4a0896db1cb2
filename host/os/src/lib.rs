//! All that toolbay needs of Unix in particular. A port to another system starts here.

mod files;
mod process;
mod socket;

pub use files::*;
pub use process::*;
pub use socket::*;
