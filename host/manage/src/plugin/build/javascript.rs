//! Building with esbuild and componentize-js.

use std::path::{Path, PathBuf};
use std::process::Command;

use toolbay_os::program_for;
use toolbay_policy::Places;

use super::toolchain::{self, OnInstall, run};
use crate::embedded;

/// zod is for a plugin that has not installed its own.
const PACKAGES: [&str; 5] = [
    "@bytecodealliance/componentize-js@0.23.0",
    "@bytecodealliance/jco@1.42.0",
    "esbuild@0.25.12",
    "zod@4.6.7",
    "zod-to-json-schema@3.25.2",
];

/// `types` is the folder for the SDK's types.
pub(super) fn compile(
    file: &Path,
    types: &Path,
    stage: &Path,
    places: &Places,
    on_install: OnInstall<'_>,
) -> anyhow::Result<PathBuf> {
    let tools = toolchain::installed(places, &PACKAGES, on_install, |folder| {
        let mut npm = Command::new(program_for("npm", std::env::var_os("PATH")));
        npm.args(["install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"]);
        let advice = "a plugin in JavaScript takes Node.js 20 or later, with npm";
        run(npm.arg(folder).args(PACKAGES), advice).map(drop)
    })?;
    embedded::extract_sdk("wit", &stage.join("wit"))?;
    embedded::extract_sdk("js", stage)?;
    embedded::extract_types("js/toolbay", types)?;
    let mut node = Command::new("node");
    node.current_dir(stage).arg("build.mjs").args([file, &tools, types]);
    run(&mut node, "correct what it reports").map(|_| stage.join("built.wasm"))
}
