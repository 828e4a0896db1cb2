//! Files that no grant makes writable, because writing them would run a program or widen a grant.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use toolbay_os::{is_same_name, is_under_any};
use toolbay_policy::{Rights, paths};

use crate::checkout::Checkout;

/// Where clients are told which servers and hooks to start, in a project or a home folder.
const IDE_SETTINGS: &[&str] = &[
    ".claude.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".mcp.json",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".zed/settings.json",
    "claude_desktop_config.json",
    "User/mcp.json",
    "Code/User/settings.json",
    "zed/settings.json",
];

/// The ending of the files in which VS Code keeps a window's settings.
const WORKSPACE_FILE: &str = "code-workspace";

/// Why a path cannot be written. Each message completes a sentence about the path.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Protection {
    #[error("is toolbay's program or one of its plugins, which no tool may change")]
    Program,
    #[error("tells an IDE which programs to start, so no tool may change it")]
    IdeSettings,
    #[error("is a git hook or git configuration, so no tool may change it")]
    GitControl,
    #[error("may be a git hook: the repository's configuration cannot be read")]
    UnknownGitControl,
}

/// Judges the writes of one call, or of one server's process.
#[derive(Default)]
pub struct Protected {
    /// Where the workspace's IDE settings lead, if they are links.
    linked_settings: OnceLock<Vec<PathBuf>>,
    /// By the top of each checkout seen; none where its configuration is unreadable.
    git_controls: Mutex<HashMap<PathBuf, Option<Vec<PathBuf>>>>,
}

impl Protected {
    /// Judges a write to a resolved path. This blocks.
    pub fn check(&self, rights: &Rights, path: &Path) -> Result<(), Protection> {
        let above = [path].into_iter().chain(rights.workspace()).flat_map(Checkout::all_above);
        self.check_among(rights, path, &Vec::from_iter(above))
    }

    /// The same for a folder that is to be filled with any files. This blocks.
    pub fn check_new_folder(&self, rights: &Rights, folder: &Path) -> Result<(), Protection> {
        self.check(rights, folder)?;
        let holds = |file: &PathBuf| is_under_any(file, &[folder.to_owned()]);
        let own = rights.own_files();
        // A setting counts only if the folder completes its name, as `.cursor` does for `mcp.json`.
        let mut settings = IDE_SETTINGS
            .iter()
            .flat_map(|name| name.match_indices('/').map(|(slash, _)| &name[..slash]));
        if own.frozen.iter().chain(&own.hidden).any(holds) {
            Err(Protection::Program)
        } else if settings.any(|above| ends_with(folder, above))
            || self.linked_settings.get().into_iter().flatten().any(holds)
        {
            Err(Protection::IdeSettings)
        } else if self.git_controls.lock().values().flatten().flatten().any(holds) {
            Err(Protection::GitControl)
        } else {
            Ok(())
        }
    }

    /// The ends of the paths that are protected wherever they lie. A `*` is any part of a name.
    pub fn endings() -> Vec<String> {
        let others = [".git".into(), format!("*.{WORKSPACE_FILE}")];
        IDE_SETTINGS.iter().map(|&name| name.into()).chain(others).collect()
    }

    /// The settings, hooks and git configuration that the checks so far have come across.
    pub fn known_paths(&self) -> Vec<PathBuf> {
        let controls = self.git_controls.lock();
        let settings = self.linked_settings.get().into_iter().flatten();
        settings.chain(controls.values().flatten().flatten()).cloned().collect()
    }

    /// Like [`Self::check`] for one of many paths, given the checkouts that it or the workspace lies in.
    pub fn check_among(
        &self,
        rights: &Rights,
        path: &Path,
        checkouts: &[Checkout],
    ) -> Result<(), Protection> {
        if is_under_any(path, &rights.own_files().frozen) {
            return Err(Protection::Program);
        }
        let linked_settings = self.linked_settings.get_or_init(|| {
            let settings = rights
                .workspace()
                .into_iter()
                .flat_map(|root| IDE_SETTINGS.iter().map(|name| root.join(name)));
            settings.flat_map(|file| paths::spellings(&file)).collect()
        });
        let is_workspace_file =
            path.extension().is_some_and(|end| is_same_name(end, WORKSPACE_FILE));
        if is_workspace_file
            || IDE_SETTINGS.iter().any(|name| ends_with(path, name))
            || is_under_any(path, linked_settings)
        {
            return Err(Protection::IdeSettings);
        }
        let mut controls = self.git_controls.lock();
        for checkout in checkouts {
            match controls
                .entry(checkout.top().to_owned())
                .or_insert_with(|| checkout.control_files())
            {
                Some(files) if !is_under_any(path, files) => {}
                Some(_) => {
                    return Err(Protection::GitControl);
                }
                None => {
                    return Err(Protection::UnknownGitControl);
                }
            }
        }
        Ok(())
    }
}

/// Like `Path::ends_with`, but ignoring letter case.
fn ends_with(path: &Path, end: &str) -> bool {
    let mut names = path.iter().rev();
    end.rsplit('/').all(|wanted| names.next().is_some_and(|name| is_same_name(name, wanted)))
}
