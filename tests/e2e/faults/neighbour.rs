//! A workspace that tries every known way to harm the others, all at once and over and over.
//!
//! It waits for no answer, so that it also goes on while its daemon is being killed.

use std::io::Write;
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::streamable_http::INITIALIZE;
use crate::support::*;

/// The tables that it needs in the configuration.
pub const CONFIG: &str = "\n{probe}\n[daemon]\nhttp = '0'\n\
    [personas.hostile]\nmodules = ['workspace', 'git', 'memory', 'skills', 'probe']\n\
    grants.git.git = 'write'\ngrants.memory.data = 'write'\n\
    [[workspaces]]\npath = '~/hostile'\npersona = 'hostile'\n\
    [[workspaces]]\npath = '~/hostile/pinned'\npersona = 'reviewer'\n";
const ROUND: Duration = Duration::from_secs(8);

pub struct Neighbour<'a> {
    home: &'a Home,
    root: PathBuf,
    bomb: String,
    token: String,
}

/// Ends the rounds when it is dropped, even by a failed assertion.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl<'a> Neighbour<'a> {
    pub fn new(home: &'a Home) -> Self {
        let repo = home.repo("hostile");
        repo.commit("first", &[]);
        let bomb = repo.commit_of_a_billion_files();
        for inner in ["pinned", "hung", "many"].map(|name| home.repo(&format!("hostile/{name}"))) {
            inner.commit("first", &[]);
            inner.write("staged", "1");
            inner.git("add staged");
        }
        (0..2000).for_each(|number| repo.write(format!("many/new/{number}.bin"), "\0"));
        repo.write("staged", "1");
        repo.git("add staged");
        repo.script(".git/hooks/pre-commit", "sleep 7; exit 1");
        make_huge(home.root.join("huge"));
        symlink(home.root.join("huge"), repo.path.join(".gitignore")).unwrap();
        make_pipe(repo.path.join(".mailmap"));
        make_pipe(repo.path.join("hung/.git/refs/heads/main"));
        let skill = "description: stage\nsteps: [{tool: git_add, args: {files: [staged]}}]";
        write(home.toolbay.join("data/skills/stage.yaml"), skill);
        let token = home.ok(&["token", "create", "--workspace", "hostile"]).trim().to_owned();
        Self { home, root: repo.path, bomb, token }
    }

    /// Misbehaves for as long as `work` runs.
    pub fn beside<T>(&self, work: impl FnOnce() -> T) -> T {
        let is_over = AtomicBool::new(false);
        let result = std::thread::scope(|scope| {
            let _stop = Stop(&is_over);
            scope.spawn(|| {
                let rounds = (0..).take_while(|_| !is_over.load(Ordering::Relaxed));
                rounds.for_each(|round| self.misbehave(round));
            });
            work()
        });
        assert_eq!(Repo::at(self.home, self.root.join("pinned")).git("log --format=%s"), "first");
        result
    }

    fn misbehave(&self, round: usize) {
        write(self.root.join("deep.py"), python_that_aborts_the_parser(&format!("a{round}")));
        write(self.root.join("slow.rs"), rust_that_stalls_the_parser(&format!("a{round}")));
        let mut window = self.open("");
        for (count, tool, arguments) in [
            (1, "git_commit", json!({"message": "slow hook"})),
            (1, "git_commit", json!({"message": "around the pin", "repo": "pinned"})),
            (1, ["git_add", "git_reset"][round % 2], json!({"files": ["."], "repo": "many"})),
            (1, "git_show", json!({"commit": self.bomb})),
            (1, "workspace_list_apps", json!({})),
            (10, "git_log", json!({})),
            (10, "memory_write", json!({"key": "hostile", "content": "a: 1"})),
            (30, "skill_run", json!({"skill_name": "stage"})),
            (60, "git_add", json!({"files": ["staged"]})),
            (30, "spin", json!({})),
        ] {
            window.send_calls(count, tool, arguments);
        }
        let mut hung = self.open("hung");
        let stuck = hung.send_calls(30, "git_log", json!({}));
        let call = json!({"name": "session_info"});
        let _flood = Flood::start(self.home, &self.root, 1_000_000, call);
        let _passing =
            [0, 1, 2].map(|number| self.open(&format!("passing/{}", (3 * round + number) % 30)));
        let _connections = self.crowd_http();
        self.home.run(&["init", "--workspace", "hostile"]);

        std::thread::sleep(ROUND);
        hung.cancel(stuck);
    }

    fn open(&self, folder: &str) -> Client {
        let mut window =
            Client::start(self.home.serve(self.home.folder(&format!("hostile/{folder}"))));
        window.write_line(
            &INITIALIZE.replace(r#""roots": {}"#, "").replace(r#""id": 1"#, r#""id": 0"#),
        );
        window.notify("notifications/initialized", json!({}));
        window
    }

    /// Connections that say nothing, and some that ask for one session after another.
    fn crowd_http(&self) -> Option<Vec<TcpStream>> {
        let status = self.home.run(&["daemon", "status", "--json"]).stdout;
        let status: Value = serde_json::from_slice(&status).ok()?;
        let address = status["http"].as_str()?.split('/').nth(2)?;
        let request = format!(
            "POST /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {}\r\nmcp-method: tools/list\r\n\
             content-type: application/json\r\naccept: application/json, text/event-stream\r\n\
             content-length: {}\r\n\r\n{INITIALIZE}",
            self.token,
            INITIALIZE.len()
        );
        let connect = |number| {
            let mut stream = TcpStream::connect(address).ok()?;
            stream.write_all(if number < 50 { request.as_bytes() } else { &[] }).ok()?;
            Some(stream)
        };
        (0..600).map(connect).collect()
    }
}
