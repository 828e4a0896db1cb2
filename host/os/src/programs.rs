//! Finding other programs, and the ones that each system has.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sys::files::is_executable;
use crate::system::{IS_WINDOWS, System};

/// What the names of Windows' programs end in, in the order in which it tries them.
pub(crate) const PROGRAM_ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// The name of Python. On Windows, `python3` only opens the Store.
pub const PYTHON: &str = if IS_WINDOWS { "python" } else { "python3" };
/// The folder of a virtual environment that has its programs.
pub const VENV_PROGRAMS: &str = if IS_WINDOWS { "Scripts" } else { "bin" };

/// The program that a path means, if there is one. On Windows, `npx` means `npx.cmd`. This blocks.
pub fn program_at(file: &Path) -> Option<PathBuf> {
    let endings = if IS_WINDOWS { &PROGRAM_ENDINGS[..] } else { &[] };
    let completed = endings.iter().map(|ending| file.with_added_extension(ending));
    [file.to_owned()].into_iter().chain(completed).find(|file| is_executable(file))
}

/// The same for a name, in the first of the folders that has one.
pub fn find_program(
    name: impl AsRef<Path>,
    folders: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Option<PathBuf> {
    folders.into_iter().find_map(|folder| program_at(&folder.as_ref().join(&name)))
}

/// What to give `Command::new` for a program, under a `PATH`. By itself, that finds no `npm.cmd`.
pub fn program_for(name: impl AsRef<Path>, path: Option<impl AsRef<OsStr>>) -> PathBuf {
    let found = path.filter(|_| IS_WINDOWS).and_then(|path| {
        find_program(&name, env::split_paths(&path).filter(|folder| folder.is_absolute()))
    });
    found.unwrap_or_else(|| name.as_ref().into())
}

/// Whether a command runs the program of this name, wherever that is.
pub fn is_program(command: impl AsRef<Path>, name: &str) -> bool {
    let command = command.as_ref();
    let is_on_windows = || {
        command.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name))
            && has_program_ending(command)
    };
    command.ends_with(name) || IS_WINDOWS && is_on_windows()
}

pub(crate) fn has_program_ending(file: &Path) -> bool {
    file.extension()
        .is_some_and(|end| PROGRAM_ENDINGS.iter().any(|it| end.eq_ignore_ascii_case(it)))
}

/// A command that shows the user a file or a URL, once that is added as an argument.
pub fn opener() -> Command {
    let (program, arguments): (_, &[&str]) = match System::THIS {
        System::Linux => ("xdg-open", &[]),
        System::MacOs => ("open", &[]),
        // Not `start`, whose shell would run what follows an `&` in a URL.
        System::Windows => ("rundll32", &["url.dll,FileProtocolHandler"]),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// A working folder that is in no workspace, and that nobody will want to remove.
pub fn neutral_folder() -> PathBuf {
    IS_WINDOWS.then(|| env::var_os("SYSTEMROOT")).flatten().unwrap_or("/".into()).into()
}
