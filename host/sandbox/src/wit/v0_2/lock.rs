//! The resource `lock` of the `data` interface.

use wasmtime::component::Resource;

use super::bindings::toolbay::plugin::data::HostLock;
use crate::capability::data::Lock;
use crate::guest::Guest;

impl HostLock for Guest {
    async fn release(&mut self, lock: Resource<Lock>) -> wasmtime::Result<()> {
        self.release_lock(lock)
    }

    async fn drop(&mut self, lock: Resource<Lock>) -> wasmtime::Result<()> {
        self.release_lock(lock)
    }
}
