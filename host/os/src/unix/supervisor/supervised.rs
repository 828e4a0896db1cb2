//! The daemon's side of a supervisor.

use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net;
use std::os::unix::process::CommandExt;
use std::process::{self, Stdio};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, UnixStream};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

use super::descriptors;
use crate::launch::{Change, Launch, SUPERVISOR_COMMAND};
use crate::thread_share::blocking;
use crate::unix::process::own_program;

/// A program under its supervisor.
pub struct Supervised {
    /// The program's stdin.
    pub input: UnixStream,
    /// Its stdout.
    pub output: ChildStdout,
    /// Its stderr. The supervisor adds a line there that says how it ended.
    pub errors: ChildStderr,
    /// One for each address in its confinement, in that order.
    pub listeners: Vec<TcpListener>,
    /// Set if its confinement has free folders.
    pub changes: Option<ChangeRequests>,
    /// Ends it.
    pub stopper: Stopper,
}

/// Has the program and all that it started ended, when it is dropped. They get two seconds.
pub struct Stopper {
    socket: net::UnixStream,
    _supervisor: Child,
}

/// The changes that a confined program asks for, one at a time.
pub struct ChangeRequests(BufReader<UnixStream>);

impl Supervised {
    /// Starts a supervisor, and waits until it has set up the confinement. If it cannot, the error
    /// has its reason.
    pub async fn start(launch: &Launch) -> io::Result<Self> {
        let (ours, theirs) = net::UnixStream::pair()?;
        let mut command = Command::from(supervisor_command(theirs)?);
        let mut supervisor = blocking(move || command.spawn()).await?;
        let pipes = supervisor.stdout.take().zip(supervisor.stderr.take());
        let (output, mut errors) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let stopper = Stopper { socket: ours.try_clone()?, _supervisor: supervisor };

        let mut input = stream_of(ours.into())?;
        match hand_over(launch, &mut input).await {
            Ok((listeners, changes)) => {
                Ok(Self { input, output, errors, listeners, changes, stopper })
            }
            Err(error) => {
                drop(stopper);
                let mut reason = String::new();
                (&mut errors).take(4096).read_to_string(&mut reason).await?;
                let reason = reason.trim().trim_start_matches("toolbay: ");
                Err(if reason.is_empty() { error } else { io::Error::other(reason) })
            }
        }
    }
}

pub(super) fn supervisor_command(socket: net::UnixStream) -> io::Result<process::Command> {
    let mut command = process::Command::new(own_program()?);
    command.arg0("toolbay").arg(SUPERVISOR_COMMAND).env_clear();
    command.stdin(OwnedFd::from(socket)).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

async fn hand_over(
    launch: &Launch,
    socket: &mut UnixStream,
) -> io::Result<(Vec<TcpListener>, Option<ChangeRequests>)> {
    socket.write_all((serde_json::to_string(launch)? + "\n").as_bytes()).await?;
    let (mut listeners, mut changes) = (Vec::new(), None);
    if let Some(confinement) = &launch.confinement {
        for _ in &confinement.listeners {
            let listener = std::net::TcpListener::from(descriptors::receive(socket).await?);
            listener.set_nonblocking(true)?;
            listeners.push(TcpListener::from_std(listener)?);
        }
        if confinement.free_folders.is_some() {
            let stream = stream_of(descriptors::receive(socket).await?)?;
            changes = Some(ChangeRequests(BufReader::new(stream)));
        }
    }
    // From here on, what is written goes to the program.
    socket.read_u8().await?;
    Ok((listeners, changes))
}

fn stream_of(socket: OwnedFd) -> io::Result<UnixStream> {
    let socket = net::UnixStream::from(socket);
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

impl ChangeRequests {
    /// The next change, for which the program then waits. None once it has ended.
    pub async fn next(&mut self) -> Option<Change> {
        let mut line = String::new();
        self.0.read_line(&mut line).await.ok()?;
        serde_json::from_str(&line).ok()
    }

    /// Decides on the last change.
    pub async fn answer(&mut self, is_allowed: bool) {
        // If the program has ended, `next` says so.
        let _ = self.0.write_u8(is_allowed.into()).await;
    }
}

impl Drop for Stopper {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
