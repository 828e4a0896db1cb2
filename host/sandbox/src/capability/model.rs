//! The model capability. The providers, their keys and the rate belong to the crate above.

use std::fmt::Debug;
use std::pin::Pin;

use wasmtime::component::{HasSelf, Linker};

use crate::bindings::toolbay::plugin::model;
pub use crate::bindings::toolbay::plugin::model::{Snippet, Summary};
use crate::guest::Guest;

const MAX_SNIPPETS: usize = 100;
const MAX_BYTES: usize = 256 << 10;

/// Why there is no summary, or the summary, in time.
pub type Summarized<'a> = Pin<Box<dyn Future<Output = Result<Summary, String>> + Send + 'a>>;

/// Answers one call's requests for summaries.
pub trait Summarizer: Debug + Send + Sync {
    /// The snippets are within the capability's limits.
    fn summarize(&self, subject: String, snippets: Vec<Snippet>) -> Summarized<'_>;
}

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    model::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl model::Host for Guest {
    async fn summarize(
        &mut self,
        subject: String,
        snippets: Vec<Snippet>,
    ) -> wasmtime::Result<Result<Summary, String>> {
        let call = self.call.as_ref().filter(|call| call.rights.model());
        let Some(summarizer) = call.and_then(|call| call.summarizer.clone()) else {
            let reason =
                "Denied: this call has no model: the need is not declared, or not granted.";
            self.refusal = Some(reason.into());
            return Ok(Err(reason.into()));
        };
        let bytes = subject.len()
            + snippets.iter().map(|snippet| snippet.path.len() + snippet.text.len()).sum::<usize>();
        if snippets.len() > MAX_SNIPPETS || bytes > MAX_BYTES {
            return Ok(Err(format!(
                "A summary takes at most {MAX_SNIPPETS} snippets, of {} KiB in all.",
                MAX_BYTES >> 10
            )));
        }
        Ok(summarizer.summarize(subject, snippets).await)
    }
}
