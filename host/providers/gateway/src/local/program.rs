//! Finding a server's program. Nothing in a workspace has a say in that.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toolbay_os::{
    Environment, blocking, find_program, neutral_folder, read_confined, secret_program, variable,
};
use toolbay_policy::paths;

/// Their shims need the user's home folder, so they are asked which program a shim stands for.
const VERSION_MANAGERS: [&str; 3] = ["asdf", "mise", "volta"];
const MANAGER_TIMEOUT: Duration = Duration::from_secs(10);

/// A window's `PATH`, without the folders of its workspace.
#[derive(Clone)]
pub(super) struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    /// This blocks.
    pub fn of(environment: &Environment, workspace: Option<&Path>) -> Self {
        // A window on the home folder has the user's own programs in it.
        let home = env::home_dir().map(|home| paths::resolve(&home));
        let workspace = workspace.filter(|root| !home.is_some_and(|home| home.starts_with(root)));
        let is_trusted = |folder: &PathBuf| {
            let is_inside = |root| paths::spellings(folder).any(|path| path.starts_with(root));
            folder.is_absolute() && !workspace.is_some_and(is_inside)
        };
        let path = variable(environment, "PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin");
        Self(env::split_paths(path).filter(is_trusted).collect())
    }

    /// This blocks.
    pub fn find(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        find_program(name, &self.0)
    }

    /// Puts a program's folder first, for the programs that were installed with it.
    pub fn prefer_folder_of(&mut self, program: &Path) {
        self.0.splice(..0, program.parent().map(Path::to_owned));
    }

    pub fn to_variable(&self) -> OsString {
        env::join_paths(&self.0).unwrap_or_default()
    }
}

/// A script's first line.
pub(super) struct Shebang {
    pub interpreter: PathBuf,
    /// The name that `env` looks up, as in `#!/usr/bin/env -S node --flag`.
    pub looked_up: Option<String>,
}

impl Shebang {
    /// This blocks.
    pub fn of(file: &Path) -> Option<Self> {
        let real = paths::resolve(file);
        let head = read_confined(real.parent()?, real.file_name()?.as_ref(), 512).ok()?.bytes;
        let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        let line = String::from_utf8_lossy(line);
        let mut programs =
            line.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
        let interpreter = PathBuf::from(programs.next()?);
        let is_name = |name: &&str| interpreter.ends_with("env") && !name.contains('/');
        Some(Self { looked_up: programs.next().filter(is_name).map(Into::into), interpreter })
    }
}

/// The program behind a version manager's shim. Any other program stays as it is.
pub(super) async fn behind_shim(
    program: PathBuf,
    search_path: &SearchPath,
    environment: &Environment,
) -> PathBuf {
    let root = program.ancestors().nth(2).and_then(Path::file_name).and_then(|name| name.to_str());
    let name = VERSION_MANAGERS
        .into_iter()
        .find(|name| root.is_some_and(|root| root.trim_start_matches('.') == *name));
    let (Some(name), Some(shim), search_path) = (name, program.file_name(), search_path.clone())
    else {
        return program;
    };
    let Some(manager) = blocking(move || search_path.find(name)).await else { return program };
    let mut which = secret_program::command(environment, &manager.to_string_lossy());
    // The user's default version, which no workspace chooses.
    which.arg("which").arg(shim).current_dir(env::home_dir().unwrap_or_else(neutral_folder));
    let found = secret_program::secret_from(which, MANAGER_TIMEOUT).await.unwrap_or_default();
    Some(PathBuf::from(found.trim())).filter(|found| found.is_absolute()).unwrap_or(program)
}
