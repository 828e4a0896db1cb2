//! Every write that was acknowledged is there after a kill, or a full disk, and the client carries on.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

use super::neighbour::{self, Neighbour};
use super::*;
use crate::support::*;

const CONFIG: &str =
    "[personas.developer]\nadd_modules = ['workbook', 'schedule']\ngrants.workbook.data = 'write'";

/// One window that writes to each store, and remembers what was acknowledged.
struct Writer<'a> {
    home: &'a Home,
    window: Client,
    sent: usize,
    notes: Vec<usize>,
    documents: Vec<String>,
    issue: usize,
    /// Whether the job is enabled, unless the last change got no answer.
    job: Option<bool>,
}

impl<'a> Writer<'a> {
    fn new(home: &'a Home) -> Self {
        let mut window = home.window(home.folder("app"));
        window.data("create_workbook", json!({"name": "Log"}));
        window.data(
            "cron_add",
            json!({"name": "job", "tool": "session_info", "poll_interval": "300d"}),
        );
        Self {
            home,
            window,
            sent: 0,
            notes: Vec::new(),
            documents: Vec::new(),
            issue: 0,
            job: Some(true),
        }
    }

    /// All at once, with something done while they are under way. Returns the errors.
    fn write(&mut self, meanwhile: impl FnOnce()) -> Vec<String> {
        self.sent += 1;
        let (number, name) = (self.sent, format!("d{}.txt", self.sent));
        write(self.home.root.join("app").join(&name), format!("word{number}x"));
        let asked = [
            ("memory_append", json!({"key": "log", "list_path": "all", "item": number})),
            ("add_workbook_file", json!({"workbook_id": "Log", "filename": name, "content": name})),
            ("session_start", json!({"issue_key": number.to_string()})),
            ("cron_enable", json!({"name": "job", "enabled": number % 2 == 0})),
        ];
        let asked = asked.map(|(tool, arguments)| self.window.send_call(tool, arguments));
        meanwhile();
        let answers = asked.map(|id| self.window.answer(id));
        self.window.clear_inbox();
        let [note, document, issue, job] =
            answers.each_ref().map(|answer| answer["result"]["isError"] == false);
        self.notes.extend(note.then_some(number));
        self.documents.extend(document.then_some(name));
        self.issue = if issue { number } else { self.issue };
        self.job = job.then_some(number % 2 == 0);
        answers
            .iter()
            .filter(|answer| answer["result"]["isError"] != false)
            .map(Value::to_string)
            .collect()
    }

    fn check(&mut self) {
        let window = &mut self.window;
        let notes: Vec<usize> = serde_json::from_value(
            window.data("memory_read", json!({"key": "log"}))["content"]["all"].take(),
        )
        .unwrap();
        assert!(
            notes.is_sorted_by(|a, b| a < b) && self.notes.iter().all(|note| notes.contains(note)),
            "{notes:?} lacks one of {:?}",
            self.notes
        );
        let (mut stored, mut offset) = (BTreeSet::new(), json!(0));
        while !offset.is_null() {
            let page = json!({"workbook_id": "Log", "offset": offset});
            let mut page = window.data("list_files_in_workbook", page);
            stored.extend(column(&page["files"], "filename"));
            offset = page["next_offset"].take();
        }
        assert_eq!(self.documents.iter().find(|name| !stored.contains(*name)), None);
        for name in self.documents.iter().rev().take(3) {
            let read =
                window.data("rag_read_file", json!({"workbook_id": "Log", "file_path": name}));
            assert_eq!(read["content"], *name);
        }
        assert!(
            window.info()["issue_key"].as_str().unwrap().parse::<usize>().unwrap() >= self.issue
        );
        let enabled = window.data("cron_list", json!({}))["jobs"][0]["enabled"].as_bool();
        assert!(enabled.is_some() && self.job.is_none_or(|job| Some(job) == enabled));
    }

    fn check_index(&mut self) {
        for number in [1, self.sent / 2, self.sent] {
            eventually("the file is found", || {
                let found = self
                    .window
                    .call("workspace_search_semantic", json!({"query": format!("word{number}x")}));
                found.0["structuredContent"]["items"][0]["path"] == format!("d{number}.txt")
            });
        }
    }
}

#[test]
fn across_kills() {
    let home = Home::new(&format!("{CONFIG}{}", neighbour::CONFIG));
    Neighbour::new(&home).beside(|| kill_during_writes(&home));
}

fn kill_during_writes(home: &Home) {
    let (mut writer, mut dice, mut cut_short) = (Writer::new(home), Dice::new(1), 0);
    for _ in 0..sized(8, 1000) {
        let started = Instant::now();
        assert_eq!(writer.write(|| ()), [] as [String; 0]);
        let (usual, daemon) = (started.elapsed(), Pid::from_raw(home.daemon().unwrap()).unwrap());
        let errors = writer.write(|| {
            std::thread::sleep(
                usual.min(Duration::from_millis(300)) * dice.below(100) as u32 / 100,
            );
            kill_process(daemon, Signal::KILL).unwrap();
        });
        errors.iter().for_each(|error| assert_contains(error, "daemon stopped during this call"));
        cut_short += errors.len();
        // A request in the moment of the kill may still reach the dying daemon.
        eventually("another daemon answers", || {
            writer.window.request("tools/call", json!({"name": "session_info"}))["error"].is_null()
        });
        writer.check();
    }
    writer.check_index();
    assert!(cut_short > 0 || !is_soak());
    println!(
        "{cut_short} writes were cut short; all {} notes and {} documents that were acknowledged are there",
        writer.notes.len(),
        writer.documents.len()
    );
}

/// Quickly, the daemon may grow no file. In the long version its disk is a real one of 8 MiB, which takes user namespaces.
#[test]
fn across_a_full_disk() {
    let home = Home::new(CONFIG);
    let script = if is_soak() {
        r#"exec unshare -Urm sh -c 'mount -t tmpfs -o size=8m none disk && for part in data state cache/search-v1; do
            mkdir -p disk/$part .toolbay/$part && mount --bind disk/$part .toolbay/$part || exit; done; exec "$0" daemon run' "$0""#
    } else {
        r#"trap '' XFSZ; exec "$0" daemon run"#
    };
    let disk = home.folder("disk");
    let _daemon = Running(
        home.command("sh").args(["-c", script, &program()]).stderr(Stdio::null()).spawn().unwrap(),
    );
    eventually("the daemon runs", || home.daemon().is_some());
    let daemon = home.daemon().unwrap();
    let filler = format!("/proc/{daemon}/root{}/filler", disk.display());
    let leave_room = |bytes: Option<u64>| match (is_soak(), bytes) {
        (false, _) => drop(
            prlimit(
                Pid::from_raw(daemon),
                Resource::Fsize,
                Rlimit { current: bytes, maximum: None },
            )
            .unwrap(),
        ),
        (true, None) => std::fs::remove_file(&filler).unwrap(),
        (true, Some(bytes)) => {
            std::fs::write(&filler, vec![0; 8 << 20]).unwrap_err();
            let file = std::fs::File::options().write(true).open(&filler).unwrap();
            file.set_len(file.metadata().unwrap().len() - bytes).unwrap();
        }
    };

    let (mut writer, mut dice, mut refused) = (Writer::new(&home), Dice::new(2), 0);
    home.settle();
    for round in 0..sized(4, 40) {
        assert_eq!(writer.write(|| ()), [] as [String; 0]);
        leave_room(Some(if round == 0 { 0 } else { dice.below(sized(1000, 30_000)) as u64 }));
        let errors = writer.write(|| ());
        assert!(
            errors
                .iter()
                .all(|error| ["space", "large", "full"].iter().any(|cause| error.contains(cause))),
            "{errors:?}"
        );
        refused += errors.len();
        writer.window.info();
        leave_room(None);
        writer.check();
    }
    writer.check_index();
    assert!(refused >= 4 && home.daemon() == Some(daemon));
    println!("{refused} writes were refused, and none that was acknowledged is lost");
}
