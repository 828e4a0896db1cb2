//! The local socket.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::geteuid;
use tokio::net::UnixListener;
pub use tokio::net::unix::{OwnedReadHalf as StreamReader, OwnedWriteHalf as StreamWriter};

/// Whether a socket's path is too long for some Unix. macOS allows 104 bytes with the final NUL.
pub fn is_too_long_for_a_socket(path: &Path) -> bool {
    path.as_os_str().len() > 103
}

/// A folder with a short path. Not `TMPDIR`, which differs between a user's programs.
pub fn short_folder() -> PathBuf {
    format!("/tmp/toolbay-{}", geteuid().as_raw()).into()
}

/// Takes the connections of this user's processes.
pub struct Listener(UnixListener);

impl Listener {
    /// Makes the file through which clients find it, in a private folder and in place of any
    /// other. This blocks.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let _ = fs::remove_file(path);
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Self(listener))
    }

    /// The next connection, or None for one of another user. It can be cancelled.
    pub async fn accept(&mut self) -> io::Result<Option<(StreamReader, StreamWriter)>> {
        loop {
            let (stream, _) = self.0.accept().await?;
            // macOS cannot name a peer that has closed already.
            if let Ok(peer) = stream.peer_cred() {
                return Ok((peer.uid() == geteuid().as_raw()).then(|| stream.into_split()));
            }
        }
    }
}

/// A client's end of a connection. One thread can read while another writes to a clone.
pub struct BlockingStream(UnixStream);

impl BlockingStream {
    /// Connects to the listener that has made a file.
    pub fn connect(path: &Path) -> io::Result<Self> {
        UnixStream::connect(path).map(Self)
    }

    /// Another handle on the same connection.
    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    /// A read that waits longer fails with `WouldBlock`.
    pub fn set_read_timeout(&mut self, timeout: Option<Duration>) {
        // This fails only on macOS once the peer has closed, and then no read waits.
        let _ = self.0.set_read_timeout(timeout);
    }

    /// Ends the reads and writes that wait, on every clone.
    pub fn interrupt(&self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Read for BlockingStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for BlockingStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns a function that has all further writes of the client fail. What it has sent can still be
/// read, on Linux.
pub fn input_closer(reader: &StreamReader) -> io::Result<impl FnOnce() + use<>> {
    let socket = UnixStream::from(reader.as_ref().as_fd().try_clone_to_owned()?);
    Ok(move || _ = socket.shutdown(Shutdown::Read))
}
