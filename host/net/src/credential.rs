//! Fetching a secret, attaching it, and keeping it out of the answer.

use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use toolbay_os::{Environment, KeychainError, blocking, read_keychain};
use toolbay_policy::{Credential, Scheme, Source};

/// Why a credential gives no secret.
#[derive(Debug, thiserror::Error)]
#[error(
    "The credential {name} cannot be used: {problem}. The user can correct [credentials.{name}]."
)]
pub struct CredentialError {
    name: String,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("it is empty")]
    Empty,
    #[error("its name is not that of a header")]
    HeaderName,
    #[error("it is not a single line of text")]
    NotOneLine,
    #[error("{} cannot be read: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("this window has no variable {0}")]
    NoVariable(String),
    #[error("the keychain gave nothing for the service {service}: {cause}")]
    Keychain { service: String, cause: KeychainError },
}

/// A credential's secret, as a header.
pub struct Secret {
    header: (HeaderName, HeaderValue),
    spellings: Vec<String>,
}

impl Secret {
    /// It is read for each request, so that a new one applies at once.
    pub async fn read(
        credential: &Credential,
        environment: &Environment,
    ) -> Result<Self, CredentialError> {
        let unusable = |problem| CredentialError { name: credential.name.clone(), problem };
        let secret = read_secret(credential, environment).await?;
        let (header, prefix, sent) = match &credential.scheme {
            Scheme::Basic(user) => {
                ("authorization", "Basic ", BASE64_STANDARD.encode(format!("{user}:{secret}")))
            }
            Scheme::Bearer => ("authorization", "Bearer ", secret.clone()),
            Scheme::Header(header) => (header.as_str(), "", secret.clone()),
        };
        let header = HeaderName::try_from(header).map_err(|_| unusable(Problem::HeaderName))?;
        let value = HeaderValue::try_from(format!("{prefix}{sent}"))
            .ok()
            .filter(|_| !secret.contains('\n'));
        let mut value = value.ok_or_else(|| unusable(Problem::NotOneLine))?;
        value.set_sensitive(true);
        Ok(Self { header: (header, value), spellings: vec![sent, secret] })
    }

    /// The secret as it is sent, and as it is kept.
    pub fn spellings(&self) -> &[String] {
        &self.spellings
    }

    /// Adds it to a request.
    pub fn attach(&self, headers: &mut HeaderMap) {
        headers.insert(self.header.0.clone(), self.header.1.clone());
    }

    /// A secret would not be recognised in an answer that is compressed, or comes in pieces.
    pub fn keep_answer_plain(headers: &mut HeaderMap) {
        headers.remove(header::ACCEPT_ENCODING);
        headers.remove(header::RANGE);
    }

    /// Some servers quote the request in an error, or answer with a cookie that is as good as the
    /// secret.
    pub fn conceal(&self, headers: &mut HeaderMap, body: Bytes) -> Bytes {
        headers.remove(header::SET_COOKIE);
        for value in headers.values_mut() {
            if let Ok(concealed) = HeaderValue::from_bytes(&self.starred(value.as_bytes().to_vec()))
            {
                *value = concealed;
            }
        }
        self.starred(body.into()).into()
    }

    /// The length stays, so that a `content-length` holds.
    fn starred(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for spelling in &self.spellings {
            let starts: Vec<usize> = memchr::memmem::find_iter(&bytes, spelling).collect();
            starts.into_iter().for_each(|start| bytes[start..][..spelling.len()].fill(b'*'));
        }
        bytes
    }
}

/// The bare secret of a credential, for a window.
pub async fn read_secret(
    credential: &Credential,
    environment: &Environment,
) -> Result<String, CredentialError> {
    let unusable = |problem| CredentialError { name: credential.name.clone(), problem };
    let kept = fetch(&credential.source, environment).await.map_err(unusable)?;
    match kept.trim_start_matches('\u{feff}').trim() {
        "" => Err(unusable(Problem::Empty)),
        secret => Ok(secret.to_owned()),
    }
}

async fn fetch(source: &Source, environment: &Environment) -> Result<String, Problem> {
    match source {
        Source::File(file) => {
            let file = file.clone();
            blocking(move || {
                fs::read_to_string(&file).map_err(|why| Problem::Unreadable(file, why))
            })
            .await
        }
        Source::Variable(name) => toolbay_os::variable(environment, name)
            .map(str::to_owned)
            .ok_or_else(|| Problem::NoVariable(name.clone())),
        Source::Keychain(service) => read_keychain(service, environment)
            .await
            .map_err(|cause| Problem::Keychain { service: service.clone(), cause }),
    }
}
