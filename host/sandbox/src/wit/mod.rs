//! The generated bindings stay in here, with one adapter for each version of the WIT.
//!
//! Each version generates types of its own, so the files in `common/` are compiled once for each. An
//! interface that a new version changes moves from there into the versions' own folders.
#![allow(clippy::duplicate_mod, reason = "see above")]

pub(crate) mod adapter;
mod answer;
mod bindings;
mod convert;
mod v0_1;
mod v0_2;

use semver::Version;
use wasmtime::component::{InstancePre, Linker};

use self::adapter::Adapter;
use crate::capability::{files, http};
use crate::guest::Guest;

/// A version of the WIT that this toolbay offers.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Api {
    V0_1,
    V0_2,
}

impl Api {
    /// The offered versions, for a message.
    pub const OFFERED: &str = "0.1 and 0.2";

    pub fn of(version: &Version) -> Option<Self> {
        match (version.major, version.minor) {
            (0, 1) if version.pre.is_empty() => Some(Self::V0_1),
            (0, 2) if version.pre.is_empty() => Some(Self::V0_2),
            _ => None,
        }
    }

    pub fn adapt(self, linked: InstancePre<Guest>) -> wasmtime::Result<Box<dyn Adapter>> {
        match self {
            Self::V0_1 => v0_1::adapt(linked),
            Self::V0_2 => v0_2::adapt(linked),
        }
    }
}

/// Links the imports of every version. Their names carry the version, so they share one linker.
pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    // All of WASI, sockets too: language runtimes import what they never use. A guest's context
    // allows none of it but clocks and random bytes.
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    files::link(linker)?;
    http::link(linker)?;
    v0_1::link(linker)?;
    v0_2::link(linker)
}
