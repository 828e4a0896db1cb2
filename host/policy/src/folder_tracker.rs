//! Where the paths of the `[[workspaces]]` entries lead, and have led.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use toolbay_os::{DetachedRead, path_of, read_confined};

use crate::paths;

/// How long everyone waits, once, for a folder on a drive that hangs.
const PATIENCE: Duration = Duration::from_secs(1);
/// Nobody waits for a folder that took longer last time. What it says counts one look later.
const SLOW: Duration = Duration::from_millis(100);
const MAX_FOLDERS: usize = 64;

/// Follows the links in configured paths.
///
/// An entry also keeps the folders that its path used to lead to. A window may still be open on
/// one, and changing a link must not lift its pin.
#[derive(Default)]
pub struct FolderTracker(HashMap<PathBuf, Tracked>);

struct Tracked {
    /// With how long it took.
    pending_read: DetachedRead<(Location, Duration)>,
    is_slow: bool,
    location: Location,
}

/// What one entry's path stands for.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Location {
    /// Where it leads now; then its other spellings, and where it has led before.
    pub folders: Vec<PathBuf>,
    pub is_missing: bool,
    pub is_through_link: bool,
    /// The git folder and the top of its checkout, if the two lie apart, as a submodule's do.
    pub separate_git: Option<(PathBuf, PathBuf)>,
}

impl FolderTracker {
    /// Looks at an absolute path. This blocks, but not for long.
    pub(crate) fn locate(&mut self, path: &Path) -> Location {
        let tracked = self.0.entry(path.to_owned()).or_insert_with(|| Tracked {
            pending_read: DetachedRead::default(),
            is_slow: false,
            location: Location { folders: vec![path.to_owned()], ..Location::default() },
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

impl Location {
    fn of(path: &Path) -> Self {
        let real = paths::resolve(path);
        let top = real.ancestors().find(|folder| folder.join(".git").exists());
        let separate_git = top.and_then(|top| {
            let pointer = read_confined(top, ".git".as_ref(), 4096).ok()?.whole()?;
            let named = path_of(pointer.strip_prefix(b"gitdir: ")?.trim_ascii_end());
            let git_folder = paths::follow_pointer(top, named)?;
            // The file may be forged, and name another checkout or a bare repository.
            let is_separate = !git_folder.join(".git").exists() && !is_bare(&git_folder);
            is_separate.then(|| (git_folder, top.to_owned()))
        });
        Self {
            is_missing: !path.is_dir(),
            is_through_link: real != path,
            separate_git,
            folders: [real].into_iter().chain(paths::spellings(path)).collect(),
        }
    }
}

fn is_bare(git_folder: &Path) -> bool {
    let setting = || {
        let text = read_confined(git_folder, "config".as_ref(), 1 << 20).ok()?.whole()?;
        let source = gix_config::file::Metadata::api();
        let config = gix_config::File::from_bytes_no_includes(&text, source, Default::default());
        config.ok()?.boolean("core.bare").ok()?
    };
    setting() == Some(true)
}

impl Tracked {
    /// Whether the location has changed.
    fn update(&mut self, path: &Path) -> bool {
        let path = path.to_owned();
        let read = move || {
            let started = Instant::now();
            (Location::of(&path), started.elapsed())
        };
        let patience = if self.is_slow { Duration::ZERO } else { PATIENCE };
        let Some((mut now, took)) = self.pending_read.poll(patience, read) else { return false };
        self.is_slow = took > SLOW;
        let all = now.folders.iter().chain(&self.location.folders).cloned();
        now.folders =
            indexmap::IndexSet::<_>::from_iter(all).into_iter().take(MAX_FOLDERS).collect();
        std::mem::replace(&mut self.location, now) != self.location
    }
}
