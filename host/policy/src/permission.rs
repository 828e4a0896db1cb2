//! A plugin's needs as single questions to the user, and each answer as a grant.

use std::fmt;

use toml_edit::TableLike;

use crate::{Capability, Grant, Need, Needs};

/// One thing that the user can grant or withhold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PermissionRequest(Need);

/// What goes with a granted host.
#[derive(Debug, Default)]
pub struct HttpTerms {
    /// The HTTP methods to grant. Empty means GET.
    pub methods: Vec<String>,
    /// A `[credentials]` table, for the host to attach to the plugin's requests.
    pub credential: Option<String>,
}

/// The configuration has something else where a grant would go.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum GrantEditError {
    #[error("http is not a list")]
    NotList,
    #[error("http is not a list of tables")]
    NotListOfTables,
}

impl PermissionRequest {
    /// Each level is a request of its own, the lower first, so that reading can be granted without
    /// writing.
    pub fn all_of(needs: &Needs) -> Vec<Self> {
        needs.iter().flat_map(|need| need.with_rules(|rules| rules.parts())).map(Self).collect()
    }

    /// Which capability it is for.
    pub fn capability(&self) -> Capability {
        self.0.capability()
    }

    /// Whether it asks to reach every host.
    pub fn is_for_any_host(&self) -> bool {
        self.0.is_for_any_host()
    }

    /// Whether a grant answers it. One that the user has narrowed by hand counts, and so stays
    /// narrow.
    pub fn is_answered_by(&self, grant: &Grant) -> bool {
        self.0.with_rules(|rules| rules.is_answered_by(grant))
    }

    /// Whether it includes the other request, and so makes no sense once that is declined.
    pub fn builds_on(&self, other: &Self) -> bool {
        self.0.with_rules(|rules| rules.parts()).contains(&other.0)
    }

    /// Adds it to a `grants.<module>` table.
    pub fn grant(
        &self,
        table: &mut dyn TableLike,
        terms: &HttpTerms,
    ) -> Result<(), GrantEditError> {
        self.0.with_rules(|rules| rules.grant(table, terms))
    }

    /// The request in words, with the terms if it is for a host.
    pub fn describe(&self, terms: &HttpTerms) -> String {
        let methods = Some(terms.methods.join(", ").to_uppercase()).filter(|text| !text.is_empty());
        let credential =
            terms.credential.as_ref().map(|name| format!("with the credential {name}"));
        let terms: Vec<String> = methods.into_iter().chain(credential).collect();
        if terms.is_empty() || self.capability() != Capability::Http {
            return self.to_string();
        }
        format!("{self} ({})", terms.join("; "))
    }
}

/// Completes the question "May this plugin ...?".
impl fmt::Display for PermissionRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.with_rules(|rules| rules.question()))
    }
}
