//! Fetching a secret, attaching it, and keeping it out of the answer.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use toolbay_os::Environment;
use toolbay_policy::{Credential, Scheme, Source};

use crate::secret_program;

/// The user may be asked to unlock the keychain.
const KEYCHAIN_PATIENCE: Duration = Duration::from_secs(25);

pub(super) struct Secret {
    header: (HeaderName, HeaderValue),
    /// As it is kept, and as it is sent.
    spellings: Vec<String>,
}

impl Secret {
    /// It is read for each request, so that a new one applies at once. The error is a sentence.
    pub async fn read(
        Credential { name, scheme, source }: &Credential,
        environment: &Environment,
    ) -> Result<Self, String> {
        let unusable = |why: &str| {
            format!(
                "The credential {name} cannot be used: {why}. The user can correct [credentials.{name}]."
            )
        };
        let kept = fetch(source, environment).await.map_err(|why| unusable(&why))?;
        let secret = kept.trim_start_matches('\u{feff}').trim().to_owned();
        if secret.is_empty() {
            return Err(unusable("it is empty"));
        }
        let (header, prefix, sent) = match scheme {
            Scheme::Basic(user) => {
                ("authorization", "Basic ", BASE64_STANDARD.encode(format!("{user}:{secret}")))
            }
            Scheme::Bearer => ("authorization", "Bearer ", secret.clone()),
            Scheme::Header(header) => (header.as_str(), "", secret.clone()),
        };
        let header = HeaderName::try_from(header)
            .map_err(|_| unusable("its name is not that of a header"))?;
        let value = HeaderValue::try_from(format!("{prefix}{sent}"))
            .ok()
            .filter(|_| !secret.contains('\n'));
        let mut value = value.ok_or_else(|| unusable("it is not a single line of text"))?;
        value.set_sensitive(true);
        Ok(Self { header: (header, value), spellings: vec![sent, secret] })
    }

    pub fn attach(&self, headers: &mut HeaderMap) {
        headers.insert(self.header.0.clone(), self.header.1.clone());
    }

    /// A secret would not be recognised in an answer that is compressed, or comes in pieces.
    pub fn keep_answer_plain(headers: &mut HeaderMap) {
        headers.remove(header::ACCEPT_ENCODING);
        headers.remove(header::RANGE);
    }

    /// Some servers quote the request in an error, or answer with a cookie that is as good as the secret.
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

async fn fetch(source: &Source, environment: &Environment) -> Result<String, String> {
    match source {
        Source::File(file) => tokio::fs::read_to_string(file)
            .await
            .map_err(|error| format!("{} cannot be read: {error}", file.display())),
        Source::Variable(name) => toolbay_os::variable(environment, name)
            .map(str::to_owned)
            .ok_or_else(|| format!("this window has no variable {name}")),
        // The system's own program, because it finds the keychain through the window's session.
        Source::Keychain(service) => {
            let (program, arguments) = if cfg!(target_os = "macos") {
                ("security", ["find-generic-password", "-w", "-s"])
            } else {
                ("secret-tool", ["lookup", "--", "service"])
            };
            let mut lookup = secret_program::command(environment, program);
            lookup.args(arguments).arg(service);
            let found = secret_program::secret_from(lookup, KEYCHAIN_PATIENCE).await;
            found.map_err(|why| {
                format!("the keychain gave nothing for the service {service}: {program} {why}")
            })
        }
    }
}
