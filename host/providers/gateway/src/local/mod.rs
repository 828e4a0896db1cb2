//! Servers that toolbay starts, and confines to their grants.

mod confinement;
mod download;
mod guard;
mod installation;
mod invocation;
mod network;
mod own_folders;
mod process;
mod program;
mod proxy;
mod view;
mod walk;

pub(crate) use self::download::forget_downloads;
pub(crate) use self::process::{Process, prepare};
