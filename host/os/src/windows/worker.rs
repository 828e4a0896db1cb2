//! Starting a worker, and its limits.

use std::io::{self, Cursor, Read, Write};
use std::os::windows::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, CREATE_NO_WINDOW, GetCurrentProcess, GetProcessTimes,
};

use super::job::Job;
use crate::environment::own_variables;

/// The exit code of a worker that has used up its processor time.
const OUT_OF_TIME: i32 = 152;
const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// A worker's stdin and stdout. A read from a pipe has no deadline, so a thread does the reading.
pub(crate) struct Channel {
    input: ChildStdin,
    output: Receiver<Vec<u8>>,
    unread: Cursor<Vec<u8>>,
    deadline: Duration,
}

/// A read from the channel waits no longer than `deadline`.
pub(crate) fn spawn(subcommand: &str, deadline: Duration) -> io::Result<(Child, Channel)> {
    let mut process = Command::new(std::env::current_exe()?)
        .arg(subcommand)
        .env_clear()
        .envs(own_variables(&[]))
        .creation_flags(CREATE_NO_WINDOW | BELOW_NORMAL_PRIORITY_CLASS)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let pipes = process.stdin.take().zip(process.stdout.take());
    let (input, mut pipe) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, output) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send(buffer[..length].to_vec()).is_ok()
        {}
    })?;
    Ok((process, Channel { input, output, unread: Cursor::default(), deadline }))
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = match self.output.recv_timeout(self.deadline) {
                Ok(bytes) => Cursor::new(bytes),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            };
        }
        self.unread.read(buffer)
    }
}

impl Write for Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn has_used_up_its_time(status: ExitStatus) -> bool {
    status.code() == Some(OUT_OF_TIME)
}

/// The limits of this process.
pub(crate) struct Limits {
    max_seconds: Arc<AtomicU64>,
    _job: Job,
}

impl Limits {
    pub fn apply(max_memory_bytes: u64) -> io::Result<Self> {
        let _job = Job::around_this_process(max_memory_bytes.try_into().unwrap_or(usize::MAX))?;
        let max_seconds = Arc::new(AtomicU64::new(u64::MAX));
        let limit = max_seconds.clone();
        // A job can limit the time too, but Windows looks at that only every few seconds.
        thread::Builder::new().spawn(move || {
            while used_seconds() < limit.load(Ordering::Relaxed) {
                thread::sleep(CHECK_INTERVAL);
            }
            std::process::exit(OUT_OF_TIME);
        })?;
        Ok(Self { max_seconds, _job })
    }

    /// Has the process ended once it has used this much more processor time.
    pub fn allow_seconds(&self, seconds: u64) {
        self.max_seconds.store(used_seconds() + 1 + seconds, Ordering::Relaxed);
    }
}

fn used_seconds() -> u64 {
    let [mut started, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: each result has a place.
    unsafe {
        GetProcessTimes(GetCurrentProcess(), &mut started, &mut ended, &mut kernel, &mut user)
    };
    let ticks =
        |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    (ticks(kernel) + ticks(user)) / 10_000_000
}
