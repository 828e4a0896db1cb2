//! The `config.json` of workspace-mcp.

use serde_json::Value;

use super::importer::{Importer, Place};

const OF_WORKSPACE: [(&str, &str); 3] =
    [("appGlobs", "app_globs"), ("ignore", "ignore"), ("queue.priorityPaths", "priority_paths")];
const CALLS_PER_MINUTE: &str = "queue.summariesPerMinute";
/// Their keys, and ours under `[capsules]`.
const OF_CAPSULES: [(&str, &str); 15] = [
    ("queue.maxConcurrentSummaries", "concurrency"),
    ("queue.debounceMs", "debounce_ms"),
    ("purpose.limits.maxFiles", "budget.max_files"),
    ("purpose.limits.maxBytes", "budget.max_bytes"),
    ("purpose.limits.timeoutMs", "budget.timeout_ms"),
    ("purpose.gitRepoOverrides.maxFiles", "git_budget.max_files"),
    ("purpose.gitRepoOverrides.maxBytes", "git_budget.max_bytes"),
    ("purpose.gitRepoOverrides.timeoutMs", "git_budget.timeout_ms"),
    ("activity.enable", "activity.enable"),
    ("activity.sources.cursorIde", "activity.cursor_ide"),
    ("activity.sources.cursorSessions", "activity.cursor_sessions"),
    ("activity.sources.fsMtime", "activity.recent_files"),
    ("activity.promote.minScore", "activity.min_score"),
    ("activity.promote.maxPerRoot", "activity.max_per_root"),
    ("activity.promote.depthLimit", "activity.depth_limit"),
];

impl Importer<'_> {
    pub(super) fn workspace_mcp(&mut self, settings: &Value) {
        let given = |dotted: &str| {
            settings
                .pointer(&format!("/{}", dotted.replace('.', "/")))
                .filter(|value| !value.is_null())
        };
        let root = settings["workspaceRoot"].as_str().map(|root| self.folder(root));
        for (theirs, ours) in OF_WORKSPACE {
            match (given(theirs), &root) {
                (Some(value), Some(root)) => drop(self.set(
                    &format!("{theirs} of {}", root.display()),
                    Place::Workspace(root),
                    ours,
                    value,
                )),
                (Some(_), None) => self.skip(theirs, "there is no workspaceRoot to set it for."),
                (None, _) => {}
            }
        }
        for (theirs, ours) in OF_CAPSULES {
            let keys: Vec<&str> = ["capsules"].into_iter().chain(ours.split('.')).collect();
            if let Some((value, (key, table))) = given(theirs).zip(keys.split_last()) {
                self.set(theirs, Place::Table(table), key, value);
            }
        }
        match given(CALLS_PER_MINUTE) {
            Some(rate) if self.config.document.contains_key("ai") => drop(self.set(CALLS_PER_MINUTE, Place::Table(&["ai"]), "calls_per_minute", rate)),
            Some(_) => self.skip(CALLS_PER_MINUTE, "it is calls_per_minute under [ai], and that table would switch AI on. Add it if you want that."),
            None => {}
        }
        let handled = OF_WORKSPACE
            .iter()
            .chain(&OF_CAPSULES)
            .map(|(theirs, _)| *theirs)
            .chain(["workspaceRoot", CALLS_PER_MINUTE]);
        self.skip_others("", settings, &handled.collect::<Vec<_>>());
    }
}
