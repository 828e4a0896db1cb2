//! The clients that toolbay recognises. `make hosts` holds this against the real programs.

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use toolbay_dispatch::ClientProfile;

/// The profile of the client that has sent a request, by the name that it gives itself.
pub(super) fn profile_of(context: &RequestContext<RoleServer>) -> ClientProfile {
    let unknown = ClientProfile::default();
    match context.client_info().as_ref().map(|client| client.name.as_str()) {
        // Past 50,000 characters, its model gets only a preview. It also has a limit in tokens.
        Some("claude-code") => ClientProfile {
            max_result_bytes: Some(40_000),
            follows_list_changes: true,
            splits_prompt_arguments: true,
            ..unknown
        },
        // It cuts the middle out of what is longer than 12,000 bytes. With full access, it answers
        // an empty form by itself.
        Some("codex-mcp-client") => {
            ClientProfile { max_result_bytes: Some(10_000), accepts_empty_forms: true, ..unknown }
        }
        // It cuts the middle out past 40,000 characters.
        Some("gemini-cli-mcp-client") => {
            ClientProfile { max_result_bytes: Some(38_000), follows_list_changes: true, ..unknown }
        }
        _ => unknown,
    }
}
