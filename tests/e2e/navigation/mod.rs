//! Exact search, reading files, symbols and references. Each language has a table in the crate
//! `toolbay-search`.

mod grep;
mod grep_property;
mod limits;
mod reading;
mod symbols;

use crate::support::*;

/// Each item of a list as `path:line`.
fn places(items: &Value, line: &str) -> Vec<String> {
    let pairs = column(items, "path").into_iter().zip(column(items, line));
    pairs.map(|(path, line)| format!("{path}:{line}")).collect()
}

impl Client {
    #[track_caller]
    fn grep(&mut self, arguments: Value) -> Vec<String> {
        places(&self.data("workspace_grep", arguments)["matches"], "line")
    }

    #[track_caller]
    fn symbols(&mut self, arguments: Value) -> Vec<String> {
        places(&self.data("workspace_find_symbol", arguments)["symbols"], "start_line")
    }

    #[track_caller]
    fn references(&mut self, name: &str) -> Vec<String> {
        places(&self.data("workspace_find_references", json!({"name": name}))["references"], "line")
    }

    /// Follows `next_skip`, and returns the items of all pages and the total.
    #[track_caller]
    fn all_pages(&mut self, tool: &str, key: &str, mut arguments: Value) -> (Value, usize) {
        let mut items = Vec::new();
        loop {
            let page = self.data(tool, arguments.clone());
            items.extend(page[key].as_array().unwrap().iter().cloned());
            match page.get("next_skip") {
                Some(next) => arguments["skip"] = next.clone(),
                None => return (items.into(), page["total"].as_u64().unwrap() as usize),
            }
        }
    }
}
