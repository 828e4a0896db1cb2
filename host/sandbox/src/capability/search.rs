//! The search capability. It decides which files a guest means and may read; the crate above does the rest.

use std::fmt::Debug;
use std::pin::Pin;
use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker};

use super::files::Seen;
use crate::Call;
use crate::bindings::toolbay::plugin::search;
pub use crate::bindings::toolbay::plugin::search::{Answer, Hit, Section, State};
use crate::guest::Guest;

const MAX_PATHS: usize = 200_000;

/// What a [`Library`] answers, in time.
pub type Later<'a, T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send + 'a>>;

/// Keeps and searches the text of one plugin's documents. A file that is none is one that the call may not read.
pub trait Library: Debug + Send + Sync {
    /// Brings documents up to date, and with a query and its limit, searches them.
    fn search(
        &self,
        call: Arc<Call>,
        files: Vec<Option<Seen>>,
        query: Option<(String, usize)>,
    ) -> Later<'_, Answer>;

    /// The text of a document that is ready.
    fn text(&self, call: Arc<Call>, file: Seen) -> Later<'_, Vec<Section>>;
}

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    search::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl Guest {
    async fn documents(
        &mut self,
        paths: Vec<String>,
    ) -> Result<(Arc<dyn Library>, Arc<Call>, Vec<Option<Seen>>), String> {
        let call = self.call.clone().filter(|call| call.rights.search());
        let Some((library, call)) = call.and_then(|call| Some((call.library.clone()?, call)))
        else {
            return Err(self
                .refusal
                .insert(
                    "Denied: this call has no search, which takes the needs search and data."
                        .into(),
                )
                .clone());
        };
        if paths.len() > MAX_PATHS {
            return Err(format!("A search covers at most {MAX_PATHS} documents. Narrow it."));
        }
        let files = self
            .in_scope(move |scope| Ok(scope.files(&paths)))
            .await
            .map_err(|error| error.to_string())?;
        Ok((library, call, files))
    }

    async fn search(
        &mut self,
        paths: Vec<String>,
        query: Option<(String, usize)>,
    ) -> Result<Answer, String> {
        let (library, call, files) = self.documents(paths).await?;
        library.search(call, files, query).await
    }
}

impl search::Host for Guest {
    async fn index(&mut self, paths: Vec<String>) -> wasmtime::Result<Result<Vec<State>, String>> {
        Ok(self.search(paths, None).await.map(|answer| answer.states))
    }

    async fn query(
        &mut self,
        text: String,
        paths: Vec<String>,
        limit: u32,
    ) -> wasmtime::Result<Result<Answer, String>> {
        Ok(self.search(paths, Some((text, limit as usize))).await)
    }

    async fn text(&mut self, path: String) -> wasmtime::Result<Result<Vec<Section>, String>> {
        let text = async {
            let (library, call, mut files) = self.documents(vec![path]).await?;
            library
                .text(
                    call,
                    files.pop().flatten().ok_or("It is not a file that this call may read.")?,
                )
                .await
        };
        Ok(text.await)
    }
}
