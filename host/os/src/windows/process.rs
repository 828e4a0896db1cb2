//! This process, and those that it starts.

use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::{io, process, thread};

use tokio::process::{Child, Command};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, STILL_ACTIVE, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentThread,
    GetExitCodeProcess, SetThreadPriority, THREAD_PRIORITY_LOWEST,
};

use super::job::Job;
use super::win32::open_process;
use crate::thread_share::blocking;

/// Windows gives the first thread an eighth of this.
const STACK_BYTES: usize = 8 << 20;

/// A child with a job of its own, which is ended if this is dropped while it runs.
pub struct ProcessGroup(pub Child, Job);

impl ProcessGroup {
    /// Starts the child, on a thread that may block.
    pub async fn spawn(mut command: Command) -> io::Result<Self> {
        blocking(move || Job::new().and_then(|job| Ok(Self(job.spawn(&mut command)?, job)))).await
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Tokio forgets the id once the child has ended.
        if self.0.id().is_some() {
            self.1.terminate();
        }
    }
}

/// Whether one of this user's processes has that id.
pub fn is_running(process: u32) -> bool {
    let mut code = 0;
    open_process(process).is_ok_and(|process| {
        // SAFETY: the process is open, and the result has a place.
        unsafe { GetExitCodeProcess(process.as_raw_handle(), &mut code) };
        code == STILL_ACTIVE.cast_unsigned()
    })
}

/// Starts a process that calls [`detach`], and that outlives this one.
pub fn spawn_daemon(command: &mut process::Command) -> io::Result<process::Child> {
    // It would inherit this process's pipes, and whoever reads those would never see their end.
    let streams =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for stream in streams {
        // SAFETY: Windows checks the handle. std gives other children copies that they inherit.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    // With no console at all, each program that it starts would open a window.
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // An IDE ends its job when its window closes. Some jobs let nothing leave.
    let free = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
    free.or_else(|_| command.creation_flags(flags).spawn())
}

/// Runs the program's work with a stack of the size that Unix gives its first thread.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let ended = started.expect("a new process can start a thread").join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Leaves the session of whoever started this process. Here, [`spawn_daemon`] has done that.
pub fn detach() -> io::Result<()> {
    Ok(())
}

/// Windows has no such limit.
pub fn allow_more_files() {}

/// Lets this thread give way to the user's own work.
pub fn lower_thread_priority() {
    // SAFETY: neither call takes a pointer.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_LOWEST) };
}

/// Resolves when the process is asked to end.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut stop, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
            _ = close.recv() => {}
        }
    })
}
