//! The rules of each capability: when it is granted, how a refusal reads, and how the user grants
//! it.
//!
//! Each module also adds the methods of [`Rights`](crate::Rights) that say what a running call may
//! do with its capability.

mod cluster;
mod data;
mod files;
mod git;
mod http;
mod model;
mod sampling;
mod search;
mod server;
mod switch;
mod tools;

use toml_edit::TableLike;

pub use self::data::DataFolders;
pub use self::files::Folders;
use crate::{Access, Grant, GrantEditError, HttpTerms, Need, WorkspacePolicy};

/// What the policy knows about one need.
pub(crate) trait Rules {
    /// Whether a module's grant meets the need in a workspace. This must not touch the disk.
    fn check(&self, grant: &Grant, workspace: &WorkspacePolicy) -> Result<(), Unmet>;

    /// How a refusal describes the need, and the setting that would grant it.
    fn remedy(&self) -> Remedy;

    /// The parts of the need that the user can grant one by one, the smallest first.
    fn parts(&self) -> Vec<Need>;

    /// Completes the question "May this plugin ...?".
    fn question(&self) -> String;

    /// Whether a grant answers that question. One that the user has narrowed by hand counts, and so
    /// stays narrow.
    fn is_answered_by(&self, grant: &Grant) -> bool;

    /// Adds the need to a `grants.<module>` table.
    fn grant(&self, table: &mut dyn TableLike, terms: &HttpTerms) -> Result<(), GrantEditError>;
}

/// Why a need is not met.
#[derive(Clone, Copy)]
pub(crate) enum Unmet {
    NotGranted,
    NoFolder,
    NoCluster,
}

/// The words of a refusal for a need that is not granted.
pub(crate) struct Remedy {
    /// Follows "the tool needs".
    pub need: String,
    /// Whether the sentence names the module that lacks the grant.
    pub names_module: bool,
    /// A line of TOML.
    pub setting: String,
    /// Where that line goes, below the module's grant.
    pub subtable: &'static str,
}

impl Remedy {
    fn new(need: impl Into<String>, setting: impl Into<String>) -> Self {
        Self { need: need.into(), names_module: true, setting: setting.into(), subtable: "" }
    }
}

impl Need {
    pub(crate) fn with_rules<T>(&self, ask: impl FnOnce(&dyn Rules) -> T) -> T {
        match self {
            Self::Files(access) => ask(&files::Files(*access)),
            Self::Git(access) => ask(&git::Git(*access)),
            Self::Data(access) => ask(&data::Data(*access)),
            Self::Cluster(access) => ask(&cluster::Cluster(*access)),
            Self::Http(hosts) => ask(&http::Http(hosts)),
            Self::Search => ask(&search::SEARCH),
            Self::Model => ask(&model::MODEL),
            Self::Sampling => ask(&sampling::SAMPLING),
            Self::Tools => ask(&tools::TOOLS),
            Self::Server(access) => ask(&server::Server(*access)),
        }
    }
}

fn granted_if(is_granted: bool) -> Result<(), Unmet> {
    is_granted.then_some(()).ok_or(Unmet::NotGranted)
}

fn levels_up_to(needed: Access, need: fn(Access) -> Need) -> Vec<Need> {
    [Access::Read, Access::Write].into_iter().filter(|level| *level <= needed).map(need).collect()
}
