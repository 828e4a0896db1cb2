//! Signed-in clients, which outlive a call, and what is said when a request fails.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http_body_util::BodyExt;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use kube::client::Body;
use kube::{Client, Config};
use parking_lot::Mutex;
use toolbay_net::root_cause;
use toolbay_os::{Environment, KeyedMutex};
use toolbay_policy::{Cluster, digest};

use super::{Kubeconfig, sign_in};
use crate::Call;
use crate::bindings::toolbay::plugin::cluster::{Request, Response};

const MAX_RESPONSE_BYTES: usize = 16 << 20;
/// It includes the TLS handshake.
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const ANSWER_PATIENCE: Duration = Duration::from_secs(20);
const EXPIRY_MARGIN: SignedDuration = SignedDuration::from_secs(10);
const KEPT_SESSIONS: usize = 32;

/// A client, and when its credentials expire.
type Session = (Client, Option<Timestamp>);

/// By [`Endpoint::identity`], the oldest first.
static SESSIONS: LazyLock<Mutex<IndexMap<String, Session>>> = LazyLock::new(Mutex::default);

/// A cluster as one window reaches it.
pub(super) struct Endpoint {
    cluster: Arc<Cluster>,
    config: Config,
    environment: Environment,
    /// Of all that decides who signs in where.
    identity: String,
}

impl Endpoint {
    /// This blocks.
    pub fn new(cluster: Arc<Cluster>, call: &Call) -> Result<Self, String> {
        let kubeconfig = Kubeconfig::read(&cluster.kubeconfig)?;
        let mut config =
            kubeconfig.config(&cluster.context, call.rights.workspace(), &call.environment)?;
        (config.connect_timeout, config.default_retry) = (Some(CONNECT_PATIENCE), false);

        // kube would send the file's last line end as part of the token.
        if let Some(file) = config.auth_info.token_file.take() {
            let token = std::fs::read_to_string(&file)
                .map_err(|error| format!("{file} cannot be read: {error}."))?;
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
        let variables = auth_info.exec.as_ref().map(|_| &call.environment);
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
        Ok(Self { cluster, config, environment: call.environment.clone(), identity })
    }

    pub fn namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// The error is a sentence.
    pub async fn send(&self, request: &Request) -> Result<Response, String> {
        loop {
            let (client, is_new) = self.client().await.map_err(|why| self.not_signed_in(&why))?;
            let response = self.exchange(&client, request).await?;
            if response.status != 401 {
                return Ok(response);
            }
            // Nothing was done, so it is safe to try again with what a helper gives now.
            SESSIONS.lock().shift_remove(&self.identity);
            if is_new || self.config.auth_info.exec.is_none() {
                return Err(self.not_signed_in("the server refused the credentials (401 Unauthorized), which have expired or been revoked"));
            }
        }
    }

    /// With whether it has signed in just now.
    async fn client(&self) -> Result<(Client, bool), String> {
        static LOCKS: KeyedMutex<String> = KeyedMutex::new();
        let _turn = LOCKS.lock(self.identity.clone()).await;
        if let Some((client, expiry)) = SESSIONS.lock().get(&self.identity)
            && expiry.is_none_or(|expiry| Timestamp::now() + EXPIRY_MARGIN < expiry)
        {
            return Ok((client.clone(), false));
        }
        let mut config = self.config.clone();
        let expiry = sign_in::with_helper(&mut config.auth_info, &self.environment).await?;
        // It reads files and the system's roots.
        let built = tokio::task::spawn_blocking(move || {
            Client::try_from(config).map_err(|error| describe(&error))
        })
        .await;
        let client = built.map_err(|error| error.to_string()).flatten()?;

        let mut sessions = SESSIONS.lock();
        sessions.insert(self.identity.clone(), (client.clone(), expiry));
        let excess = sessions.len().saturating_sub(KEPT_SESSIONS);
        sessions.drain(..excess);
        Ok((client, true))
    }

    async fn exchange(
        &self,
        client: &Client,
        Request { method, path, headers, body }: &Request,
    ) -> Result<Response, String> {
        let builder = http::Request::builder().method(method.as_str()).uri(path);
        let builder =
            headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        let request = builder
            .body(Body::from(body.clone()))
            .map_err(|error| format!("The request is malformed: {error}."))?;
        let answer = async {
            let (parts, mut stream) = client.send(request).await?.into_parts();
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
        let cause = match tokio::time::timeout(ANSWER_PATIENCE, answer).await {
            Ok(Ok(response)) => return Ok(response),
            Ok(Err(error @ kube::Error::Auth(_))) => {
                return Err(self.not_signed_in(&describe(&error)));
            }
            Ok(Err(error)) => describe(&error),
            Err(_) => format!("it gave no answer in {} s", ANSWER_PATIENCE.as_secs()),
        };
        let (name, url) = (&self.cluster.name, &self.config.cluster_url);
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let doubt =
            if method == "GET" { "" } else { " If the request arrived, it may have taken effect." };
        Err(format!(
            "The cluster {name} at {}{port} is unreachable: {cause}.{doubt}\nThe user can check the network or VPN, and try: {}",
            url.host().unwrap_or_default(),
            self.trial()
        ))
    }

    fn not_signed_in(&self, why: &str) -> String {
        format!(
            "Signing in to the cluster {} failed: {why}.\nThe user can sign in again in a terminal, and try: {}",
            self.cluster.name,
            self.trial()
        )
    }

    fn trial(&self) -> String {
        let files = std::env::join_paths(&self.cluster.kubeconfig).unwrap_or_default();
        let [files, context] = [&*files.to_string_lossy(), &self.cluster.context]
            .map(|word| shlex::try_quote(word).unwrap_or_default().into_owned());
        format!("KUBECONFIG={files} kubectl --context {context} auth whoami")
    }
}

fn describe(error: &kube::Error) -> String {
    match error {
        // These quote what a provider printed.
        kube::Error::Auth(_) => "its token or its auth-provider is unusable".into(),
        other => match root_cause(other) {
            cause if cause == "deadline has elapsed" => {
                format!("no connection was made in {} s", CONNECT_PATIENCE.as_secs())
            }
            cause => cause,
        },
    }
}
