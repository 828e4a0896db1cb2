//! A stand-in on loopback for a paid model service.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::*;

#[derive(Clone, Debug)]
pub struct Request {
    /// In lower case.
    pub head: String,
    pub body: Value,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Answers every request alike. With an empty status, it never answers.
    pub fn answering(status: &str, body: impl ToString) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, is_silent, body) =
            (server.requests.clone(), status.is_empty(), body.to_string());
        let response = format!(
            "HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
            body.len()
        );
        std::thread::spawn(move || {
            let mut kept_open = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = read(&stream);
                requests.lock().unwrap().push(request);
                if is_silent {
                    kept_open.push(stream);
                } else {
                    let _ = stream.write_all(response.as_bytes());
                }
            }
        });
        server
    }

    pub fn endpoint(purpose: &str) -> Self {
        Self::answering("200 OK", json!({"summary": purpose, "role": "press", "confidence": 0.85}))
    }

    pub fn openai(content: &str) -> Self {
        let choice = json!({"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"});
        Self::answering(
            "200 OK",
            json!({"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]}),
        )
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The app of each request.
    pub fn apps(&self) -> Vec<String> {
        column(&self.requests().into_iter().map(|request| request.body).collect(), "app")
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).unwrap() > 0 {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    Request { body: serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap(), head }
}
