//! The local socket, which here is a named pipe.
//!
//! All users share the names of pipes, and a name stays taken while a client of an earlier daemon
//! has it open. So each listener makes up a new one, and writes it to a file in a private folder.

mod client;
mod listener;

use std::io;
use std::path::{Path, PathBuf};

pub use self::client::BlockingStream;
pub use self::listener::{Listener, StreamReader, StreamWriter};

const NAME_START: &str = r"\\.\pipe\toolbay-";

/// The file that names a pipe can have any path.
pub fn is_too_long_for_a_socket(_path: &Path) -> bool {
    false
}

/// A folder with a short path, in the user's own temporary one.
pub fn short_folder() -> PathBuf {
    std::env::temp_dir().join("toolbay")
}

/// A pipe cannot close one of its directions.
pub fn input_closer(_reader: &StreamReader) -> io::Result<fn()> {
    Err(io::ErrorKind::Unsupported.into())
}
