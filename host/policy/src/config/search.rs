//! The settings of search: the `[search]` and `[filter]` tables, and a workspace's globs.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mistake, Name, check_length};

/// The `[search]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SearchSettings {
    /// Whether to use a model at all.
    pub embeddings: bool,
    /// A folder with another model's ONNX graph and `tokenizer.json`.
    pub model: Option<PathBuf>,
    /// Another ONNX Runtime library.
    pub runtime: Option<PathBuf>,
    /// Where the model runs.
    pub device: Device,
    /// One of OpenVINO's devices to use instead of any other, such as `GPU.1`.
    pub openvino_device: Option<String>,
    /// What the model wants before a query, as E5 does.
    pub query_prefix: String,
    /// What it wants before a chunk.
    pub document_prefix: String,
    /// The threads for indexing and embedding, over all workspaces.
    pub threads: Option<NonZeroUsize>,
    /// The most chunks of one workspace that are embedded.
    pub max_embedded_chunks: usize,
    /// Whether embedding waits for mains power.
    pub pause_on_battery: bool,
    /// The most folders of one workspace that are watched.
    pub max_watches: usize,
}

/// A kind of processor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    /// The first of the others that works.
    Auto,
    /// A neural processing unit.
    Npu,
    /// A graphics processor.
    Gpu,
    /// The ordinary one.
    Cpu,
}

/// The `[filter]` table.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FilterSettings {
    /// How many tools are chosen, unless a call says.
    pub limit: NonZeroUsize,
    /// How long `apply_tool_filter` narrows the list.
    pub expiry_seconds: u32,
    /// How many rankings are kept, over all workspaces.
    pub cache_entries: usize,
    /// For how long.
    pub cache_seconds: u32,
    /// Whether a message is kept as an example of the tools that are called after it.
    pub learn: bool,
}

impl Default for FilterSettings {
    fn default() -> Self {
        const TEN: NonZeroUsize = NonZeroUsize::new(10).expect("it is not zero");
        Self {
            limit: TEN,
            expiry_seconds: 900,
            cache_entries: 500,
            cache_seconds: 300,
            learn: true,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self {
            embeddings: true,
            model: None,
            runtime: None,
            device: Device::Auto,
            openvino_device: None,
            query_prefix: String::new(),
            document_prefix: String::new(),
            threads: None,
            max_embedded_chunks: 20_000,
            pause_on_battery: true,
            max_watches: 50_000,
        }
    }
}

impl SearchSettings {
    /// As configured, or else half the cores, from two to four. Never more than there are cores.
    pub fn threads(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map_or((cores / 2).clamp(2, 4), NonZeroUsize::get).min(cores)
    }
}

/// Globs over paths relative to a workspace. `*` stays within a folder, and `**` does not.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    /// As they were written.
    pub patterns: Vec<String>,
    /// Compiled.
    pub set: GlobSet,
}

impl Globs {
    pub(crate) fn new(patterns: Vec<Name>) -> Result<Self, Mistake> {
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let typed = pattern.get_ref().trim();
            if typed.starts_with(['/', '~', '!']) || typed.contains('\\') || typed.starts_with("..")
            {
                let message = format!(
                    "{typed:?} can never match. Write it from the workspace, with / between folders and no !."
                );
                return Err(Mistake::at(pattern, message));
            }
            check_length(typed).map_err(|why| Mistake::at(pattern, why))?;
            let plain = typed.trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(plain).literal_separator(true).build();
            set.add(glob.map_err(|error| Mistake::at(pattern, format!("{error}.")))?);
        }
        let set = set.build().map_err(|error| Mistake::at(&patterns[0], format!("{error}.")))?;
        Ok(Self { patterns: patterns.into_iter().map(Name::into_inner).collect(), set })
    }
}
