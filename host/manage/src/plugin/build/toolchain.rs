//! Installing a compiler, and running it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use toolbay_os::canonical;
use toolbay_policy::Places;

/// It is told the packages and the folder of a compiler that is about to be installed.
pub type OnInstall<'a> = &'a (dyn Fn(&[&str], &Path) + Sync);

/// A compiler's folder in the cache, installed on first use.
pub(super) fn installed(
    places: &Places,
    packages: &[&str],
    on_install: OnInstall<'_>,
    install: impl FnOnce(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<PathBuf> {
    let folder =
        places.cache.join("toolchains-v1").join(&toolbay_policy::digest(packages.concat())[..16]);
    fs::create_dir_all(&folder)?;
    // A virtual environment remembers the path that it was made under.
    let folder = canonical(folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    if !folder.join("installed").exists() {
        on_install(packages, &folder);
        install(&folder)?;
        File::create(folder.join("installed"))?;
    }
    Ok(folder)
}

/// Returns its output. Its errors go to the terminal.
pub(super) fn run(command: &mut Command, advice: &str) -> anyhow::Result<Vec<u8>> {
    let program =
        Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program}; {advice}"))?;
    ensure!(output.status.success(), "{program} failed; {advice}");
    Ok(output.stdout)
}
