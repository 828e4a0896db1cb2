//! What one instance of a server is started with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbay_net::read_secret;
use toolbay_os::Environment;
use toolbay_policy::{Credential, Rights, ServerValue};

use crate::error::Cause;
use crate::files::ServerFiles;
use crate::log::Log;

/// In a server's command, arguments and variables, this stands for the workspace's folder.
pub const WORKSPACE_FOLDER: &str = "${workspaceFolder}";

#[derive(Clone)]
pub(crate) struct Start {
    pub workspace: String,
    /// Those of its process.
    pub rights: Arc<Rights>,
    /// That of the window which it is started for.
    pub environment: Environment,
    pub files: ServerFiles,
    pub log: Arc<Log>,
}

impl Start {
    /// One of the folders that the server has for this workspace.
    pub fn folder(&self, name: &str) -> PathBuf {
        self.files.of_workspace(&self.workspace).join(name)
    }

    pub fn credential(&self, name: &str) -> Result<&Credential, Cause> {
        let credential = self.rights.policy().policy().credential(name).map(Arc::as_ref);
        credential.ok_or_else(|| Cause::not_started(format!("there is no credential {name}")))
    }

    /// A text with the workspace filled in, or a secret.
    pub async fn value(&self, value: &ServerValue) -> Result<String, Cause> {
        match value {
            ServerValue::Text(text) => self.with_workspace(text),
            ServerValue::Secret { credential } => {
                let secret = read_secret(self.credential(credential)?, &self.environment).await;
                secret.inspect(|secret| self.log.secrets.add(secret)).map_err(Cause::not_started)
            }
        }
    }

    pub fn with_workspace(&self, text: &str) -> Result<String, Cause> {
        match self.rights.workspace().and_then(Path::to_str) {
            Some(root) => Ok(text.replace(WORKSPACE_FOLDER, root)),
            None if text.contains(WORKSPACE_FOLDER) => Err(Cause::not_started(format!(
                "its table has {WORKSPACE_FOLDER}, and this window has no folder. Open one"
            ))),
            None => Ok(text.to_owned()),
        }
    }
}
