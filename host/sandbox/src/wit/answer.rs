//! Turning the host's errors into the guest's text, for every version of the WIT.

use std::sync::Arc;

use toolbay_git::{self as git, Repository};
use wasmtime::component::Resource;

use super::convert::Convert;
use crate::Call;
use crate::capability::data::Lock;
use crate::capability::error::CapabilityError;
use crate::guest::Guest;

/// The outer error traps the guest. The inner one is the guest's to handle.
pub(super) type Answer<T> = wasmtime::Result<Result<T, String>>;

impl Guest {
    /// Remembers a denial, so that a call that fails because of it counts as refused.
    pub(super) fn answer<T>(
        &mut self,
        result: Result<impl Convert<T>, CapabilityError>,
    ) -> Answer<T> {
        if let Err(denial @ CapabilityError::Denied(_)) = &result {
            self.refusal = Some(denial.to_string());
        }
        Ok(result.map(Convert::convert).map_err(|error| error.to_string()))
    }

    /// The same, and forgets an earlier denial.
    pub(super) fn answer_afresh<T>(
        &mut self,
        result: Result<impl Convert<T>, CapabilityError>,
    ) -> Answer<T> {
        self.refusal = None;
        self.answer(result)
    }

    pub(super) fn release_lock(&mut self, lock: Resource<Lock>) -> wasmtime::Result<()> {
        self.table.delete(lock)?;
        self.holds_lock = false;
        Ok(())
    }

    pub(super) fn repository(
        &self,
        handle: &Resource<Repository>,
    ) -> wasmtime::Result<(Repository, Arc<Call>)> {
        Ok((self.table.get(handle)?.clone(), self.git_call()?))
    }

    pub(super) fn git_call(&self) -> wasmtime::Result<Arc<Call>> {
        self.call
            .clone()
            .ok_or_else(|| wasmtime::format_err!("there is no repository outside a tool call"))
    }

    pub(super) fn answer_git<T>(
        &mut self,
        result: Result<impl Convert<T>, git::Error>,
    ) -> Answer<T> {
        self.answer_afresh(result.map_err(CapabilityError::of_git))
    }
}
