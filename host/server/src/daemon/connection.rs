//! One connection: the greeting, and then an MCP session or one answer.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use rmcp::ServiceExt;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use toolbay_dispatch::{Failure, UnknownName};
use toolbay_provider_code::Code;
use toolbay_provider_gateway::{AdminError, Gateway};
use toolbay_provider_session::Session;
use toolbay_store::StoreError;

use super::{Daemon, command_call};
use crate::http::console::Console;
use crate::mcp::{Handler, Handover, WorkspaceSource, throttled};
use crate::protocol::{Answer, Greeting, Hello, MAX_LINE_BYTES, Request, Status};
use crate::{WorkspaceHints, os};

const HELLO_DEADLINE: Duration = Duration::from_secs(10);
/// How long a new window waits for its folder to answer.
const FOLDER_DEADLINE: Duration = Duration::from_secs(60);

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error(transparent)]
    Call(#[from] Failure),
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    #[error(transparent)]
    Server(#[from] AdminError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("this toolbay has no {0}")]
    NoProvider(&'static str),
    #[error("the console cannot listen: {0}")]
    Console(std::io::Error),
    #[error("this request has no answer")]
    NoAnswer,
}

pub(super) async fn serve(daemon: Arc<Daemon>, reader: os::StreamReader, writer: os::StreamWriter) {
    if let Err(error) = handle_connection(daemon, reader, writer).await {
        tracing::debug!("a connection ended early: {error:#}");
    }
}

async fn handle_connection(
    daemon: Arc<Daemon>,
    reader: os::StreamReader,
    mut writer: os::StreamWriter,
) -> anyhow::Result<()> {
    let mut reader = BufReader::new(reader);
    let mut line = String::new();
    let mut limited = (&mut reader).take(MAX_LINE_BYTES as u64);
    tokio::time::timeout(HELLO_DEADLINE, limited.read_line(&mut line)).await??;

    let hello: Hello<&RawValue> = serde_json::from_str(&line)?;
    if hello.build.is_some_and(|build| build > daemon.build) {
        tracing::info!("a newer toolbay has connected");
        daemon.shutdown.cancel();
    }
    if daemon.shutdown.is_cancelled() {
        return send(&mut writer, &Greeting::ShuttingDown).await;
    }
    let request: Request = serde_json::from_str(hello.request.get())?;
    let mut is_from_flag = false;
    let warnings = match &request {
        Request::Mcp { hints, .. } => {
            let selection = tokio::time::timeout(FOLDER_DEADLINE, hints.select_async(&[])).await?;
            is_from_flag = selection.is_from_flag;
            [selection.warnings, daemon.dispatcher.status().await.warnings].concat()
        }
        Request::Tools(hints) | Request::Persona(hints, _) => {
            // A person at a terminal gets no notification, and would rather wait.
            let window = hints.open(&daemon.dispatcher).await;
            daemon.dispatcher.finish_reloading().await;
            daemon.dispatcher.gate().wait_for_modules().await;
            daemon.dispatcher.warnings(&window).await
        }
        _ => Vec::new(),
    };
    let has_receipts = matches!(request, Request::Mcp { wants_receipts: true, .. });
    send(&mut writer, &Greeting::Ready { warnings, has_receipts }).await?;

    match request {
        Request::Mcp { hints, resumed, .. } => {
            let session = Handler::new(
                daemon.dispatcher.clone(),
                WorkspaceSource::Local { hints, resumed, is_from_flag },
                &daemon.shutdown,
                daemon.abort_calls.clone(),
            );
            if has_receipts {
                let transport = Handover::new(throttled(reader, writer), &daemon.shutdown);
                session.serve(transport).await?.waiting().await?;
                return Ok(());
            }
            // The first release's relay sends a request to the next daemon only if its write fails.
            let close_input = os::input_closer(reader.get_ref())?;
            let mut served = std::pin::pin!(async {
                anyhow::Ok(session.serve(throttled(reader, writer)).await?.waiting().await?)
            });
            if daemon.shutdown.run_until_cancelled(&mut served).await.is_none() {
                close_input();
                served.await?;
            }
            Ok(())
        }
        Request::Stop => {
            // The client learns that the process is gone when the socket closes, so keep it open.
            std::mem::forget((reader, writer));
            daemon.shutdown.cancel();
            Ok(())
        }
        Request::Call { hints, tool, arguments, persona, can_ask } => {
            let call = command_call::Call { hints, tool, arguments, persona, can_ask };
            let answering = call.answer(&daemon.dispatcher, reader, &mut writer);
            daemon.abort_calls.run_until_cancelled(answering).await.unwrap_or(Ok(()))
        }
        request => tokio::select! {
            answer = answer(&daemon, request) => {
                let answer = answer.map_or_else(|error| Answer::Err(error.to_string()), Answer::Ok);
                send(&mut writer, &answer).await
            }
            // The client was interrupted, and dropping the answer cancels the call.
            _ = reader.read_u8() => Ok(()),
            () = daemon.abort_calls.cancelled() => Ok(()),
        },
    }
}

async fn answer(daemon: &Arc<Daemon>, request: Request) -> Result<Value, RequestError> {
    let dispatcher = &daemon.dispatcher;
    let open = async |hints: WorkspaceHints| hints.open(dispatcher).await;
    let code = || dispatcher.provider::<Code>().ok_or(RequestError::NoProvider("code search"));
    let gateway = || dispatcher.provider::<Gateway>().ok_or(RequestError::NoProvider("gateway"));
    Ok(match request {
        Request::Tools(hints) => json!(dispatcher.list(&open(hints).await).await),
        Request::Persona(hints, name) => {
            json!(dispatcher.persona(&open(hints).await, name.as_deref()).await?)
        }
        Request::Explain(hints, tool) => {
            let window = open(hints).await;
            dispatcher.finish_reloading().await;
            json!(dispatcher.explain(&window, &tool).await?)
        }
        Request::Console(hints) => {
            let shown = open(hints).await.workspace.name();
            let console = daemon
                .console
                .get_or_try_init(|| Console::start(dispatcher, &daemon.places, &daemon.shutdown))
                .await;
            json!(console.map_err(RequestError::Console)?.url(&shown))
        }
        Request::Index { hints, awaited } => {
            json!(code()?.index_status(&open(hints).await, awaited).await?)
        }
        Request::Analyze(hints) => {
            json!(code()?.analyze(&open(hints).await).await?)
        }
        Request::Servers => json!(gateway()?.reports(&*dispatcher.config().await)),
        Request::Server { hints, name, action } => {
            json!(gateway()?.administer(&open(hints).await, &name, action).await?)
        }
        Request::ForgetExamples(hints) => {
            let session =
                dispatcher.provider::<Session>().ok_or(RequestError::NoProvider("tool filter"))?;
            json!(session.forget_examples(open(hints).await.workspace).await?)
        }
        Request::Status => json!(Status {
            pid: std::process::id(),
            version: daemon.build.version.clone(),
            program: daemon.program.clone(),
            socket: daemon.address.socket.clone(),
            http: daemon.http.map(|address| format!("http://{address}{}", crate::http::mcp::PATH)),
            uptime_seconds: daemon.started.elapsed().as_secs(),
            // Each connection holds one reference. Leave out this connection and the accept loop.
            clients: Arc::strong_count(daemon).saturating_sub(2),
            host: dispatcher.status().await,
        }),
        Request::Flush => {
            json!(dispatcher.flush().await)
        }
        Request::Mcp { .. } | Request::Call { .. } | Request::Stop => {
            return Err(RequestError::NoAnswer);
        }
    })
}

pub(super) async fn send(
    writer: &mut (impl AsyncWriteExt + Unpin),
    message: &impl Serialize,
) -> anyhow::Result<()> {
    let line = serde_json::to_string(message)? + "\n";
    let sent = writer.write_all(line.as_bytes()).await;
    sent.and(writer.flush().await).context("the client is gone")
}
