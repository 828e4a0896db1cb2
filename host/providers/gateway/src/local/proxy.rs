//! Carrying a confined server's connections to the hosts of its grant.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, Request, Response, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use reqwest::Body;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use toolbay_net::{Addresses, client_for, connect, root_cause};
use toolbay_os::Environment;
use url::{Position, Url};

use super::network::Network;
use crate::log::Log;

/// More wait until one closes.
const MAX_CONNECTIONS: usize = 256;

pub(super) struct Proxy {
    network: Network,
    environment: Environment,
    log: Arc<Log>,
    connections: Arc<Semaphore>,
}

/// The two ends of a tunnel, once the server has been told that it stands.
type Tunnel = Mutex<Option<(OnUpgrade, TcpStream)>>;

impl Proxy {
    /// Serves one listener for each of the network's routes, until the tasks are dropped.
    pub fn spawn(
        network: Network,
        listeners: Vec<TcpListener>,
        environment: Environment,
        log: Arc<Log>,
        tasks: &mut JoinSet<()>,
    ) {
        let connections = Semaphore::new(MAX_CONNECTIONS).into();
        let proxy = Arc::new(Self { network, environment, log, connections });
        for (listener, destination) in listeners.into_iter().zip(proxy.network.routes.values()) {
            tasks.spawn(proxy.clone().listen(listener, destination.clone()));
        }
    }

    async fn listen(self: Arc<Self>, listener: TcpListener, destination: Option<Url>) {
        let mut open = JoinSet::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let permit = self.connections.clone().acquire_owned().await;
            while open.try_join_next().is_some() {}
            let (proxy, destination) = (self.clone(), destination.clone());
            open.spawn(async move {
                let _ = stream.set_nodelay(true);
                match destination {
                    Some(destination) => proxy.pipe(stream, &destination).await,
                    None => proxy.serve_http(stream).await,
                }
                drop(permit);
            });
        }
    }

    async fn pipe(&self, mut inside: TcpStream, destination: &Url) {
        // A company's proxy carries only the web, and a database's client would not ask it.
        let is_web = matches!(destination.port_or_known_default(), Some(80 | 443));
        let environment = if is_web { self.environment.clone() } else { Environment::default() };
        match self.connect(destination, &environment).await {
            Ok(mut outside) => drop(copy_bidirectional(&mut inside, &mut outside).await),
            Err(reason) => self.log.add_refusal(&reason),
        }
    }

    async fn serve_http(&self, stream: TcpStream) {
        let tunnel = Tunnel::default();
        let opened = &tunnel;
        let answer = move |request| async move {
            Ok::<_, Infallible>(self.answer(request, opened).await.unwrap_or_else(|reason| {
                self.log.add_refusal(&reason);
                let mut refusal = Response::new(Body::from(format!("toolbay: {reason}\n")));
                *refusal.status_mut() = StatusCode::FORBIDDEN;
                refusal
            }))
        };
        let service = service_fn(answer);
        let served = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        let _ = served.with_upgrades().await;
        if let Some((upgrade, mut outside)) = tunnel.into_inner()
            && let Ok(inside) = upgrade.await
        {
            let _ = copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await;
        }
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        tunnel: &Tunnel,
    ) -> Result<Response<Body>, String> {
        let is_tunnel = request.method() == Method::CONNECT;
        let url = format!("{}{}", if is_tunnel { "https://" } else { "" }, request.uri());
        let url = Url::parse(&url).or(Err("This is a proxy, and takes only whole URLs."))?;
        if is_tunnel {
            let outside = self.connect(&url, &self.environment).await?;
            *tunnel.lock() = Some((hyper::upgrade::on(request), outside));
            return Ok(Response::new(Body::default()));
        }
        let client = client_for(&url, self.decide(&url)?, &self.environment).await;
        let client = client.map_err(|error| unreachable(&url, &error))?;
        let (mut head, body) = request.into_parts();
        for own in [header::HOST.as_str(), header::PROXY_AUTHORIZATION.as_str(), "proxy-connection"]
        {
            head.headers.remove(own);
        }
        let request = client.request(head.method, url.clone()).headers(head.headers);
        let response = request.body(Body::wrap(body)).send().await;
        response.map(Into::into).map_err(|error| unreachable(&url, &error))
    }

    async fn connect(&self, url: &Url, environment: &Environment) -> Result<TcpStream, String> {
        let stream = connect(url, self.decide(url)?, environment).await;
        let stream = stream.map_err(|error| unreachable(url, &error))?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    }

    fn decide(&self, url: &Url) -> Result<Addresses, String> {
        self.network.decide(url).ok_or_else(|| {
            let (host, server) = (host_of(url), &self.log.server);
            format!("{host} is not granted. The user can add it to http in the grant of {server}.")
        })
    }
}

fn host_of(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn unreachable(url: &Url, error: &(dyn std::error::Error + 'static)) -> String {
    format!("{} cannot be reached: {}.", host_of(url), root_cause(error))
}
