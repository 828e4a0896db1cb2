//! Building the Python interpreter, and finding it again.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, anyhow};
use include_dir::{Dir, include_dir};
use toolbay_os::create_private_folder;
use toolbay_os::durable::replace;
use toolbay_policy::Places;
use toolbay_provider_components::Inspection;

use crate::embedded::{self, SDK, files_of};
use crate::plugin::OnInstall;
use crate::plugin::build::python::{Compiler, PACKAGES};

static SOURCE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../plugins/python");

/// It stands for all that the interpreter is built from, so no toolbay loads one that it does not fit.
static FILE_NAME: LazyLock<String> = LazyLock::new(|| {
    let folders = ["python", "wit"].into_iter().filter_map(|part| SDK.get_dir(part));
    let files = folders.chain([&SOURCE]).flat_map(files_of).map(include_dir::File::contents);
    let sources: Vec<&[u8]> = files.chain(PACKAGES.map(str::as_bytes)).collect();
    format!("python-{}.wasm", &toolbay_policy::digest(sources.concat())[..16])
});

/// The one that `setup` has installed, or else the one that came with the program.
pub fn find(places: &Places) -> Option<PathBuf> {
    let folders = [places.assets.clone()].into_iter().chain(Places::bundled_assets());
    folders.map(|folder| folder.join(&*FILE_NAME)).find(|file| file.is_file())
}

/// Builds the interpreter unless one is there that loads, and compiles it for the daemon. With
/// `copies`, it is taken from that folder and nothing is downloaded.
pub async fn install(
    places: &Places,
    copies: Option<&Path>,
    on_install: OnInstall<'_>,
) -> anyhow::Result<PathBuf> {
    if let Some(file) = find(places)
        && Inspection::of(&file, places).await.is_ok()
    {
        return Ok(file);
    }
    let stage = tempfile::tempdir()?;
    let made = match copies {
        Some(folder) => copy_in(folder)?,
        None => {
            let (source, sdk) = (stage.path().join("source"), stage.path().join("sdk"));
            embedded::extract(&SOURCE, &source)?;
            Compiler::install(&sdk, places, on_install)?.compile(&source, None)?
        }
    };
    Inspection::of(&made, places).await.map_err(|why| anyhow!("{}: {why}", made.display()))?;
    let file = places.assets.join(&*FILE_NAME);
    create_private_folder(&places.assets)?;
    replace(&file, fs::read(made)?).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}

fn copy_in(folder: &Path) -> std::io::Result<PathBuf> {
    toolbay_search::setup::find_copy(folder, &FILE_NAME, |path| path.ends_with(&*FILE_NAME))
}
