//! The folders that are a confined server's alone.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toolbay_os::{Confiner, Mount, blocking, create_private_folder};
use toolbay_policy::paths;

use super::walk::Mounts;
use crate::error::Cause;
use crate::start::Start;

/// On Linux, a server finds them in this folder, whichever their real paths are.
pub(super) const MOUNT_POINT: &str = "/run/toolbay";

/// Their paths as the server sees them.
pub(super) struct OwnFolders {
    pub home: PathBuf,
    pub packages: PathBuf,
    pub temporary: PathBuf,
    pub mounts: Mounts,
}

impl OwnFolders {
    /// `kept` names those that the server gets of `home` and `packages`. In place of its home, it
    /// gets an empty one.
    pub async fn of(
        confiner: Confiner,
        start: &Start,
        kept: &'static [&str],
    ) -> Result<Self, Cause> {
        let base = start.files.of_workspace(&start.workspace);
        blocking(move || Self::new(confiner, &base, kept)).await.map_err(Cause::not_started)
    }

    /// `base` holds the real folders.
    fn new(confiner: Confiner, base: &Path, kept: &[&str]) -> io::Result<Self> {
        let base = paths::resolve(base);
        let top = match confiner {
            Confiner::Namespaces => Path::new(MOUNT_POINT),
            Confiner::Seatbelt => &base,
        };
        let [mut home, packages, temporary] = ["home", "packages", "tmp"].map(|it| top.join(it));
        let real = |name: &&str| {
            (top.join(name), Mount::WritableFrom(paths::resolve(&base.join(name)).into()))
        };
        let mut mounts = Mounts::from_iter(kept.iter().map(real));
        match confiner {
            Confiner::Namespaces => {
                mounts.entry(home.clone()).or_insert(Mount::Temporary);
                mounts.insert(temporary.clone(), Mount::Temporary);
            }
            // It has no folders in memory.
            Confiner::Seatbelt => {
                if temporary.exists() {
                    fs::remove_dir_all(&temporary)?;
                }
                create_private_folder(&temporary)?;
                mounts.extend([real(&"tmp")]);
                if !mounts.contains_key(&home) {
                    home.clone_from(&temporary);
                }
            }
        }
        Ok(Self { home, packages, temporary, mounts })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn under_seatbelt_a_download_has_only_its_packages_and_an_emptied_folder() {
        let folder = tempfile::tempdir().unwrap();
        let base = paths::resolve(folder.path());
        fs::create_dir_all(base.join("tmp/left")).unwrap();
        let own = OwnFolders::new(Confiner::Seatbelt, &base, &["packages"]).unwrap();
        assert_eq!(Vec::from_iter(own.mounts.keys()), [&base.join("packages"), &own.home]);
        assert_eq!(own.home.read_dir().unwrap().count(), 0);
    }
}
