//! Signed-in clients, which outlive a call.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use kube::client::Body;
use kube::{Client, Config};
use parking_lot::Mutex;
use toolbay_os::{Environment, KeyedMutex, blocking};
use toolbay_policy::{Cluster, digest};

use super::error::{ANSWER_TIMEOUT, CONNECT_TIMEOUT, ClusterError, NetworkError, SignInError};
use super::kubeconfig::{Kubeconfig, KubeconfigError};
use super::sign_in;

const MAX_RESPONSE_BYTES: usize = 16 << 20;
const EXPIRY_MARGIN: SignedDuration = SignedDuration::from_secs(10);
/// It leaves time for the last try, within the deadline of an answer.
const RETRY_PATIENCE: Duration = Duration::from_secs(15);
const KEPT_SESSIONS: usize = 32;

pub(crate) struct Request {
    pub method: String,
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub(crate) struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub is_cut: bool,
}

/// A client, and when its credentials expire.
type Session = (Client, Option<Timestamp>);

/// By [`Endpoint::identity`], the oldest first.
static SESSIONS: LazyLock<Mutex<IndexMap<String, Session>>> = LazyLock::new(Mutex::default);

/// A cluster as one window reaches it.
pub(super) struct Endpoint {
    pub cluster: Arc<Cluster>,
    config: Config,
    environment: Environment,
    /// A digest of all that decides who signs in where.
    identity: String,
}

impl Endpoint {
    /// This blocks.
    pub fn new(
        cluster: Arc<Cluster>,
        workspace: Option<&Path>,
        environment: Environment,
    ) -> Result<Self, KubeconfigError> {
        let kubeconfig = Kubeconfig::read(&cluster.kubeconfig)?;
        let mut config = kubeconfig.config(&cluster.context, workspace, &environment)?;
        (config.connect_timeout, config.default_retry) = (Some(CONNECT_TIMEOUT), false);

        // kube would send the file's last line end as part of the token.
        if let Some(file) = config.auth_info.token_file.take() {
            let token = std::fs::read_to_string(&file)
                .map_err(|error| KubeconfigError::Unreadable(file.into(), error))?;
            config.auth_info.token = Some(token.trim().into());
        }

        let Config {
            cluster_url,
            root_cert,
            accept_invalid_certs,
            proxy_url,
            tls_server_name,
            auth_info,
            ..
        } = &config;
        // Its maps have no order of their own.
        let mut user = serde_json::json!(auth_info);
        user.sort_all_objects();
        // A helper may choose the account by any variable.
        let variables = auth_info.exec.as_ref().map(|_| &environment);
        let files = [&auth_info.client_certificate, &auth_info.client_key];
        let contents = files.map(|file| std::fs::read(file.as_ref()?).ok());
        let identity = digest(format!(
            "{:?}",
            (
                cluster_url,
                root_cert,
                accept_invalid_certs,
                proxy_url,
                tls_server_name,
                user,
                variables,
                contents
            )
        ));
        Ok(Self { cluster, config, environment, identity })
    }

    pub fn namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// None if the server refused credentials that a helper can renew. Nothing was done then, so
    /// the caller can sign in again.
    pub async fn send(
        &self,
        (client, is_new): (Client, bool),
        path: &str,
        request: &Request,
    ) -> Result<Option<Response>, ClusterError> {
        let response = self.exchange(&client, path, request).await?;
        if response.status != 401 {
            return Ok(Some(response));
        }
        SESSIONS.lock().shift_remove(&self.identity);
        if is_new || self.config.auth_info.exec.is_none() {
            return Err(self.not_signed_in(SignInError::Unauthorized));
        }
        Ok(None)
    }

    /// A client, and whether it has signed in just now.
    pub async fn sign_in(&self) -> Result<(Client, bool), ClusterError> {
        static LOCKS: KeyedMutex<String> = KeyedMutex::new();
        let _guard = LOCKS.lock(self.identity.clone()).await;
        if let Some((client, expiry)) = SESSIONS.lock().get(&self.identity)
            && expiry.is_none_or(|expiry| Timestamp::now() + EXPIRY_MARGIN < expiry)
        {
            return Ok((client.clone(), false));
        }
        let mut config = self.config.clone();
        let expiry = sign_in::with_helper(&mut config.auth_info, &self.environment).await;
        let expiry = expiry.map_err(|cause| self.not_signed_in(cause))?;
        // It reads files and the system's roots.
        let built = blocking(move || Client::try_from(config).map_err(Box::new)).await;
        let client = built.map_err(|error| self.not_signed_in(SignInError::Client(error)))?;

        let mut sessions = SESSIONS.lock();
        sessions.insert(self.identity.clone(), (client.clone(), expiry));
        let excess = sessions.len().saturating_sub(KEPT_SESSIONS);
        sessions.drain(..excess);
        Ok((client, true))
    }

    async fn exchange(
        &self,
        client: &Client,
        path: &str,
        Request { method, headers, body, .. }: &Request,
    ) -> Result<Response, ClusterError> {
        let builder = http::Request::builder().method(method.as_str()).uri(path);
        let builder =
            headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        let request = builder.body(body.clone())?;
        let answer = async {
            let (parts, mut stream) = send_when_welcome(client, &request).await?.into_parts();
            let mut body = Vec::new();
            while body.len() <= MAX_RESPONSE_BYTES
                && let Some(frame) = stream.frame().await
            {
                body.extend_from_slice(&frame?.into_data().unwrap_or_default());
            }
            let is_cut = body.len() > MAX_RESPONSE_BYTES;
            body.truncate(MAX_RESPONSE_BYTES);
            Ok(Response { status: parts.status.as_u16(), body, is_cut })
        };
        let cause = match tokio::time::timeout(ANSWER_TIMEOUT, answer).await {
            Ok(Ok(response)) => return Ok(response),
            Ok(Err(error @ kube::Error::Auth(_))) => {
                return Err(self.not_signed_in(SignInError::Client(error.into())));
            }
            Ok(Err(error)) => NetworkError::Failed(error.into()),
            Err(_) => NetworkError::TimedOut,
        };
        let url = &self.config.cluster_url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        Err(ClusterError::Unreachable {
            name: self.cluster.name.clone(),
            address: format!("{}{port}", url.host().unwrap_or_default()),
            cause,
            is_write: method != "GET",
            trial: self.trial(),
        })
    }

    fn not_signed_in(&self, cause: SignInError) -> ClusterError {
        ClusterError::NotSignedIn { name: self.cluster.name.clone(), cause, trial: self.trial() }
    }

    fn trial(&self) -> String {
        let files = std::env::join_paths(&self.cluster.kubeconfig).unwrap_or_default();
        let [files, context] = [&*files.to_string_lossy(), &self.cluster.context]
            .map(|word| shlex::try_quote(word).unwrap_or_default().into_owned());
        format!("KUBECONFIG={files} kubectl --context {context} auth whoami")
    }
}

/// A busy server answers 429 before it does anything, so even a write can be sent again.
async fn send_when_welcome(
    client: &Client,
    request: &http::Request<Vec<u8>>,
) -> kube::Result<http::Response<Body>> {
    let deadline = Instant::now() + RETRY_PATIENCE;
    loop {
        let response = client.send(request.clone().map(Body::from)).await?;
        let left = deadline.saturating_duration_since(Instant::now());
        match retry_after(&response).filter(|pause| *pause <= left) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return Ok(response),
        }
    }
}

fn retry_after(response: &http::Response<Body>) -> Option<Duration> {
    let is_busy = response.status() == http::StatusCode::TOO_MANY_REQUESTS;
    let header = response.headers().get(http::header::RETRY_AFTER).filter(|_| is_busy)?;
    Some(Duration::from_secs(header.to_str().ok()?.parse::<u64>().ok()?.max(1)))
}
