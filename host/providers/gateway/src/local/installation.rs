//! The files that a server needs to run its own program, wherever that is installed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use toolbay_os::{is_executable, read_confined};
use toolbay_policy::{is_script, paths};

use super::program::{SearchPath, Shebang};

/// What belongs to a program in `PREFIX/bin`.
#[rustfmt::skip]
const PREFIX_PARTS: [&str; 11] = [
    "bin", "lib", "lib64", "libexec", "include", "ssl", "conf", "pyvenv.cfg", "conda-meta",
    "Cellar", "opt",
];
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
const PROJECT_FILES: [&str; 2] = ["package.json", "pyproject.toml"];
/// As in `PROJECT/src/package/server.py`.
const MAX_PROJECT_DEPTH: usize = 3;
const MAX_SIBLINGS: usize = 1000;

/// No path has a link in it.
#[derive(Default)]
pub(super) struct Installation {
    /// Programs and libraries.
    pub installed: BTreeSet<PathBuf>,
    /// The folders of scripts, which may hold the user's secrets too.
    pub projects: BTreeSet<PathBuf>,
    /// The links on the way to those, and their targets.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

/// Finds an installation. All of it blocks.
pub(super) struct Finder<'a> {
    found: Installation,
    visited: BTreeSet<PathBuf>,
    search_path: &'a SearchPath,
    workspace: Option<&'a Path>,
    home: Option<PathBuf>,
}

impl<'a> Finder<'a> {
    pub fn new(search_path: &'a SearchPath, workspace: Option<&'a Path>) -> Self {
        let home = std::env::home_dir().map(|home| paths::resolve(&home));
        Self {
            found: Installation::default(),
            visited: BTreeSet::new(),
            search_path,
            workspace,
            home,
        }
    }

    pub fn find(mut self, program: &Path, arguments: &[String]) -> Installation {
        self.add_file(program);
        let is_uv = program.ends_with("uv") || program.ends_with("uvx");
        if is_uv {
            self.add_from_path(["uv", "python3"]);
        }
        let before = [""].into_iter().chain(arguments.iter().map(String::as_str));
        for (before, argument) in before.zip(arguments) {
            let joined = argument.split_once('=').filter(|_| argument.starts_with("--"));
            let (option, path) = joined.unwrap_or((before, argument));
            let path = Path::new(path);
            if !path.is_absolute() {
                continue;
            }
            // Any other file or folder is data, which only a grant opens.
            if is_script(path) || is_executable(path) && Shebang::of(path).is_some() {
                self.add_file(path);
            } else if is_uv && ["--directory", "--project", "--from"].contains(&option) {
                self.add_project(&paths::resolve(path));
            }
            self.add_links(path);
        }
        self.found
    }

    fn add_file(&mut self, named: &Path) {
        let real = paths::resolve(named);
        // A clone could ship its script as a link to any file. A virtual environment's `python` is one.
        let leads_out =
            paths::spellings(named).any(|path| self.is_cloned(&path)) && !self.is_cloned(&real);
        if !real.is_file() || leads_out && !is_binary(&real) || !self.visited.insert(named.into()) {
            return;
        }
        self.add_links(named);
        // After a link, `..` leads elsewhere than it is spelled.
        for spelling in paths::spellings(named).filter(|path| paths::resolve(path) == real) {
            spelling.parent().map(paths::resolve).inspect(|folder| self.add_around(folder));
        }
        let shebang = Shebang::of(&real);
        let is_installed = self.found.installed.iter().any(|folder| real.starts_with(folder));
        if (shebang.is_some() || is_script(&real)) && (!is_installed || is_in_projects_bin(&real)) {
            self.add_beside_script(&real);
        }
        if real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python")) {
            self.home.clone().inspect(|home| self.add_as_it_is(home.join(".local/lib")));
        }
        // A wrapper script, or `sh -c`, most likely goes on to one of these.
        if SHELLS.iter().any(|shell| real.ends_with(shell)) {
            self.add_from_path(["node", "python3"]);
        }
        if let Some(Shebang { interpreter, looked_up }) = shebang {
            self.add_interpreter(&interpreter, &real);
            self.add_from_path(looked_up.as_deref());
        }
        self.found.installed.extend((!is_installed).then_some(real));
    }

    fn add_from_path<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        let search_path = self.search_path;
        for program in names.into_iter().filter_map(|name| search_path.find(name)) {
            self.add_file(&program);
        }
    }

    /// What a clone's file names may be anything, such as a key or a script with a password in it.
    fn add_interpreter(&mut self, interpreter: &Path, named_in: &Path) {
        let is_fit = if self.is_cloned(named_in) { is_binary } else { is_executable };
        if interpreter.is_absolute() && is_fit(interpreter) {
            self.add_file(interpreter);
        }
    }

    /// Adds what the programs in a folder were installed with.
    fn add_around(&mut self, folder: &Path) {
        let packages = folder.ancestors().filter(|above| above.ends_with("node_modules")).last();
        self.found.installed.extend(packages.map(Path::to_owned));
        let Some(prefix) = folder.parent() else { return };
        if folder.ends_with("shims") && self.is_apart(prefix) {
            self.found.installed.insert(prefix.into());
        }
        if !folder.ends_with("bin") {
            return;
        }
        if !self.is_apart(prefix) {
            let libraries = prefix.join("lib");
            let is_folder = libraries.symlink_metadata().is_ok_and(|it| it.is_dir());
            self.found
                .projects
                .extend((is_folder && prefix != "/" && prefix != "/usr").then_some(libraries));
            return;
        }
        // `~/.local/share` has the user's data.
        let shared = (!prefix.ends_with(".local")).then_some("share");
        for part in PREFIX_PARTS.into_iter().chain(shared) {
            self.add_as_it_is(prefix.join(part));
        }
        if let Ok(head) = read_confined(prefix, "pyvenv.cfg".as_ref(), 4096) {
            let settings = String::from_utf8_lossy(&head.bytes);
            if let Some(base) = settings.lines().find_map(|line| line.strip_prefix("home = ")) {
                self.add_interpreter(&Path::new(base).join("python3"), prefix);
            }
            // An editable install leaves the code in the project.
            if let Some(project) = prefix.parent() {
                self.add_project(project);
            }
        }
    }

    /// Adds a script's project. If it has none of its own, that is only the code beside it.
    fn add_beside_script(&mut self, script: &Path) {
        let folders = || script.ancestors().skip(1);
        folders().for_each(|folder| self.add_as_it_is(folder.join("node_modules")));
        if folders().take(MAX_PROJECT_DEPTH).any(|folder| self.add_project(folder)) {
            return;
        }
        let family = |file: &Path| {
            file.extension()
                .and_then(OsStr::to_str)
                .map(|end| end.trim_start_matches(['m', 'c']).to_owned())
        };
        let siblings = folders().take(1).flat_map(fs::read_dir).flatten().flatten();
        for sibling in
            siblings.take(MAX_SIBLINGS).filter(|it| it.file_type().is_ok_and(|it| !it.is_symlink()))
        {
            let path = sibling.path();
            if is_script(&path) && family(&path) == family(script) || path.ends_with("package.json")
            {
                self.found.installed.insert(path);
            } else if path.join("__init__.py").exists() && self.is_apart(&path) {
                self.found.projects.insert(path);
            }
        }
    }

    fn add_project(&mut self, folder: &Path) -> bool {
        let is_project = has_project_file(folder) && self.is_apart(folder);
        self.found.projects.extend(is_project.then(|| folder.to_owned()));
        is_project
    }

    /// A link stays a link, and opens nothing.
    fn add_as_it_is(&mut self, path: PathBuf) {
        match path.read_link() {
            Ok(target) => drop(self.found.links.insert(path, target)),
            Err(_) => self.found.installed.extend(path.exists().then_some(path)),
        }
    }

    fn add_links(&mut self, path: &Path) {
        for spelling in paths::spellings(path) {
            let links =
                spelling.ancestors().filter_map(|step| Some((step.into(), step.read_link().ok()?)));
            self.found.links.extend(links.last());
        }
    }

    /// Whether a folder holds neither the home folder nor the workspace.
    fn is_apart(&self, folder: &Path) -> bool {
        self.home.as_deref().into_iter().chain(self.workspace).all(|own| !own.starts_with(folder))
    }

    fn is_cloned(&self, path: &Path) -> bool {
        let is_project =
            |root: &&Path| !self.home.as_ref().is_some_and(|home| home.starts_with(root));
        self.workspace.filter(is_project).is_some_and(|root| path.starts_with(root))
    }
}

fn is_binary(file: &Path) -> bool {
    is_executable(file) && !is_script(&paths::resolve(file)) && Shebang::of(file).is_none()
}

fn has_project_file(folder: &Path) -> bool {
    PROJECT_FILES.iter().any(|file| folder.join(file).is_file())
}

/// As in `PROJECT/bin/cli.js`, which is no installed package.
fn is_in_projects_bin(script: &Path) -> bool {
    script.ancestors().nth(2).is_some_and(has_project_file)
        && !script.iter().any(|name| name == "node_modules")
}
