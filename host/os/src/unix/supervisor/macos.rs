//! Confinement on macOS: `sandbox-exec` applies a Seatbelt profile, and then becomes the program.

use std::io;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use super::descriptors;
use crate::launch::{Confinement, seatbelt};

/// By its path, because the window's `PATH` may lead into a workspace.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(super) fn spawn_confined(command: Command, confinement: &Confinement) -> io::Result<Child> {
    for address in &confinement.listeners {
        descriptors::send(io::stdin(), TcpListener::bind(address)?)?;
    }
    let mut confined = Command::new(SANDBOX_EXEC);
    confined.arg("-p").arg(seatbelt::profile(confinement)).arg("--");
    confined.arg(command.get_program()).args(command.get_args()).process_group(0);
    confined.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    confined.current_dir(command.get_current_dir().unwrap_or("/".as_ref()));
    confined.spawn().map_err(|cause| {
        io::Error::other(format!(
            "this system cannot confine it ({SANDBOX_EXEC}: {cause}). If it has many files to \
             hide, grant it smaller folders. To run it with all of your own authority instead, set \
             confine = false in its table"
        ))
    })
}
