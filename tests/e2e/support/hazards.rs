//! What a hostile workspace is made of, and measuring what it costs the daemon.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::{Client, Home, Repo, Running, Value, json, succeed};

/// A number of `/proc/PID/status`. Sizes are in KiB.
pub fn status_of(process: i32, key: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

/// Runs something that must leave the daemon alive, with a peak of memory at most `mib` higher.
#[track_caller]
pub fn with_memory_bound<T>(home: &Home, mib: usize, work: impl FnOnce() -> T) -> T {
    home.settle();
    let daemon = home.daemon().unwrap();
    let before = status_of(daemon, "VmHWM");
    let result = work();
    assert_eq!(home.daemon(), Some(daemon));
    let grown = status_of(daemon, "VmHWM").saturating_sub(before) >> 10;
    assert!(grown < mib, "the daemon's peak grew by {grown} MiB");
    result
}

/// Runs something that takes a fraction of a second, unless it waits for what it must not.
#[track_caller]
pub fn promptly<T>(work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    assert!(started.elapsed() < Duration::from_secs(25), "it took {:?}", started.elapsed());
    result
}

/// Python that overflows the buffer of its grammar's scanner, which then aborts.
pub fn python_that_aborts_the_parser(name: &str) -> String {
    let nesting: String = (0..511).map(|depth| " ".repeat(depth) + "if a:\n").collect();
    format!("{nesting}{}{name} = 'a'\n", " ".repeat(511))
}

/// Rust on which its grammar's error recovery stalls.
pub fn rust_that_stalls_the_parser(name: &str) -> String {
    format!("fn {name}(self{}", ": &".repeat(20_000))
}

/// Whoever opens it waits for ever, as on a network drive that hangs.
pub fn make_pipe(path: impl AsRef<Path>) {
    let _ = std::fs::remove_file(&path);
    succeed(Command::new("mkfifo").arg(path.as_ref()));
}

/// It takes no room on the disk.
pub fn make_huge(path: impl AsRef<Path>) {
    File::create(path).unwrap().set_len(1 << 30).unwrap();
}

impl Repo<'_> {
    /// A child of HEAD whose ten trees each name the next ten times. Returns its hash.
    pub fn commit_of_a_billion_files(&self) -> String {
        let make_tree = |entries: String| {
            let mut git = self
                .command()
                .arg("mktree")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            git.stdin.take().unwrap().write_all(entries.as_bytes()).unwrap();
            String::from_utf8(git.wait_with_output().unwrap().stdout).unwrap().trim().to_owned()
        };
        let file = format!("100644 blob {}", self.git("hash-object -w /dev/null"));
        let folder_of = |entry: String| {
            let name = |number| format!("{entry}\t{number}{}\n", "n".repeat(200));
            format!("040000 tree {}", make_tree((0..10).map(name).collect()))
        };
        let bomb = (0..9).fold(file, |entry, _| folder_of(entry));

        self.git(&format!("commit-tree -m bomb -p HEAD {}", make_tree(format!("{bomb}\tbomb\n"))))
    }

    /// Gives it a hook that creates `entered` in `folder`, and then waits until `released` is there.
    pub fn hold_commits(&self, folder: &Path) {
        let folder = folder.display();
        let wait =
            format!("for _ in $(seq 1200); do [ -e {folder}/released ] && break; sleep 0.1; done");
        self.script(".git/hooks/pre-commit", &format!("touch {folder}/entered; {wait}"));
    }
}

impl Client {
    pub fn cancel(&mut self, ids: impl IntoIterator<Item = u64>) {
        ids.into_iter()
            .for_each(|id| self.notify("notifications/cancelled", json!({"requestId": id})));
    }

    pub fn send_calls(&mut self, count: usize, tool: &str, arguments: Value) -> Vec<u64> {
        (0..count).map(|_| self.send_call(tool, arguments.clone())).collect()
    }
}

/// A client that sends calls as fast as they are taken, and reads nothing by itself.
pub struct Flood {
    pub process: Running,
    sent: Arc<AtomicUsize>,
}

impl Flood {
    pub fn start(home: &Home, workspace: &Path, count: usize, params: Value) -> Self {
        let mut command = home.serve(workspace);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (mut input, sent) = (process.stdin.take().unwrap(), Arc::new(AtomicUsize::new(0)));
        let counter = sent.clone();
        std::thread::spawn(move || {
            let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "flood", "version": "1"}});
            let calls = std::iter::repeat_n(("tools/call", params), count);
            [("initialize", hello)].into_iter().chain(calls).try_for_each(|(method, params)| {
                let id = counter.fetch_add(1, Ordering::Relaxed);
                let request =
                    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
                input.write_all(format!("{request}\n").as_bytes())
            })
        });
        Self { process: Running(process), sent }
    }

    /// How many requests it has sent by the time that no more are taken.
    pub fn until_blocked(&self) -> usize {
        loop {
            let before = self.sent.load(Ordering::Relaxed);
            std::thread::sleep(Duration::from_secs(3));
            if self.sent.load(Ordering::Relaxed) == before {
                return before;
            }
        }
    }
}
