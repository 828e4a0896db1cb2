//! Where a home's daemon listens, and the locks that allow only one daemon for each home.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use anyhow::Context;
use toolbay_policy::Places;

use crate::os;

#[derive(Debug, Clone)]
pub(crate) struct Address {
    pub socket: PathBuf,
    run: PathBuf,
}

impl Address {
    /// Creates the folders, which only this user can enter.
    pub fn of(places: &Places) -> anyhow::Result<Self> {
        let secure = |folder: &std::path::Path| {
            os::secure_folder(folder).with_context(|| {
                format!("cannot use {}; set TOOLBAY_HOME to a folder of your own", folder.display())
            })
        };
        secure(&places.run)?;
        let run = os::canonical(&places.run)?;
        let mut socket = run.join("daemon.sock");
        if os::is_too_long_for_a_socket(&socket) {
            secure(&os::short_folder())?;
            let digest = toolbay_policy::digest(run.as_os_str().as_encoded_bytes());
            socket = os::short_folder().join(format!("{}.sock", &digest[..32]));
        }
        Ok(Self { socket, run })
    }

    pub fn connect(&self) -> Option<os::BlockingStream> {
        os::BlockingStream::connect(&self.socket).ok()
    }

    /// The file that a daemon keeps locked for as long as it runs.
    pub fn daemon_lock(&self) -> io::Result<File> {
        self.lock_file("daemon.lock")
    }

    /// The file that a client keeps locked while it starts a daemon.
    pub fn start_lock(&self) -> io::Result<File> {
        self.lock_file("start.lock")
    }

    fn lock_file(&self, name: &str) -> io::Result<File> {
        os::secure_folder(&self.run)?;
        File::options().create(true).truncate(false).write(true).open(self.run.join(name))
    }
}
