//! Calls an HTTP API. The token is in the user's configuration, and the host attaches it.

/// Reads issues from GitHub, or from another server with its API.
#[toolbay_sdk::plugin(name = "issues", needs(http = ["*"]), settings = Settings)]
mod issues {
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};
    use toolbay_sdk::http::{Request, escape};
    use toolbay_sdk::{Result, host};

    #[derive(Deserialize, JsonSchema)]
    struct Settings {
        /// The address of another server's API.
        api: Option<String>,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Issue {
        number: u64,
        title: String,
        state: String,
        body: Option<String>,
    }

    /// Returns an issue's title, state and text.
    #[tool(read_only, everyday, examples = ["what does issue 12 say?"])]
    fn issue_get(owner: String, repository: String, number: u64) -> Result<Issue> {
        let api = host::settings::<Settings>()?.api.unwrap_or("https://api.github.com".into());
        let url = format!("{api}/repos/{}/{}/issues/{number}", escape(&owner), escape(&repository));
        Request::get(url).header("user-agent", "toolbay-issues").send()?.json()
    }
}
