//! Files, paths, processes, sockets and threads as toolbay needs them, alike on Linux, macOS and
//! Windows. No other crate of the host has a `cfg` for a system.
//!
//! `unix` and `windows` hold the calls to the system, under the same names. Rules that need no such
//! call are plain functions, which every system compiles and tests.

mod confined;
mod detached;
pub mod durable;
mod environment;
mod files;
mod guest_tree;
mod keychain;
mod keyed_lock;
mod launch;
mod links;
mod monitor;
mod names;
mod paths;
mod programs;
pub mod secret_program;
mod system;
mod task;
mod thread_share;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
mod windows_path;
mod worker;

pub use confined::*;
pub use detached::*;
pub use environment::*;
pub use files::*;
pub use guest_tree::*;
pub use keychain::*;
pub use keyed_lock::*;
pub use launch::*;
pub use links::*;
pub use monitor::*;
pub use names::*;
pub use paths::*;
pub use programs::*;
pub use sys::files::{
    create_private_folder, exchange, identity, is_executable, lock_file_of, path_of,
    retry_while_in_use, secure_folder, sync_folder, system_policy_file, version_of,
};
pub use sys::memory::{keep_little_free_memory, page_out_library, release_free_memory};
pub use sys::process::{
    ProcessGroup, allow_more_files, detach, is_running, lower_thread_priority, spawn_daemon,
    termination, with_large_stack,
};
pub use sys::socket::{
    BlockingStream, Listener, StreamReader, StreamWriter, input_closer, is_too_long_for_a_socket,
    short_folder,
};
pub use sys::supervisor::{ChangeRequests, Stopper, Supervised, supervise, try_confinement};
pub use sys::terminal::Terminal;
pub use system::*;
pub use task::*;
pub use thread_share::*;
#[cfg(unix)]
use unix as sys;
#[cfg(windows)]
use windows as sys;
pub use windows_path::Unplaceable;
pub use worker::*;
