//! One connection: the greeting, and then an MCP session or one answer.

use std::net::Shutdown;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use rmcp::ServiceExt;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::Daemon;
use crate::http::console::Console;
use crate::mcp::{Handler, WorkspaceSource};
use crate::protocol::{Answer, Greeting, Hello, MAX_LINE_BYTES, Request, Status};
use crate::{HostError, blocking, os};

const HELLO_DEADLINE: Duration = Duration::from_secs(10);

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error(transparent)]
    Host(HostError),
    #[error("the console cannot listen: {0}")]
    Console(std::io::Error),
    #[error("this request has no answer")]
    NoAnswer,
}

impl RequestError {
    fn host(error: impl Into<HostError>) -> Self {
        Self::Host(error.into())
    }
}

pub(super) async fn serve(daemon: Arc<Daemon>, stream: os::Stream) {
    if let Err(error) = handle_connection(daemon, stream).await {
        tracing::debug!("a connection ended early: {error:#}");
    }
}

async fn handle_connection(daemon: Arc<Daemon>, stream: os::Stream) -> anyhow::Result<()> {
    let stream = stream.into_std()?;
    let control = stream.try_clone()?;
    let (reader, mut writer) = os::Stream::from_std(stream)?.into_split();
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
            let selection = hints.select_async(&[]).await;
            is_from_flag = selection.is_from_flag;
            [selection.warnings, daemon.host.status().await.warnings].concat()
        }
        Request::Tools(hints) | Request::Persona(hints, _) => {
            // A person at a terminal gets no notification, and would rather wait.
            daemon.host.reloaded().await;
            daemon.host.described().await;
            daemon.host.warnings(&hints.open(&daemon.host, &[], None).await).await
        }
        _ => Vec::new(),
    };
    send(&mut writer, &Greeting::Ready { warnings }).await?;

    match request {
        Request::Mcp { hints, resumed } => {
            let session = Handler::new(
                daemon.host.clone(),
                WorkspaceSource::Local { hints, resumed, is_from_flag },
                &daemon.shutdown,
                daemon.abort_calls.clone(),
            );
            let mut served = std::pin::pin!(async {
                anyhow::Ok(session.serve((reader, writer)).await?.waiting().await?)
            });
            if daemon.shutdown.run_until_cancelled(&mut served).await.is_none() {
                // What was sent is still read and answered. Further writes fail at once, which
                // tells the relay that they are safe to send to the next daemon.
                control.shutdown(Shutdown::Read)?;
                served.await?;
            }
            Ok(())
        }
        Request::Stop => {
            // The client learns that the process is gone when the socket closes, so keep it open.
            writer.forget();
            std::mem::forget(control);
            daemon.shutdown.cancel();
            Ok(())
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
    let host = &daemon.host;
    Ok(match request {
        Request::Tools(hints) => json!(host.list(&hints.open(host, &[], None).await).await),
        Request::Persona(hints, name) => host
            .persona(&hints.open(host, &[], None).await, name.as_deref())
            .await
            .map_err(RequestError::host)?,
        Request::Call { hints, tool, arguments, persona } => {
            host.reloaded().await;
            let window = hints.open(host, &[], None).await;
            let window =
                persona.map_or_else(|| window.clone(), |persona| window.bound_to(&persona));
            json!(host.call(&window, &tool, arguments).await.map_err(RequestError::host)?)
        }
        Request::Explain(hints, tool) => {
            host.reloaded().await;
            json!(
                host.explain(&hints.open(host, &[], None).await, &tool)
                    .await
                    .map_err(RequestError::host)?
            )
        }
        Request::Console(hints) => {
            let shown = hints.open(host, &[], None).await.workspace.name();
            let console = daemon
                .console
                .get_or_try_init(|| Console::start(host, &daemon.places, &daemon.shutdown))
                .await;
            json!(console.map_err(RequestError::Console)?.url(&shown))
        }
        Request::Index { hints, awaited } => {
            json!(
                host.index_status(&hints.open(host, &[], None).await, awaited)
                    .await
                    .map_err(RequestError::host)?
            )
        }
        Request::Analyze(hints) => {
            json!(
                host.analyze(&hints.open(host, &[], None).await)
                    .await
                    .map_err(RequestError::host)?
            )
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
            host: host.status().await,
        }),
        Request::Flush => {
            let host = host.clone();
            json!(blocking(move || host.flush()).await)
        }
        Request::Mcp { .. } | Request::Stop => return Err(RequestError::NoAnswer),
    })
}

async fn send(
    writer: &mut (impl AsyncWriteExt + Unpin),
    message: &impl Serialize,
) -> anyhow::Result<()> {
    writer
        .write_all((serde_json::to_string(message)? + "\n").as_bytes())
        .await
        .context("the client is gone")
}
