//! The MCP clients that toolbay knows: where each keeps its servers, and what toolbay's entry there is.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Map, Value, json};
use toolbay_os::{HOME_VARIABLE, System, canonical, find_program, is_program, plain, program_at};
use toolbay_policy::Policy;

/// With another value of any of these, a window would find another daemon. Some clients pass on few variables.
const PLACES: [&str; 6] = [
    "TOOLBAY_HOME",
    "TOOLBAY_ASSETS",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
];

const WORKSPACE_FOLDER: &str = "${workspaceFolder}";

/// An MCP client whose settings toolbay can edit.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the names of products")]
pub enum Ide {
    Cursor,
    Vscode,
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Zed,
    Gemini,
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

impl Ide {
    /// Every client, in the order in which they are listed.
    pub const ALL: [Self; 7] = [
        Self::Cursor,
        Self::Vscode,
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Codex,
        Self::Zed,
        Self::Gemini,
    ];

    /// Its name in `toolbay install`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cursor => "cursor",
            Self::Vscode => "vscode",
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Codex => "codex",
            Self::Zed => "zed",
            Self::Gemini => "gemini",
        }
    }

    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Zed => "context_servers",
            Self::Codex => "mcp_servers",
            Self::Cursor | Self::ClaudeCode | Self::ClaudeDesktop | Self::Gemini => "mcpServers",
        }
    }

    /// A project's file, or the user's. Claude Desktop has only the user's.
    pub(crate) fn file(self, project: Option<&Path>) -> anyhow::Result<PathBuf> {
        let home = std::env::home_dir()
            .with_context(|| format!("there is no home folder; set {HOME_VARIABLE}"))?;
        let config = folder_in("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
        let (of_apps, of_zed) = match System::THIS {
            System::Linux => (config.clone(), config.join("zed")),
            System::MacOs => (home.join("Library/Application Support"), home.join(".config/zed")),
            System::Windows => {
                let roaming = folder_in("APPDATA").unwrap_or(home.join("AppData/Roaming"));
                (roaming.clone(), roaming.join("Zed"))
            }
        };
        let (of_project, of_user) = match self {
            Self::Cursor => (".cursor/mcp.json", home.join(".cursor/mcp.json")),
            Self::Vscode => (".vscode/mcp.json", of_apps.join("Code/User/mcp.json")),
            Self::ClaudeCode => {
                (".mcp.json", folder_in("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"))
            }
            Self::ClaudeDesktop => return Ok(of_apps.join("Claude/claude_desktop_config.json")),
            Self::Codex => (
                ".codex/config.toml",
                folder_in("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            ),
            Self::Zed => (".zed/settings.json", of_zed.join("settings.json")),
            Self::Gemini => (".gemini/settings.json", home.join(".gemini/settings.json")),
        };
        Ok(plain(&project.map_or(of_user, |project| project.join(of_project))).into())
    }

    /// The keys that toolbay sets in its entry, given what is there. The user's other keys and variables stay.
    pub(crate) fn entry(
        self,
        project: Option<&Path>,
        known: &Value,
        policy: Option<&Policy>,
    ) -> anyhow::Result<Map<String, Value>> {
        let mut entry = Map::new();
        if matches!(self, Self::Vscode | Self::ClaudeCode) {
            entry.insert("type".into(), "stdio".into());
        }
        // A project's file is shared with people whose program is elsewhere.
        let is_shared = project.is_some() && self != Self::ClaudeDesktop;
        let program = std::env::current_exe()?;
        let in_path = find_on_path("toolbay")
            .filter(|found| canonical(found).ok() == canonical(&program).ok());
        entry.insert(
            "command".into(),
            if is_shared && in_path.is_some() {
                json!("toolbay")
            } else {
                serde_json::to_value(in_path.unwrap_or(program))?
            },
        );
        let args = match (self, project) {
            (Self::ClaudeDesktop, Some(project)) => {
                json!(["serve", "--workspace", project.to_string_lossy()])
            }
            _ if self.fails_without_one_folder(project, known) => without_workspace_folder(known),
            _ if is_serving(known) => known["args"].clone(),
            (Self::Cursor, _) | (Self::Vscode, Some(_)) => {
                json!(["serve", "--workspace", WORKSPACE_FOLDER])
            }
            _ => json!(["serve"]),
        };
        entry.insert("args".into(), args);
        let set = |name: &&str| {
            Some((name.to_string(), std::env::var(name).ok().filter(|value| !value.is_empty())?))
        };
        let absolute = |(name, value): (String, String)| {
            (
                name,
                json!(toolbay_policy::paths::expand(
                    Path::new(&value),
                    &std::env::current_dir().unwrap_or_default()
                )),
            )
        };
        let places = PLACES
            .iter()
            .filter(|name| !is_shared || name.starts_with("TOOLBAY"))
            .filter_map(set)
            .map(absolute);
        let variables: Map<String, Value> = places.collect();
        entry.extend((!variables.is_empty()).then(|| ("env".into(), variables.into())));
        self.pass_on_variables(&mut entry, known, policy);
        Ok(entry)
    }

    /// VS Code does not start a user's entry with `${workspaceFolder}` in a window that has no
    /// folder, or several. It sends roots, so the entry needs no `--workspace`.
    pub(super) fn fails_without_one_folder(self, project: Option<&Path>, entry: &Value) -> bool {
        self == Self::Vscode
            && project.is_none()
            && is_serving(entry)
            && without_workspace_folder(entry) != entry["args"]
    }
}

/// An entry's arguments, less `--workspace ${workspaceFolder}` in either spelling.
fn without_workspace_folder(entry: &Value) -> Value {
    let mut arguments = entry["args"].as_array().cloned().unwrap_or_default();
    arguments.retain(|argument| *argument != format!("--workspace={WORKSPACE_FOLDER}"));
    if let Some(at) =
        arguments.windows(2).position(|pair| pair == ["--workspace", WORKSPACE_FOLDER])
    {
        arguments.drain(at..at + 2);
    }
    arguments.into()
}

/// The program that a command means.
pub fn find_on_path(command: &str) -> Option<PathBuf> {
    if Path::new(command).is_absolute() {
        return program_at(Path::new(command));
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    find_program(command, std::env::split_paths(&path).filter(|folder| folder.is_absolute()))
}

/// Whether an entry has the command that serves MCP.
pub(super) fn is_serving(entry: &Value) -> bool {
    matches!(entry["args"][0].as_str(), Some("serve" | "start"))
}

/// Whether an entry is toolbay's own, under whichever name.
pub fn is_toolbay(name: &str, entry: &Value) -> bool {
    let program = entry["command"].as_str().map(Path::new);
    name == "toolbay"
        || is_serving(entry) && program.is_some_and(|file| is_program(file, "toolbay"))
}

/// Whether it connects to a server rather than starts one. Gemini CLI has a key of its own for that.
pub fn is_http(entry: &Value) -> bool {
    ["url", "httpUrl"].iter().any(|key| entry.get(key).is_some())
}

/// The folder that it names, unless its IDE fills that in.
pub fn fixed_workspace(entry: &Value) -> Option<&Path> {
    let mut arguments =
        entry["args"].as_array()?.iter().skip_while(|argument| *argument != "--workspace");
    arguments.nth(1)?.as_str().map(Path::new).filter(|folder| folder.is_absolute())
}
