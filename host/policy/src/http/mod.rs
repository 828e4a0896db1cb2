//! The `http` grant: which requests may leave, and with which credential.

mod address;
mod pattern;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::address::{is_loopback, is_public};
pub use self::pattern::HostPattern;
use crate::Credential;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// A mistake in an `http` grant.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum GrantError {
    #[error(
        "{0:?} is not a host. Write example.com, example.com:8443 or *.example.com, with no path"
    )]
    Host(String),
    #[error("{0} cannot be granted. The methods are {all}", all = METHODS.join(", "))]
    Method(String),
    #[error("a credential cannot go to every host. Name the host that it is for")]
    CredentialForAnyHost,
}

/// One entry of a grant's `http` list.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "HttpTable")]
pub(crate) struct HttpGrant {
    pub host: HostPattern,
    methods: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<String>,
    /// Whether it says more than its host.
    #[serde(skip)]
    pub has_terms: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HttpTable {
    host: HostPattern,
    methods: Option<Vec<String>>,
    credential: Option<String>,
}

impl TryFrom<HttpTable> for HttpGrant {
    type Error = GrantError;

    fn try_from(HttpTable { host, methods, credential }: HttpTable) -> Result<Self, GrantError> {
        let has_terms = methods.is_some() || credential.is_some();
        let mut methods = methods.unwrap_or_else(|| vec!["GET".into()]);
        methods.iter_mut().for_each(|method| method.make_ascii_uppercase());
        if let Some(other) = methods.iter().find(|method| !METHODS.contains(&method.as_str())) {
            return Err(GrantError::Method(other.clone()));
        }
        if credential.is_some() && host.names_any_host() {
            return Err(GrantError::CredentialForAnyHost);
        }
        Ok(Self { host, methods, credential, has_terms })
    }
}

impl HttpGrant {
    /// Whether it allows all that another entry does.
    pub fn covers(&self, other: &Self) -> bool {
        self.host.covers(&other.host)
            && other.methods.iter().all(|method| self.allows(method))
            && (other.credential.is_none() || other.credential == self.credential)
    }

    /// Keeps it to public addresses, if only wildcards of a policy cover it.
    pub fn inherit_bounds(&mut self, policy: &[Self]) {
        let names_it = |entry: &Self| entry.covers(self) && entry.host.host().is_some();
        self.host.narrows_wildcard = !policy.iter().any(names_it);
    }

    fn allows(&self, method: &str) -> bool {
        let mut granted = self.methods.iter();
        granted.any(|granted| granted == method || (granted.as_str(), method) == ("GET", "HEAD"))
    }
}

/// What one call may send.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    pub(crate) declared: Vec<HostPattern>,
    pub(crate) granted: Vec<(HttpGrant, Option<Arc<Credential>>)>,
}

/// The terms on which a request may leave.
#[derive(Debug, PartialEq, Eq)]
pub struct ApprovedRequest {
    /// What the host attaches.
    pub credential: Option<Arc<Credential>>,
    /// Only a wildcard lets it through, so the host must prove to be [public](is_public).
    pub must_be_public: bool,
}

/// Why a request is not sent.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Denial {
    #[error("a URL must be http or https, with no user or password.")]
    Url,
    #[error("this tool's plugin does not declare the need to reach {0}.")]
    Undeclared(String),
    #[error("{0} is not granted. The user can add it to the module's http grant.")]
    Host(String),
    #[error("{method} is not granted for {host}. The user can add it to the methods of that host.")]
    Method { method: String, host: String },
    #[error(
        "the credential for {0} is sent only over https, unless the grant's host starts with http://."
    )]
    Unencrypted(String),
}

impl Rules {
    /// The granted hosts, for a process whose requests cannot be read.
    pub fn hosts(&self) -> Vec<HostPattern> {
        self.granted.iter().map(|(grant, _)| grant.host.clone()).collect()
    }

    /// Decides on a request, or on where it is redirected.
    pub fn decide(&self, method: &str, url: &Url) -> Result<ApprovedRequest, Denial> {
        let place = &url[url::Position::BeforeHost..url::Position::AfterPort];
        if !matches!(url.scheme(), "http" | "https")
            || !url.username().is_empty()
            || url.password().is_some()
        {
            return Err(Denial::Url);
        }
        if !self.declared.iter().any(|pattern| pattern.names(url)) {
            return Err(Denial::Undeclared(place.into()));
        }
        let mut entries =
            self.granted.iter().filter(|(grant, _)| grant.host.matches(url)).peekable();
        if entries.peek().is_none() {
            return Err(Denial::Host(place.into()));
        }
        let is_wildcard = |grant: &HttpGrant| grant.host.host().is_none();
        let (grant, credential) = entries
            .filter(|(grant, _)| grant.allows(method))
            .min_by_key(|(grant, _)| (is_wildcard(grant), grant.host.names_any_host()))
            .ok_or_else(|| Denial::Method { method: method.into(), host: place.into() })?;

        let may_be_plain = grant.host.is_secure == Some(false) || is_loopback(url);
        if credential.is_some() && url.scheme() == "http" && !may_be_plain {
            return Err(Denial::Unencrypted(place.into()));
        }
        Ok(ApprovedRequest { credential: credential.clone(), must_be_public: is_wildcard(grant) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scheme, Source};

    fn check(grant: &str, request: &str) -> Result<ApprovedRequest, Box<dyn std::error::Error>> {
        let grant: HttpGrant = toml::from_str(grant)?;
        let credential = |name| {
            Arc::new(Credential {
                name,
                scheme: Scheme::Bearer,
                source: Source::Variable(String::new()),
            })
        };
        let granted = vec![(grant.clone(), grant.credential.map(credential))];
        let (method, url) = request.split_once(' ').unwrap();
        let rules = Rules { declared: vec!["*".to_owned().try_into()?], granted };
        Ok(rules.decide(method, &url.parse()?)?)
    }

    #[test]
    fn a_grant_covers_its_host_port_and_methods_and_no_more() {
        let with_credential = "host = 'a.example'\ncredential = 'c'";
        for (grant, request, refusal) in [
            ("host = 'A.example'", "HEAD https://a.EXAMPLE:443/x", None),
            ("host = 'a.example'", "POST https://a.example", Some("POST is not granted")),
            ("host = 'a.example'\nmethods = ['post']", "POST http://a.example", None),
            (
                "host = 'a.example'",
                "GET https://a.example:8443",
                Some("a.example:8443 is not granted"),
            ),
            ("host = 'a.example:*'", "GET https://a.example:8443", None),
            ("host = 'a.example'", "GET https://a.example.b.example", Some("not granted")),
            ("host = 'a.example'", "GET https://a.example@b.example", Some("no user")),
            ("host = '*.a.example'", "GET https://x.y.a.example", None),
            ("host = '*.a.example'", "GET https://xa.example", Some("not granted")),
            ("host = '*.a.example'", "GET https://a.example", Some("not granted")),
            ("host = 'https://a.example/'", "GET http://a.example", Some("not granted")),
            ("host = '[::1]:81'", "GET http://[0::1]:81", None),
            (with_credential, "GET http://a.example", Some("only over https")),
            (&with_credential.replace("'a.", "'http://a."), "GET http://a.example", None),
            ("host = '*'\ncredential = 'c'", "GET https://a.example", Some("every host")),
            ("host = 'a.example/api'", "GET https://a.example", Some("with no path")),
            ("host = 'a*.example'", "GET https://a.example", Some("is not a host")),
            (
                "host = 'a.example'\nmethods = ['TRACE']",
                "GET https://a.example",
                Some("TRACE cannot"),
            ),
        ] {
            let error = check(grant, request).err().map(|error| error.to_string());
            assert_eq!(error.is_some(), refusal.is_some(), "{grant}: {request}: {error:?}");
            assert!(
                error.unwrap_or_default().contains(refusal.unwrap_or_default()),
                "{grant}: {request}"
            );
        }
    }
}
