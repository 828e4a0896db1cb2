//! Connecting to a remote server, with its credential or its sign-in.

use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use toolbay_net::{Addresses, Secret, client_for};
use toolbay_policy::RemoteServer;

use super::sign_in::SignIn;
use crate::error::Cause;
use crate::mcp::{Connection, Inbound};
use crate::start::Start;

pub(crate) async fn connect(
    start: &Start,
    server: &RemoteServer,
    sign_in: &SignIn,
    inbound: Arc<Inbound>,
    may_probe: bool,
) -> Result<Connection, Cause> {
    let client = client_for(&server.url, Addresses::Any, &start.environment).await;
    let client = client.map_err(|error| Cause::Unreachable(error.to_string()))?;
    let headers = headers_for(start, server).await?;
    let has_credential = server.credential.is_some() || headers.contains_key(AUTHORIZATION);
    let headers = headers.iter().map(|(name, value)| (name.clone(), value.clone()));
    // A new session could have other definitions, and rmcp would send the call to it again.
    let config = StreamableHttpClientTransportConfig::with_uri(server.url.as_str())
        .custom_headers(headers.collect())
        .reinit_on_expired_session(false);

    let signed_in = match has_credential {
        true => None,
        false => sign_in.client(start, &server.url, client.clone()).await?,
    };
    let may_sample = start.rights.sampling();
    match signed_in {
        Some(client) => {
            let transport = StreamableHttpClientTransport::with_client(client, config);
            Connection::open(transport, inbound, may_sample, may_probe).await
        }
        None => {
            let transport = StreamableHttpClientTransport::with_client(client, config);
            Connection::open(transport, inbound, may_sample, may_probe).await
        }
    }
}

async fn headers_for(start: &Start, server: &RemoteServer) -> Result<HeaderMap, Cause> {
    let mut headers = HeaderMap::new();
    for (name, value) in &server.headers {
        let header = HeaderName::try_from(name).ok();
        let header = header.zip(HeaderValue::try_from(start.value(value).await?).ok());
        let invalid = || Cause::not_started(format!("its header {name:?} is not valid in HTTP"));
        headers.extend([header.ok_or_else(invalid)?]);
    }
    if let Some(name) = &server.credential {
        let secret = Secret::read(start.credential(name)?, &start.environment).await;
        let secret = secret.map_err(Cause::not_started)?;
        secret.spellings().iter().for_each(|spelling| start.log.secrets.add(spelling));
        secret.attach(&mut headers);
    }
    Ok(headers)
}
