//! A second process of this program, for work that may crash, hang or take all memory.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;

use crate::sys::worker::{self as sys, Channel};

/// Why a worker gave no answer. It is of no further use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkerFault {
    /// It ended, or its answer was too long.
    Crashed,
    /// It used up its processor time, or was silent until the deadline.
    TimedOut,
}

/// A process that answers each line with one line. It is killed when this is dropped.
pub struct Worker {
    process: Child,
    stream: BufReader<Channel>,
}

impl Worker {
    /// Starts this program with a subcommand that calls [`serve_lines`], and waits until it is
    /// ready. It has no environment, and the priority of the calling thread. This blocks.
    pub fn start(subcommand: &str, deadline: Duration) -> io::Result<Self> {
        let (process, channel) = sys::spawn(subcommand, deadline)?;
        let mut worker = Self { process, stream: BufReader::new(channel) };
        worker.read_line(1).map(|_| worker)
    }

    /// Sends a line, without its newline, and returns an answer of at most `max_bytes`. This blocks.
    pub fn ask(&mut self, mut line: Vec<u8>, max_bytes: u64) -> Result<Vec<u8>, WorkerFault> {
        line.push(b'\n');
        let sent = self.stream.get_mut().write_all(&line);
        sent.and_then(|()| self.read_line(max_bytes)).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => WorkerFault::TimedOut,
            _ if self.end().is_ok_and(sys::has_used_up_its_time) => WorkerFault::TimedOut,
            _ => WorkerFault::Crashed,
        })
    }

    /// Returns how it has ended.
    fn end(&mut self) -> io::Result<ExitStatus> {
        let _ = self.process.kill();
        self.process.wait()
    }

    fn read_line(&mut self, max_bytes: u64) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.stream.by_ref().take(max_bytes).read_until(b'\n', &mut line)?;
        if line.pop() == Some(b'\n') { Ok(line) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// The worker's side: answers the lines on stdin, with a cap on its memory, and on the processor
/// time for each. Unlike a deadline, that does not run out because the machine is busy.
pub fn serve_lines(
    max_memory_bytes: u64,
    max_seconds: u64,
    mut answer: impl FnMut(&[u8]) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    let limits = sys::Limits::apply(max_memory_bytes)?;
    let (sender, lines) = mpsc::channel();
    // A thread of its own, so that a worker in an endless loop still ends when its daemon is killed.
    std::thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock().split(b'\n').map_while(Result::ok);
        let _ = input.try_for_each(|line| sender.send(line));
        std::process::exit(0);
    })?;
    let mut output = io::stdout().lock();
    output.write_all(b"\n")?;
    for line in lines {
        limits.allow_seconds(max_seconds);
        let mut answer = answer(&line)?;
        answer.push(b'\n');
        output.write_all(&answer)?;
    }
    Ok(())
}
