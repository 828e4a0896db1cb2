//! The generated bindings stay in here, with one adapter for each published version of the WIT.

pub(crate) mod adapter;
mod convert;
mod v0_1;

use semver::Version;
use wasmtime::component::{InstancePre, Linker};

use self::adapter::Adapter;
use crate::guest::Guest;

/// A version of the WIT that this toolbay offers.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Api {
    V0_1,
}

impl Api {
    /// The offered versions, for a message.
    pub const OFFERED: &str = "0.1";

    pub fn of(version: &Version) -> Option<Self> {
        match (version.major, version.minor) {
            (0, 1) if version.pre.is_empty() => Some(Self::V0_1),
            _ => None,
        }
    }

    pub fn adapt(self, linked: InstancePre<Guest>) -> wasmtime::Result<Box<dyn Adapter>> {
        match self {
            Self::V0_1 => v0_1::adapt(linked),
        }
    }
}

/// Links the imports of every version. Their names carry the version, so they share one linker.
pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    v0_1::link(linker)
}
