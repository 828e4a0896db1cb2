//! The first download of an `npx` or `uvx` server.
//!
//! Its command runs once with the internet, and with no granted folder, no secret and nothing that an
//! earlier process could write. From then on it runs offline, so its grant need not name a registry.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;
use toolbay_os::{
    Confiner, KeyGuard, KeyedMutex, Supervised, blocking, create_private_folder, rename,
};
use toolbay_policy::http::HostPattern;
use toolbay_policy::{LocalServer, ServerValue, digest};
use url::{Position, Url};

use super::confinement::{Confined, Confinement};
use super::invocation::{Invocation, WithSecrets};
use super::own_folders::OwnFolders;
use super::proxy::Proxy;
use crate::error::Cause;
use crate::files::ServerFiles;
use crate::start::Start;

/// Beside the packages. It holds the digest of the command that they have worked for.
const MARKER: &str = "downloaded";
/// The variables that name a mirror, which may be in a private network.
const REGISTRY_VARIABLES: [&str; 4] =
    ["npm_config_registry", "uv_default_index", "uv_index", "uv_index_url"];

/// A download that counts once the server has started from it. No other begins in its folder meanwhile.
pub(crate) struct Downloaded {
    marker: PathBuf,
    digest: String,
    _lock: KeyGuard,
}

/// Whether a package manager starts the server.
pub(super) fn is_needed(server: &LocalServer) -> bool {
    variables(server.command.as_ref(), Path::new(""), true).is_some()
}

/// The variables that keep a package manager to its folder. None if the program is not one.
pub(super) fn variables(
    program: &Path,
    packages: &Path,
    is_offline: bool,
) -> Option<Vec<(&'static str, String)>> {
    let inside = |name: &str| packages.join(name).display().to_string();
    let is_offline = is_offline.to_string();
    match program.file_name()?.to_str()? {
        "npx" | "npm" => Some(vec![
            ("npm_config_cache", inside("npm")),
            ("npm_config_offline", is_offline),
            ("npm_config_yes", "true".into()),
            ("npm_config_audit", "false".into()),
            ("npm_config_update_notifier", "false".into()),
        ]),
        "uvx" | "uv" => Some(vec![
            ("UV_CACHE_DIR", inside("uv")),
            ("UV_OFFLINE", is_offline),
            // A project is read-only, so its lock file cannot be brought up to date.
            ("UV_FROZEN", "true".into()),
            ("UV_PYTHON_INSTALL_DIR", inside("python")),
            ("UV_PROJECT_ENVIRONMENT", inside("venv")),
        ]),
        _ => None,
    }
}

/// A package from a git repository is looked up there at each start.
pub(super) fn can_run_offline(server: &LocalServer) -> bool {
    let is_git = |text: &str| text.contains("git+") || text.starts_with("github:");
    !server.args.iter().any(|argument| matches!(argument, ServerValue::Text(text) if is_git(text)))
}

/// Downloads the server, unless that has been done for this command.
pub(super) async fn ensure(
    start: &Start,
    server: &LocalServer,
) -> Result<Option<Downloaded>, Cause> {
    static FOLDERS: KeyedMutex<PathBuf> = KeyedMutex::new();
    let confiner = Confiner::of_this_system().map_err(Cause::not_started)?;
    let packages = start.folder("packages");
    let _lock = FOLDERS.lock(packages.clone()).await;
    let marker = packages.with_file_name(MARKER);
    let digest = digest(serde_json::json!([server.command, server.args]).to_string());
    let file = marker.clone();
    let known = blocking(move || fs::read_to_string(file)).await.ok();
    if known.as_ref() == Some(&digest) {
        return Ok(None);
    }

    let folders = OwnFolders::of(confiner, start, &["packages"]).await?;
    let invocation = Invocation::of(start, server, &folders.home, WithSecrets::No).await?;
    let confinement = Confinement {
        confiner,
        has_granted_folders: false,
        hosts: hosts_for(&invocation, start),
        variables: variables(&invocation.program, &folders.packages, false).unwrap_or_default(),
        own_folders: folders,
    };
    let (own, old_marker) = (start.clone(), marker.clone());
    let Confined { launch, network, .. } = blocking(move || {
        make_room(&packages, &old_marker).map_err(Cause::not_started)?;
        confinement.apply(&own, invocation)
    })
    .await?;

    start.log.add("toolbay: The server is downloaded, in a run without its folders and secrets.");
    let mut process = Supervised::start(&launch).await.map_err(Cause::not_started)?;
    let mut tasks = JoinSet::new();
    Proxy::spawn(
        network,
        process.listeners,
        start.environment.clone(),
        start.log.clone(),
        &mut tasks,
    );
    let errors = tokio::spawn(start.log.clone().follow(process.errors));
    // The download is over once the server answers a ping or exits. The real start reports any
    // failure.
    let _ = process.input.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"ping\"}\n").await;
    let _ = process.input.shutdown().await;
    let _ = process.output.read_u8().await;
    // It must be gone before anything private is written to its folder.
    drop((tasks, process.stopper));
    let _ = errors.await;
    Ok(Some(Downloaded { marker, digest, _lock }))
}

/// Some servers keep their data beside their code, so the last download that has worked is kept.
fn make_room(packages: &Path, marker: &Path) -> io::Result<()> {
    let discarded =
        if marker.exists() { packages.with_extension("previous") } else { packages.into() };
    if discarded.exists() {
        fs::remove_dir_all(&discarded)?;
    }
    if packages.exists() {
        rename(packages, discarded)?;
    }
    let _ = fs::remove_file(marker);
    create_private_folder(packages)
}

fn hosts_for(invocation: &Invocation, start: &Start) -> Vec<HostPattern> {
    let is_mirror =
        |(name, _): &&(String, String)| REGISTRY_VARIABLES.contains(&&*name.to_lowercase());
    let mirror = |(_, url): &(String, String)| {
        let url = Url::parse(url).ok()?;
        HostPattern::try_from(url[Position::BeforeHost..Position::AfterPort].to_owned()).ok()
    };
    let mirrors = invocation.variables.iter().filter(is_mirror).filter_map(mirror);
    mirrors.chain(start.rights.http().hosts()).chain([HostPattern::any()]).collect()
}

impl Downloaded {
    pub async fn confirm(self) {
        // Without the marker, the next start only downloads again.
        let _ = blocking(move || fs::write(self.marker, self.digest)).await;
    }
}

/// Has a server downloaded anew in each workspace, at its next start there. This blocks.
pub(crate) fn forget_downloads(files: &ServerFiles) -> io::Result<()> {
    let folders = fs::read_dir(files.data()).into_iter().flatten().flatten();
    let mut markers = folders.map(|folder| folder.path().join(MARKER)).filter(|it| it.exists());
    markers.try_for_each(|marker| fs::write(marker, ""))
}
