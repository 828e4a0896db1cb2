//! The connections of the http capability, and keeping a wildcard away from inner networks.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Proxy, redirect};
use toolbay_os::Environment;
use toolbay_policy::http::is_public;
use url::Url;

use crate::capability::root_cause;
use crate::environment;

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(super) enum Unreachable {
    #[error("it is not a public address")]
    NotPublic,
    #[error("{0}")]
    Failed(String),
}

/// Each has its own connections, so one that a name has opened never serves a wildcard.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Way {
    Direct,
    DirectToPublic,
    Proxy(String),
}

pub(super) async fn for_url(
    url: &Url,
    must_be_public: bool,
    environment: &Environment,
) -> Result<Client, Unreachable> {
    static CLIENTS: LazyLock<Mutex<HashMap<Way, Client>>> = LazyLock::new(Mutex::default);
    if must_be_public {
        // For an address or through a proxy, this is the only check: the client resolves nothing.
        public_addresses(url.host_str().unwrap_or_default().trim_matches(['[', ']'])).await?;
    }
    let way = match environment::proxy(environment, url) {
        Some(proxy) => Way::Proxy(proxy.to_owned()),
        None if must_be_public => Way::DirectToPublic,
        None => Way::Direct,
    };
    if let Some(client) = CLIENTS.lock().get(&way) {
        return Ok(client.clone());
    }
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_PATIENCE)
        .user_agent(concat!("toolbay/", env!("CARGO_PKG_VERSION")))
        .no_proxy();
    let builder =
        match &way {
            Way::Direct => builder,
            Way::DirectToPublic => builder.dns_resolver(PublicOnly),
            Way::Proxy(proxy) => builder.proxy(Proxy::all(proxy).map_err(|_| {
                Unreachable::Failed("the window's proxy variable is malformed".into())
            })?),
        };
    let client = builder.build().map_err(|error| Unreachable::Failed(root_cause(&error)))?;
    Ok(CLIENTS.lock().entry(way).or_insert(client).clone())
}

async fn public_addresses(host: &str) -> Result<Vec<SocketAddr>, Unreachable> {
    let found = tokio::net::lookup_host((host, 0)).await;
    let found: Vec<SocketAddr> =
        found.map_err(|error| Unreachable::Failed(error.to_string()))?.collect();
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
