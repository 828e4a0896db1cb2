//! The daemon's end of the pipe.

use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::pin::Pin;
use std::ptr::from_mut;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::{fs, io};

use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::System::Pipes::GetNamedPipeClientProcessId;

use super::NAME_START;
use crate::windows::security::{Descriptor, runs_as_this_user};
use crate::windows::win32::checked;

/// Takes the connections of this user's processes.
pub struct Listener {
    name: String,
    /// The instance of the pipe that the next client gets.
    next: NamedPipeServer,
}

/// What a client sends.
pub struct StreamReader(Arc<NamedPipeServer>);

/// What it is sent. The connection closes once both halves are dropped.
pub struct StreamWriter(Arc<NamedPipeServer>);

impl Listener {
    /// Makes the file through which clients find it, in a private folder and in place of any
    /// other. This blocks.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = format!("{NAME_START}{}", uuid::Uuid::new_v4());
        let next = instance(&name, true)?;
        // An old file is not removed first: that takes effect only once no client is reading it.
        fs::write(path, &name).map(|()| Self { name, next })
    }

    /// The next connection, or None for one of another user. It can be cancelled.
    pub async fn accept(&mut self) -> io::Result<Option<(StreamReader, StreamWriter)>> {
        loop {
            let connected = self.next.connect().await;
            let pipe = Arc::new(std::mem::replace(&mut self.next, instance(&self.name, false)?));
            // Windows cannot name a client that has ended already.
            if let Ok(is_own) = connected.and_then(|()| has_own_client(&pipe)) {
                return Ok(is_own.then(|| (StreamReader(pipe.clone()), StreamWriter(pipe))));
            }
        }
    }
}

fn instance(name: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    let (descriptor, mut options) = (Descriptor::private()?, ServerOptions::new());
    options.first_pipe_instance(is_first).reject_remote_clients(true);
    let mut attributes = descriptor.attributes();
    // SAFETY: the attributes and their descriptor outlive the call.
    unsafe { options.create_with_security_attributes_raw(name, from_mut(&mut attributes).cast()) }
}

fn has_own_client(pipe: &NamedPipeServer) -> io::Result<bool> {
    let mut process = 0;
    // SAFETY: the pipe is open, and the result has a place.
    checked(unsafe { GetNamedPipeClientProcessId(pipe.as_raw_handle(), &mut process) })?;
    runs_as_this_user(process)
}

impl AsyncRead for StreamReader {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            ready!(self.0.poll_read_ready(context))?;
            match self.0.try_read(buffer.initialize_unfilled()) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                read => return Poll::Ready(read.map(|length| buffer.advance(length))),
            }
        }
    }
}

/// Tokio's own writer only starts a write, and its flush does not wait for that. What has been
/// flushed here is in the pipe, and the client can read it even if the daemon is then killed.
impl AsyncWrite for StreamWriter {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let mut written = None;
        loop {
            ready!(self.0.poll_write_ready(context))?;
            // `WouldBlock` marks the pipe as not writable, which it is again once the write is done.
            let started = self.0.try_io(Interest::WRITABLE, || {
                written = Some(self.0.try_write(bytes)?);
                Err(io::ErrorKind::WouldBlock.into())
            });
            match (written, started) {
                (Some(length), _) => return Poll::Ready(Ok(length)),
                (None, Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
                (None, failed) => return Poll::Ready(failed),
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.poll_write_ready(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
