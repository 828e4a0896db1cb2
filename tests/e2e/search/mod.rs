//! Code search, through its tools and commands.

mod apps;
mod embeddings;
mod formats;
mod freshness;
mod history;
mod results;
mod scope;
mod setup;

use crate::support::*;

impl Client {
    /// An answer from an index that has caught up.
    #[track_caller]
    fn search(&mut self, arguments: Value) -> Value {
        let mut result = Value::Null;
        eventually("the index is complete", || {
            result = self.data("workspace_search_semantic", arguments.clone());
            result["index"]["complete"] == true
        });
        result
    }

    /// The files that have a query's words, the best first.
    #[track_caller]
    fn files_with(&mut self, query: &str) -> Vec<String> {
        let mut paths = column(
            &self.search(json!({"query": query, "mode": "bm25", "top_k": 50}))["items"],
            "path",
        );
        let mut seen = std::collections::HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }

    /// Waits until exactly these files, in any order, have a query's words.
    #[track_caller]
    pub fn expect_files(&mut self, query: &str, expected: &[&str]) {
        eventually(&format!("{query} is in {expected:?}"), || {
            let mut found = self.files_with(query);
            found.sort();
            found == expected
        });
    }
}
