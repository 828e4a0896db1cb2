//! The variables that toolbay needs, for the clients that do not pass them all on.
//!
//! An entry gets their names, never their values.

use serde_json::{Map, Value, json};
use toolbay_llm::{KEY_VARIABLES, OPT_OUT_VARIABLES, SWITCH_VARIABLES};
use toolbay_os::NETWORK_VARIABLES;
use toolbay_policy::Policy;

use super::ide::Ide;

/// For the keychain, and for git to sign and to connect.
const SESSION_VARIABLES: [&str; 4] =
    ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "GNUPGHOME", "GIT_SSH_COMMAND"];

impl Ide {
    /// The variables that this client would hold back, and that an entry does not name yet.
    pub(super) fn missing_variables(self, entry: &Value, policy: Option<&Policy>) -> Vec<String> {
        let mut names = match self {
            // It passes on only HOME, PATH and a few more.
            Self::Codex => {
                let fixed =
                    SESSION_VARIABLES.into_iter().chain(OPT_OUT_VARIABLES).map(String::from);
                let of_data = policy.into_iter().flat_map(Policy::data_variables);
                secret_variables(policy).into_iter().chain(fixed).chain(of_data).collect()
            }
            // It drops a variable whose name or value looks like a secret.
            Self::Gemini => secret_variables(policy),
            Self::Cursor | Self::Vscode | Self::ClaudeCode | Self::ClaudeDesktop | Self::Zed => {
                Vec::new()
            }
        };
        let mut named: Vec<String> = listed(entry)
            .filter_map(|item| item.as_str().or(item["name"].as_str()).map(String::from))
            .chain(entry["env"].as_object().into_iter().flat_map(Map::keys).cloned())
            .collect();
        names.retain(|name| {
            let is_new = !named.contains(name);
            named.push(name.clone());
            is_new
        });
        names
    }

    /// Adds those to the keys that toolbay sets in an entry.
    pub(super) fn pass_on_variables(
        self,
        keys: &mut Map<String, Value>,
        known: &Value,
        policy: Option<&Policy>,
    ) {
        let missing = self.missing_variables(known, policy);
        if self == Self::Codex {
            let names = listed(known).cloned().chain(missing.into_iter().map(Value::from));
            keys.insert("env_vars".into(), names.collect());
            return;
        }
        for name in missing {
            keys.entry("env").or_insert(json!({}))[&name] = format!("${name}").into();
        }
    }
}

/// Codex's `env_vars`. Each is a name, or a table with one.
fn listed(entry: &Value) -> impl Iterator<Item = &Value> {
    entry["env_vars"].as_array().into_iter().flatten()
}

fn secret_variables(policy: Option<&Policy>) -> Vec<String> {
    let credentials = policy.into_iter().flat_map(Policy::credential_variables);
    let keys = KEY_VARIABLES
        .into_iter()
        .chain(SWITCH_VARIABLES)
        .filter(|_| policy.is_some_and(|policy| policy.ai().is_some()));
    NETWORK_VARIABLES.into_iter().chain(keys).chain(credentials).map(String::from).collect()
}
