//! Where the paths of the `[[workspaces]]` entries lead, and have led.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use toolbay_os::DetachedRead;

use crate::paths;

/// How long everyone waits, once, for a folder on a drive that hangs.
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_FOLDERS: usize = 64;

/// Follows the links in configured paths.
///
/// An entry also keeps the folders that its path used to lead to. A window may still be open on
/// one, and changing a link must not lift its pin.
#[derive(Default)]
pub struct FolderTracker(HashMap<PathBuf, Tracked>);

struct Tracked {
    look: DetachedRead<Location>,
    location: Location,
}

/// What one entry's path stands for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Location {
    /// Where it leads now; then its other spellings, and where it has led before.
    pub folders: Vec<PathBuf>,
    pub is_missing: bool,
}

impl FolderTracker {
    /// Looks at an absolute path. This blocks, but not for long.
    pub(crate) fn locate(&mut self, path: &Path) -> Location {
        let tracked = self.0.entry(path.to_owned()).or_insert_with(|| Tracked {
            look: DetachedRead::default(),
            location: Location { folders: vec![path.to_owned()], is_missing: false },
        });
        tracked.update(path);
        tracked.location.clone()
    }

    /// Looks at every path again, and says whether any leads elsewhere. This blocks, but not for long.
    pub fn has_moved(&mut self) -> bool {
        self.0.iter_mut().map(|(path, tracked)| tracked.update(path)).filter(|moved| *moved).count()
            > 0
    }

    pub(crate) fn retain(&mut self, is_configured: impl Fn(&Path) -> bool) {
        self.0.retain(|path, _| is_configured(path));
    }
}

impl Tracked {
    /// Whether the location has changed.
    fn update(&mut self, path: &Path) -> bool {
        let path = path.to_owned();
        let look = move || Location {
            folders: [paths::resolve(&path)].into_iter().chain(paths::spellings(&path)).collect(),
            is_missing: !path.is_dir(),
        };
        let Some(mut now) = self.look.poll(PATIENCE, look) else { return false };
        let all = now.folders.iter().chain(&self.location.folders).cloned();
        now.folders =
            indexmap::IndexSet::<_>::from_iter(all).into_iter().take(MAX_FOLDERS).collect();
        std::mem::replace(&mut self.location, now) != self.location
    }
}
