//! The calls to Windows.
#![expect(unsafe_code, reason = "std has no security descriptors, jobs or overlapped pipes")]

pub(crate) mod files;
mod job;
pub(crate) mod keychain;
pub(crate) mod memory;
pub(crate) mod process;
mod security;
pub(crate) mod socket;
pub(crate) mod supervisor;
pub(crate) mod terminal;
mod win32;
pub(crate) mod worker;
