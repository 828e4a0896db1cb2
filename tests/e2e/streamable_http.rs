//! MCP over HTTP: who gets in, and to which workspace.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::*;

pub const INITIALIZE: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}, "clientInfo": {"name": "t", "version": "1"}}}"#;
const INFO: &str =
    r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "session_info"}}"#;

/// Sends exactly these headers, besides those of the body.
pub fn open(url: &str, request_line: &str, headers: &str, body: &str) -> TcpStream {
    let authority = url.split('/').nth(2).unwrap();
    let mut stream = TcpStream::connect(authority).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let host =
        if headers.contains("host:") { String::new() } else { format!("host: {authority}\r\n") };
    let accepted = "content-type: application/json\r\naccept: application/json, text/event-stream";
    let _ = write!(
        stream,
        "{request_line} HTTP/1.1\r\n{host}{headers}{accepted}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    stream
}

pub fn whole(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    match stream.read_to_end(&mut answer) {
        Err(error) if error.kind() != std::io::ErrorKind::ConnectionReset => panic!("{error}"),
        _ => String::from_utf8(answer).unwrap(),
    }
}

pub fn post(url: &str, headers: &str, body: &str) -> String {
    whole(open(url, "POST /mcp", headers, body))
}

pub fn token(home: &Home, name: &str) -> String {
    let secret =
        home.ok(&["token", "create", name, "--workspace", home.folder(name).to_str().unwrap()]);
    assert!(
        !std::fs::read_to_string(home.toolbay.join("state/tokens.json"))
            .unwrap()
            .contains(secret.trim())
    );
    format!("authorization: Bearer {}\r\n", secret.trim())
}

/// The header that names it.
fn session(url: &str, token: &str) -> String {
    let header = post(url, token, INITIALIZE)
        .lines()
        .find(|line| line.starts_with("mcp-session-id"))
        .unwrap()
        .to_owned()
        + "\r\n";
    post(
        url,
        &format!("{token}{header}"),
        r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#,
    );
    header
}

#[test]
fn a_token_is_one_workspace_until_it_is_revoked() {
    let home = Home::new("");
    let a = token(&home, "a");
    let (url, _daemon) = home.serve_http();
    let b = token(&home, "b");
    let (of_a, of_b) = (session(&url, &a), session(&url, &b));
    assert_contains(post(&url, &format!("{a}{of_a}"), INFO), r#""project":"a""#);
    assert_contains(post(&url, &format!("{b}{of_a}"), INFO), "HTTP/1.1 404");

    let mut stream = open(&url, "GET /mcp", &format!("{a}{of_a}"), "");
    stream.read_exact(&mut [0; 12]).unwrap();
    home.ok(&["token", "revoke", "a"]);
    assert_contains(post(&url, &format!("{a}{of_a}"), INFO), "HTTP/1.1 401");
    whole(stream);
    assert_contains(post(&url, &format!("{b}{of_b}"), INFO), r#""project":"b""#);
    assert_eq!(column(&home.json(&["token", "list"])["tokens"], "name"), ["b"]);

    std::fs::remove_dir(home.root.join("b")).unwrap();
    symlink("a", home.root.join("b")).unwrap();
    assert_contains(post(&url, &format!("{b}{of_b}"), INFO), "HTTP/1.1 410");
}

#[test]
fn it_is_off_by_default_and_refuses_strangers_and_huge_bodies() {
    let home = Home::new("");
    home.ok(&["tools"]);
    assert_eq!(home.json(&["daemon", "status"])["http"], Value::Null);
    home.ok(&["daemon", "stop"]);
    home.configure("[daemon]\nhttp = '0'\nhttp_hosts = ['tools.example']");
    home.ok(&["tools"]);
    let (url, a) =
        (home.json(&["daemon", "status"])["http"].as_str().unwrap().to_owned(), token(&home, "a"));
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    for (headers, status) in [
        (String::new(), "401"),
        ("authorization: Bearer wrong\r\n".into(), "401"),
        (format!("{a}host: other.example\r\n"), "403"),
        (format!("{a}host: localhost.other.example\r\n"), "403"),
        (format!("{a}origin: http://other.example\r\n"), "403"),
        (format!("{a}origin: http://127.0.0.1:1\r\n"), "403"),
        (format!("{a}origin: null\r\n"), "403"),
        (format!("{a}host: Tools.Example:80\r\norigin: http://tools.example:80\r\n"), "200"),
    ] {
        assert_contains(post(&url, &headers, INITIALIZE), &format!("HTTP/1.1 {status}"));
    }
    assert_contains(post(&url, &a, &" ".repeat((16 << 20) + 1)), "HTTP/1.1 413");
    assert_contains(post(&url, &a, &"[".repeat(100_000)), "HTTP/1.1 4");
}
