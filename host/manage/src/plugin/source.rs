//! A component that is at hand, and where it is from.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::Context;
use tempfile::TempDir;
use toolbay_os::canonical;
use toolbay_os::durable::replace;
use toolbay_policy::{Places, PluginSettings, Sources};
use toolbay_sandbox::signature::RegistrySignatures;
use toolbay_sandbox::{Binary, LoadError};

use super::registry::{self, Pulled};

pub(super) enum Source {
    File(PathBuf),
    Registry { reference: String, file: PathBuf, _folder: TempDir },
}

impl Source {
    /// Takes a file, or else fetches a registry reference.
    pub async fn fetch(given: &str) -> anyhow::Result<Self> {
        if is_file(given) {
            return Ok(Self::File(given.into()));
        }
        registry::parse(given).with_context(|| format!("there is no file {given}"))?;
        Self::pull(given, None).await
    }

    /// With `pinned`, it fetches the component of that digest, whatever the tag holds now.
    pub async fn pull(reference: &str, pinned: Option<&str>) -> anyhow::Result<Self> {
        let reference = registry::parse(reference)?;
        let pulled = registry::pull(&reference, pinned).await;
        let Pulled { component, signatures } =
            pulled.with_context(|| format!("cannot fetch {reference}"))?;
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("plugin.wasm");
        fs::write(&file, component)?;
        if let Some(signatures) = signatures {
            fs::write(RegistrySignatures::file_beside(&file), serde_json::to_vec(&signatures)?)?;
        }
        Ok(Self::Registry { reference: reference.whole(), file, _folder: folder })
    }

    pub fn file(&self) -> &Path {
        match self {
            Self::File(file) | Self::Registry { file, .. } => file,
        }
    }

    /// Its component, if a key of each file has signed it.
    pub fn verified(&self, key_files: &[PathBuf]) -> Result<Binary, LoadError> {
        Binary::read(self.file())?.signed_by(key_files, self.file())
    }

    /// Whether a plugin came from the same repository, or the same file.
    pub fn is_origin_of(&self, plugin: &PluginSettings) -> bool {
        match (self, &plugin.source, &plugin.path) {
            (Self::Registry { reference, .. }, Some(before), _) => {
                registry::is_same_repository(reference, before)
            }
            (Self::File(file), None, Some(before)) => {
                canonical(file).ok() == canonical(before).ok()
            }
            _ => false,
        }
    }

    /// Keeps a copy. The signatures come first, because the daemon may load it at once.
    pub fn copy_to(&self, file: &Path) -> anyhow::Result<()> {
        if let Ok(signatures) = fs::read(RegistrySignatures::file_beside(self.file())) {
            replace(&RegistrySignatures::file_beside(file), signatures)?;
        }
        replace(file, fs::read(self.file())?)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(formatter),
            Self::Registry { reference, .. } => reference.fmt(formatter),
        }
    }
}

fn is_file(given: &str) -> bool {
    Path::new(given).exists() || given.ends_with(".wasm")
}

/// Whether a policy lets a plugin come from a file or a reference, as the user has typed it.
pub(super) fn is_listed(given: &str, sources: &Sources) -> bool {
    match is_file(given) {
        true => sources.allow_file(&std::path::absolute(given).unwrap_or_default()),
        false => sources.allow_reference(given),
    }
}

/// Whether a file is toolbay's own copy of a component from a registry, and none of the user's.
pub(super) fn is_copy(file: &Path, places: &Places) -> bool {
    file.parent() == Some(&places.plugin_store())
}

/// Deletes a component with its signatures, if it is such a copy.
pub(super) fn discard(file: Option<PathBuf>, places: &Places) {
    if let Some(file) = file.filter(|file| is_copy(file, places)) {
        let _ = fs::remove_file(RegistrySignatures::file_beside(&file));
        let _ = fs::remove_file(file);
    }
}
