//! A stand-in on loopback for a paid model service.

use crate::support::web::{Web, response};
use crate::support::*;

#[derive(Clone, Debug)]
pub struct Request {
    /// In lower case.
    pub head: String,
    pub body: Value,
}

pub struct Server {
    pub url: String,
    web: Web,
}

impl Server {
    /// Answers every request alike. With an empty status, it never answers.
    pub fn answering(status: &str, body: impl ToString) -> Self {
        let answer =
            if status.is_empty() { Vec::new() } else { response(status, body.to_string()) };
        let web = Web::serving(move |_| answer.clone());
        Self { url: web.url.clone(), web }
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
        let parse = |request: web::Request| Request {
            head: request.head.to_lowercase(),
            body: serde_json::from_slice(&request.body).unwrap(),
        };
        self.web.requests().into_iter().map(parse).collect()
    }

    /// The app of each request.
    pub fn apps(&self) -> Vec<String> {
        column(&self.requests().into_iter().map(|request| request.body).collect(), "app")
    }
}
