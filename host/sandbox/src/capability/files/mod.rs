//! The files capability: `wasi:filesystem`, with every path judged where it really leads.
//!
//! WASI's own preopens are all or nothing per folder, so they cannot express `deny_paths`. A guest
//! gets one stand-in for `/` instead, and sees the host's real paths beneath it, as
//! [`toolbay_os::guest_path`] spells them.

mod bulk;
mod operations;
mod scope;
mod tree_lock;
mod wasi;

use toolbay_os::{blocking, blocking_with_priority};
use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::error::denied;
use crate::guest::Guest;

pub use self::bulk::VisibleEntry;
pub(super) use self::scope::Error;
pub(crate) use self::scope::Scope;

const NO_FILES: &str = "this tool has no access to files: its plugin does not declare the need.";

pub(crate) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    types::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    preopens::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    linker.allow_shadowing(false);
    Ok(())
}

impl Guest {
    /// Runs a blocking file operation within the call's scope.
    pub(super) async fn with_scope<T: Send + 'static>(
        &mut self,
        operation: impl FnOnce(&Scope) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let rights = self.rights().filter(|rights| rights.has_files());
        let rights = rights.ok_or_else(|| Error::Refused(NO_FILES.into()))?;
        // The call's rights are replaced after a wait.
        let known = self.files.take().filter(|scope| std::ptr::eq(scope.rights(), &*rights));
        let work = move || {
            let scope = known.unwrap_or_else(|| Scope::new(rights));
            (operation(&scope), scope)
        };
        let (result, scope) =
            if self.holds_lock { blocking_with_priority(work).await } else { blocking(work).await };
        (self.files, self.refusal) = (Some(scope), None);
        result
    }

    /// The same, with WASI's errors.
    async fn in_scope<T: Send + 'static>(
        &mut self,
        operation: impl FnOnce(&Scope) -> Result<T, Error> + Send + 'static,
    ) -> FsResult<T> {
        self.with_scope(operation).await.map_err(|error| match error {
            Error::Refused(reason) => self.refuse(&reason),
            Error::Io(error) => error.into(),
            Error::Code(code) => code.into(),
        })
    }

    fn refuse(&mut self, reason: &str) -> FsError {
        self.refusal = Some(denied(reason).to_string());
        types::ErrorCode::Access.into()
    }
}
