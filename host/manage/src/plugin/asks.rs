//! A plugin's needs as single questions, and each answer as a grant.

use std::fmt;

use anyhow::Context;
use serde_json::{Value, json};
use toml_edit::{Array, InlineTable, TableLike, value};
use toolbay_policy::{Access, GitAccess, Needs};

/// One thing that can be granted or withheld.
#[derive(Clone)]
#[allow(missing_docs, reason = "`Display` describes the variants")]
pub enum Ask {
    Files(Access),
    Git(GitAccess),
    Data(Access),
    Cluster(Access),
    Http(String),
    Search,
    Model,
    Tools,
}

/// What goes with a granted host.
#[derive(Default)]
pub struct HttpTerms {
    /// The hosts to grant, in place of those that the plugin asks for.
    pub hosts: Vec<String>,
    /// The HTTP methods to grant. Empty means GET.
    pub methods: Vec<String>,
    /// A `[credentials]` table, for the host to attach to the plugin's requests.
    pub credential: Option<String>,
}

impl HttpTerms {
    /// They are then asked about even for a host that is granted.
    pub fn are_given(&self) -> bool {
        !self.hosts.is_empty() || !self.methods.is_empty() || self.credential.is_some()
    }

    /// An ask in words, with these terms if it is for a host.
    pub fn describe(&self, ask: &Ask) -> String {
        let terms = [
            self.methods.join(", ").to_uppercase(),
            self.credential
                .as_ref()
                .map(|name| format!("with the credential {name}"))
                .unwrap_or_default(),
        ];
        let terms: Vec<String> = terms
            .into_iter()
            .filter(|term| !term.is_empty() && matches!(ask, Ask::Http(_)))
            .collect();
        if terms.is_empty() { ask.to_string() } else { format!("{ask} ({})", terms.join("; ")) }
    }
}

/// Each level is a question of its own, the lower first, so that reading can be granted without writing.
pub fn of(needs: &Needs) -> Vec<Ask> {
    let levels = |needed: Option<Access>, ask: fn(Access) -> Ask| {
        [Access::Read, Access::Write]
            .into_iter()
            .filter(move |level| Some(*level) <= needed)
            .map(ask)
    };
    let git = [GitAccess::Read, GitAccess::Write, GitAccess::Remote]
        .into_iter()
        .filter(|level| Some(*level) <= needs.git)
        .map(Ask::Git);
    let switches =
        [(needs.search, Ask::Search), (needs.model, Ask::Model), (needs.tools, Ask::Tools)];
    levels(needs.files, Ask::Files)
        .chain(git)
        .chain(levels(needs.data, Ask::Data))
        .chain(levels(needs.cluster, Ask::Cluster))
        .chain(needs.http.iter().map(|host| Ask::Http(host.to_string())))
        .chain(switches.into_iter().filter_map(|(is_needed, ask)| is_needed.then_some(ask)))
        .collect()
}

impl fmt::Display for Ask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Files(access) => write!(formatter, "{access} the workspace's files"),
            Self::Git(GitAccess::Read) => write!(formatter, "read the git history"),
            Self::Git(GitAccess::Write) => {
                write!(formatter, "commit and change branches, which runs your git hooks")
            }
            Self::Git(GitAccess::Remote) => write!(formatter, "fetch, pull and push"),
            Self::Data(access) => write!(formatter, "{access} a data folder of its own"),
            Self::Cluster(access) => {
                write!(formatter, "{access} every named Kubernetes cluster, without Secrets")
            }
            Self::Http(host) if host == "*" => {
                write!(formatter, "send requests to any public host")
            }
            Self::Http(host) => write!(formatter, "send requests to {host}"),
            Self::Search => write!(formatter, "search its own documents"),
            Self::Model => write!(formatter, "send text to your language model"),
            Self::Tools => {
                write!(formatter, "call the persona's other tools, and hear of their errors")
            }
        }
    }
}

impl Ask {
    /// Whether a grant, as JSON, answers it. One that the operator has narrowed by hand counts, and so stays narrow.
    pub fn is_met_by(&self, grant: &Value) -> bool {
        let at_least = |given: &Value, access: &Access| {
            serde_json::from_value::<Access>(given.clone()).is_ok_and(|given| given >= *access)
        };
        let is_listed =
            |key: &str| grant[key].as_array().is_some_and(|folders| !folders.is_empty());
        match self {
            Self::Files(access) => {
                is_listed("write") || *access == Access::Read && is_listed("read")
            }
            Self::Git(access) => serde_json::from_value::<GitAccess>(grant["git"].clone())
                .is_ok_and(|given| given >= *access),
            Self::Data(access) => at_least(&grant["data"], access),
            Self::Cluster(access) => {
                grant["clusters"].as_object().into_iter().flatten().any(|(_, cluster)| {
                    at_least(cluster.get("access").unwrap_or(&json!("read")), access)
                })
            }
            Self::Http(host) => {
                let is_within = |narrow: &str, wide: &str| {
                    wide.strip_prefix('*').is_some_and(|ending| narrow.ends_with(ending))
                };
                let covers = |granted: &str| {
                    granted == host || is_within(granted, host) || is_within(host, granted)
                };
                grant["http"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|entry| entry["host"].as_str().is_some_and(covers))
            }
            Self::Search => grant["search"] == true,
            Self::Model => grant["model"] == true,
            Self::Tools => grant["tools"] == true,
        }
    }

    /// Whether it makes no sense once the other has been declined.
    pub fn builds_on(&self, other: &Self) -> bool {
        !matches!(self, Self::Http(_))
            && std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub(super) fn grant(&self, grant: &mut dyn TableLike, terms: &HttpTerms) -> anyhow::Result<()> {
        match self {
            Self::Files(access) => {
                grant.insert(&access.to_string(), value(Array::from_iter(["."])))
            }
            Self::Git(access) => grant.insert("git", value(access.to_string())),
            Self::Data(access) => grant.insert("data", value(access.to_string())),
            Self::Search => grant.insert("search", value(true)),
            Self::Model => grant.insert("model", value(true)),
            Self::Tools => grant.insert("tools", value(true)),
            Self::Cluster(access) => {
                let clusters = grant.entry("clusters").or_insert(value(InlineTable::new()));
                clusters["*"]["access"] = value(access.to_string());
                None
            }
            Self::Http(host) => {
                let list = grant.entry("http").or_insert(value(Array::new()));
                list.make_value();
                let entries = list.as_array_mut().context("http is not a list")?;
                let known = entries.iter().position(|entry| {
                    entry.as_inline_table().and_then(|entry| entry.get("host")?.as_str())
                        == Some(host)
                });
                let position = known.unwrap_or_else(|| {
                    entries.push(InlineTable::from_iter([("host", host)]));
                    entries.len() - 1
                });
                let entry = entries
                    .get_mut(position)
                    .and_then(toml_edit::Value::as_inline_table_mut)
                    .context("http is not a list of tables")?;
                let methods = Array::from_iter(
                    terms.methods.iter().map(|method| method.trim().to_uppercase()),
                );
                entry.extend((!methods.is_empty()).then_some(("methods", methods)));
                entry.extend(terms.credential.iter().map(|name| ("credential", name)));
                entry.fmt();
                None
            }
        };
        Ok(())
    }
}
