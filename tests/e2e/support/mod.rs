//! What the tests share.

mod client;
mod hazards;
mod home;
mod registry;
mod repo;
mod system;
pub mod web;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

pub use client::{Client, Reply};
pub use hazards::*;
pub use home::{Home, assets, guest, program};
pub use registry::Registry;
pub use repo::Repo;
pub use serde_json::{Value, json};
pub use system::*;

/// Generous, because tests share two cores. Nothing waits this long unless it is broken.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A server that a test has started. It ends with the test.
pub struct Running(pub std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The project's root.
pub fn checkout() -> std::path::PathBuf {
    toolbay_os::canonical(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap()
}

/// What a program that must succeed prints.
#[track_caller]
pub fn succeed(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    let [printed, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{:?} failed:\n{printed}\n{errors}", command.get_args());
    printed
}

/// Writes a file, and the folders above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn plant(root: &Path, files: &[(&str, &str)]) {
    files.iter().for_each(|(path, content)| write(root.join(path), content));
}

#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    within(PATIENCE, what, condition);
}

#[track_caller]
pub fn within(patience: Duration, what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + patience;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// One key of every object in a list.
pub fn column(list: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(|item| text(&item[key])).collect()
}

/// Everything under a folder, by relative path: a file's bytes and time, or a link's target.
pub fn snapshot(folder: &Path) -> std::collections::BTreeMap<String, String> {
    let mut found = std::collections::BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().display().to_string());
        let metadata = entry.metadata().unwrap();
        let description = if metadata.is_symlink() {
            format!("link to {}", path.read_link().unwrap().display())
        } else if metadata.is_dir() {
            found.extend(
                snapshot(&path).into_iter().map(|(inner, what)| (format!("{name}/{inner}"), what)),
            );
            "folder".into()
        } else if !metadata.is_file() {
            "socket".into()
        } else {
            format!(
                "{} at {:?}",
                fs::read(&path).unwrap().escape_ascii(),
                metadata.modified().unwrap()
            )
        };
        found.insert(name, description);
    }
    found
}
