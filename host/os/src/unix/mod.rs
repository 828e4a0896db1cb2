//! The calls to Linux and macOS.

pub(crate) mod files;
pub(crate) mod keychain;
pub(crate) mod memory;
pub(crate) mod process;
pub(crate) mod socket;
pub(crate) mod supervisor;
pub(crate) mod terminal;
pub(crate) mod worker;
