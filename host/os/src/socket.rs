//! The local socket.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
pub use std::os::unix::net::UnixStream as BlockingStream;
use std::path::{Path, PathBuf};

use rustix::process::geteuid;
pub use tokio::net::{UnixListener as Listener, UnixStream as Stream};

/// The longest socket path on every Unix: macOS allows 104 bytes with the final NUL.
pub const MAX_SOCKET_PATH: usize = 103;

/// A folder with a short path. Not `TMPDIR`, which differs between a user's programs.
pub fn short_folder() -> PathBuf {
    format!("/tmp/toolbay-{}", geteuid().as_raw()).into()
}

/// Listens for this user alone.
pub fn listen(path: &Path) -> io::Result<Listener> {
    let listener = Listener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Whether the other end is a process of this user.
pub fn is_this_user(stream: &Stream) -> bool {
    stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw())
}

/// Whether an error of reading means that the other end closed with input unread. Only Linux tells.
pub fn left_input_unread(error: &io::Error) -> bool {
    cfg!(target_os = "linux") && error.kind() == io::ErrorKind::ConnectionReset
}
