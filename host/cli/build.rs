//! Builds the shipped plugins as components, and lists them for embedding.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-wasip2";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The manifests come from the same code built natively, so that listing needs no compiling.
    let plugins = [
        ("git", toolbay_plugin_git::PLUGIN.manifest()),
        ("capsule", toolbay_plugin_capsule::PLUGIN.manifest()),
        ("k8s", toolbay_plugin_k8s::PLUGIN.manifest()),
        ("workbook", toolbay_plugin_workbook::PLUGIN.manifest()),
        ("memory", toolbay_plugin_memory::PLUGIN.manifest()),
        ("skills", toolbay_plugin_skills::PLUGIN.manifest()),
    ];

    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target_dir =
        env::var_os("TOOLBAY_PLUGIN_TARGET_DIR").map_or(out.join("plugins"), PathBuf::from);
    for source in ["plugins", "sdk", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&root).args(["build", "--locked", "--profile=plugin", "--target", TARGET]);
    cargo.arg("--target-dir").arg(&target_dir);
    cargo.args(plugins.iter().map(|(module, _)| format!("--package=toolbay-plugin-{module}")));
    // These are meant for the host's build, or come from clippy.
    for variable in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(variable);
    }
    if !cargo.status()?.success() {
        return Err(format!(
            "the plugins do not build; if the target is missing, run `rustup target add {TARGET}`"
        )
        .into());
    }

    let mut list = String::from("&[");
    for (module, manifest) in plugins {
        let file = format!("toolbay_plugin_{module}.wasm");
        let component = fs::read(target_dir.join(TARGET).join("plugin").join(&file))?;
        let digest = hex::encode(Sha256::digest(&component));
        fs::write(out.join(&file), component)?;
        list += &format!(
            "Shipped {{ module: {module:?}, component: include_bytes!({file:?}), digest: {digest:?}, manifest: {manifest:?} }},"
        );
    }
    fs::write(out.join("shipped.rs"), list + "]")?;
    Ok(())
}
