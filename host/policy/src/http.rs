//! The `http` grant: which requests may leave, and with which credential.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::Credential;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// `example.com`, `*.example.com` or `*`; `http://` may come before it, and `:8443` or `:*` after.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    typed: String,
    names: Names,
    port: Port,
    /// Whether it was written with `https://`, or with `http://`.
    is_secure: Option<bool>,
    /// It narrows a policy's wildcard, and so reaches no more than that: only public addresses.
    narrows_wildcard: bool,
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

    /// Whether it allows all that another does.
    fn covers(&self, other: &Self) -> bool {
        let has_scheme = match self.is_secure {
            Some(true) => other.is_secure == Some(true),
            None => other.is_secure != Some(false),
            Some(false) => true,
        };
        let has_port = self.port == Port::Any || self.port == other.port;
        self.names.covers(&other.names) && has_port && has_scheme
    }

    fn names(&self, url: &Url) -> bool {
        url.host().is_some_and(|host| self.names.covers(&Names::One(host.to_owned())))
    }

    fn matches(&self, url: &Url) -> bool {
        let has_port = match self.port {
            Port::Usual => url.port().is_none(),
            Port::Any => true,
            Port::One(port) => url.port_or_known_default() == Some(port),
        };
        self.names(url) && has_port && (self.is_secure != Some(true) || url.scheme() == "https")
    }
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
        if credential.is_some() && host.names == Names::Any {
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
            .min_by_key(|(grant, _)| (is_wildcard(grant), grant.host.names == Names::Any))
            .ok_or_else(|| Denial::Method { method: method.into(), host: place.into() })?;

        let may_be_plain = grant.host.is_secure == Some(false) || is_loopback(url);
        if credential.is_some() && url.scheme() == "http" && !may_be_plain {
            return Err(Denial::Unencrypted(place.into()));
        }
        Ok(ApprovedRequest { credential: credential.clone(), must_be_public: is_wildcard(grant) })
    }
}

/// Whether a URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether an address is on the internet, rather than on this machine or a network that it is in.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // This network, carrier-grade NAT, protocol assignments, benchmarking, multicast and above.
    let is_special = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(is_special || address.is_loopback() || address.is_private() || address.is_link_local())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4 carry an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4((u32::from(high) << 16 | u32::from(low)).into())
        }
        // Teredo hides one.
        [0x2001, 0, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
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

    #[test]
    fn only_addresses_on_the_internet_are_public() {
        let inner = "0.0.0.0 127.0.0.2 10.1.2.3 172.31.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 :: ::1 fe80::1 \
                     fd00::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1";
        let outer =
            "192.0.2.1 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::c000:201";
        for (addresses, expected) in [(inner, false), (outer, true)] {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
