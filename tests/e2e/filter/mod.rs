//! The tool filter: its two tools, its command, and its devices.

mod command;
mod devices;
mod learning;
mod tools;

use std::io::Write;
use std::process::{Output, Stdio};

use crate::support::*;

impl Client {
    /// An answer for which every tool has had its vector.
    #[track_caller]
    fn filter(&mut self, arguments: Value) -> Value {
        let mut result = Value::Null;
        eventually("the tools are embedded", || {
            result = self.data("context_filter", arguments.clone());
            !result["note"].to_string().contains("still being made")
        });
        result
    }

    #[track_caller]
    fn tools_for(&mut self, message: &str, limit: usize) -> Vec<String> {
        column(&self.filter(json!({"message": message, "limit": limit}))["tools"], "name")
    }
}

impl Home {
    /// Runs `toolbay filter` on the file `tools.json`.
    fn filter(&self, options: &[&str], input: &str) -> Output {
        let mut command = self.toolbay(&[&["filter", "--tools", "tools.json"], options].concat());
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // It may have failed already.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    }
}

fn answers(output: &Output) -> Vec<Value> {
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn sample_tools() -> Value {
    json!([
        {"name": "getForecast", "description": "Tells the weather of the coming days."},
        {"name": "PDF&URLTool", "description": "Reads a document or a web page."},
        {"name": "convert", "description": "Changes money into another currency.", "inputSchema": {"properties": {"iban": {}}}},
        {"name": "book", "description": "Reserves a room in a hotel."},
        {"name": "xq", "description": null, "examples": ["play some jazz"]},
    ])
}
