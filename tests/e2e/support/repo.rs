//! Real repositories, made and questioned with the git CLI.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Home, make_executable, write};

pub struct Repo<'a> {
    home: &'a Home,
    pub path: PathBuf,
    /// Each command runs an hour after the last, so that history has a definite order.
    clock: Cell<u64>,
}

impl<'a> Repo<'a> {
    pub fn init(home: &'a Home, path: PathBuf) -> Self {
        let repo = Self::at(home, path);
        repo.git("init --quiet");
        repo
    }

    pub fn at(home: &'a Home, path: PathBuf) -> Self {
        Self { home, path, clock: Cell::new(1_700_000_000) }
    }

    pub fn command(&self) -> Command {
        self.clock.set(self.clock.get() + 3600);
        let date = format!("{} +0100", self.clock.get());
        let mut command = self.home.command("git");
        command
            .current_dir(&self.path)
            .env("GIT_AUTHOR_DATE", &date)
            .env("GIT_COMMITTER_DATE", &date);
        command.args(["-c", "protocol.file.allow=always"]);
        command
    }

    /// Runs git with words that spaces separate.
    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        self.run(&words.split_whitespace().collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned()
    }

    #[track_caller]
    pub fn lines(&self, words: &str) -> Vec<String> {
        self.git(words).lines().map(str::to_owned).collect()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        write(self.path.join(path), content);
    }

    pub fn script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        make_executable(self.path.join(path));
    }

    /// Writes files, commits everything, and returns the hash.
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.git("add --all");
        self.run(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git("rev-parse HEAD")
    }
}

impl AsRef<Path> for Repo<'_> {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}
