//! Starting a worker, and its limits.

use std::io;
use std::os::fd::OwnedFd;
pub(crate) use std::os::unix::net::UnixStream as Channel;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::process::own_program;

/// The channel is the worker's stdin and stdout, and waits no longer than `deadline`.
pub(crate) fn spawn(subcommand: &str, deadline: Duration) -> io::Result<(Child, Channel)> {
    let (ours, theirs) = Channel::pair()?;
    ours.set_read_timeout(Some(deadline))?;
    ours.set_write_timeout(Some(deadline))?;
    let process = Command::new(own_program()?)
        .arg0("toolbay")
        .arg(subcommand)
        .env_clear()
        .stdin(OwnedFd::from(theirs.try_clone()?))
        .stdout(OwnedFd::from(theirs))
        .stderr(Stdio::null())
        .spawn()?;
    Ok((process, ours))
}

pub(crate) fn has_used_up_its_time(status: ExitStatus) -> bool {
    status.signal() == Some(Signal::XCPU.as_raw())
}

/// The limits of this process.
pub(crate) struct Limits;

impl Limits {
    /// macOS does not hold a process to its limit of memory. There, its time bounds what it takes.
    pub fn apply(max_memory_bytes: u64) -> io::Result<Self> {
        for (resource, limit) in [(Resource::Data, max_memory_bytes), (Resource::Core, 0)] {
            // It fails where a lower limit applies already.
            let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
        }
        Ok(Self)
    }

    /// Has the process ended once it has used this much more processor time.
    pub fn allow_seconds(&self, seconds: u64) {
        let used = clock_gettime(ClockId::ProcessCPUTime).tv_sec.cast_unsigned() + 1;
        let limit = Rlimit { current: Some(used + seconds), ..getrlimit(Resource::Cpu) };
        let _ = setrlimit(Resource::Cpu, limit);
    }
}
