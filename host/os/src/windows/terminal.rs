//! The console of the person who runs a command.

use std::io::{self, IsTerminal, Stderr, Stdin};

/// Where a person's answers come from, and where questions go.
pub struct Terminal {
    /// What the person types.
    pub input: Stdin,
    /// What the person sees.
    pub output: Stderr,
}

impl Terminal {
    /// None unless stdin and stderr are a console. A pipe never counts: a program writes to it.
    pub fn of_this_process() -> Option<Self> {
        let (input, output) = (io::stdin(), io::stderr());
        (input.is_terminal() && output.is_terminal()).then_some(Self { input, output })
    }
}
