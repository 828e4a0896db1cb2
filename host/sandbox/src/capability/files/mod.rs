//! The files capability: `wasi:filesystem`, with every path judged where it really leads.
//!
//! WASI's own preopens are all or nothing per folder, so they cannot express `deny_paths`. A guest
//! gets one stand-in for `/` instead, and sees the host's real paths beneath it.

mod bulk;
mod operations;
mod protected;
mod scope;
mod wasi;

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};
use wasmtime_wasi::p2::{FsError, FsResult};

pub use self::bulk::Seen;
pub(super) use self::scope::Error;
pub(crate) use self::scope::Scope;
use crate::guest::Guest;

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    types::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    preopens::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    linker.allow_shadowing(false);
    Ok(())
}

impl Guest {
    /// Runs a blocking file operation within the call's scope.
    pub(super) async fn in_scope<T: Send + 'static>(
        &mut self,
        operation: impl FnOnce(&Scope) -> Result<T, Error> + Send + 'static,
    ) -> FsResult<T> {
        let Some(call) = self.call.clone().filter(|call| call.rights.has_files()) else {
            return Err(self.refuse(
                "Denied: this tool has no access to files: its plugin does not declare the need.",
            ));
        };
        let scope = self.files.clone();
        let work = tokio::task::spawn_blocking(move || {
            let scope = scope.unwrap_or_else(|| Arc::new(Scope::new(&call)));
            (operation(&scope), scope)
        });
        let (result, scope) = work.await.map_err(FsError::trap)?;
        (self.files, self.refusal) = (Some(scope), None);
        result.map_err(|error| match error {
            Error::Refused(reason) => self.refuse(reason),
            Error::Io(error) => error.into(),
        })
    }

    fn refuse(&mut self, reason: impl Into<String>) -> FsError {
        self.refusal = Some(reason.into());
        types::ErrorCode::Access.into()
    }
}
