//! The monitor on Linux. It has no thread: events wait in the kernel until they are asked for.

use std::collections::{HashMap, HashSet};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::FileChange;
use crate::path_of;

/// The user's other programs need watches too.
const MAX_FOLDERS: usize = 10_000;
/// Past this many events, looking at everything is about as quick.
const MAX_EVENTS: usize = 1000;
/// The magic numbers of the file systems that only this kernel writes to: ext4, Btrfs, XFS, ZFS, F2FS,
/// bcachefs, tmpfs and overlayfs. On any other, a change made elsewhere would have no event.
const LOCAL_FILE_SYSTEMS: [u32; 8] = [
    0xef53,
    0x9123_683e,
    0x5846_5342,
    0x2fc1_2fc1,
    0xf2f5_2010,
    0xca45_1a4e,
    0x0102_1994,
    0x794c_7630,
];
const WATCHED: WatchFlags = WatchFlags::ATTRIB
    .union(WatchFlags::MODIFY)
    // A write to a mapped file has no event until then.
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::DONT_FOLLOW)
    .union(WatchFlags::ONLYDIR);

/// Records the changes in some folders under a root. Its methods block.
pub struct ChangeMonitor {
    root: PathBuf,
    queue: OwnedFd,
    /// By the number of their watch.
    folders: HashMap<i32, PathBuf>,
    /// The same folders, to look up by path.
    watched: HashSet<PathBuf>,
}

impl ChangeMonitor {
    /// It watches nothing yet.
    pub fn new(root: &Path) -> io::Result<Self> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { root: root.to_owned(), queue, folders: HashMap::new(), watched: HashSet::new() })
    }

    /// Watches a relative folder and those above it. A missing folder is no error, because the
    /// folder above it will report its creation. After an error, changes go unnoticed.
    pub fn watch(&mut self, folder: &Path) -> io::Result<()> {
        if !folder.components().all(|name| matches!(name, Component::Normal(_))) {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let unwatched = folder.ancestors().take_while(|above| !self.watched.contains(*above));
        for folder in Vec::from_iter(unwatched).into_iter().rev() {
            let path = self.root.join(folder);
            let number = match inotify::add_watch(&self.queue, &path, WATCHED) {
                Err(Errno::NOENT | Errno::NOTDIR) if !self.watched.is_empty() => break,
                added => added?,
            };
            self.watched.insert(folder.to_owned());
            // A folder that is mounted twice has one watch, which can name only one of its paths.
            let is_alias = self.folders.insert(number, folder.to_owned()).is_some();
            let is_local = LOCAL_FILE_SYSTEMS.contains(&(rustix::fs::statfs(&path)?.f_type as u32));
            if is_alias || !is_local || self.folders.len() > MAX_FOLDERS {
                return Err(io::ErrorKind::Unsupported.into());
            }
        }
        Ok(())
    }

    /// The changes since the last call. None if a folder has changed or there are too many, so that
    /// anything may differ.
    pub fn take_changes(&mut self) -> Option<Vec<FileChange>> {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        let mut changes = Vec::new();
        while changes.len() < MAX_EVENTS {
            let event = match events.next() {
                Err(Errno::AGAIN) => return Some(changes),
                event => event.ok()?,
            };
            let kind = event.events();
            // An event without a name is about a watched folder itself, or says that the queue overflowed.
            let name = event.file_name().filter(|_| !kind.contains(ReadFlags::ISDIR))?;
            changes.push(FileChange {
                path: self.folders.get(&event.wd())?.join(path_of(name.to_bytes())),
                is_name_change: !kind
                    .intersects(ReadFlags::ATTRIB | ReadFlags::MODIFY | ReadFlags::CLOSE_WRITE),
            });
        }
        None
    }

    /// Whether a relative file has other names, through which it can change without an event.
    pub fn can_miss(&self, file: &Path) -> bool {
        let file = self.root.join(file).symlink_metadata();
        file.is_ok_and(|file| !file.is_dir() && file.nlink() > 1)
    }

    /// Stops watching, and forgets the changes. It is much quicker than dropping the monitor.
    pub fn reset(&mut self) {
        for (number, _) in self.folders.drain() {
            // The watch of a removed folder has ended already.
            let _ = inotify::remove_watch(&self.queue, number);
        }
        self.watched.clear();
        while rustix::io::read(&self.queue, &mut [0; 4096]).is_ok() {}
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_change_is_known_as_soon_as_it_is_made() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        fs::write(root.path().join("a/old"), "").unwrap();
        let mut monitor = ChangeMonitor::new(root.path()).unwrap();
        monitor.watch("a/b/missing/too".as_ref()).unwrap();
        assert_eq!(monitor.take_changes(), Some(Vec::new()));

        let mut first_change = |path: &str| {
            fs::write(root.path().join(path), "text").unwrap();
            monitor.take_changes().unwrap().remove(0)
        };
        assert_eq!(
            first_change("a/old"),
            FileChange { path: "a/old".into(), is_name_change: false }
        );
        assert_eq!(
            first_change("a/b/c"),
            FileChange { path: "a/b/c".into(), is_name_change: true }
        );

        fs::create_dir(root.path().join("a/b/missing")).unwrap();
        assert_eq!(monitor.take_changes(), None);
        monitor.reset();
        fs::remove_file(root.path().join("a/old")).unwrap();
        assert_eq!(monitor.take_changes(), Some(Vec::new()));
    }

    #[test]
    fn a_file_system_that_changes_by_itself_cannot_be_watched() {
        assert!(ChangeMonitor::new("/proc".as_ref()).unwrap().watch("".as_ref()).is_err());
    }
}
