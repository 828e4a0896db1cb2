//! Git, as far as one call's rights allow.
//!
//! Reads run in this process on gix, which is set up to start no program and write nothing. Writes
//! go to the user's own git, so that hooks, signing and credentials work.

mod blame;
mod checkout;
mod command;
mod commit;
mod content;
mod delta;
mod diff;
mod error;
mod in_progress;
mod inert;
mod lfs;
mod log;
mod patch;
mod pattern_files;
mod protected;
mod refs;
mod reftable;
mod relevance;
mod repository;
mod scan;
mod sparse;
mod status;
mod status_cache;
mod subjects;
mod tree_size;
mod types;
mod view;
mod write;

pub use checkout::{Checkout, folder_at, path_filter};
pub use error::Error;
pub use protected::{Protected, Protection};
pub use repository::{Repository, WriteLock};
pub use subjects::CommitSubject;
pub use types::*;
