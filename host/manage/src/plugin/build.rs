//! Building a plugin's folder into a component, with its language's own compiler.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use serde_json::Value;
use toolbay_policy::Places;
use toolbay_policy::paths::replace;

use super::new::{SDK, write};

const TARGET: &str = "wasm32-wasip2";
const PYTHON_PACKAGES: [&str; 1] = ["componentize-py==0.25.1"];
const JS_PACKAGES: [&str; 2] = ["@bytecodealliance/componentize-js@0.23.0", "esbuild@0.25.12"];

/// Returns the component: `NAME.wasm` in the folder `NAME`. It is replaced in one step, as a daemon may be watching.
///
/// `on_install` is told the packages and the folder of a compiler that is about to be installed.
pub fn build(
    folder: &Path,
    places: &Places,
    on_install: impl FnOnce(&[&str], &Path),
) -> anyhow::Result<PathBuf> {
    let source = folder
        .canonicalize()
        .with_context(|| format!("there is no folder {}", folder.display()))?;
    let (has, stage) = (|file: &str| source.join(file).is_file(), tempfile::tempdir()?);
    let built = match () {
        () if has("Cargo.toml") => rust(&source)?,
        () if has("plugin.py") => python(&source, stage.path(), places, on_install)?,
        () if has("plugin.js") => javascript(&source, stage.path(), places, on_install)?,
        () => bail!(
            "{} has no Cargo.toml, plugin.py or plugin.js; `toolbay plugin new NAME` starts a plugin",
            source.display()
        ),
    };
    let component =
        source.join(source.file_name().unwrap_or_default()).with_added_extension("wasm");
    replace(&component, fs::read(built)?)?;
    Ok(component)
}

/// Returns its output. Its errors go to the terminal.
fn run(command: &mut Command, advice: &str) -> anyhow::Result<Vec<u8>> {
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

fn rust(source: &Path) -> anyhow::Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(source).args([
        "build",
        "--release",
        "--target",
        TARGET,
        "--message-format=json-render-diagnostics",
    ]);
    let messages = run(
        &mut cargo,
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

/// A compiler's folder in the cache, installed on first use.
fn toolchain(
    places: &Places,
    packages: &[&str],
    on_install: impl FnOnce(&[&str], &Path),
    install: impl FnOnce(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<PathBuf> {
    let folder =
        places.cache.join("toolchains-v1").join(&toolbay_policy::digest(packages.concat())[..16]);
    fs::create_dir_all(&folder)?;
    // A virtual environment remembers the path that it was made under.
    let folder = folder.canonicalize()?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    if !folder.join("installed").exists() {
        on_install(packages, &folder);
        install(&folder)?;
        File::create(folder.join("installed"))?;
    }
    Ok(folder)
}

fn stage_from_sdk(part: &str, into: &Path) -> anyhow::Result<()> {
    let mut files = SDK.get_dir(part).into_iter().flat_map(|folder| folder.files());
    files.try_for_each(|file| {
        write(&into.join(file.path().file_name().unwrap_or_default()), file.contents())
    })
}

fn python(
    source: &Path,
    stage: &Path,
    places: &Places,
    on_install: impl FnOnce(&[&str], &Path),
) -> anyhow::Result<PathBuf> {
    let advice = "a plugin in Python takes python3 with venv and pip";
    let tools = toolchain(places, &PYTHON_PACKAGES, on_install, |folder| {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder), advice)?;
        run(
            Command::new(folder.join("bin/pip")).args(["install", "--quiet"]).args(PYTHON_PACKAGES),
            advice,
        )
        .map(drop)
    })?;
    stage_from_sdk("wit", &stage.join("wit"))?;
    stage_from_sdk("python", stage)?;
    let mut compiler = Command::new(tools.join("bin/componentize-py"));
    compiler.current_dir(stage).args([
        "--quiet",
        "-d",
        "wit",
        "-w",
        "plugin",
        "componentize",
        "-o",
        "built.wasm",
        "-p",
        ".",
        "-p",
    ]);
    run(compiler.arg(source).arg("toolbay_exports"), "correct what it reports")
        .map(|_| stage.join("built.wasm"))
}

fn javascript(
    source: &Path,
    stage: &Path,
    places: &Places,
    on_install: impl FnOnce(&[&str], &Path),
) -> anyhow::Result<PathBuf> {
    let advice = "a plugin in JavaScript takes Node.js 20 or later, with npm";
    let tools = toolchain(places, &JS_PACKAGES, on_install, |folder| {
        run(
            Command::new("npm")
                .args(["install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"])
                .arg(folder)
                .args(JS_PACKAGES),
            advice,
        )
        .map(drop)
    })?;
    stage_from_sdk("wit", &stage.join("wit"))?;
    stage_from_sdk("js", stage)?;
    let mut node = Command::new("node");
    run(node.current_dir(stage).arg("build.mjs").arg(source).arg(tools), "correct what it reports")
        .map(|_| stage.join("built.wasm"))
}
