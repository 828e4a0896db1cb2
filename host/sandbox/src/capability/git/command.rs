//! Running the user's git.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::BStr;
use tempfile::TempPath;
use tokio::sync::OwnedMutexGuard;
use toolbay_os::{Environment, KeyedMutex};

use super::repo::literal_pathspec;
use super::{Checkout, Error, Result, fail};
use crate::os::ProcessGroup;

const KEPT_OUTPUT_BYTES: u64 = 8 << 10;

/// Variables that would point git at another repository, or change what a pathspec means.
const REDIRECTING: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];

/// The commands that carry out one operation, decided before any of them runs.
#[derive(Default)]
pub(super) struct Plan {
    pub commands: Vec<Git>,
    /// What to say of it, besides what git prints.
    pub summary: String,
}

/// One run of git.
pub(super) struct Git {
    arguments: Vec<OsString>,
    input: Vec<u8>,
    index: Option<Arc<TempPath>>,
}

impl Git {
    /// The fixed words of a command. A guest's text never goes here.
    pub fn new(words: &[&'static str]) -> Self {
        Self {
            arguments: words.iter().map(OsString::from).collect(),
            input: Vec::new(),
            index: None,
        }
    }

    /// Adds an argument that the caller has checked.
    pub fn argument(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn flag_if(self, condition: bool, flag: &'static str) -> Self {
        if condition { self.argument(flag) } else { self }
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Limits the command to paths. They travel on stdin, where no name is an option or too long.
    pub fn paths<'a>(self, paths: impl IntoIterator<Item = &'a BStr>) -> Self {
        let input: Vec<u8> = paths
            .into_iter()
            .flat_map(|path| Vec::from(literal_pathspec(path)).into_iter().chain([0]))
            .collect();
        self.argument("--pathspec-from-file=-").argument("--pathspec-file-nul").input(input)
    }

    /// The same for plumbing, which takes exact names.
    pub fn files(self, paths: Vec<&BStr>) -> Self {
        let input: Vec<u8> =
            paths.iter().flat_map(|path| path.iter().copied().chain([0])).collect();
        self.argument("-z").argument("--stdin").input(input)
    }

    /// Works on a stand-in for the index.
    pub fn index(self, index: Arc<TempPath>) -> Self {
        Self { index: Some(index), ..self }
    }

    /// Whether it succeeded, and the end of what it printed.
    async fn run(&self, top: &Path, environment: &Environment) -> io::Result<(bool, String)> {
        // Files rather than pipes: a hook may leave a process behind that keeps a pipe open.
        let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(&self.input)?;
        input.rewind()?;

        let mut command = tokio::process::Command::new("git");
        command.args(&self.arguments).current_dir(top).stdin(input);
        command.stdout(output.try_clone()?).stderr(output.try_clone()?);
        let inherited =
            environment.iter().filter(|(name, _)| !REDIRECTING.iter().any(|banned| name == banned));
        command.env_clear().envs(inherited.cloned());
        command.envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_EDITOR", ":"),
            ("GIT_SEQUENCE_EDITOR", ":"),
        ]);
        if let Some(index) = &self.index {
            command.env("GIT_INDEX_FILE", index.as_os_str());
        }
        let status = ProcessGroup::spawn(command).await?.0.wait().await?;

        let skipped = output.metadata()?.len().saturating_sub(KEPT_OUTPUT_BYTES);
        output.seek(SeekFrom::Start(skipped))?;
        let mut bytes = if skipped > 0 { b"[earlier output cut]\n".to_vec() } else { Vec::new() };
        output.take(KEPT_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok((status.success(), String::from_utf8_lossy(&bytes).trim().to_owned()))
    }
}

impl From<Git> for Plan {
    fn from(command: Git) -> Self {
        Self { commands: vec![command], summary: String::new() }
    }
}

impl Plan {
    pub fn saying(self, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..self }
    }

    pub async fn run(self, top: &Path, environment: &Environment) -> Result<String> {
        let mut said = Vec::new();
        for command in &self.commands {
            let ran = command.run(top, environment).await;
            let (succeeded, output) = ran.map_err(|error| {
                Error::Failed(format!("git cannot be run: {error}. Is it on the IDE's PATH?"))
            })?;
            if !succeeded {
                fail!(
                    "git {} failed. git_status shows the state that it left.\n{output}",
                    command.arguments[0].display()
                );
            }
            said.push(output);
        }
        said.push(self.summary);
        said.retain(|text| !text.is_empty());
        Ok(said.join("\n"))
    }
}

/// Waits until no other call changes this checkout. Git itself would fail on the index's lock.
pub(super) async fn take_turn(checkout: &Checkout) -> OwnedMutexGuard<()> {
    static LOCKS: KeyedMutex<PathBuf> = KeyedMutex::new();
    LOCKS.lock(checkout.git_folder.clone()).await
}
