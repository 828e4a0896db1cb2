//! What a running call asks its client, and the answers.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Questions that are asked together, each under a name of its own.
pub type Questions = Vec<(String, Question)>;

/// One thing that a client is asked.
#[derive(Debug, Clone)]
pub enum Question {
    /// For the user.
    Form(Form),
    /// For the client's language model.
    Model(Sampling),
    /// Which folders the client has open.
    Roots,
}

/// A message for the user, and the fields to fill in.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Form {
    /// Plain text.
    pub message: String,
    /// The JSON Schema of an object, with a property for each field.
    pub schema: Value,
}

/// A conversation for the client's model to continue.
#[derive(Debug, Clone)]
pub struct Sampling {
    /// Instructions, which the client may change or drop.
    pub system_prompt: Option<String>,
    /// The oldest first.
    pub messages: Vec<Turn>,
    /// The longest reply.
    pub max_tokens: u32,
}

/// One message of a [`Sampling`].
#[derive(Debug, Clone)]
pub struct Turn {
    /// False for the user's.
    pub is_assistant: bool,
    /// What was said.
    pub text: String,
}

/// The answer to the [`Question`] of the same kind.
#[derive(Debug, Clone)]
pub enum Answer {
    /// The user's.
    Form(FormAnswer),
    /// The model's.
    Model(ModelReply),
    /// The client's folders.
    Roots(Vec<PathBuf>),
}

/// What the user did with a form. It is serialized as MCP does it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum FormAnswer {
    /// Said yes.
    Accept {
        /// The fields' values.
        content: Option<Map<String, Value>>,
    },
    /// Said no.
    Decline,
    /// Closed the form without a choice.
    Cancel,
}

/// What the client's model has answered.
#[derive(Debug, Clone)]
pub struct ModelReply {
    /// Its text blocks, joined.
    pub text: String,
    /// The model's name.
    pub model: String,
}

/// A kind of [`Question`], which a client may or may not take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuestionKind {
    /// MCP's elicitation.
    Form,
    /// MCP's sampling.
    Model,
    /// MCP's roots.
    Roots,
}

impl Question {
    /// Which kind it is.
    pub fn kind(&self) -> QuestionKind {
        match self {
            Self::Form(_) => QuestionKind::Form,
            Self::Model(_) => QuestionKind::Model,
            Self::Roots => QuestionKind::Roots,
        }
    }
}

impl Form {
    /// Names who asks, so that the form cannot pass for a question of the gate. It fails if MCP cannot
    /// carry the form.
    pub fn attribute_to(&mut self, asker: &str) -> Result<(), NoAnswer> {
        self.message = format!("The {asker} asks:\n\n{}", self.message);
        let is_field = |field: &Value| {
            matches!(
                field["type"].as_str(),
                Some("string" | "number" | "integer" | "boolean" | "array")
            )
        };
        let fields =
            self.schema["properties"].as_object().filter(|_| self.schema["type"] == "object");
        fields.filter(|fields| fields.values().all(is_field)).map(drop).ok_or(NoAnswer::NotAskable)
    }
}

impl QuestionKind {
    /// The name of the client's capability in MCP.
    pub fn capability(self) -> &'static str {
        match self {
            Self::Form => "elicitation",
            Self::Model => "sampling",
            Self::Roots => "roots",
        }
    }
}

/// Why questions have no answers.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum NoAnswer {
    #[error("This call has no client with MCP {} to ask.", .0.capability())]
    Unable(QuestionKind),
    #[error("No answer came within {} second(s).", .0.as_secs())]
    TimedOut(Duration),
    #[error("This workspace has {0} open questions. The user can answer or dismiss them.")]
    TooMany(usize),
    #[error(
        "MCP cannot carry this form. Each field must be a string, a number, a boolean or a choice."
    )]
    NotAskable,
    #[error("The client gave no usable answer: {0:.500}")]
    Failed(String),
}

/// Says whether a call waits for an answer, and if so, how many plugin instances wait with it.
pub type Waiting = tokio::sync::watch::Receiver<Option<u8>>;
