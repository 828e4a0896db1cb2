//! Running the user's git.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use gix::bstr::BStr;
use tempfile::TempPath;
use toolbay_os::{Environment, ProcessGroup, blocking};

use crate::error::{Error, Result};
use crate::view::literal_pathspec;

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
pub(crate) struct Plan {
    pub commands: Vec<Git>,
    /// What to say of it, besides what git prints.
    pub summary: String,
    /// What to try if git fails. Git's own advice names options that no tool has.
    pub advice: Option<&'static str>,
    /// Overrides `submodule.recurse`, because a submodule may be pinned.
    pub spares_submodules: bool,
}

/// One run of git.
pub(crate) struct Git {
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
    /// Git compares each with every file, so they must be few.
    pub fn paths<'a>(
        self,
        paths: impl IntoIterator<Item = &'a BStr>,
        except: impl IntoIterator<Item = &'a BStr>,
    ) -> Self {
        let excluded = |path: &BStr| [b":(top,literal,exclude)", &**path].concat();
        let pathspecs = paths.into_iter().map(|path| literal_pathspec(path).into());
        let pathspecs = pathspecs.chain(except.into_iter().map(excluded));
        let input: Vec<u8> =
            pathspecs.flat_map(|pathspec| pathspec.into_iter().chain([0])).collect();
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
    async fn run(
        &self,
        options: &[&str],
        top: &Path,
        environment: &Environment,
    ) -> io::Result<(bool, String)> {
        let bytes = self.input.clone();
        let (input, output) = blocking(move || scratch_files(&bytes)).await?;

        let mut command = tokio::process::Command::new("git");
        command.args(options).args(&self.arguments).current_dir(top).stdin(input);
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

        Ok((status.success(), blocking(move || read_end(output)).await?))
    }
}

/// A command's input and output. Files rather than pipes: a hook may leave a process behind that
/// keeps a pipe open.
fn scratch_files(input: &[u8]) -> io::Result<(File, File)> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok((file, tempfile::tempfile()?))
}

fn read_end(mut output: File) -> io::Result<String> {
    let skipped = output.metadata()?.len().saturating_sub(KEPT_OUTPUT_BYTES);
    output.seek(SeekFrom::Start(skipped))?;
    let mut bytes = if skipped > 0 { b"[earlier output cut]\n".to_vec() } else { Vec::new() };
    output.take(KEPT_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

impl From<Git> for Plan {
    fn from(command: Git) -> Self {
        Self::new(vec![command], String::new())
    }
}

impl Plan {
    pub fn new(commands: Vec<Git>, summary: String) -> Self {
        Self { commands, summary, ..Self::default() }
    }

    pub fn saying(self, summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..self }
    }

    pub fn on_failure(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    pub async fn run(self, top: &Path, environment: &Environment) -> Result<String> {
        let mut said = Vec::new();
        let options: &[&str] =
            if self.spares_submodules { &["-c", "submodule.recurse=false"] } else { &[] };
        for command in &self.commands {
            let (succeeded, output) =
                command.run(options, top, environment).await.map_err(Error::NotRun)?;
            if !succeeded {
                return Err(Error::Failed {
                    command: command.arguments[0].display().to_string(),
                    output: self
                        .advice
                        .iter()
                        .fold(output, |output, advice| output + "\n" + advice),
                });
            }
            said.push(output);
        }
        said.push(self.summary);
        said.retain(|text| !text.is_empty());
        Ok(said.join("\n"))
    }
}
