//! Building a plugin's folder into a component, with its language's own compiler.

mod javascript;
pub(crate) mod python;
mod rust;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use toolbay_os::canonical;
use toolbay_os::durable::replace;
use toolbay_policy::Places;
use toolbay_provider_components::Inspection;

pub use self::toolchain::OnInstall;

/// In the folder of a plugin in Python or JavaScript, the SDK's types for an editor.
const TYPES_FOLDER: &str = ".sdk";

/// Returns the component, `NAME.wasm` in the folder `NAME`, and what it declares. The file is
/// replaced in one step, and only by a usable plugin, as a daemon may be watching it.
pub async fn build(
    folder: &Path,
    places: &Places,
    on_install: OnInstall<'_>,
) -> anyhow::Result<(PathBuf, Inspection)> {
    let source =
        canonical(folder).with_context(|| format!("there is no folder {}", folder.display()))?;
    let stage = tempfile::tempdir()?;
    let built = compile(&source, stage.path(), places, on_install)?;
    let inspection = Inspection::of(&built, places)
        .await
        .map_err(|why| anyhow!("{} builds to no usable plugin: {why}", source.display()))?;
    for tool in inspection.tools.iter().chain(&inspection.prompts) {
        tool.check_schemas().map_err(|why| anyhow!("{} could never run: {why}", tool.name))?;
    }
    let component =
        source.join(source.file_name().unwrap_or_default()).with_added_extension("wasm");
    replace(&component, fs::read(built)?)?;
    Ok((component, inspection))
}

fn compile(
    source: &Path,
    stage: &Path,
    places: &Places,
    on_install: OnInstall<'_>,
) -> anyhow::Result<PathBuf> {
    let files = ["Cargo.toml", "plugin.py", "plugin.js", "plugin.ts"];
    let types = source.join(TYPES_FOLDER);
    match files.into_iter().find(|file| source.join(file).is_file()) {
        Some("Cargo.toml") => rust::compile(source),
        Some("plugin.py") => {
            let compiler = python::Compiler::install(stage, places, on_install)?;
            compiler.write_types(&types)?;
            compiler.compile(source, python::environment_of(source).as_deref())
        }
        Some(file) => javascript::compile(&source.join(file), &types, stage, places, on_install),
        None => bail!(
            "{} has no Cargo.toml, plugin.py, plugin.js or plugin.ts; `toolbay plugin new NAME` \
             starts a plugin",
            source.display()
        ),
    }
}
