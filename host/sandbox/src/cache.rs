//! Compiled components and their manifests, kept by digest. Any of it may be deleted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use toolbay_os::System;
use toolbay_types::Manifest;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::Binary;

/// Every rebuild of a plugin adds two files, so only the newest are kept.
const KEPT_FILES: usize = 128;

const FOLDER: &str = "plugins-v1";

pub(crate) struct Cache {
    folder: PathBuf,
    /// Holds the shipped plugins as `toolbay setup` has compiled them. Several homes may share it.
    installed: PathBuf,
    /// Compiled code fits only one version and configuration of the engine.
    engine_hash: u64,
}

impl Cache {
    pub fn new(cache: &Path, assets: &Path, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self {
            folder: cache.join(FOLDER),
            installed: assets.join(FOLDER),
            engine_hash: hasher.finish(),
        }
    }

    pub fn has_component(&self, binary: &Binary) -> bool {
        self.component_files(binary).iter().any(|file| file.is_file())
    }

    pub fn component(&self, engine: &Engine, binary: &Binary) -> Option<Component> {
        self.component_files(binary).iter().find_map(|file| load(engine, file))
    }

    pub fn store_component(&self, binary: &Binary, component: &Component) {
        let file = self.folder.join(self.component_name(binary));
        self.store(&file, component.serialize().map_err(io::Error::other));
    }

    pub fn is_installed(&self, engine: &Engine, binary: &Binary) -> bool {
        load(engine, &self.installed.join(self.component_name(binary))).is_some()
    }

    pub fn install(&self, binary: &Binary, component: &Component) -> io::Result<()> {
        let bytes = component.serialize().map_err(io::Error::other)?;
        toolbay_os::durable::replace(&self.installed.join(self.component_name(binary)), bytes)
    }

    /// Removes the installed components of other releases.
    pub fn uninstall_all_but(&self, kept: &[Binary]) -> io::Result<()> {
        let kept: Vec<_> = kept.iter().map(|binary| self.component_name(binary)).collect();
        let is_outdated = |file: &PathBuf| {
            file.extension().is_some_and(|it| it == "cwasm")
                && !kept.iter().any(|name| file.ends_with(name))
        };
        let files = fs::read_dir(&self.installed)?.flatten().map(|file| file.path());
        files.filter(is_outdated).try_for_each(fs::remove_file)
    }

    pub fn manifest(&self, binary: &Binary) -> Option<Manifest> {
        Manifest::parse(&fs::read_to_string(self.manifest_file(binary.digest())).ok()?).ok()
    }

    pub fn store_manifest(&self, digest: &str, json: &str) {
        self.store(&self.manifest_file(digest), Ok(json.into()));
    }

    fn component_files(&self, binary: &Binary) -> [PathBuf; 2] {
        [&self.installed, &self.folder].map(|folder| folder.join(self.component_name(binary)))
    }

    fn component_name(&self, binary: &Binary) -> String {
        format!("{}-{:016x}.cwasm", binary.digest(), self.engine_hash)
    }

    fn manifest_file(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}.json"))
    }

    /// A cache that cannot be written only makes the next start slower.
    fn store(&self, path: &Path, bytes: io::Result<Vec<u8>>) {
        if let Err(error) = bytes
            .and_then(|bytes| toolbay_os::durable::replace(path, bytes))
            .and_then(|()| self.prune())
        {
            tracing::warn!("cannot cache {}: {error}", path.display());
        }
    }

    fn prune(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        files.sort_by_cached_key(toolbay_os::age);
        files.iter().skip(KEPT_FILES).try_for_each(|file| fs::remove_file(file.path()))
    }
}

#[expect(unsafe_code, reason = "loading native code cannot be checked")]
fn load(engine: &Engine, file: &Path) -> Option<Component> {
    // SAFETY: only `Cache` writes these files. It renames them into place whole and never changes
    // them, the folders are this user's alone, and no grant reaches them.
    let loaded = unsafe {
        match System::THIS {
            // There, a mapped file could be neither replaced nor pruned.
            System::Windows => Component::deserialize(engine, fs::read(file).ok()?),
            System::Linux | System::MacOs => Component::deserialize_file(engine, file),
        }
    };
    loaded.ok()
}
