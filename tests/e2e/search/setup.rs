//! `toolbay setup`, from local copies and from a stand-in for the model hub on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Output;

use super::plant;
use crate::support::*;

const GRAPH: &str = "all-MiniLM-L6-v2/onnx/model_quantized.onnx";

fn stderr(output: &Output) -> String {
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Runs setup against a hub that answers one request, with what `alter` leaves of the body.
/// Returns the offset that was asked for.
fn setup_with_hub(home: &Home, alter: fn(&mut Vec<u8>)) -> (Output, usize) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let hub = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let request: Vec<String> = BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        assert_contains(&request[0], "/onnx/model_quantized.onnx");
        let range = request.iter().find_map(|line| {
            line.to_lowercase().strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok()
        });
        let mut body = fs::read(assets().join(GRAPH)).unwrap().split_off(range.unwrap_or(0));
        let status = if range.is_some() { "206 Partial Content" } else { "200 OK" };
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        alter(&mut body);
        stream.write_all(&body).unwrap();
        range.unwrap_or(0)
    });
    (home.toolbay(&["setup"]).env("HF_ENDPOINT", hub).output().unwrap(), server.join().unwrap())
}

#[test]
fn local_copies_install_offline_and_a_running_daemon_takes_them_up() {
    let home = Home::new("");
    plant(&home.folder("app"), &[("a.py", "def login(): pass\n")]);
    let embedded = || home.json(&["index", "--wait", "--workspace", "app"])["embedded"].take();
    assert_eq!(embedded(), 0);

    write(home.root.join("copies/tokenizer.json"), "{}");
    let failed = stderr(&home.run(&["setup", "--from", "app"]));
    ["has no tokenizer.json", "has no python-"]
        .iter()
        .for_each(|part| assert_contains(&failed, part));
    assert_contains(stderr(&home.run(&["setup", "--from", "copies"])), "does not have the SHA-256");
    assert_eq!(
        home.json(&["setup", "--from", assets().to_str().unwrap()])["assets"],
        json!(home.toolbay.join("assets"))
    );
    assert_eq!(embedded(), 1);
}

#[test]
fn a_download_is_checked_and_goes_on_where_it_stopped() {
    let home = Home::new("");
    home.json(&["setup", "--from", assets().to_str().unwrap()]);
    let graph = home.toolbay.join("assets").join(GRAPH);
    fs::remove_file(&graph).unwrap();

    assert_contains(
        stderr(&setup_with_hub(&home, |body| body[1000] ^= 1).0),
        "does not have the SHA-256",
    );
    assert_contains(
        stderr(&setup_with_hub(&home, |body| body.truncate(5_000_000)).0),
        "again to go on",
    );
    assert!(!graph.exists());
    let (output, offset) = setup_with_hub(&home, |_| {});
    assert!(output.status.success() && offset == 5_000_000, "{offset}: {output:?}");
    assert!(fs::read(graph).unwrap() == fs::read(assets().join(GRAPH)).unwrap());
}
