//! Starting a local server's process.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use toolbay_dispatch::threads_of;
use toolbay_os::{Confiner, Stopper, Supervised, blocking, create_private_folder};
use toolbay_policy::LocalServer;

use super::confinement::{Confined, Confinement};
use super::download::{self, Downloaded};
use super::invocation::{Invocation, WithSecrets};
use super::own_folders::OwnFolders;
use super::proxy::Proxy;
use crate::error::Cause;
use crate::mcp::{Connection, Inbound, LineTransport};
use crate::start::Start;

/// How long an error waits for the last lines of a server that has ended.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// A running server. It ends, with all that it has started, when this is dropped.
pub(crate) struct Process {
    /// With the tasks of its proxy and its guard.
    running: Mutex<Option<(Stopper, JoinSet<()>)>>,
    has_ended: CancellationToken,
}

/// Makes its private folder, and downloads it if that is needed.
pub(crate) async fn prepare(
    start: &Start,
    server: &LocalServer,
) -> Result<Option<Downloaded>, Cause> {
    let home = start.folder("home");
    blocking(move || create_private_folder(&home)).await.map_err(Cause::not_started)?;
    if server.confine && download::is_needed(server) {
        return download::ensure(start, server).await;
    }
    Ok(None)
}

impl Process {
    pub async fn connect(
        start: &Start,
        server: &LocalServer,
        inbound: Arc<Inbound>,
        may_probe: bool,
    ) -> Result<(Self, Connection), Cause> {
        let (launch, bounds) = match server.confine {
            true => {
                let Confined { launch, guard, network } = confined(start, server).await?;
                (launch, Some((Arc::new(guard), network)))
            }
            false => {
                let home = start.folder("home");
                (
                    Invocation::of(start, server, &home, WithSecrets::Yes).await?.unconfined(start),
                    None,
                )
            }
        };
        let Supervised { input, output, errors, listeners, changes, stopper } =
            Supervised::start(&launch).await.map_err(Cause::not_started)?;

        let (mut tasks, log) = (JoinSet::new(), start.log.clone());
        if let Some((guard, network)) = bounds {
            Proxy::spawn(network, listeners, start.environment.clone(), log.clone(), &mut tasks);
            if let Some(changes) = changes {
                tasks.spawn(guard.serve(
                    changes,
                    threads_of(start.rights.workspace()),
                    log.clone(),
                ));
            }
        }
        let has_ended = CancellationToken::new();
        let (following, ended) = (log.clone().follow(errors), has_ended.clone().drop_guard());
        tokio::spawn(async move {
            following.await;
            drop(ended);
        });

        let process = Self { running: Mutex::new(Some((stopper, tasks))), has_ended };
        let transport = LineTransport::new(output, input, log);
        match Connection::open(transport, inbound, start.rights.sampling(), may_probe).await {
            Ok(connection) => Ok((process, connection)),
            Err(cause) => {
                process.wait_for_last_lines().await;
                Err(cause)
            }
        }
    }

    pub fn stop(&self) {
        self.running.lock().take();
    }

    pub async fn wait_for_last_lines(&self) {
        let _ = tokio::time::timeout(LAST_WORDS, self.has_ended.cancelled()).await;
    }
}

async fn confined(start: &Start, server: &LocalServer) -> Result<Confined, Cause> {
    let confiner = Confiner::of_this_system().map_err(Cause::not_started)?;
    let kept: &[&str] = if download::is_needed(server) { &["home", "packages"] } else { &["home"] };
    let own = OwnFolders::of(confiner, start, kept).await?;
    let invocation = Invocation::of(start, server, &own.home, WithSecrets::Yes).await?;
    let is_offline = download::can_run_offline(server);
    let offline = download::variables(server.command.as_ref(), &own.packages, is_offline);
    let confinement = Confinement {
        confiner,
        own_folders: own,
        has_granted_folders: true,
        hosts: start.rights.http().hosts(),
        variables: offline.unwrap_or_default(),
    };
    let start = start.clone();
    blocking(move || confinement.apply(&start, invocation)).await
}
