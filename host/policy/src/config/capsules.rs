//! The `[capsules]` and `[ai]` tables.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The `[capsules]` table.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CapsuleSettings {
    /// How many are built at once.
    pub concurrency: NonZeroUsize,
    debounce_ms: u32,
    budget: BudgetTable,
    git_budget: BudgetTable,
    /// Which folders get capsules for being worked in.
    pub activity: ActivitySettings,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BudgetTable {
    max_files: Option<u32>,
    max_bytes: Option<u32>,
    timeout_ms: Option<u32>,
}

/// How much of an app is read for its capsule.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the names say it")]
pub struct Budget {
    pub max_files: u32,
    pub max_bytes: u64,
    pub timeout_ms: u64,
}

/// The `[capsules.activity]` table.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ActivitySettings {
    /// Whether any folder is promoted.
    pub enable: bool,
    /// Whether the files in Cursor's state count.
    pub cursor_ide: bool,
    /// Whether those in its saved sessions do.
    pub cursor_sessions: bool,
    /// Whether those changed in the last week do.
    pub recent_files: bool,
    /// The least score of a promoted folder.
    pub min_score: f32,
    /// The most promoted folders of one app.
    pub max_per_root: usize,
    /// How far below its app one may lie.
    pub depth_limit: usize,
}

/// The `[ai]` table. What it leaves out comes from a window's environment.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AiSettings {
    /// False means that nothing is sent, whatever the environment says.
    pub enabled: bool,
    /// Those that may be asked, in this order.
    pub providers: Vec<Provider>,
    /// Over all workspaces.
    pub calls_per_minute: NonZeroUsize,
    timeout_ms: u32,
    /// The Gemini program.
    pub gemini_cli: Option<PathBuf>,
    /// Its model.
    pub gemini_model: Option<String>,
    /// Its arguments, in which `{MODEL}` and `{PROMPT}` are filled in.
    pub gemini_args: Option<Vec<String>>,
    /// Where an OpenAI-compatible API is.
    pub openai_base_url: Option<String>,
    /// Its model.
    pub openai_model: Option<String>,
    /// The URL of the generic endpoint.
    pub endpoint: Option<String>,
}

/// A way to reach a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// The Gemini CLI.
    Gemini,
    /// OpenAI's chat completions, there or elsewhere.
    OpenAi,
    /// A server that takes snippets and answers with a summary.
    Endpoint,
}

const THREE: NonZeroUsize = NonZeroUsize::new(3).expect("it is not zero");

impl Default for CapsuleSettings {
    fn default() -> Self {
        Self {
            concurrency: THREE,
            debounce_ms: 750,
            budget: BudgetTable::default(),
            git_budget: BudgetTable::default(),
            activity: ActivitySettings::default(),
        }
    }
}

impl Default for ActivitySettings {
    fn default() -> Self {
        Self {
            enable: false,
            cursor_ide: true,
            cursor_sessions: true,
            recent_files: true,
            min_score: 3.0,
            max_per_root: 20,
            depth_limit: 2,
        }
    }
}

impl Default for AiSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            providers: vec![Provider::Gemini, Provider::OpenAi, Provider::Endpoint],
            calls_per_minute: THREE,
            timeout_ms: 30_000,
            gemini_cli: None,
            gemini_model: None,
            gemini_args: None,
            openai_base_url: None,
            openai_model: None,
            endpoint: None,
        }
    }
}

impl CapsuleSettings {
    /// How long an app must be left alone before its capsule is built again.
    pub fn debounce(&self) -> Duration {
        Duration::from_millis(self.debounce_ms.into())
    }

    /// The budget of an app that is in a git repository, or is not.
    pub fn budget(&self, is_in_git: bool) -> Budget {
        let (table, (files, bytes, time)) = if is_in_git {
            (&self.git_budget, (50, 800_000, 12_000))
        } else {
            (&self.budget, (25, 350_000, 8000))
        };
        Budget {
            max_files: table.max_files.unwrap_or(files),
            max_bytes: table.max_bytes.unwrap_or(bytes).into(),
            timeout_ms: table.timeout_ms.unwrap_or(time).into(),
        }
    }
}

impl AiSettings {
    /// How long each provider has to answer.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.into())
    }
}
