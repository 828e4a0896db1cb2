//! Who may do what: the configuration, personas, grants, and the gate that decides.
//!
//! A [`Policy`] is one reading of the configuration. It gives each workspace a [`WorkspacePolicy`], and
//! [`WorkspacePolicy::authorize`] is the only source of the [`Permit`] that running an [`Action`] takes.

mod capability;
pub mod cluster;
mod config;
mod deny;
mod digest;
mod entries;
mod folder_tracker;
mod gate;
mod grant;
pub mod http;
mod layers;
mod merge;
mod narrowing;
mod need;
mod path_filter;
pub mod paths;
mod permission;
mod persona;
mod pin;
mod places;
mod policy;
mod references;
mod shipped;
mod shortfall;
mod suggestion;
mod summary;
mod tool_patterns;
mod workspace;

pub use capability::{DataFolders, Folders};
pub use config::{
    ActivitySettings, AddressError, AiSettings, Budget, CapsuleSettings, Cluster, ConfigError,
    ConfigFile, Credential, DaemonSettings, Device, EditError, Endpoint, FilterSettings, Globs,
    ListenAddress, LocalServer, PluginSettings, Provider, RemoteServer, Scheme, SearchSettings,
    ServerSettings, ServerValue, Source, Sources, is_data_file, is_script, schema, table_or_insert,
    tool_prefix,
};
pub use deny::DenyPaths;
pub use digest::digest;
pub use entries::{Folder, LinkedWorktree};
pub use folder_tracker::FolderTracker;
pub use gate::{Action, ActionKind, Cause, Confirmed, Permit, Refusal, Rights, Route};
pub use grant::{Access, GitAccess, Grant};
pub use need::{Capability, Need, Needs};
pub use path_filter::{Hidden, PathFilter};
pub use permission::{GrantEditError, HttpTerms, PermissionRequest};
pub use persona::{CORE_MODULE, Persona};
pub use places::Places;
pub use policy::{OwnFiles, Policy};
pub use shipped::{ClusterCheck, cluster_check, is_shipped, served_module, serving_plugin};
pub use shortfall::Shortfall;
pub use suggestion::{nearest, suggestion};
pub use summary::Summary;
pub use tool_patterns::ToolPatterns;
pub use workspace::{SwitchError, WorkspacePolicy};
