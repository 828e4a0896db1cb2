//! A capsule as the host keeps it: bounded, and with only real files in it.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolbay_search::Hints;
use toolbay_store::Format;
use toolbay_types::capsule::{App, Draft};

use crate::error::CapsuleFault;

const MAX_TEXT_BYTES: usize = 1000;
const MAX_ITEMS: usize = 30;
const MAX_TESTS: usize = 500;
const BYTES_PER_TOKEN: u64 = 4;

/// Its paths are relative to the workspace.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Capsule {
    pub purpose: String,
    /// `local`, or a provider and its model.
    pub written_by: String,
    pub architecture: Architecture,
    pub entrypoints: Vec<String>,
    pub docs: Vec<String>,
    pub tests_hot: Vec<String>,
    pub test_count: usize,
    pub test_command: Option<String>,
    pub tags: Vec<String>,
    /// About what reading its entry points and key modules would cost.
    pub token_budget_hint: u64,
    pub generated_at: Timestamp,
    pub ai: Judgement,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub flow: Vec<String>,
    pub key_modules: Vec<KeyModule>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct KeyModule {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Judgement {
    pub role: String,
    pub confidence: f64,
    pub evidence_paths: Vec<String>,
}

/// A capsule with what decides whether it still holds.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stored {
    /// The digest of the persona's view, the plugin and the settings.
    #[serde(rename = "terms")]
    pub settings_digest: String,
    /// The digest of those and of the app's files.
    #[serde(rename = "input")]
    pub input_digest: String,
    /// False if it still waits for a model, or none answered. The next daemon tries again.
    pub is_final: bool,
    /// The capsule, or why the plugin gave none.
    pub capsule: Result<Capsule, CapsuleFault>,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

impl Capsule {
    /// `folder` is the app's relative path.
    pub(crate) fn new(written: Draft, app: &App, folder: &str, written_by: String) -> Self {
        let sizes: HashMap<&str, u64> =
            app.files.iter().map(|file| (file.path.as_str(), file.size)).collect();
        let locate = |path: &str| {
            let is_known = sizes.contains_key(path) || path == Hints::FILE;
            is_known.then(|| {
                if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
            })
        };
        let paths = |paths: &[String], most| {
            paths.iter().filter_map(|path| locate(path)).take(most).collect()
        };
        let texts =
            |texts: &[String]| texts.iter().take(MAX_ITEMS).map(|text| bounded(text)).collect();
        let key_module = |module: &toolbay_types::capsule::KeyModule| {
            Some(KeyModule {
                path: locate(&module.path)?,
                summary: module.summary.as_deref().map(bounded),
            })
        };
        let worth_reading = written
            .entry_points
            .iter()
            .chain(written.key_modules.iter().map(|module| &module.path));
        Self {
            purpose: bounded(&written.purpose),
            written_by,
            architecture: Architecture {
                flow: texts(&written.flow),
                key_modules: written
                    .key_modules
                    .iter()
                    .filter_map(key_module)
                    .take(MAX_ITEMS)
                    .collect(),
            },
            entrypoints: paths(&written.entry_points, MAX_ITEMS),
            docs: paths(&written.docs, MAX_ITEMS),
            tests_hot: paths(&written.tests, MAX_TESTS),
            test_count: written
                .tests
                .iter()
                .filter(|path| sizes.contains_key(path.as_str()))
                .count(),
            test_command: written.test_command.as_deref().map(bounded),
            tags: texts(&written.tags),
            token_budget_hint: worth_reading
                .filter_map(|path| sizes.get(path.as_str()))
                .sum::<u64>()
                / BYTES_PER_TOKEN,
            generated_at: Timestamp::now(),
            ai: Judgement {
                role: bounded(&written.role),
                // `max` also turns NaN, which JSON cannot hold, into 0.
                confidence: (f64::from(written.confidence.clamp(0.0, 1.0).max(0.0)) * 100.0)
                    .round()
                    / 100.0,
                evidence_paths: paths(&written.evidence, MAX_ITEMS),
            },
            notes: texts(&written.notes),
        }
    }
}

fn bounded(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
