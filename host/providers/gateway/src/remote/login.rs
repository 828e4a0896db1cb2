//! Signing in to a remote server in a browser: OAuth's code flow with PKCE, back to loopback.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use http::{Request, Response};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rmcp::transport::auth::{AuthError, AuthorizationRequest, AuthorizationSession};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use toolbay_net::{Addresses, Unreachable, client_for, root_cause};
use toolbay_os::Environment;
use url::Url;

use super::sign_in::TokenFile;
use crate::files::ServerFiles;

const PATIENCE: Duration = Duration::from_mins(10);

/// One sign-in.
pub struct Login {
    /// Where the tokens are kept.
    pub files: ServerFiles,
    /// The server's endpoint.
    pub url: Url,
    /// For a server that does not register clients by itself.
    pub client_id: Option<String>,
    /// Where the browser comes back to, or 0 for any port.
    pub port: u16,
    /// For its proxy.
    pub environment: Environment,
}

/// Why the user is not signed in.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum LoginError {
    #[error("the server cannot be reached: {0}")]
    Unreachable(#[from] Unreachable),
    #[error("nothing can listen for the browser: {0}")]
    Listen(io::Error),
    #[error("the server offers no OAuth sign-in. If it takes a token, give it a credential")]
    NotOffered,
    #[error("{0}. Register an app with the service, and give --client-id and --port")]
    NotRegistered(String),
    #[error("the sign-in was refused: {0:.200}")]
    Refused(String),
    #[error("the browser has not come back in {} minutes", PATIENCE.as_secs() / 60)]
    TimedOut,
    #[error("{0}")]
    OAuth(String),
}

impl From<AuthError> for LoginError {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::NoAuthorizationSupport => Self::NotOffered,
            AuthError::RegistrationFailed(reason) => Self::NotRegistered(reason),
            other => Self::OAuth(root_cause(&other)),
        }
    }
}

impl Login {
    /// `show` gets the page on which the user signs in. An earlier sign-in stays until this succeeds.
    pub async fn run(self, show: impl FnOnce(&Url)) -> Result<(), LoginError> {
        let http = client_for(&self.url, Addresses::Any, &self.environment).await?;
        let (path, secrets) = (self.files.sign_in(), Default::default());
        let mut file = TokenFile { path, url: self.url, secrets, client_secret: None };
        let mut manager = file.manager(http).await?;
        manager.set_metadata(manager.resolve_metadata().await?.metadata);

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await;
        let listener = listener.map_err(LoginError::Listen)?;
        let origin = format!("http://{}", listener.local_addr().map_err(LoginError::Listen)?);
        let redirect = format!("{origin}/callback");
        let mut request = AuthorizationRequest::new(&redirect).with_initial_scope_selection();
        request.client_id = self.client_id;
        // rmcp would register too, but not keep the client's secret.
        if request.client_id.is_none() {
            let scopes = manager.select_initial_scopes(&[]).await;
            let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
            let client = manager.register_client("toolbay", &redirect, &scopes).await?;
            (request.client_id, request.client_secret) =
                (Some(client.client_id), client.client_secret);
            file.client_secret.clone_from(&request.client_secret);
            manager.set_credential_store(file);
        }
        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, why)| why)?;
        // The server chooses this address, and the system would open one of any scheme.
        let page = Url::parse(session.get_authorization_url()).ok();
        let page = page.filter(|page| matches!(page.scheme(), "https" | "http"));
        let page = page.ok_or(LoginError::NotOffered)?;
        show(&page);

        let callback = callback(listener, origin, parameter(&page, "state"));
        let callback =
            tokio::time::timeout(PATIENCE, callback).await.or(Err(LoginError::TimedOut))??;
        if let Some(error) = parameter(&callback, "error") {
            return Err(LoginError::Refused(
                parameter(&callback, "error_description").unwrap_or(error),
            ));
        }
        session.handle_callback_url(callback.as_str()).await?;
        Ok(())
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}

/// Waits for the request that has the sign-in's `state`. Any other cannot end the wait.
async fn callback(
    listener: TcpListener,
    origin: String,
    state: Option<String>,
) -> Result<Url, LoginError> {
    let (sender, mut callbacks) = mpsc::channel(1);
    loop {
        let (stream, _) = tokio::select! {
            Some(callback) = callbacks.recv() => return Ok(callback),
            accepted = listener.accept() => accepted.map_err(LoginError::Listen)?,
        };
        let (sender, origin, state) = (sender.clone(), origin.clone(), state.clone());
        let answer = move |request: Request<_>| {
            let url = Url::parse(&format!("{origin}{}", request.uri())).ok();
            let text = match url.filter(|url| parameter(url, "state") == state) {
                Some(url) => {
                    let _ = sender.try_send(url);
                    "toolbay has the answer. You can close this page, and return to the terminal."
                }
                None => "This is not the sign-in that toolbay waits for.",
            };
            std::future::ready(Ok::<_, Infallible>(Response::new(text.to_owned())))
        };
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)),
        );
    }
}
