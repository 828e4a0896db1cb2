//! Building with componentize-py.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use toolbay_os::{PYTHON, VENV_PROGRAMS};
use toolbay_policy::Places;

use super::toolchain::{self, OnInstall, run};
use crate::embedded;

/// The compiler, and then the libraries that every plugin can import.
pub(crate) const PACKAGES: [&str; 3] =
    ["componentize-py==0.25.1", "PyYAML==6.0.5", "tzdata==2026.6"];

/// componentize-py, with the SDK in a folder for one build.
pub(crate) struct Compiler<'a> {
    tools: PathBuf,
    stage: &'a Path,
}

/// The virtual environment that has a plugin's packages.
pub(super) fn environment_of(source: &Path) -> Option<PathBuf> {
    let own = Some(source.join(".venv")).filter(|folder| folder.is_dir());
    own.or_else(|| std::env::var_os("VIRTUAL_ENV").map(PathBuf::from))
}

impl<'a> Compiler<'a> {
    pub fn install(
        stage: &'a Path,
        places: &Places,
        on_install: OnInstall<'_>,
    ) -> anyhow::Result<Self> {
        let tools = toolchain::installed(places, &PACKAGES, on_install, |folder| {
            let advice = "building takes python3 with venv and pip, and a network";
            run(Command::new(PYTHON).args(["-m", "venv"]).arg(folder), advice)?;
            let pip = || {
                let mut pip = Command::new(folder.join(VENV_PROGRAMS).join("pip"));
                pip.args(["install", "--quiet", "--disable-pip-version-check"]);
                pip
            };
            let [compiler, libraries @ ..] = PACKAGES;
            run(pip().arg(compiler), advice)?;
            let into = folder.join("libraries");
            run(pip().args(["--upgrade", "--target"]).arg(into).args(libraries), advice).map(drop)
        })?;
        embedded::extract_sdk("wit", &stage.join("wit"))?;
        embedded::extract_sdk("python", stage)?;
        Ok(Self { tools, stage })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.tools.join(VENV_PROGRAMS).join("componentize-py"));
        command.current_dir(self.stage).args(["--quiet", "-d", "wit", "-w", "full-plugin"]);
        command
    }

    pub(super) fn write_types(&self, folder: &Path) -> anyhow::Result<()> {
        embedded::extract_types("python/toolbay", folder)?;
        run(self.command().arg("bindings").arg(folder), "the SDK's types were not written")
            .map(drop)
    }

    /// Without an environment, only the folder's own packages and the pinned libraries are found.
    pub fn compile(&self, source: &Path, environment: Option<&Path>) -> anyhow::Result<PathBuf> {
        let mut command = self.command();
        command.args(["componentize", "-o", "built.wasm", "-p", ".", "-p"]).arg(source);
        command.arg("-p").arg(self.tools.join("libraries")).arg("toolbay_exports");
        command.env("VIRTUAL_ENV", environment.unwrap_or(&self.tools)).stdin(Stdio::null());
        let output = command.output().context("cannot run componentize-py")?;
        ensure!(
            output.status.success(),
            "{}",
            mistake_in(&String::from_utf8_lossy(&output.stderr))
        );
        Ok(self.stage.join("built.wasm"))
    }
}

/// componentize-py wraps the SDK's message in two tracebacks, and then repeats it.
fn mistake_in(report: &str) -> &str {
    let message = report.split_once(".BuildError: ").map_or(report, |(_, message)| message);
    message.split_once("\nCaused by:").map_or(message, |(first, _)| first).trim()
}
