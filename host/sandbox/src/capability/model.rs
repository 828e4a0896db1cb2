//! The model capability. The providers, their keys and the rate limit are `toolbay_llm`'s.

use toolbay_types::{Snippet, Summary};

use super::error::{CapabilityError, Result, denied};
use crate::guest::Guest;

const MAX_SNIPPETS: usize = 100;
const MAX_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
#[error("A summary takes at most {MAX_SNIPPETS} snippets, of {} KiB in all.", MAX_BYTES >> 10)]
struct TooLarge;

impl Guest {
    pub(crate) async fn summarize(
        &mut self,
        subject: String,
        snippets: Vec<Snippet>,
    ) -> Result<Summary> {
        let call = self.call.as_ref().filter(|call| call.rights().model());
        let summarizer = call.and_then(|call| call.summarizer.clone()).ok_or_else(|| {
            denied("this call has no model: the need is not declared, or not granted.")
        })?;
        let bytes: usize =
            snippets.iter().map(|snippet| snippet.path.len() + snippet.text.len()).sum();
        if snippets.len() > MAX_SNIPPETS || subject.len() + bytes > MAX_BYTES {
            return Err(TooLarge.into());
        }
        summarizer.summarize(subject, snippets).await.map_err(CapabilityError::Failed)
    }
}
