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
use crate::mcp::{Handler, Origin};
use crate::os;
use crate::protocol::{Greeting, Hello, MAX_LINE_BYTES, Request, Status};

const HELLO_DEADLINE: Duration = Duration::from_secs(10);

pub(super) async fn serve(daemon: Arc<Daemon>, stream: os::Stream) {
    if let Err(error) = converse(daemon, stream).await {
        tracing::debug!("a connection ended early: {error:#}");
    }
}

async fn converse(daemon: Arc<Daemon>, stream: os::Stream) -> anyhow::Result<()> {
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
        daemon.leaving.cancel();
    }
    if daemon.leaving.is_cancelled() {
        return send(&mut writer, &Greeting::Leaving).await;
    }
    let request: Request = serde_json::from_str(hello.request.get())?;
    let warnings = match &request {
        Request::Mcp { signals, .. } => {
            [signals.select(&[]).warnings, daemon.host.status().await.warnings].concat()
        }
        Request::Tools(signals) | Request::Persona(signals, _) => {
            // A person at a terminal gets no notification, and would rather wait.
            daemon.host.reloaded().await;
            daemon.host.described().await;
            daemon.host.warnings(&signals.open(&daemon.host, &[], None).await).await
        }
        _ => Vec::new(),
    };
    send(&mut writer, &Greeting::Ready { warnings }).await?;

    match request {
        Request::Mcp { signals, resumed } => {
            let session = Handler::new(
                daemon.host.clone(),
                Origin::Local(signals, resumed),
                &daemon.leaving,
                daemon.out_of_time.clone(),
            );
            let mut served = std::pin::pin!(async {
                anyhow::Ok(session.serve((reader, writer)).await?.waiting().await?)
            });
            if daemon.leaving.run_until_cancelled(&mut served).await.is_none() {
                // What was sent is still read and answered. Further writes fail at once, which
                // tells the relay that they are safe to send to the next daemon.
                control.shutdown(Shutdown::Read)?;
                served.await?;
            }
            Ok(())
        }
        Request::Stop => {
            // The client learns that the process is gone when this closes.
            writer.forget();
            std::mem::forget(control);
            daemon.leaving.cancel();
            Ok(())
        }
        request => tokio::select! {
            answer = answer(&daemon, request) => send(&mut writer, &answer).await,
            // The client was interrupted, and dropping the answer cancels the call.
            _ = reader.read_u8() => Ok(()),
            () = daemon.out_of_time.cancelled() => Ok(()),
        },
    }
}

async fn answer(daemon: &Arc<Daemon>, request: Request) -> Result<Value, String> {
    let host = &daemon.host;
    Ok(match request {
        Request::Tools(signals) => json!(host.list(&signals.open(host, &[], None).await).await),
        Request::Persona(signals, name) => {
            host.persona(&signals.open(host, &[], None).await, name.as_deref()).await?
        }
        Request::Call { signals, tool, arguments, persona } => {
            host.reloaded().await;
            let window = signals.open(host, &[], None).await;
            let window =
                persona.map_or_else(|| window.clone(), |persona| window.bound_to(&persona));
            json!(
                host.call(&window, &tool, arguments).await.map_err(|unknown| unknown.to_string())?
            )
        }
        Request::Explain(signals, tool) => {
            host.reloaded().await;
            json!(host.explain(&signals.open(host, &[], None).await, &tool).await?)
        }
        Request::Console(signals) => {
            let shown = signals.open(host, &[], None).await.workspace.name();
            let console = daemon
                .console
                .get_or_try_init(|| Console::start(host, &daemon.places, &daemon.leaving))
                .await;
            json!(
                console.map_err(|error| format!("the console cannot listen: {error}"))?.url(&shown)
            )
        }
        Request::Index { signals, awaited } => {
            json!(host.index_status(&signals.open(host, &[], None).await, awaited).await?)
        }
        Request::Analyze(signals) => {
            json!(host.analyze(&signals.open(host, &[], None).await).await?)
        }
        Request::Status => json!(Status {
            pid: std::process::id(),
            version: daemon.build.version.clone(),
            program: daemon.program.clone(),
            socket: daemon.address.socket.clone(),
            http: daemon.http.map(|address| format!("http://{address}{}", crate::http::mcp::PATH)),
            uptime_seconds: daemon.started.elapsed().as_secs(),
            // Each connection holds the daemon, and so does the loop that accepts them.
            clients: Arc::strong_count(daemon).saturating_sub(2),
            host: host.status().await,
        }),
        Request::Flush => json!(tokio::task::block_in_place(|| host.flush())),
        Request::Mcp { .. } | Request::Stop => return Err("this request has no answer".into()),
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
