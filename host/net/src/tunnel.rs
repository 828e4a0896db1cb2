//! A plain connection to a host, for a program that speaks for itself.

use std::net::SocketAddr;

use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use tokio::net::TcpStream;
use tokio::time::timeout;
use toolbay_os::Environment;
use tower_service::Service;
use url::Url;

use crate::client::{Addresses, CONNECT_TIMEOUT, public_addresses};
use crate::error::{Unreachable, root_cause};
use crate::proxy::proxy;

/// Connects to the host and port of `url`, through the window's proxy if it has one for that.
pub async fn connect(
    url: &Url,
    addresses: Addresses,
    environment: &Environment,
) -> Result<TcpStream, Unreachable> {
    let host = url.host_str().unwrap_or_default();
    let (name, port) = (host.trim_matches(['[', ']']), url.port_or_known_default().unwrap_or(0));
    let connecting = async {
        let checked = match addresses {
            Addresses::PublicOnly => Some(public_addresses(name).await?),
            Addresses::Any => None,
        };
        let direct = match (proxy(environment, url), checked) {
            (Some(proxy), _) => return through(proxy, &format!("https://{host}:{port}")).await,
            (None, Some(checked)) => {
                let with_port = |address: &SocketAddr| SocketAddr::new(address.ip(), port);
                TcpStream::connect(&*Vec::from_iter(checked.iter().map(with_port))).await
            }
            (None, None) => TcpStream::connect((name, port)).await,
        };
        direct.map_err(|error| Unreachable::Connection(error.to_string()))
    };
    let late = |_| Unreachable::Connection("it does not answer".into());
    timeout(CONNECT_TIMEOUT, connecting).await.map_err(late)?
}

async fn through(proxy: &str, destination: &str) -> Result<TcpStream, Unreachable> {
    let failed = |error: &(dyn std::error::Error + 'static)| {
        Unreachable::Connection(format!("through the proxy, {}", root_cause(error)))
    };
    let destination = destination.parse().map_err(|error| failed(&error))?;
    let proxy = Matcher::builder().all(proxy).build().intercept(&destination);
    let proxy = proxy.ok_or(Unreachable::Proxy)?;
    if let Some(scheme @ ("socks5" | "socks5h")) = proxy.uri().scheme_str() {
        let mut connector = HttpConnector::new();
        connector.enforce_http(false);
        let mut socks = SocksV5::new(proxy.uri().clone(), connector).local_dns(scheme == "socks5");
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.into(), password.into());
        }
        return Ok(socks.call(destination).await.map_err(|error| failed(&error))?.into_inner());
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), HttpConnector::new());
    if let Some(login) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(login.clone());
    }
    Ok(tunnel.call(destination).await.map_err(|error| failed(&error))?.into_inner())
}
