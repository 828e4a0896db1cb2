//! Questions for the client, on both protocol families.

mod confirming;
mod plugins;
mod resuming;

use std::path::Path;

use crate::support::*;

/// Whether a client speaks 2026-07-28.
pub const BOTH_FAMILIES: [bool; 2] = [false, true];

/// A window whose client has forms and a model.
pub fn attended(home: &Home, workspace: impl AsRef<Path>, is_modern: bool) -> Client {
    let client = Client::start(home.serve(workspace))
        .with_capability("elicitation")
        .with_capability("sampling");
    if is_modern { client.modern() } else { client.initialize() }
}

/// A call that has been sent.
pub struct Call {
    params: Value,
    id: u64,
}

/// A call that waits for the answer to one question.
pub struct Asked {
    call: Call,
    /// A JSON-RPC request, or what stands for one on 2026-07-28.
    pub request: Value,
    key: String,
    state: Value,
}

impl Call {
    pub fn start(window: &mut Client, tool: &str, arguments: Value) -> Self {
        let params = json!({"name": tool, "arguments": arguments});
        Self { id: window.send("tools/call", params.clone()), params }
    }

    #[track_caller]
    pub fn asked(self, window: &mut Client) -> Asked {
        let is_question =
            |message: &Value| message["id"].is_string() && message["method"].is_string();
        let message = window.wait_for(|message| is_question(message) || message["id"] == self.id);
        if !window.modern {
            assert!(is_question(&message), "nothing was asked: {message}");
            return Asked { call: self, request: message, key: String::new(), state: Value::Null };
        }
        let result = &message["result"];
        assert_eq!(result["resultType"], "input_required", "{message}");
        let (key, request) = result["inputRequests"].as_object().unwrap().iter().next().unwrap();
        Asked {
            call: self,
            request: request.clone(),
            key: key.clone(),
            state: result["requestState"].clone(),
        }
    }

    #[track_caller]
    pub fn reply(self, window: &mut Client) -> Reply {
        let mut answer = window.answer(self.id);
        assert!(answer["result"]["content"].is_array(), "{answer}");
        Reply(answer["result"].take())
    }
}

impl Asked {
    pub fn message(&self) -> &str {
        self.request["params"]["message"].as_str().unwrap()
    }

    /// The request that brings an answer on 2026-07-28.
    fn retry(&self, answer: Value) -> Value {
        let mut params = self.call.params.clone();
        (params["requestState"], params["inputResponses"]) =
            (self.state.clone(), json!({&self.key: answer}));
        params
    }

    pub fn answer(self, window: &mut Client, answer: Value) -> Call {
        if window.modern {
            return Call { id: window.send("tools/call", self.retry(answer)), ..self.call };
        }
        window.respond(&self.request["id"], answer);
        self.call
    }
}

pub fn accept() -> Value {
    json!({"action": "accept"})
}

pub fn filled_in(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

pub fn sampled(text: &str) -> Value {
    json!({"role": "assistant", "model": "scripted", "content": {"type": "text", "text": text}})
}

/// Starts a call, and returns once it has asked.
#[track_caller]
pub fn ask(window: &mut Client, tool: &str, arguments: Value) -> Asked {
    Call::start(window, tool, arguments).asked(window)
}

/// The result of a call that asks once.
#[track_caller]
pub fn answered(window: &mut Client, tool: &str, arguments: Value, answer: Value) -> Reply {
    ask(window, tool, arguments).answer(window, answer).reply(window)
}
