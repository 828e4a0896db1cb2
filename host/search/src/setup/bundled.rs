//! What lies beside the program when it was installed from its Python wheel.

use std::path::{Path, PathBuf};

use toolbay_policy::Places;

fn entries(folder: &Path, start: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_string_lossy().starts_with(start))
        .map(|entry| entry.path())
}

pub(super) fn model(name: &str) -> Option<PathBuf> {
    Some(Places::bundled_assets()?.join(name)).filter(|folder| folder.is_dir())
}

/// The library of the `onnxruntime` package, which the wheel depends on.
pub(super) fn runtime() -> Option<PathBuf> {
    let assets = Places::bundled_assets()?;
    let prefix = assets.parent()?.parent()?;
    let pythons =
        ["lib", "lib64"].into_iter().flat_map(|folder| entries(&prefix.join(folder), "python3"));
    // Windows has no folder for Python's version.
    let mut pythons = pythons.chain([prefix.join("Lib")]);
    let package = "site-packages/onnxruntime/capi";
    pythons.find_map(|python| entries(&python.join(package), super::LIBRARY).next())
}
