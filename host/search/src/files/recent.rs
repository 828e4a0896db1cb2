//! The texts of the files that searches have lately shown. Reading them is a fifth of a search by words.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{read_text, stamp};

/// For all workspaces together. When it is full, it starts again empty.
const MAX_BYTES: usize = 4 << 20;
/// File times are coarse, so a file that has just been written could change again and keep its stamp.
const SETTLED: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct RecentFiles(Mutex<Texts>);

#[derive(Default)]
struct Texts {
    /// Each with its file's stamp.
    by_path: HashMap<PathBuf, (u64, Arc<str>)>,
    bytes: usize,
}

impl RecentFiles {
    /// What [`read_text`] has returned for this path, if the file is unchanged, or else returns now.
    /// None if that is no text. This blocks.
    pub fn text(&self, root: &Path, path: &str) -> Option<Arc<str>> {
        let file = root.join(path);
        let metadata = file.symlink_metadata().ok()?;
        let stamp = stamp(&metadata);
        if let Some((_, text)) = self.0.lock().by_path.get(&file).filter(|(at, _)| *at == stamp) {
            return Some(text.clone());
        }
        let text: Arc<str> = read_text(root, path).ok()??.into();
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        if age > Some(SETTLED) && text.len() < MAX_BYTES / 8 {
            self.0.lock().insert(file, stamp, text.clone());
        }
        Some(text)
    }
}

impl Texts {
    fn insert(&mut self, file: PathBuf, stamp: u64, text: Arc<str>) {
        let bytes = file.as_os_str().len() + text.len();
        if self.bytes + bytes > MAX_BYTES {
            *self = Self::default();
        }
        self.bytes += bytes;
        self.by_path.insert(file, (stamp, text));
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_a_settled_file_is_kept_and_only_until_it_changes() {
        let (root, recent) = (tempfile::tempdir().unwrap(), RecentFiles::default());
        let (file, text) = (root.path().join("a"), || recent.text(root.path(), "a").unwrap());
        fs::write(&file, "one").unwrap();
        assert!(!Arc::ptr_eq(&text(), &text()));

        let earlier = SystemTime::now() - 2 * SETTLED;
        File::options().write(true).open(&file).unwrap().set_modified(earlier).unwrap();
        assert!(Arc::ptr_eq(&text(), &text()));
        fs::write(&file, "two").unwrap();
        assert_eq!(&*text(), "two");
    }
}
