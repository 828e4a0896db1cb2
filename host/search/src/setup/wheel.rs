//! ONNX Runtime's library, from Microsoft's Python package. pip knows the user's index and proxy.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;

use toolbay_os::PYTHON;

const MAX_BYTES: u64 = 256 << 20;

pub(super) fn download_library(version: &str, platform: &str, target: &Path) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let mut pip = Command::new(PYTHON);
    // One fixed wheel, whatever Python is installed. Nothing in it is run.
    pip.args([
        "-I",
        "-m",
        "pip",
        "download",
        "--disable-pip-version-check",
        "--no-deps",
        "--only-binary=:all:",
    ]);
    pip.args(["--python-version=3.12", "--platform", platform, &format!("onnxruntime=={version}")]);
    let status = pip.arg("--dest").arg(folder.path()).stdout(io::stderr()).status();
    if !status.as_ref().is_ok_and(|status| status.success()) {
        return Err(io::Error::other(format!(
            "`{PYTHON} -m pip download` failed; it needs Python with pip, and a network"
        )));
    }
    let wheel = fs::read_dir(&folder)?.next().ok_or(io::ErrorKind::NotFound)??;
    extract_library(&wheel.path(), target)
}

pub(super) fn extract_library(wheel: &Path, target: &Path) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    let start = format!("onnxruntime/capi/{}", super::LIBRARY);
    for number in 0..archive.len() {
        let entry = archive.by_index(number)?;
        if entry.name_raw().starts_with(start.as_bytes()) {
            return io::copy(&mut entry.take(MAX_BYTES), &mut File::create(target)?).map(drop);
        }
    }
    Err(io::Error::other(format!("{} has no library in it", wheel.display())))
}
