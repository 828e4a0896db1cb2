//! Clients that send too much, read too little or have no token.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;

use crate::streamable_http::{INITIALIZE, post, token};
use crate::support::*;

#[test]
fn a_client_that_does_not_read_is_slowed_down_and_loses_no_answer() {
    let home = Home::new("{echo}\n[personas.developer]\nadd_modules = ['echo']");
    let (app, count) = (home.folder("app"), 3000);
    with_memory_bound(&home, 100, || {
        let call = json!({"name": "echo", "arguments": {"text": "x".repeat(10_000)}});
        let mut flood = Flood::start(&home, &app, count, call);
        assert!(flood.until_blocked() < count / 2);
        promptly(|| home.window(&app).call("echo", json!({"text": "hi"}))).ok();

        let lines = BufReader::new(flood.process.0.stdout.take().unwrap()).lines();
        assert_eq!(lines.filter(|line| line.as_ref().unwrap().contains("xxx")).count(), count);
    });
}

#[test]
fn no_header_or_race_gets_a_token_more_sessions() {
    let home = Home::new("");
    let (token, (url, _daemon)) = (token(&home, "a"), home.serve_http());
    let start_sessions = |header: &str| {
        let answers = (0..70).map(|_| post(&url, &format!("{token}{header}"), INITIALIZE));
        answers.filter(|answer| answer.contains("mcp-session-id")).count()
    };
    let headers = ["", "mcp-method: tools/list\r\n", "mcp-method: \r\n", "mcp-session-id: é\r\n"];
    let started: usize = with_memory_bound(&home, 200, || {
        std::thread::scope(|scope| {
            let clients = headers.map(|header| scope.spawn(move || start_sessions(header)));
            clients.into_iter().map(|client| client.join().unwrap()).sum()
        })
    });
    assert_eq!(started, 200);
}

#[test]
fn connections_with_no_token_cannot_lock_out_one_that_has() {
    let home = Home::new("");
    let (token, (url, _daemon)) = (token(&home, "a"), home.serve_http());
    with_memory_bound(&home, 100, || {
        let address = url.split('/').nth(2).unwrap();
        let _idle: Vec<_> = (0..700).map(|_| TcpStream::connect(address).unwrap()).collect();
        assert_contains(promptly(|| post(&url, &token, INITIALIZE)), "mcp-session-id");
        let descriptors = format!("/proc/{}/fd", home.daemon().unwrap());
        assert!(std::fs::read_dir(descriptors).unwrap().count() < 600);
    });
}

#[test]
fn notifications_that_are_repeated_do_not_pile_up() {
    let home = Home::new("");
    with_memory_bound(&home, 60, || {
        let mut window =
            Client::start(home.serve(home.folder("app"))).with_roots(None).initialize();
        for _ in 0..10_000 {
            window.notify("notifications/initialized", json!({}));
            window.notify("notifications/roots/list_changed", json!({}));
        }
        promptly(|| window.info());
    });
}
