//! The `grep` and `extraction` interfaces.

use super::bindings::toolbay::plugin::{extraction, grep};
use crate::capability::extraction::Attempt;
use crate::capability::search::{self, Line, Query};
use crate::guest::Guest;
use crate::wit::answer::Answer;
use crate::wit::convert::{Convert, records, variants};

records! {
    Line => grep::Line { document, label, number, text }
    search::Answer => grep::Matches { lines, states }
}

variants! {
    Attempt => extraction::Attempt { First, Done(outcome), Failed }
}

impl grep::Host for Guest {
    async fn find(
        &mut self,
        pattern: grep::Pattern,
        paths: Vec<String>,
        skip: u32,
        limit: u32,
    ) -> Answer<grep::Matches> {
        let grep::Pattern { text, is_regex, is_case_sensitive } = pattern;
        let (skip, limit) = (skip as usize, limit as usize);
        let query = Query::Lines { text, is_regex, is_case_sensitive, skip, limit };
        let answer = self.search(paths, Some(query)).await;
        self.answer(answer)
    }
}

/// Outside an extraction, every part is simply read.
impl extraction::Host for Guest {
    fn begin(&mut self, name: String) -> wasmtime::Result<extraction::Attempt> {
        let parts = self.call.as_ref().and_then(|call| call.parts.as_ref());
        Ok(parts.map_or(Ok(Attempt::First), |parts| parts.begin(name))?.convert())
    }

    fn finish(&mut self, outcome: String) -> wasmtime::Result<()> {
        if let Some(parts) = self.call.as_ref().and_then(|call| call.parts.as_ref()) {
            parts.finish(outcome);
        }
        Ok(())
    }
}
