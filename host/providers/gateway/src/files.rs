//! Where a server's files are. No grant reaches any of them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toolbay_policy::{Places, digest};
use toolbay_store::LogFile;

const LOG_BYTES: u64 = 1 << 20;

/// What toolbay keeps about one server.
#[derive(Clone)]
pub struct ServerFiles {
    state: PathBuf,
    data: PathBuf,
}

impl ServerFiles {
    /// `server` must be a name that the configuration accepts.
    pub fn of(places: &Places, server: &str) -> Self {
        // No module's name starts with a dot.
        let data = places.data.join(".servers").join(server);
        Self { state: places.state.join("servers").join(server), data }
    }

    /// What its processes have printed, and what they were refused.
    pub fn log(&self) -> LogFile {
        LogFile::new(self.state.join("log"), LOG_BYTES)
    }

    /// Where its private folders are, one for each workspace.
    pub fn data(&self) -> &Path {
        &self.data
    }

    /// Deletes its definitions, its sign-in and its log. What it has stored itself stays.
    pub fn forget(&self) -> io::Result<()> {
        // A process that has not stopped yet may write a batch of its log in the midst of it.
        let remove = || fs::remove_dir_all(&self.state);
        match remove().or_else(|_| remove()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    pub(crate) fn definitions(&self) -> PathBuf {
        self.state.join("definitions.json")
    }

    pub(crate) fn sign_in(&self) -> PathBuf {
        self.state.join("sign-in.json")
    }

    pub(crate) fn of_workspace(&self, workspace: &str) -> PathBuf {
        self.data.join(&digest(workspace)[..16])
    }
}
