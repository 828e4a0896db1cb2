//! An entry's command line, made independent of the folder that the IDE has run it in.

use std::path::{Path, is_separator};

use anyhow::ensure;
use toolbay_os::{is_program, is_rooted, slashed_lossy};
use toolbay_policy::paths;
use toolbay_provider_gateway::WORKSPACE_FOLDER;

/// These options name the folder of the server's own program.
pub(super) const PROGRAM_OPTIONS: [&str; 3] = ["--directory", "--project", "--from"];

pub(super) struct CommandLine {
    /// The program, and its arguments.
    words: Vec<String>,
    /// Where the IDE has run it: a path, or a placeholder.
    folder: String,
}

impl CommandLine {
    pub fn new(command: String, arguments: impl Iterator<Item = String>, folder: String) -> Self {
        // Cursor takes a whole command line.
        // On Windows, a backslash in it escapes nothing.
        let split = shlex::split(&slashed_lossy(command.as_ref()));
        let split = split.filter(|line| line.len() > 1 && !Path::new(&command).exists());
        let words = split.unwrap_or(vec![command]).into_iter().chain(arguments).collect();
        Self { words, folder }
    }

    pub fn starts_a_container(&self) -> bool {
        self.runs("docker") || self.runs("podman")
    }

    /// `uv run` takes its dependencies from the project that it starts in.
    pub fn name_uv_project(&mut self, workspace: Option<&Path>) -> anyhow::Result<()> {
        let names_project = |word: &String| PROGRAM_OPTIONS.iter().any(|it| word.starts_with(it));
        let folder = Path::new(&self.folder);
        if self.runs("uv")
            && self.words.iter().any(|word| word == "run")
            && !self.words.iter().any(names_project)
            && folder.join("pyproject.toml").is_file()
        {
            ensure!(
                workspace != Some(folder),
                "uv would run it in the workspace's own project. Give that project's \
                 .venv/bin/python as its command, and adopt again"
            );
            self.words.splice(1..1, ["--directory".into(), self.folder.clone()]);
        }
        Ok(())
    }

    pub fn can_start_anywhere(&self) -> bool {
        let names_own_code = |word: &String| {
            is_rooted(word) || word.starts_with(WORKSPACE_FOLDER) || self.anchor(word) != *word
        };
        self.words.len() == 1
            || self.runs("npx")
            || self.runs("uvx")
            || self.starts_a_container()
            || self.words[1..].iter().any(names_own_code)
    }

    /// Its words, with each relative path made whole.
    pub fn anchored(&self) -> Vec<String> {
        let anchor = |(position, word): (usize, &String)| match position > 0
            || word.contains(is_separator)
        {
            true => self.anchor(word),
            false => word.clone(),
        };
        self.words.iter().enumerate().map(anchor).collect()
    }

    fn runs(&self, program: &str) -> bool {
        is_program(&self.words[0], program)
    }

    fn anchor(&self, word: &str) -> String {
        let folder = &self.folder;
        let (is_real, word_path) = (Path::new(folder).is_absolute(), Path::new(word));
        let is_relative = word != ".."
            && [".", ".."].iter().any(|dots| word_path.starts_with(dots))
            || !is_rooted(word)
                && !word.starts_with(['$', '-'])
                && is_real
                && Path::new(folder).join(word).is_file();
        match is_relative {
            true if is_real => paths::expand(word.as_ref(), folder.as_ref()).display().to_string(),
            true if word == "." => folder.clone(),
            true => format!("{folder}/{}", word.trim_start_matches("./")),
            false => word.into(),
        }
    }
}
