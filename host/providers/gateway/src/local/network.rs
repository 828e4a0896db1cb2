//! The network that a confined server sees: a loopback of its own, on which the daemon listens.
//!
//! Each host that a grant names has an address there, so that any protocol works. For the hosts
//! under a wildcard, there is a proxy. Seatbelt has no such loopback, so there the proxy is the
//! only way to another machine.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpListener};

use indexmap::IndexMap;
use toolbay_net::Addresses;
use toolbay_os::Confiner;
use toolbay_policy::http::HostPattern;
use url::{Host, Url};

const PROXY: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(127, 0, 0, 2), 53128);
const FIRST_NAMED: Ipv4Addr = Ipv4Addr::new(127, 1, 0, 1);

pub(super) struct Network {
    granted: Vec<HostPattern>,
    proxy: SocketAddrV4,
    names: IndexMap<String, Ipv4Addr>,
    /// Where each address leads. The proxy's has no one destination.
    pub routes: IndexMap<SocketAddrV4, Option<Url>>,
}

impl Network {
    pub fn new(confiner: Confiner, granted: Vec<HostPattern>) -> io::Result<Self> {
        Ok(match confiner {
            Confiner::Namespaces => Self::private(granted),
            Confiner::Seatbelt => {
                // If another program takes the port meanwhile, the server does not start.
                let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
                let proxy = SocketAddrV4::new(Ipv4Addr::LOCALHOST, free);
                Self { granted, proxy, names: IndexMap::new(), routes: [(proxy, None)].into() }
            }
        })
    }

    fn private(granted: Vec<HostPattern>) -> Self {
        let mut names = IndexMap::from([("localhost".to_owned(), Ipv4Addr::LOCALHOST)]);
        let mut routes = IndexMap::from([(PROXY, None)]);
        for (host, ports) in granted.iter().filter_map(|it| it.host().zip(it.ports())) {
            let next = Ipv4Addr::from_bits(FIRST_NAMED.to_bits() + names.len() as u32);
            let address = match host {
                Host::Domain(name) => *names.entry(name.clone()).or_insert(next),
                Host::Ipv4(address) if address.is_loopback() => *address,
                Host::Ipv4(_) | Host::Ipv6(_) => continue,
            };
            for port in ports {
                // The scheme only chooses among the window's proxies.
                let destination = Url::parse(&format!("https://{host}:{port}")).ok();
                routes.entry(SocketAddrV4::new(address, port)).or_insert(destination);
            }
        }
        Self { granted, proxy: PROXY, names, routes }
    }

    pub fn is_closed(&self) -> bool {
        self.granted.is_empty()
    }

    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.routes.keys().copied().map(Into::into).collect()
    }

    /// The granted ports of this machine.
    pub fn local_ports(&self) -> Vec<u16> {
        self.granted
            .iter()
            .filter(|it| is_local(it))
            .filter_map(HostPattern::ports)
            .flatten()
            .collect()
    }

    pub fn hosts_file(&self) -> String {
        self.names.iter().map(|(name, address)| format!("{address} {name}\n")).collect()
    }

    /// With no host granted, the proxy still tells the log what the server has wanted.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let is_local_any_port =
            |pattern: &HostPattern| pattern.ports().is_none() && is_local(pattern);
        let direct = match self.granted.iter().any(is_local_any_port) {
            true => "",
            false => "localhost,127.0.0.1",
        };
        let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
        let proxies = proxies.map(|name| (name, format!("http://{}", self.proxy)));
        let others = [("NO_PROXY", direct), ("no_proxy", direct), ("NODE_USE_ENV_PROXY", "1")];
        proxies.into_iter().chain(others.map(|(name, value)| (name, value.into()))).collect()
    }

    /// None if the host is not granted. A wildcard reaches no private address.
    pub fn decide(&self, url: &Url) -> Option<Addresses> {
        let reaching = self.granted.iter().filter(|pattern| pattern.reaches(url));
        let is_named = reaching.map(|pattern| pattern.host().is_some()).max()?;
        Some(if is_named { Addresses::Any } else { Addresses::PublicOnly })
    }
}

fn is_local(pattern: &HostPattern) -> bool {
    pattern.host().is_some_and(|host| ["localhost", "127.0.0.1"].contains(&&*host.to_string()))
}
