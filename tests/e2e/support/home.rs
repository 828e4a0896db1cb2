//! A user's machine in a temporary folder, with a daemon of its own.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, Once};

use toolbay_os::{HOME_VARIABLE, canonical, own_variables};

use super::{Client, Repo, Running, Value, eventually, kill, share, succeed, write};

/// The component of an example or test plugin, built on first use. Wine cannot run cargo, so
/// `make windows` builds them first, and sets `GUESTS_ARE_BUILT`.
pub fn guest(name: &str) -> PathBuf {
    static BUILD: Once = Once::new();
    let target = Path::new(env!("TOOLBAY_PLUGIN_TARGET_DIR"));
    BUILD.call_once(|| {
        if std::env::var_os("GUESTS_ARE_BUILT").is_some() {
            return;
        }
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(
            "build --quiet --profile=plugin --target=wasm32-wasip2 -p echo -p files -p issues -p probe -p crowd -p fixtures"
                .split(' '),
        );
        assert!(cargo.arg("--target-dir").arg(target).status().unwrap().success());
    });
    std::path::absolute(target.join(format!("wasm32-wasip2/plugin/{name}.wasm"))).unwrap()
}

/// The program under test. `make soak` names its release build.
pub fn program() -> String {
    std::env::var("TOOLBAY_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_toolbay").into())
}

/// The model, ONNX Runtime and the Python interpreter, which `make test` installs.
pub fn assets() -> PathBuf {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/assets");
    canonical(assets).expect("the model is not installed; `make test` does that")
}

/// The compiled plugins that the tests share.
fn compiled() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled")
}

pub struct Home {
    /// The user's home folder. Toolbay's own is `.toolbay` in it.
    pub root: PathBuf,
    pub toolbay: PathBuf,
    _folder: tempfile::TempDir,
}

impl Home {
    /// Shares compiled plugins with the other tests.
    pub fn new(config: &str) -> Self {
        // Otherwise every short test would start to compile the shipped plugins, and none would finish.
        static COMPILE: Once = Once::new();
        COMPILE.call_once(|| Self::sharing("").settle());
        Self::sharing(config)
    }

    fn sharing(config: &str) -> Self {
        let home = Self::cold(config);
        fs::create_dir_all(compiled()).unwrap();
        share(&compiled(), &home.folder(".toolbay/cache").join("plugins-v1"));
        home
    }

    pub fn with_model(self) -> Self {
        share(&assets(), &self.toolbay.join("assets"));
        self
    }

    /// With the Python interpreter, and without the model.
    pub fn with_python(self) -> Self {
        // Otherwise each test would compile it, and its first call would take half a minute.
        static INTERPRETER: LazyLock<PathBuf> = LazyLock::new(|| {
            let from = assets().display().to_string();
            let installed = Home::new("").json(&["setup", "--from", &from])["python"].take();
            let name = installed.as_str().expect("there is no interpreter; `make test` builds it");
            assets().join(Path::new(name).file_name().unwrap())
        });
        let link = self.folder(".toolbay/assets").join(INTERPRETER.file_name().unwrap());
        share(&INTERPRETER, &link);
        self
    }

    /// Has never compiled anything.
    pub fn cold(config: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = canonical(&folder).unwrap();
        write(
            root.join(".gitconfig"),
            "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
        );
        let home = Self { toolbay: root.join(".toolbay"), root, _folder: folder };
        home.configure(config);
        home
    }

    /// Writes config.toml. `{echo}`, `{probe}` and the like stand for that plugin's table.
    pub fn configure(&self, config: &str) {
        let mut config = config.to_owned();
        for name in ["echo", "files", "probe", "crowd", "fixtures"] {
            if config.contains(&format!("{{{name}}}")) {
                let table = format!("[plugins.{name}]\npath = '{}'", guest(name).display());
                config = config.replace(&format!("{{{name}}}"), &table);
            }
        }
        write(self.toolbay.join("config.toml"), config);
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        let folder = self.root.join(name);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    pub fn repo(&self, name: &str) -> Repo<'_> {
        Repo::init(self, self.folder(name))
    }

    /// A program with none of the real user's settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(own_variables(&["PATH"])).env("TZ", "UTC");
        command.env("HOME", &self.root).env(HOME_VARIABLE, &self.root);
        if cfg!(windows) {
            command.env("APPDATA", self.root.join(r"AppData\Roaming"));
            command.env("LOCALAPPDATA", self.root.join(r"AppData\Local"));
        }
        command.env("TOOLBAY_HOME", &self.toolbay).current_dir(&self.root);
        command
    }

    pub fn toolbay(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(program());
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.toolbay(arguments).output().unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.toolbay(arguments).arg("--json").output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        succeed(&mut self.toolbay(arguments))
    }

    /// The error of a command that must fail.
    #[track_caller]
    pub fn refused(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn config(&self) -> String {
        fs::read_to_string(self.toolbay.join("config.toml")).unwrap()
    }

    /// Starts a daemon that serves HTTP, and returns its URL.
    pub fn serve_http(&self) -> (String, Running) {
        let daemon = Running(
            self.toolbay(&["daemon", "run", "--http", "0"])
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap(),
        );
        eventually("the daemon runs", || self.daemon().is_some());
        (self.json(&["daemon", "status"])["http"].as_str().unwrap().into(), daemon)
    }

    pub fn serve(&self, workspace: impl AsRef<Path>) -> Command {
        let mut command = self.toolbay(&["serve", "--workspace"]);
        command.arg(workspace.as_ref());
        command
    }

    /// A window whose client has done the `initialize` handshake.
    pub fn window(&self, workspace: impl AsRef<Path>) -> Client {
        Client::start(self.serve(workspace)).initialize()
    }

    pub fn daemon(&self) -> Option<i32> {
        self.json(&["daemon", "status"])["pid"].as_i64().map(|pid| pid as i32)
    }

    pub fn kill_daemon(&self) {
        kill(self.daemon().unwrap());
    }

    /// Waits until every plugin has compiled, or failed to.
    pub fn settle(&self) {
        assert!(self.run(&["tools"]).status.success());
        // A debug build needs a minute of one core for the shipped ones.
        super::within(10 * super::PATIENCE, "the plugins are compiled", || {
            !self.json(&["daemon", "status"]).to_string().contains("compiling")
        });
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.toolbay.join("state/daemon.log")).unwrap()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.run(&["daemon", "stop"]);
        // There, it has had a copy of the shared folder.
        let own = self.toolbay.join("cache/plugins-v1");
        if cfg!(windows) && own.is_dir() {
            share(&own, &compiled());
        }
    }
}
