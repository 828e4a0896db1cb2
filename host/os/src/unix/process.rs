//! This process, and those that it starts.

use std::io;
use std::path::PathBuf;

use rustix::process::{
    Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit, test_kill_process,
};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

use crate::thread_share::blocking;

/// A child with its own process group, which is told to end if this is dropped while it runs.
pub struct ProcessGroup(pub Child);

impl ProcessGroup {
    /// Starts the child, on a thread that may block.
    pub async fn spawn(mut command: Command) -> io::Result<Self> {
        blocking(move || command.process_group(0).spawn().map(Self)).await
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Tokio forgets the id once the child is reaped, so it cannot name another process.
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // Not KILL: git removes its lock files on TERM.
            let _ = kill_process_group(leader, Signal::TERM);
        }
    }
}

/// Whether one of this user's processes has that id.
pub fn is_running(process: u32) -> bool {
    process
        .try_into()
        .ok()
        .and_then(Pid::from_raw)
        .is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// Starts a process that calls [`detach`], and that outlives this one.
pub fn spawn_daemon(command: &mut std::process::Command) -> io::Result<std::process::Child> {
    command.spawn()
}

/// Runs the program's work with a stack of the size that Unix gives its first thread.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    work()
}

/// Leaves the session of whoever started this process: closing that window must not end it.
pub fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

/// The usual limit of 1024 open files is less than a few dozen calls may hold.
pub fn allow_more_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(20_000);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// Lets this thread, and those that it starts, give way to the user's own work.
pub fn lower_thread_priority() {
    // Elsewhere, the same call would slow down the whole process.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::setpriority_process(None, 15);
    }
}

/// Resolves when the process is asked to end.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// On Linux, this path leads to the running program even after an upgrade has replaced its file.
pub(super) fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
