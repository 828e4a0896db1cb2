//! Confinement on Linux: namespaces for all that a program sees, and Landlock with a broker for the
//! names that it must not make.

mod broker;
mod mounts;
mod namespaces;
mod seccomp;

use std::io;
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use super::descriptors;
use crate::launch::Confinement;

/// Confines this process, and starts the program in it. The call returns in a new process, the
/// first of the sandbox: when that ends, the kernel ends all the others.
pub(super) fn spawn_confined(mut command: Command, confinement: &Confinement) -> io::Result<Child> {
    namespaces::enter().map_err(lacking(USER_NAMESPACES))?;
    mounts::replace_root(&confinement.mounts).map_err(lacking(MOUNTS))?;
    for address in &confinement.listeners {
        descriptors::send(io::stdin(), TcpListener::bind(address)?)?;
    }
    namespaces::drop_privileges()?;
    let Some(free_folders) = &confinement.free_folders else { return command.spawn() };
    let (ours, theirs) = UnixStream::pair()?;
    descriptors::send(io::stdin(), theirs)?;
    broker::spawn_brokered(command, free_folders, ours).map_err(lacking(LANDLOCK))?
}

const USER_NAMESPACES: &str = "Hiding files and the network takes user namespaces. Allow them: with \
    the sysctl user.max_user_namespaces, in the container's settings, or on Ubuntu with an AppArmor \
    profile for toolbay, as docs/servers.md shows";
const MOUNTS: &str = "Hiding files takes Linux 5.12, and the right to mount in a user namespace. A \
    container may withhold that, and so does Ubuntu without an AppArmor profile for toolbay, which \
    docs/servers.md shows";
const LANDLOCK: &str = "A grant with `write` takes Linux 5.19 with Landlock and seccomp, to keep the \
    server from making hooks and IDE settings. Switch Landlock on, or take `write` out of the grant";

fn lacking(advice: &str) -> impl Fn(io::Error) -> io::Error {
    move |cause| {
        io::Error::other(format!(
            "this system cannot confine it ({cause}). {advice}. To run it with all of your own \
             authority instead, set confine = false in its table"
        ))
    }
}
