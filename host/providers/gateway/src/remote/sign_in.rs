//! A remote server's OAuth tokens: their file, and refreshing them.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use rmcp::transport::auth::{
    AuthClient, AuthError, AuthorizationManager, CredentialRefreshGuard, CredentialStore,
    OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use toolbay_net::root_cause;
use toolbay_os::{blocking, create_private_folder};
use toolbay_store::{Format, Store};
use url::Url;

use crate::error::Cause;
use crate::secrets::Secrets;
use crate::start::Start;

type Client = AuthClient<reqwest::Client>;

#[derive(Serialize, Deserialize)]
struct Stored {
    /// The tokens go to no other server that is given the same name.
    url: Url,
    credentials: StoredCredentials,
    /// Some services give one even to a public client, and then want it for each refresh.
    client_secret: Option<String>,
}

impl Format for Stored {
    const VERSION: u32 = 1;
}

#[derive(Clone)]
pub(super) struct TokenFile {
    pub path: PathBuf,
    pub url: Url,
    pub secrets: Arc<Secrets>,
    pub client_secret: Option<String>,
}

/// The sign-in of one server. All workspaces share it, so that only one refreshes its token.
#[derive(Default)]
pub(crate) struct SignIn(Mutex<Option<Shared>>);

struct Shared {
    /// What it is for. Each login registers a client of its own.
    url: Url,
    client_id: String,
    client: Client,
}

impl SignIn {
    /// A client that attaches the token. None if the user has not signed in.
    pub(super) async fn client(
        &self,
        start: &Start,
        url: &Url,
        http: reqwest::Client,
    ) -> Result<Option<Client>, Cause> {
        let unusable = |error: AuthError| Cause::Unreachable(root_cause(&error));
        let (path, secrets) = (start.files.sign_in(), start.log.secrets.clone());
        let mut file = TokenFile { path, url: url.clone(), secrets, client_secret: None };
        let Some(stored) = file.read().await.map_err(unusable)? else { return Ok(None) };
        let client_id = stored.credentials.client_id;
        file.client_secret = stored.client_secret;
        let mut shared = self.0.lock().await;
        if !shared.as_ref().is_some_and(|known| known.url == *url && known.client_id == client_id) {
            let mut manager = file.manager(http.clone()).await.map_err(unusable)?;
            if !manager.initialize_from_store().await.map_err(unusable)? {
                return Err(Cause::Unauthorized);
            }
            if let Some(secret) = &file.client_secret {
                let client = OAuthClientConfig::new(&client_id, url.as_str());
                manager.configure_client(client.with_client_secret(secret)).map_err(unusable)?;
            }
            let client = AuthClient::new(http.clone(), manager);
            *shared = Some(Shared { url: url.clone(), client_id, client });
        }
        Ok(shared.as_ref().map(|shared| {
            let mut client = shared.client.clone();
            client.http_client = http;
            client
        }))
    }
}

impl TokenFile {
    pub async fn manager(&self, http: reqwest::Client) -> Result<AuthorizationManager, AuthError> {
        // A company's sign-in may well be in its own network.
        let mut manager =
            AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await?;
        manager.with_client(http)?;
        manager.set_credential_store(self.clone());
        Ok(manager)
    }

    async fn read(&self) -> Result<Option<Stored>, AuthError> {
        let stored = self.with_file(|file| match Store::<Stored>::open(file.path) {
            (store, None) => {
                store.problem().cloned().map_or(Ok(None), |it| Err(io::Error::other(it)))
            }
            (_, stored) => Ok(stored),
        });
        let stored = stored.await?.filter(|stored| stored.url == self.url);
        Ok(stored.inspect(|found| self.note_secret(&found.credentials)))
    }

    async fn with_file<T: Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> io::Result<T> + Send + 'static,
    ) -> Result<T, AuthError> {
        let file = self.clone();
        let result = blocking(move || work(file)).await;
        result.map_err(|error| AuthError::CredentialStoreError(error.to_string()))
    }

    fn note_secret(&self, credentials: &StoredCredentials) {
        let token = &json!(credentials.token_response)["access_token"];
        self.secrets.add(token.as_str().unwrap_or_default());
    }
}

#[async_trait]
impl CredentialStore for TokenFile {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().await?.map(|stored| stored.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.note_secret(&credentials);
        let save = move |Self { path, url, client_secret, .. }| {
            Store::open(path)
                .0
                .save(&Stored { url, credentials, client_secret })
                .map_err(io::Error::other)
        };
        self.with_file(save).await
    }

    /// rmcp clears a sign-in if the server seems to have another issuer, as it also does during an
    /// outage. The tokens are not sent then, and the next login replaces them.
    async fn clear(&self) -> Result<(), AuthError> {
        Ok(())
    }

    /// During an upgrade, two daemons run for a moment.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let lock = |file: Self| {
            file.path.parent().map(create_private_folder).transpose()?;
            let lock = File::create(file.path.with_extension("lock"))?;
            lock.lock().map(|()| Some(CredentialRefreshGuard::new(lock)))
        };
        self.with_file(lock).await
    }
}
