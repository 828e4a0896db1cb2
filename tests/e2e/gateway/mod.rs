//! Other MCP servers behind the gate. The server is `tests/servers/probe.py`; the real ones are
//! tested from Python.

mod adopting;
mod calls;
mod commands;
#[cfg(target_os = "linux")]
mod confined;
mod lifetime;
mod pins;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::*;

/// Where the system cannot confine, the tests of `confined` and `adopting` are skipped.
static CAN_CONFINE: LazyLock<bool> = LazyLock::new(|| {
    let unshare = Command::new("unshare").args(["-Urnpf", "--mount-proc", "true"]).output();
    unshare.is_ok_and(|output| output.status.success())
});

/// The interpreter itself, and no version manager's shim for it.
static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let real = "import os, sys; print(os.path.realpath(sys.executable), end='')";
    succeed(Command::new("python3").args(["-c", real]))
});

impl Home {
    /// With the server `probe`, which the developer has.
    fn with_probe(table: &str, persona: &str) -> Self {
        let home = Self::new("");
        home.configure_probe(table, persona);
        home
    }

    /// `table` has more keys for `[servers.probe]`, and `persona` for `[personas.developer]`.
    fn configure_probe(&self, table: &str, persona: &str) {
        let table = format!("{}\n{table}", self.probe_table("probe", !table.contains("confine")));
        self.configure(&format!(
            "{table}\n[personas.developer]\nadd_modules = ['probe']\n{persona}"
        ));
    }

    fn probe_table(&self, name: &str, sets_confine: bool) -> String {
        let confine = if sets_confine && !*CAN_CONFINE { "confine = false" } else { "" };
        format!(
            "[servers.{name}]\ncommand = '{}'\nargs = ['{}']\n{confine}",
            *PYTHON,
            self.probe().display()
        )
    }

    /// A copy of its own, by which its processes are known.
    fn probe(&self) -> PathBuf {
        let copy = self.folder("servers").join("probe.py");
        if !copy.exists() {
            fs::copy(checkout().join("tests/servers/probe.py"), &copy).unwrap();
        }
        copy
    }

    /// How many processes have the probe's path in their command line.
    fn probes(&self) -> usize {
        let path = self.probe().display().to_string();
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let lines = processes.filter_map(|process| fs::read(process.path().join("cmdline")).ok());
        lines.filter(|line| String::from_utf8_lossy(line).contains(&path)).count()
    }

    fn probe_log(&self) -> String {
        self.ok(&["server", "logs", "probe"])
    }
}

impl Client {
    /// Has the probe run Python, which sets `result`.
    #[track_caller]
    fn python(&mut self, code: &str) -> Reply {
        self.call("probe_run", json!({"code": code}))
    }

    #[track_caller]
    fn value_of(&mut self, expression: &str) -> String {
        self.python(&format!("result = {expression}")).ok().text()
    }

    #[track_caller]
    fn echo(&mut self) {
        assert_eq!(self.call("probe_echo", json!({"text": "hello"})).ok().text(), "hello");
    }
}
