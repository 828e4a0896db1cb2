//! An append-only file of bounded size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use toolbay_policy::paths::create_private_folder;

/// A log that keeps its current file and the one before it.
#[derive(Debug, Clone)]
pub struct LogFile {
    path: PathBuf,
    max_bytes: u64,
}

impl LogFile {
    /// A log that starts a new file before it would pass `max_bytes`.
    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self { path, max_bytes }
    }

    /// The older file and the current one. Neither need exist.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.path.with_added_extension("1"), self.path.clone()]
    }

    /// Opens the current file for appending.
    pub fn open(&self) -> io::Result<File> {
        self.path.parent().map(create_private_folder).transpose()?;
        File::options().create(true).append(true).open(&self.path)
    }

    /// The JSON lines in so many bytes at the log's end, oldest first. A line that a crash tore is
    /// passed over.
    pub fn read_json_lines<T: DeserializeOwned>(&self, mut max_bytes: u64) -> io::Result<Vec<T>> {
        let mut values: Vec<T> = Vec::new();
        for path in self.files().iter().rev().filter(|file| file.exists()) {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(max_bytes)))?;
            max_bytes = max_bytes.saturating_sub(file.read_to_end(&mut bytes)? as u64);
            let lines = bytes.split(|&byte| byte == b'\n');
            values.splice(..0, lines.filter_map(|line| serde_json::from_slice::<T>(line).ok()));
        }
        Ok(values)
    }

    /// The last JSON lines that contain a text, oldest first. No other line is parsed.
    pub fn find_last<T: DeserializeOwned>(&self, most: usize, text: &str) -> io::Result<Vec<T>> {
        let mut values = Vec::new();
        for path in self.files().iter().rev().filter(|file| file.exists()) {
            if values.len() == most {
                break;
            }
            let bytes = std::fs::read(path)?;
            let lines = String::from_utf8_lossy(&bytes);
            let found = lines.lines().rev().filter(|line| line.contains(text));
            let parsed = found.filter_map(|line| serde_json::from_str::<T>(line).ok());
            values.extend(parsed.take(most - values.len()));
        }
        values.reverse();
        Ok(values)
    }
}

/// Each write lands whole in one file, or not at all.
impl Write for LogFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.path.metadata().is_ok_and(|file| file.len() + bytes.len() as u64 > self.max_bytes) {
            let [older, current] = self.files();
            toolbay_os::rename(current, older)?;
        }
        let mut file = self.open()?;
        let length = file.metadata()?.len();
        // A full disk takes a part, which would run into the next line.
        file.write_all(bytes).inspect_err(|_| _ = file.set_len(length)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn keeps_only_the_newest_two_files() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = LogFile::new(folder.path().join("logs/a.log"), 4);
        for line in ["1\n", "2\n", "3\n", "4\n", "5\n"] {
            log.write_all(line.as_bytes()).unwrap();
        }
        assert_eq!(log.files().map(|file| fs::read_to_string(file).unwrap()), ["3\n4\n", "5\n"]);
        assert_eq!(log.find_last::<u8>(2, "").unwrap(), [4, 5]);
        assert_eq!(log.find_last::<u8>(2, "3").unwrap(), [3]);
    }
}
