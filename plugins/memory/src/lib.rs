//! What an agent remembers between sessions: current work, project knowledge, known fixes and a log.
//!
//! All of it is YAML in the plugin's shared data folder, which people can read and edit.

mod briefing;
mod current_work;
mod document;
mod dotted;
mod fixes;
mod keys;
mod knowledge;
mod log;
mod notes;
mod patterns;
mod rewrite;
mod search;
mod store;
mod yaml;

/// Current work, project knowledge and known fixes, kept between sessions.
#[toolbay_sdk::plugin(name = "memory", needs(data = "write"))]
mod memory {
    use serde_json::Value;
    use toolbay_sdk::briefing::Occasion;
    use toolbay_sdk::extractor::Extracted;
    use toolbay_sdk::{Result, given};

    use crate::yaml::Yaml;
    use crate::{briefing, fixes, knowledge, log, notes, patterns, search};

    /// Reads what is remembered under a key, or lists the keys. "state/current_work" is the work in progress.
    #[tool(read_only, everyday, examples = ["what was I working on?", "where did we stop last time?", "show my saved notes"])]
    fn memory_read(
        /// Such as "sessions/2026-03-02".
        key: Option<String>,
    ) -> Result<Value> {
        given(key).map_or_else(notes::list, |key| notes::read(&key))
    }

    /// Searches notes, knowledge, the log and known fixes, by words and by meaning.
    #[tool(
        read_only,
        needs(search),
        examples = [
            "did I write anything down about this?",
            "find my note on the database migration",
            "what did we decide about that earlier?",
        ]
    )]
    fn memory_search(
        query: String,
        /// Up to 50.
        #[default(10)]
        limit: u32,
    ) -> Result<Value> {
        search::find(&query, limit)
    }

    /// Replaces all that is remembered under a key. To change a part, use memory_update or memory_append.
    #[tool(examples = ["save this document to memory", "overwrite the stored state", "start a new memory file"])]
    fn memory_write(key: String, content: Yaml) -> Result<Value> {
        notes::write(&key, content)
    }

    /// Sets one field of what is remembered under a key.
    #[tool(everyday, examples = ["remember that I am on this ticket", "change the status of my current work", "update my notes for next time"])]
    fn memory_update(
        /// Such as "state/current_work".
        key: String,
        /// Dotted, such as "notes" or "active_issues.0.status".
        path: String,
        value: Yaml,
    ) -> Result<Value> {
        notes::update(&key, &path, value)
    }

    /// Adds an item to a list in what is remembered under a key.
    #[tool(examples = ["add a follow-up", "put this on my to-do list", "remind me to do this later"])]
    fn memory_append(
        /// Such as "state/current_work".
        key: String,
        /// Dotted, such as "follow_ups".
        list_path: String,
        item: Yaml,
        /// A field, such as "key". An item that has the same value there is replaced.
        match_key: Option<String>,
    ) -> Result<Value> {
        notes::append(&key, &list_path, item, given(match_key).as_deref())
    }

    /// Takes items off a list in what is remembered under a key, and returns them.
    #[tool(examples = ["this follow-up is done, drop it", "take that issue off my list", "forget this to-do"])]
    fn memory_remove(
        key: String,
        /// Dotted, such as "follow_ups".
        list_path: String,
        /// A field of the items, such as "task".
        match_key: String,
        /// Its value in those to remove.
        match_value: Value,
    ) -> Result<Value> {
        notes::remove(&key, &list_path, &match_key, &match_value)
    }

    /// Finds parts of what is remembered under a key, by JSONPath.
    #[tool(read_only, examples = ["which follow-ups have high priority?", "look up one field in memory", "filter my active issues by status"])]
    fn memory_query(
        key: String,
        /// Such as "$.follow_ups[?@.priority == 'high'].task".
        query: String,
    ) -> Result<Value> {
        notes::query(&key, &query)
    }

    /// Adds an entry to today's log of work.
    #[tool(examples = ["log what we just did", "note this in today's journal", "record that the deployment is finished"])]
    fn memory_session_log(action: String, details: Option<String>) -> Result<Value> {
        log::add(&action, given(details))
    }

    /// Returns what this persona knows of this project: architecture, patterns, gotchas and lessons.
    #[tool(read_only,  needs(tools), examples = ["what do we know about this project?", "load the project knowledge", "are there any gotchas here?"])]
    fn knowledge_load() -> Result<Value> {
        knowledge::query(None)
    }

    /// Fills this project's knowledge from the workspace's capsules. Gotchas and lessons are always kept.
    #[tool(needs(tools), examples = ["scan the project and remember its structure", "refresh the architecture notes", "rebuild the knowledge base"])]
    fn knowledge_scan(
        /// Also replaces the architecture that is there.
        #[default(false)]
        force: bool,
    ) -> Result<Value> {
        knowledge::scan(force)
    }

    /// Returns one section of this project's knowledge.
    #[tool(read_only, needs(tools), examples = ["what are our testing conventions?", "show the known pitfalls", "how do we deploy this project?"])]
    fn knowledge_query(
        /// Dotted, such as "gotchas" or "patterns.testing". Default: all.
        section: Option<String>,
    ) -> Result<Value> {
        knowledge::query(given(section).as_deref())
    }

    /// Records a lesson about this project, for later sessions.
    #[tool(needs(tools), examples = ["remember this for next time", "note what we learned", "keep in mind that the tests need a database"])]
    fn knowledge_learn(
        learning: String,
        /// What was being done.
        task: Option<String>,
    ) -> Result<Value> {
        knowledge::learn(&learning, given(task))
    }

    /// Sets one section of this project's knowledge. A single item given for a list, such as a gotcha, is added to it.
    #[tool(needs(tools), examples = ["add a gotcha", "correct the architecture overview", "write down our coding conventions"])]
    fn knowledge_update(
        /// Dotted, such as "gotchas" (of issue, reason, solution) or "architecture.overview".
        section: String,
        content: Yaml,
    ) -> Result<Value> {
        knowledge::update(&section, content)
    }

    /// Lists the personas that have knowledge of this project.
    #[tool(read_only, examples = ["is there any knowledge stored?", "which personas know this project?", "list the knowledge files"])]
    fn knowledge_list() -> Result<Value> {
        knowledge::list()
    }

    /// Records how a tool's error was fixed. The fix is attached to the next such error.
    #[tool( examples = ["remember how we fixed this error", "save the workaround for this failure", "teach the solution to this problem"])]
    fn learn_tool_fix(
        tool_name: String,
        /// A part of the error's text that will recur.
        error_pattern: String,
        root_cause: String,
        fix_description: String,
    ) -> Result<Value> {
        fixes::learn(&tool_name, &error_pattern, &root_cause, &fix_description)
    }

    /// Looks up known fixes, and the errors that have recurred in this project.
    #[tool(read_only, examples = ["have we seen this error before?", "is there a known fix for this?", "which tools keep failing?"])]
    fn check_known_issues(tool_name: Option<String>, error_text: Option<String>) -> Result<Value> {
        let (tool, error) = (given(tool_name), given(error_text));
        let (tool, error) = (tool.as_deref(), error.as_deref());
        Ok(
            serde_json::json!({ "fixes": fixes::matching(tool, error)?, "patterns": patterns::matching(tool, error)? }),
        )
    }

    #[extract]
    fn extract(path: String) -> Result<Extracted> {
        search::extract(&path)
    }

    #[brief]
    fn brief(occasion: Occasion) -> Result<Value> {
        briefing::brief(occasion)
    }

    #[advise]
    fn advise(tool: String, error: String) -> Result<Option<String>> {
        // Either file may be damaged, and the other still of use.
        let fixes = fixes::advice(&tool, &error).unwrap_or_default();
        let pattern = patterns::observe(&tool, &error, &fixes).unwrap_or_default();
        let lines: Vec<String> = fixes.into_iter().chain(pattern).collect();
        Ok(Some(lines.join("\n")).filter(|advice| !advice.is_empty()))
    }
}
