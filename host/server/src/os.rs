//! What this crate needs of Unix in particular.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
pub(crate) use std::os::unix::net::UnixStream as BlockingStream;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
pub(crate) use tokio::net::{UnixListener as Listener, UnixStream as Stream};
use tokio::signal::unix::{SignalKind, signal};
use toolbay_policy::paths::create_private_folder;

/// The longest socket path on every Unix: macOS allows 104 bytes with the final NUL.
pub(crate) const MAX_SOCKET_PATH: usize = 103;

/// Makes sure that a folder exists and that no other user can reach into it.
pub(crate) fn secure_folder(folder: &Path) -> io::Result<()> {
    create_private_folder(folder)?;
    // The link too, if it is one: in a shared folder, another user may have planted it.
    let metadata = folder.metadata()?;
    if [folder.symlink_metadata()?.uid(), metadata.uid()] != [geteuid().as_raw(); 2] {
        return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// A folder with a short path. Not `TMPDIR`, which differs between a user's programs.
pub(crate) fn short_folder() -> PathBuf {
    format!("/tmp/toolbay-{}", geteuid().as_raw()).into()
}

pub(crate) fn listen(path: &Path) -> io::Result<Listener> {
    let listener = Listener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Tells one file from another that has taken its name.
pub(crate) fn identity(path: &Path) -> Option<(u64, u64)> {
    path.symlink_metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

pub(crate) fn is_this_user(stream: &Stream) -> bool {
    stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw())
}

/// Leaves the session of whoever started this process: closing that window must not end it.
pub(crate) fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

/// The usual limit of 1024 open files is less than a few dozen calls may hold.
pub(crate) fn allow_more_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(20_000);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// Resolves when the process is asked to end.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
