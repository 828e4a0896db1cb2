//! The Python interpreter: a plugin that belongs to no module, and runs for the call that asks.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::sync::OnceCell;
use toolbay_dispatch::Gate;
use toolbay_os::blocking;
use toolbay_policy::Places;
use toolbay_sandbox::toolbox::{Script, ScriptOutcome};
use toolbay_sandbox::{Binary, Call, CallError, LoadError, Output, Sandbox, Slot, WithSpare};

use crate::stopwatch::Stopwatch;

/// Says where the interpreter's component is, if it is installed. It may block.
pub type FindInterpreter = fn(&Places) -> Option<PathBuf>;

pub(crate) struct Interpreter {
    places: Places,
    find: FindInterpreter,
    sandbox: Arc<Sandbox>,
    /// Loaded on first use: most daemons never run Python.
    plugin: OnceCell<Arc<WithSpare>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PythonError {
    #[error("The Python interpreter is not installed. The user can get it with: toolbay setup")]
    NotInstalled,
    #[error(
        "The Python interpreter {} is not loaded: {}. The user can build it again with: toolbay setup",
        .0.display(), .1
    )]
    Broken(PathBuf, LoadError),
    #[error(
        "The Python code was stopped: it ran for {} ms, not counting its tools. Look for an endless \
         loop, or the user can raise python_timeout_ms under [plugins.{}].",
        .0.as_millis(), .1
    )]
    Timeout(Duration, String),
    #[error(
        "The Python code was stopped: {0}. Keep less at once, or the user can raise memory_mb under \
         [plugins.{1}]."
    )]
    Memory(CallError, String),
    #[error("The Python code was stopped: {0}")]
    Stopped(CallError),
    #[error("{0}")]
    Raised(String),
    #[error("The Python code has broken its interpreter, which gave no result.")]
    NoResult,
}

/// What the interpreter's one tool answers.
#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Done { value: String, output: String },
    Raised { error: String },
}

impl Interpreter {
    pub fn new(gate: &Gate, sandbox: Arc<Sandbox>, find: FindInterpreter) -> Arc<Self> {
        Arc::new(Self { places: gate.places().clone(), find, sandbox, plugin: OnceCell::new() })
    }

    pub async fn check_installed(self: &Arc<Self>) -> Result<(), PythonError> {
        if self.plugin.initialized() { Ok(()) } else { self.file().await.map(drop) }
    }

    async fn file(self: &Arc<Self>) -> Result<PathBuf, PythonError> {
        let interpreter = self.clone();
        blocking(move || (interpreter.find)(&interpreter.places))
            .await
            .ok_or(PythonError::NotInstalled)
    }

    pub async fn loaded(self: &Arc<Self>) -> Result<Arc<WithSpare>, PythonError> {
        if let Some(plugin) = self.plugin.get() {
            return Ok(plugin.clone());
        }
        // In a task of its own, so that a caller who gives up does not waste the compiling.
        let interpreter = self.clone();
        let loading = async move {
            interpreter.plugin.get_or_try_init(|| interpreter.compile()).await.cloned()
        };
        tokio::spawn(loading).await.map_err(|_| PythonError::NoResult)?
    }

    async fn compile(self: &Arc<Self>) -> Result<Arc<WithSpare>, PythonError> {
        let (file, sandbox) = (self.file().await?, self.sandbox.clone());
        blocking(move || {
            let compiled = Binary::read(&file).and_then(|binary| sandbox.compile(&binary));
            let plugin = compiled.map_err(|cause| PythonError::Broken(file, cause))?;
            Ok(WithSpare::new(plugin).into())
        })
        .await
    }
}

/// Runs a script in a slot of the interpreter. The toolbox of `call` pauses the stopwatch.
pub(crate) async fn run(
    slot: Slot,
    call: Call,
    Script { code, variables }: Script,
    stopwatch: &Stopwatch,
) -> Result<ScriptOutcome, PythonError> {
    let (limit, module) = (call.settings.python_timeout, call.module.clone());
    let arguments = json!({ "code": code, "variables": variables }).to_string();
    let ended = tokio::select! {
        biased;
        ended = slot.call(call, "run", &arguments) => ended,
        () = stopwatch.reaches(limit) => return Err(PythonError::Timeout(limit, module)),
    };
    match ended {
        Ok(Output::Structured(json)) => match serde_json::from_str(&json) {
            Ok(Answer::Done { value, output }) => Ok(ScriptOutcome { value, output }),
            Ok(Answer::Raised { error }) => Err(PythonError::Raised(error)),
            Err(_) => Err(PythonError::NoResult),
        },
        Ok(Output::Text(_) | Output::Content(_)) => Err(PythonError::NoResult),
        Err(cause @ CallError::Memory(_)) => Err(PythonError::Memory(cause, module)),
        Err(cause) => Err(PythonError::Stopped(cause)),
    }
}
