//! What the tests need of the system.

use std::path::Path;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    pub use std::os::unix::fs::symlink;

    use rustix::process::{Pid, Signal, kill_process};

    use super::Path;

    pub fn make_executable(file: impl AsRef<Path>) {
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn kill(process: i32) {
        kill_process(Pid::from_raw(process).unwrap(), Signal::KILL).unwrap();
    }

    /// Has a file or a folder's files appear at another path too.
    pub fn share(original: &Path, link: &Path) {
        symlink(original, link).unwrap();
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    use std::process::Command;
    use std::{fs, io};

    use super::Path;

    /// It takes Developer Mode. Wine makes nothing.
    pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
        match link.as_ref().with_file_name(target.as_ref()).is_dir() {
            true => symlink_dir(target, link),
            false => symlink_file(target, link),
        }
    }

    pub fn make_executable(_file: impl AsRef<Path>) {}

    pub fn kill(process: i32) {
        crate::support::succeed(Command::new("taskkill").args([
            "/F",
            "/PID",
            &process.to_string(),
        ]));
    }

    /// Has a file or a folder's present files appear at another path too.
    pub fn share(original: &Path, link: &Path) {
        if original.is_dir() {
            fs::create_dir_all(link).unwrap();
            for entry in fs::read_dir(original).unwrap().map(Result::unwrap) {
                share(&entry.path(), &link.join(entry.file_name()));
            }
        } else if !link.exists() {
            // Under another name first, because other tests may look at any moment.
            let copy = tempfile::NamedTempFile::new_in(link.parent().unwrap()).unwrap();
            let copy = copy.into_temp_path();
            let _ = fs::copy(original, &copy).map(|_| copy.persist_noclobber(link));
        }
    }
}
