//! An MCP client that does exactly what a test says, right or wrong.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::{PATIENCE, Value, assert_contains, column, json};

const LIST_CHANGED: &str = "notifications/tools/list_changed";

pub struct Client {
    process: Child,
    incoming: Receiver<String>,
    /// Messages that arrived while another was awaited.
    inbox: Vec<Value>,
    last_id: u64,
    /// Speaks 2026-07-28.
    pub modern: bool,
    name: String,
    capabilities: Value,
    /// The answer to `roots/list`; with none, the request is ignored.
    pub roots: Option<Vec<String>>,
}

/// The result of a tool call.
#[derive(Debug)]
pub struct Reply(pub Value);

impl Client {
    pub fn start(mut command: Command) -> Self {
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self {
            process,
            incoming,
            inbox: Vec::new(),
            last_id: 0,
            modern: false,
            name: "test".into(),
            capabilities: json!({}),
            roots: None,
        }
    }

    pub fn with_roots(mut self, roots: Option<Vec<String>>) -> Self {
        (self.capabilities["roots"], self.roots) = (json!({"listChanged": true}), roots);
        self
    }

    pub fn with_capability(mut self, name: &str) -> Self {
        self.capabilities[name] = json!({});
        self
    }

    pub fn named(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    pub fn initialize(self) -> Self {
        self.initialize_as("2025-11-25")
    }

    pub fn initialize_as(mut self, revision: &str) -> Self {
        let capabilities = self.capabilities.clone();
        let info = json!({"name": self.name, "version": "1"});
        let answer = self.request(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info}),
        );
        assert_eq!(answer["result"]["protocolVersion"], revision, "{answer}");
        self.notify("notifications/initialized", json!({}));
        self
    }

    /// Speaks 2026-07-28 from now on, and listens for list changes.
    pub fn modern(mut self) -> Self {
        self.modern = true;
        self.send("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
        self.wait_for(|message| message["method"] == "notifications/subscriptions/acknowledged");
        self
    }

    pub fn write_line(&mut self, line: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Answers a request of the server.
    pub fn respond(&mut self, id: &Value, result: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string());
    }

    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientInfo": {"name": self.name, "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
            });
        }
        self.last_id += 1;
        self.write_line(
            &json!({"jsonrpc": "2.0", "method": method, "params": params, "id": self.last_id})
                .to_string(),
        );
        self.last_id
    }

    pub fn send_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn answer(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer(id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.send_call(tool, arguments);
        let mut answer = self.answer(id);
        assert!(answer["result"].is_object(), "{tool}: {answer}");
        Reply(answer["result"].take())
    }

    /// The structured result of a call that must succeed.
    #[track_caller]
    pub fn data(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments).ok();
        let data = reply.0["structuredContent"].clone();
        assert_eq!(
            serde_json::from_str::<Value>(&reply.text()).unwrap(),
            data,
            "text and structure must agree"
        );
        data
    }

    #[track_caller]
    pub fn info(&mut self) -> Value {
        self.data("session_info", json!({}))
    }

    pub fn tools(&mut self) -> Value {
        self.request("tools/list", json!({}))["result"]["tools"].take()
    }

    pub fn has_tool(&mut self, name: &str) -> bool {
        column(&self.tools(), "name").iter().any(|listed| listed == name)
    }

    #[track_caller]
    pub fn expect_list_change(&mut self) {
        self.wait_for(|message| message["method"] == LIST_CHANGED);
    }

    /// Drops all that has arrived unasked.
    pub fn clear_inbox(&mut self) {
        self.inbox.clear();
    }

    /// Drops the notifications of a kind that a test is not about.
    pub fn forget(&mut self, method: &str) {
        while self.receive(Duration::from_millis(300)) {}
        self.inbox.retain(|message| message["method"] != method);
    }

    /// Fails if anything has arrived unasked, or does so in the next moment.
    #[track_caller]
    pub fn expect_silence(&mut self) {
        while self.receive(Duration::from_millis(300)) {}
        assert_eq!(self.inbox, [] as [Value; 0]);
    }

    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.inbox.iter().position(&wanted) {
                return self.inbox.remove(position);
            }
            assert!(self.receive(PATIENCE), "no such message came, only {:?}", self.inbox);
        }
    }

    fn receive(&mut self, patience: Duration) -> bool {
        let Ok(line) = self.incoming.recv_timeout(patience) else {
            return false;
        };
        let message: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("stdout is not JSON: {line}"));
        match (message["method"] == "roots/list", &self.roots) {
            (false, _) => self.inbox.push(message),
            (true, None) => {}
            (true, Some(roots)) => {
                let roots: Value = roots.iter().map(|uri| json!({"uri": uri})).collect();
                self.respond(&message["id"], json!({"roots": roots}));
            }
        }
        true
    }

    /// Closes the client's end, as an IDE does, and waits for `serve` to exit.
    pub fn hang_up(&mut self) {
        drop(self.process.stdin.take());
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Reply {
    pub fn text(&self) -> String {
        column(&self.0["content"], "text").join("\n")
    }

    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error(), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn fails_with(self, part: &str) -> Self {
        assert!(self.is_error(), "expected {part:?}, but it succeeded: {}", self.text());
        assert_contains(self.text(), part);
        self
    }
}
