//! The adapter for `toolbay:plugin@0.1.0`.

#[path = "common/exports.rs"]
mod exports;
#[path = "common/git.rs"]
mod git;
#[path = "common/imports.rs"]
mod imports;
#[path = "common/link.rs"]
mod link;

use wasmtime::component::{InstancePre, Linker, Resource};

use super::adapter::Adapter;
use crate::capability::data::Lock;
use crate::guest::Guest;

super::bindings::bindings!("../../wit/0.1.0");

impl bindings::toolbay::plugin::git::Host for Guest {}

impl bindings::toolbay::plugin::data::HostLock for Guest {
    async fn drop(&mut self, lock: Resource<Lock>) -> wasmtime::Result<()> {
        self.release_lock(lock)
    }
}

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    link::link_common(linker)
}

pub(super) fn adapt(linked: InstancePre<Guest>) -> wasmtime::Result<Box<dyn Adapter>> {
    Ok(Box::new(bindings::PluginPre::new(linked)?))
}
