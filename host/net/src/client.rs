//! Shared clients, and keeping a wildcard away from private networks.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Proxy, redirect};
use toolbay_os::{Environment, blocking};
use toolbay_policy::http::is_public;
use url::Url;

use crate::error::Unreachable;
use crate::proxy::proxy;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Which addresses a request may reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Addresses {
    /// Any, for a host that the user has named.
    Any,
    /// Only those on the internet, for a host that a wildcard allows.
    PublicOnly,
}

/// How a client connects. Each has its own connections, so a wildcard never reuses one to a private
/// host.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Transport {
    Direct,
    DirectToPublic,
    Proxy(String),
}

/// The client for a request to `url` from a window.
pub async fn client_for(
    url: &Url,
    addresses: Addresses,
    environment: &Environment,
) -> Result<Client, Unreachable> {
    static CLIENTS: LazyLock<Mutex<HashMap<Transport, Client>>> = LazyLock::new(Mutex::default);
    let must_be_public = addresses == Addresses::PublicOnly;
    if must_be_public {
        // For an address or through a proxy, this is the only check: the client resolves nothing.
        public_addresses(url.host_str().unwrap_or_default().trim_matches(['[', ']'])).await?;
    }
    let transport = match proxy(environment, url) {
        Some(proxy) => Transport::Proxy(proxy.to_owned()),
        None if must_be_public => Transport::DirectToPublic,
        None => Transport::Direct,
    };
    if let Some(client) = CLIENTS.lock().get(&transport) {
        return Ok(client.clone());
    }
    let wanted = transport.clone();
    let client = blocking(move || build(&wanted)).await?;
    Ok(CLIENTS.lock().entry(transport).or_insert(client).clone())
}

/// This blocks: it reads the system's root certificates.
fn build(transport: &Transport) -> Result<Client, Unreachable> {
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("toolbay/", env!("CARGO_PKG_VERSION")))
        .no_proxy();
    let builder = match transport {
        Transport::Direct => builder,
        Transport::DirectToPublic => builder.dns_resolver(PublicOnly),
        Transport::Proxy(proxy) => {
            builder.proxy(Proxy::all(proxy).map_err(|_| Unreachable::Proxy)?)
        }
    };
    builder.build().map_err(Unreachable::Setup)
}

pub(crate) async fn public_addresses(host: &str) -> Result<Vec<SocketAddr>, Unreachable> {
    let found = tokio::net::lookup_host((host, 0)).await;
    let found: Vec<SocketAddr> = found.map_err(Unreachable::Lookup)?.collect();
    if found.iter().all(|address| is_public(address.ip())) {
        Ok(found)
    } else {
        Err(Unreachable::NotPublic)
    }
}

/// Checks the very addresses that are connected to: a name can give others the second time.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            Ok(Box::new(public_addresses(name.as_str()).await?.into_iter()) as Addrs)
        })
    }
}
