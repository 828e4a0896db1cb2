//! The terminal of the person who runs a command.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};

/// Where a person's answers come from, and where questions go.
pub struct Terminal {
    /// What the person types.
    pub input: File,
    /// What the person sees.
    pub output: File,
}

impl Terminal {
    /// None unless stdin or stderr is a terminal. A pipe never counts: a program writes to it.
    pub fn of_this_process() -> Option<Self> {
        let if_terminal = |stream: BorrowedFd<'_>| {
            Some(stream).filter(IsTerminal::is_terminal)?.try_clone_to_owned().ok().map(File::from)
        };
        // A terminal is open for both reading and writing, whichever stream it is.
        let input =
            if_terminal(io::stdin().as_fd()).or_else(|| if_terminal(io::stderr().as_fd()))?;
        let output = if_terminal(io::stderr().as_fd()).or_else(|| input.try_clone().ok())?;
        Some(Self { input, output })
    }
}
