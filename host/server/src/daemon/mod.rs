//! The one process that serves a home: its start, its socket and its end.

mod command_call;
mod connection;

use std::fs::File;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::{Dispatcher, Gate, Providers};
use toolbay_policy::{ListenAddress, Places};
use toolbay_store::LogFile;

use crate::http::console::Console;
use crate::protocol::Build;
use crate::socket::Address;
use crate::{blocking, http, os};

/// How long calls in flight may go on once the daemon is shutting down.
const GRACE_PERIOD: Duration = Duration::from_secs(3);
/// How long a new daemon waits for the previous one to release the lock.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(10);
/// Each workspace has a share of these. Hundreds of hung ones must still leave some.
const MAX_BLOCKING_THREADS: usize = 8192;
/// tokio wakes its idle threads in turn, so with its 10 seconds the open workspaces' polls would
/// keep every thread of a past burst alive.
const IDLE_THREAD_LIFETIME: Duration = Duration::from_millis(250);
/// gix recurses into folders, which a clone can nest as deep as a path allows.
const STACK_BYTES: usize = 16 << 20;

/// Where a detached daemon logs.
pub fn log_file(places: &Places) -> LogFile {
    LogFile::new(places.state.join("daemon.log"), 2 << 20)
}

/// What the connections share.
struct Daemon {
    dispatcher: Arc<Dispatcher>,
    address: Address,
    build: Build,
    program: PathBuf,
    started: Instant,
    places: Places,
    /// Started when it is first asked for.
    console: OnceCell<Console>,
    /// Where it serves MCP over HTTP.
    http: Option<SocketAddr>,
    /// Cancelled when the daemon stops taking requests.
    shutdown: CancellationToken,
    /// Cancelled when the grace period is over, to abort the calls that are still running.
    abort_calls: CancellationToken,
}

/// Serves a home until it is stopped, idle or outdated. With `http`, it listens there whatever the configuration says.
///
/// `register` makes the providers of its tools.
pub fn run(
    places: Places,
    register: impl FnOnce(&Gate) -> io::Result<Providers> + Send + 'static,
    detach: bool,
    http: Option<ListenAddress>,
) -> anyhow::Result<()> {
    if detach {
        os::detach()?;
    }
    // The folder of the window that started it must stay free to be removed or unmounted.
    std::env::set_current_dir(os::neutral_folder())?;
    os::allow_more_files();
    os::keep_little_free_memory();
    let address = Address::of(&places)?;
    let _lock = acquire_daemon_lock(&address)?;
    let program = std::env::current_exe()?;
    let build = Build::of(&program)?;

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .thread_keep_alive(IDLE_THREAD_LIFETIME)
        .build()?;
    let result = runtime.block_on(async {
        let dispatcher = Dispatcher::start(places.clone(), register).await?;
        let (shutdown, abort_calls) = (CancellationToken::new(), CancellationToken::new());
        let listen = async |ListenAddress(address)| {
            let listening =
                http::mcp::start(address, &dispatcher, &places, &shutdown, &abort_calls).await;
            listening.with_context(|| format!("cannot serve HTTP on {address}"))
        };
        let http = match (http, dispatcher.config().await.daemon().http) {
            (Some(asked), _) => Some(listen(asked).await?),
            // A failure is only logged, because the windows on stdio work without HTTP.
            (None, Some(configured)) => {
                listen(configured).await.inspect_err(|error| tracing::error!("{error:#}")).ok()
            }
            (None, None) => None,
        };
        let daemon = Daemon {
            build,
            program,
            dispatcher,
            address,
            started: Instant::now(),
            places,
            console: OnceCell::new(),
            http,
            shutdown,
            abort_calls,
        };
        serve(Arc::new(daemon)).await
    });
    // A compilation may still be running, and is not worth waiting for.
    runtime.shutdown_timeout(Duration::from_millis(200));
    result
}

fn acquire_daemon_lock(address: &Address) -> anyhow::Result<File> {
    let lock = address.daemon_lock()?;
    let deadline = Instant::now() + HANDOVER_TIMEOUT;
    while lock.try_lock().is_err() {
        if address.connect().is_some() || Instant::now() > deadline {
            bail!("a daemon is already running for this home; `toolbay daemon stop` ends it");
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(lock)
}

async fn serve(daemon: Arc<Daemon>) -> anyhow::Result<()> {
    let socket = &daemon.address.socket;
    let mut terminated = std::pin::pin!(os::termination()?);
    // This daemon holds the lock, so an existing socket was left by one that died.
    let path = socket.clone();
    let mut listener = blocking(move || os::Listener::bind(&path))
        .await
        .with_context(|| format!("cannot listen on {}", socket.display()))?;
    let identity = identity_of(socket).await;
    tracing::info!("toolbay {} listens on {}", daemon.build.version, socket.display());

    let background = tokio::spawn(daemon.dispatcher.clone().run_in_background());
    let mut connections = JoinSet::new();
    let mut last_busy = Instant::now();
    let mut checks = tokio::time::interval(Duration::from_secs(1));
    let reason = loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(Some((reader, writer))) => {
                    connections.spawn(connection::serve(daemon.clone(), reader, writer));
                }
                Ok(None) => tracing::warn!("refused a connection from another user"),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => last_busy = Instant::now(),
            _ = checks.tick() => {
                last_busy = daemon.console.get().map_or(last_busy, |console| last_busy.max(console.last_used()));
                let is_over = |limit: Duration| last_busy.elapsed() >= limit.max(Duration::from_secs(1));
                if connections.is_empty() && daemon.http.is_none() && daemon.dispatcher.idle_exit().is_some_and(is_over) {
                    break "it is idle";
                }
                if identity_of(socket).await != identity {
                    break "its socket was removed";
                }
            }
            () = daemon.shutdown.cancelled() => break "it was asked to",
            () = &mut terminated => break "of a signal",
        }
    };

    tracing::info!("the daemon stops because {reason}");
    if identity_of(socket).await == identity {
        let path = socket.clone();
        blocking(move || os::retry_while_in_use(|| std::fs::remove_file(&path))).await?;
    }
    drop(listener);
    daemon.shutdown.cancel();
    let mut drain = async |limit| {
        timeout(limit, async { while connections.join_next().await.is_some() {} }).await
    };
    if drain(GRACE_PERIOD).await.is_err() {
        daemon.abort_calls.cancel();
        let _ = drain(Duration::from_secs(1)).await;
    }
    connections.shutdown().await;
    background.abort();
    let _ = background.await;
    daemon.dispatcher.flush().await;
    Ok(())
}

/// The device and inode of the socket's file, which change if another daemon replaces it.
async fn identity_of(socket: &Path) -> Option<(u64, u64)> {
    let socket = socket.to_owned();
    blocking(move || os::identity(&socket)).await
}
