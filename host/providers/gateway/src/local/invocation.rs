//! A server's command line and variables, for one window.

use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use toolbay_os::{Confinement, Launch, NETWORK_VARIABLES, SYSTEM_VARIABLES, blocking, variable};
use toolbay_policy::{LocalServer, ServerValue, paths};

use super::network::Network;
use super::own_folders::OwnFolders;
use super::program::{SearchPath, Shebang, behind_shim};
use super::view::View;
use crate::error::Cause;
use crate::start::Start;

/// In a server's arguments and variables, this stands for its private folder.
const PRIVATE_FOLDER: &str = "${privateFolder}";
/// What MCP's own clients pass on.
const BASIC_VARIABLES: [&str; 6] = ["HOME", "LOGNAME", "SHELL", "TERM", "USER", "TMPDIR"];
const SYSTEM_CERTIFICATES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

type Variables = Vec<(OsString, OsString)>;

#[derive(Clone)]
pub(super) struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub search_path: SearchPath,
    /// Its private folder, as it sees that.
    folder: PathBuf,
}

/// Whether a process gets the server's secrets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WithSecrets {
    Yes,
    No,
}

impl Invocation {
    /// `folder` is its private one, as it sees that.
    pub async fn of(
        start: &Start,
        server: &LocalServer,
        folder: &Path,
        secrets: WithSecrets,
    ) -> Result<Self, Cause> {
        let (command, own) = (start.with_workspace(&server.command)?, start.clone());
        let find = move || {
            let search_path = SearchPath::of(&own.environment, own.rights.workspace());
            let missing = || match command.contains(is_separator) {
                true => format!("{command} is no program. Correct its command"),
                false => {
                    format!("{command} is not on this window's PATH. Install it, or give its path")
                }
            };
            search_path.find(&command).map(|found| (found, search_path.clone())).ok_or_else(missing)
        };
        let (found, mut search_path) = blocking(find).await.map_err(Cause::not_started)?;
        let program = behind_shim(found.clone(), &search_path, &start.environment).await;
        if program != found || server.command.contains(is_separator) {
            search_path.prefer_folder_of(&program);
        }
        let (script, known) = (program.clone(), search_path.clone());
        if let Some(named) = blocking(move || known.find(Shebang::of(&script)?.looked_up?)).await {
            let interpreter = behind_shim(named.clone(), &search_path, &start.environment).await;
            if interpreter != named {
                search_path.prefer_folder_of(&interpreter);
            }
        }

        let filled = async |value: &ServerValue| match value {
            ServerValue::Secret { .. } if secrets == WithSecrets::No => Ok(String::new()),
            ServerValue::Secret { .. } => start.value(value).await,
            ServerValue::Text(text) => {
                let text = text.replace(PRIVATE_FOLDER, &folder.to_string_lossy());
                // No shell reads the configuration.
                let home = text.starts_with("~/").then(|| paths::expand(text.as_ref(), folder));
                start.with_workspace(&home.map_or(text, |path| path.display().to_string()))
            }
        };
        let (mut arguments, mut variables) = (Vec::new(), Vec::new());
        for argument in &server.args {
            arguments.push(filled(argument).await?);
        }
        for (name, value) in &server.env {
            variables.push((name.clone(), filled(value).await?));
        }
        Ok(Self { program, arguments, variables, search_path, folder: folder.to_owned() })
    }

    pub fn unconfined(self, start: &Start) -> Launch {
        let is_passed = |(name, _): &&(OsString, OsString)| {
            let mut passed =
                BASIC_VARIABLES.iter().chain(SYSTEM_VARIABLES).chain(&NETWORK_VARIABLES);
            passed.any(|passed| name == passed)
        };
        self.launch(start.environment.iter().filter(is_passed).cloned().collect(), None)
    }

    /// `more` has the variables of its package manager. This blocks.
    pub fn confined(
        self,
        start: &Start,
        mut view: View<'_>,
        own: &OwnFolders,
        network: &Network,
        more: Vec<(&'static str, String)>,
    ) -> Result<Launch, Cause> {
        let folders = [("HOME", &own.home), ("TMPDIR", &own.temporary)];
        let mut variables = Vec::from(folders.map(|(name, it)| (name, it.display().to_string())));
        variables.extend(network.variables().into_iter().chain(more));
        // Where `pip install --user` has put its packages.
        let user_base = std::env::home_dir().map(|home| paths::resolve(&home).join(".local"));
        variables.extend(user_base.map(|base| ("PYTHONUSERBASE", base.display().to_string())));
        // Node and Python bring their own roots, which lack a company's.
        let certificates = variable(&start.environment, "SSL_CERT_FILE").into_iter();
        let mut certificates = certificates.chain(SYSTEM_CERTIFICATES).map(Path::new);
        if let Some(file) =
            certificates.find(|file| file.is_file()).filter(|_| !network.is_closed())
        {
            let file = paths::resolve(file);
            view.add_as_it_is(&file);
            let names = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"];
            variables.extend(names.map(|name| (name, file.display().to_string())));
        }
        let confinement = view.finish(own, network).map_err(Cause::not_started)?;
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Ok(self.launch(variables.collect(), Some(confinement)))
    }

    fn launch(self, mut environment: Variables, confinement: Option<Confinement>) -> Launch {
        environment.push(("PATH".into(), self.search_path.to_variable()));
        environment
            .extend(self.variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        Launch {
            program: self.program.into(),
            arguments: self.arguments.into_iter().map(Into::into).collect(),
            environment,
            folder: self.folder.into(),
            confinement,
        }
    }
}
