//! What a capsule plugin is given, and what it writes. Paths are relative to the app.

use toolbay_policy::Budget;

/// An app to describe.
#[derive(Debug, Clone)]
pub struct App {
    /// Its folder's name, or the project's for the workspace's root.
    pub name: String,
    /// Its absolute path.
    pub folder: String,
    /// The files that the persona may see, those nearest the top first.
    pub files: Vec<File>,
    /// The text of its `.capsule.json`.
    pub hints: Option<String>,
    /// How much the plugin may read.
    pub budget: Budget,
}

/// A file of an app.
#[derive(Debug, Clone)]
pub struct File {
    /// Its path.
    pub path: String,
    /// In bytes.
    pub size: u64,
    /// In seconds since 1970.
    pub modified: u64,
}

/// A capsule as the plugin wrote it, before the host has checked it.
#[derive(Debug, Clone)]
pub struct Draft {
    /// What the app is for.
    pub purpose: String,
    /// A word or two, such as `service`.
    pub role: String,
    /// From 0 to 1.
    pub confidence: f32,
    /// The files that the purpose was taken from.
    pub evidence: Vec<String>,
    /// Where the app starts.
    pub entry_points: Vec<String>,
    /// The files to read first.
    pub key_modules: Vec<KeyModule>,
    /// How its parts lead to one another.
    pub flow: Vec<String>,
    /// Its test files.
    pub tests: Vec<String>,
    /// What runs them.
    pub test_command: Option<String>,
    /// Its documents.
    pub docs: Vec<String>,
    /// Its languages, frameworks and the like.
    pub tags: Vec<String>,
    /// What the reader should know about this capsule.
    pub notes: Vec<String>,
}

/// A file that matters.
#[derive(Debug, Clone)]
pub struct KeyModule {
    /// Its path.
    pub path: String,
    /// What it does.
    pub summary: Option<String>,
}
