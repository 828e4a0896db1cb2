//! Finding out whether this system can confine a program.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use super::supervised::supervisor_command;
use crate::launch::{Confinement, ENDED, Launch, Mount};

/// Confines a program that does nothing. The error says what the system lacks. This blocks.
pub fn try_confinement(with_writing: bool) -> io::Result<()> {
    let mounts = vec![("/".into(), Mount::ReadOnly), ("/proc".into(), Mount::Processes)];
    let free_folders = with_writing.then(Vec::new);
    let launch = Launch {
        program: "/bin/sh".into(),
        arguments: vec!["-c".into(), ":".into()],
        environment: Vec::new(),
        folder: "/".into(),
        confinement: Some(Confinement { mounts, free_folders, ..Confinement::default() }),
    };
    let (mut ours, theirs) = UnixStream::pair()?;
    writeln!(ours, "{}", serde_json::to_string(&launch)?)?;
    let errors = supervisor_command(theirs)?.output()?.stderr;
    let errors = String::from_utf8_lossy(&errors);
    match errors.trim().trim_start_matches("toolbay: ") {
        ended if ended.starts_with(ENDED) => Ok(()),
        reason => Err(io::Error::other(reason)),
    }
}
