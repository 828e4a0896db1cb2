//! Building with cargo.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use serde_json::Value;

use super::toolchain::run;

const TARGET: &str = "wasm32-wasip2";

pub(super) fn compile(source: &Path) -> anyhow::Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(source).args(["build", "--release", "--target", TARGET]);
    let messages = run(
        cargo.arg("--message-format=json-render-diagnostics"),
        &format!("a plugin takes Rust from rustup, and `rustup target add {TARGET}`"),
    )?;
    let messages =
        serde_json::Deserializer::from_slice(&messages).into_iter::<Value>().map_while(Result::ok);
    let files = messages.flat_map(|mut message| {
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take()).unwrap_or_default()
    });
    files
        .filter(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .last()
        .context("cargo built no .wasm file; set crate-type = [\"cdylib\"] under [lib]")
}
