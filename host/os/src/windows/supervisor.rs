//! Running another program in a job, which ends its whole process tree, also when the daemon is
//! killed. That takes no second process. Nothing confines the program.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, Chain, DuplexStream};
use tokio::net::TcpListener;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::oneshot;

use super::job::Job;
use crate::launch::{Change, Confiner, ENDED, Launch};
use crate::thread_share::blocking;

/// How long the program gets to end by itself, once its stdin has closed.
const GRACE: Duration = Duration::from_secs(1);

/// A program in its job.
pub struct Supervised {
    /// The program's stdin.
    pub input: ChildStdin,
    /// Its stdout.
    pub output: ChildStdout,
    /// Its stderr, and then a line that says how it ended.
    pub errors: Chain<ChildStderr, DuplexStream>,
    /// None, as it is not confined.
    pub listeners: Vec<TcpListener>,
    /// Likewise.
    pub changes: Option<ChangeRequests>,
    /// Ends it.
    pub stopper: Stopper,
}

/// Has the program and all that it started ended, when it is dropped. They get a second.
pub struct Stopper {
    _running: oneshot::Sender<()>,
}

/// The changes that a confined program asks for. Windows has none.
pub enum ChangeRequests {}

impl Supervised {
    /// Starts the program, unless it is to be confined.
    pub async fn start(launch: &Launch) -> io::Result<Self> {
        if launch.confinement.is_some() {
            Confiner::of_this_system()?;
        }
        // std runs a `.cmd` file through cmd.exe, and quotes the arguments so that they stay text.
        let mut command = Command::new(&launch.program);
        command.args(&launch.arguments).current_dir(&launch.folder);
        command.env_clear().envs(launch.environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let job = Job::killing_on_close()?;
        let (child, job) = blocking(move || (job.spawn(&mut command), job)).await;
        let mut child = child?;

        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let ((_running, stopped), (last_line, report)) =
            (oneshot::channel(), tokio::io::duplex(256));
        tokio::spawn(watch(child, job, stopped, report));
        let (errors, stopper) = (errors.chain(last_line), Stopper { _running });
        Ok(Self { input, output, errors, listeners: Vec::new(), changes: None, stopper })
    }
}

async fn watch(
    mut child: Child,
    job: Job,
    stopped: oneshot::Receiver<()>,
    mut report: DuplexStream,
) {
    tokio::select! {
        Ok(status) = child.wait() => {
            let _ = report.write_all(format!("toolbay: {ENDED}, with {status}.\n").as_bytes()).await;
        }
        _ = stopped => drop(tokio::time::timeout(GRACE, child.wait()).await),
    }
    job.terminate();
}

impl ChangeRequests {
    /// The next change.
    pub async fn next(&mut self) -> Option<Change> {
        match *self {}
    }

    /// Decides on the last change.
    pub async fn answer(&mut self, _is_allowed: bool) {
        match *self {}
    }
}

/// Only Unix has a supervisor process.
pub fn supervise() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The error says that Windows cannot confine a program.
pub fn try_confinement(_with_writing: bool) -> io::Result<()> {
    Confiner::of_this_system().map(drop)
}
