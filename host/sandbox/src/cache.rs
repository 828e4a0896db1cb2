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

pub(crate) struct Cache {
    folder: PathBuf,
    /// Compiled code fits only one version and configuration of the engine.
    engine_hash: u64,
}

impl Cache {
    pub fn new(folder: &Path, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder: folder.join("plugins-v1"), engine_hash: hasher.finish() }
    }

    #[expect(unsafe_code, reason = "loading native code cannot be checked")]
    pub fn component(&self, engine: &Engine, binary: &Binary) -> Option<Component> {
        let file = self.component_file(binary);
        // SAFETY: only `store_component` writes these files. It renames them into place whole and
        // never changes them, the folder is this user's alone, and no grant reaches it.
        let loaded = unsafe {
            match System::THIS {
                // There, a mapped file could be neither replaced nor pruned.
                System::Windows => Component::deserialize(engine, fs::read(file).ok()?),
                System::Linux | System::MacOs => Component::deserialize_file(engine, file),
            }
        };
        loaded.ok()
    }

    pub fn store_component(&self, binary: &Binary, component: &Component) {
        self.store(&self.component_file(binary), component.serialize().map_err(io::Error::other));
    }

    pub fn manifest(&self, binary: &Binary) -> Option<Manifest> {
        Manifest::parse(&fs::read_to_string(self.manifest_file(binary.digest())).ok()?).ok()
    }

    pub fn store_manifest(&self, digest: &str, json: &str) {
        self.store(&self.manifest_file(digest), Ok(json.into()));
    }

    fn component_file(&self, binary: &Binary) -> PathBuf {
        self.folder.join(format!("{}-{:016x}.cwasm", binary.digest(), self.engine_hash))
    }

    fn manifest_file(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}.json"))
    }

    /// A cache that cannot be written only makes the next start slower.
    fn store(&self, path: &Path, bytes: io::Result<Vec<u8>>) {
        if let Err(error) = bytes
            .and_then(|bytes| toolbay_policy::paths::replace(path, bytes))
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
