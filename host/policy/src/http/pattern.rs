//! The hosts, ports and schemes that an `http` need or grant names.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::GrantError;

/// `example.com`, `*.example.com` or `*`; `http://` may come before it, and `:8443` or `:*` after.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    typed: String,
    names: Names,
    port: Port,
    /// Whether it was written with `https://`, or with `http://`.
    pub(super) is_secure: Option<bool>,
    /// It narrows a policy's wildcard, and so reaches no more than that: only public addresses.
    pub(super) narrows_wildcard: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Names {
    Any,
    /// The suffix, with its first dot.
    Below(String),
    One(Host),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Port {
    Usual,
    Any,
    One(u16),
}

impl TryFrom<String> for HostPattern {
    type Error = GrantError;

    fn try_from(typed: String) -> Result<Self, GrantError> {
        let mistake = || GrantError::Host(typed.clone());
        let lower = typed.trim().to_lowercase();
        let (is_secure, rest) = match lower.split_once("://") {
            None => (None, lower.as_str()),
            Some((scheme @ ("http" | "https"), rest)) => (Some(scheme == "https"), rest),
            Some(_) => return Err(mistake()),
        };
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let (name, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            None => (rest, Port::Usual),
            Some((name, "*")) => (name, Port::Any),
            Some((name, port)) => (name, Port::One(port.parse().map_err(|_| mistake())?)),
        };
        let host =
            |name: &str| Host::parse(name).ok().filter(|_| !name.contains('*')).ok_or_else(mistake);
        let names = match name.strip_prefix("*.") {
            _ if name == "*" => Names::Any,
            Some(domain) => Names::Below(format!(".{}", host(domain)?)),
            None => Names::One(host(name)?),
        };
        Ok(Self { typed, names, port, is_secure, narrows_wildcard: false })
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.typed
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.typed)
    }
}

impl Names {
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) => true,
            (Self::Below(suffix), Self::Below(name) | Self::One(Host::Domain(name))) => {
                name.ends_with(suffix)
            }
            _ => self == other,
        }
    }
}

impl HostPattern {
    /// Every public host, on the usual ports.
    pub fn any() -> Self {
        let (names, port) = (Names::Any, Port::Usual);
        Self { typed: "*".into(), names, port, is_secure: None, narrows_wildcard: false }
    }

    /// The one host that it names, unless it counts as a wildcard.
    pub fn host(&self) -> Option<&Host> {
        match &self.names {
            Names::One(host) => Some(host).filter(|_| !self.narrows_wildcard),
            Names::Any | Names::Below(_) => None,
        }
    }

    /// The ports that it names. None stands for all.
    pub fn ports(&self) -> Option<Vec<u16>> {
        match self.port {
            Port::Usual if self.is_secure == Some(true) => Some(vec![443]),
            Port::Usual => Some(vec![80, 443]),
            Port::One(port) => Some(vec![port]),
            Port::Any => None,
        }
    }

    /// Whether it covers the host and the port of a URL, whatever is spoken there.
    pub fn reaches(&self, url: &Url) -> bool {
        let has_port = |ports: Vec<u16>| ports.contains(&url.port_or_known_default().unwrap_or(0));
        self.names(url) && self.ports().is_none_or(has_port)
    }

    /// Whether some host fits both.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.names.covers(&other.names) || other.names.covers(&self.names)
    }

    /// Whether its host is `*`.
    pub(super) fn names_any_host(&self) -> bool {
        self.names == Names::Any
    }

    /// Whether it allows all that another does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let has_scheme = match self.is_secure {
            Some(true) => other.is_secure == Some(true),
            None => other.is_secure != Some(false),
            Some(false) => true,
        };
        let has_port = self.port == Port::Any || self.port == other.port;
        self.names.covers(&other.names) && has_port && has_scheme
    }

    pub(super) fn names(&self, url: &Url) -> bool {
        url.host().is_some_and(|host| self.names.covers(&Names::One(host.to_owned())))
    }

    pub(super) fn matches(&self, url: &Url) -> bool {
        let has_port = match self.port {
            Port::Usual => url.port().is_none(),
            Port::Any => true,
            Port::One(port) => url.port_or_known_default() == Some(port),
        };
        self.names(url) && has_port && (self.is_secure != Some(true) || url.scheme() == "https")
    }
}
