//! Whether a client trusts a folder. In one that it does not, it may start no server.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbay_git::Checkout;
use toolbay_policy::paths;

use super::ide::Ide;
use super::settings::read_whole;

impl Ide {
    /// What the user must do before this client starts toolbay in a folder, if anything.
    ///
    /// `is_in_project` says whether the entry is in the folder's own file.
    pub(crate) fn trust_warning(self, folder: &Path, is_in_project: bool) -> Option<String> {
        let of_user = self.file(None).ok()?;
        let (name, is_trusted, how) = match self {
            Self::ClaudeCode => (
                "Claude Code",
                claude_trusts(&read_whole(&of_user), folder),
                "Run `claude` there, and accept its questions about the folder and its servers",
            ),
            Self::Codex if is_in_project => (
                "Codex",
                codex_trusts(&read_whole(&of_user), folder),
                "Run `codex` there, and choose to trust the folder",
            ),
            Self::Gemini => (
                "Gemini CLI",
                gemini_trusts(&of_user, folder),
                "Run `gemini` there, and choose to trust the folder",
            ),
            Self::Codex | Self::Cursor | Self::Vscode | Self::ClaudeDesktop | Self::Zed => {
                return None;
            }
        };
        (!is_trusted).then(|| {
            format!(
                "{name} has not trusted {}, and may not start toolbay there. {how}.",
                folder.display()
            )
        })
    }
}

fn project<'a>(settings: &'a Value, folder: &Path) -> &'a Value {
    &settings["projects"][&*folder.to_string_lossy()]
}

fn claude_trusts(settings: &Value, folder: &Path) -> bool {
    folder.ancestors().any(|folder| project(settings, folder)["hasTrustDialogAccepted"] == true)
}

/// Codex looks at the folder and at its repository, and at no other parent.
fn codex_trusts(settings: &Value, folder: &Path) -> bool {
    let checkout = Checkout::find(folder);
    let tops = checkout
        .iter()
        .flat_map(|checkout| [checkout.top()].into_iter().chain(checkout.main_top()));
    let mut levels =
        [folder].into_iter().chain(tops).map(|folder| &project(settings, folder)["trust_level"]);
    levels.find(|level| level.is_string()).is_some_and(|level| level == "trusted")
}

/// Of Gemini CLI's rules that cover the folder, the one with the longest path decides.
fn gemini_trusts(settings: &Path, folder: &Path) -> bool {
    if read_whole(settings)["security"]["folderTrust"]["enabled"] == false
        || std::env::var("GEMINI_CLI_TRUST_WORKSPACE").is_ok_and(|value| value == "true")
    {
        return true;
    }
    let moved = std::env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let rules = read_whole(&moved.unwrap_or(settings.with_file_name("trustedFolders.json")));
    let covers = |(path, level): &(&String, &Value)| {
        let path = paths::resolve(Path::new(path));
        folder.starts_with(path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(&path))
    };
    let rule =
        rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
