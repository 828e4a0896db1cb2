//! Keeping a document's other pages when one of them crashes the parser.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::toolbay::plugin::extraction::{Attempt, begin, finish};

/// Reads one part of a document in an `#[extract]` function. `name` must be unique in the document.
///
/// If `read` panics or runs into a limit, the host starts the extraction again. This then returns
/// None for that part, and the kept results of the parts before it.
pub fn isolated<T: Serialize + DeserializeOwned>(
    name: &str,
    read: impl FnOnce() -> T,
) -> Option<T> {
    match begin(name) {
        Attempt::First => {
            let outcome = read();
            finish(&serde_json::to_string(&outcome).unwrap_or_default());
            Some(outcome)
        }
        Attempt::Done(outcome) => serde_json::from_str(&outcome).ok(),
        Attempt::Failed => None,
    }
}
