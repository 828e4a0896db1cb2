//! Job objects, which hold a process and all that it starts.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::ptr::{from_ref, null};

use tokio::process::{Child, Command};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess, OpenThread, ResumeThread,
    THREAD_SUSPEND_RESUME,
};

use super::win32::{checked, owned};

pub(super) struct Job(OwnedHandle);

impl Job {
    /// Its processes outlive it.
    pub fn new() -> io::Result<Self> {
        // SAFETY: it gets neither attributes nor a name, and its handle is new.
        unsafe { owned(CreateJobObjectW(null(), null())) }.map(Self)
    }

    /// Its processes end when it is dropped, and when this process is killed.
    pub fn killing_on_close() -> io::Result<Self> {
        Self::limited(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, 0)
    }

    /// Puts this process into one that caps its memory, and lets it crash without a dialog.
    pub fn around_this_process(max_bytes: usize) -> io::Result<Self> {
        let flags = JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let job = Self::limited(flags, max_bytes)?;
        // SAFETY: it takes nothing, and returns a constant.
        job.assign(unsafe { GetCurrentProcess() }).map(|()| job)
    }

    fn limited(flags: u32, max_bytes: usize) -> io::Result<Self> {
        let (job, mut limits) = (Self::new()?, JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default());
        (limits.BasicLimitInformation.LimitFlags, limits.ProcessMemoryLimit) = (flags, max_bytes);
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the job is open, and the class names the type that is passed.
        checked(unsafe {
            SetInformationJobObject(job.0.as_raw_handle(), class, from_ref(&limits).cast(), size)
        })?;
        Ok(job)
    }

    /// Starts a child that runs only once it is in the job, so that none of its own can escape.
    /// This blocks.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        let (process, id) = child.raw_handle().zip(child.id()).ok_or(io::ErrorKind::NotFound)?;
        match self.assign(process).and_then(|()| resume(id)) {
            Ok(()) => Ok(child),
            Err(error) => child.start_kill().and(Err(error)),
        }
    }

    /// Ends all its processes.
    pub fn terminate(&self) {
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    fn assign(&self, process: RawHandle) -> io::Result<()> {
        // SAFETY: Windows checks both handles.
        checked(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }
}

/// Lets the one thread of a new process run. std keeps that thread's handle to itself.
fn resume(process: u32) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: both handles are new, and the entry says how large it is.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        checked(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != process {
            checked(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        checked((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}
