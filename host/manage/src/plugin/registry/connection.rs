//! One repository of a registry, signed in to.

use std::io::Cursor;
use std::time::Duration;

use anyhow::Context;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::manifest::{IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use toolbay_policy::http;
use url::Url;

use super::sign_in;

pub(super) struct Connection {
    client: Client,
    auth: RegistryAuth,
    reference: Reference,
}

pub(super) struct Manifest {
    /// Exactly as it is stored, since a signature is about these bytes.
    pub text: String,
    pub digest: String,
    pub content: OciImageManifest,
}

impl Connection {
    /// Only loopback is reached without TLS.
    pub async fn open(reference: &Reference, operation: RegistryOperation) -> anyhow::Result<Self> {
        let registry = Url::parse(&format!("https://{}", reference.resolve_registry()));
        let is_loopback = registry.is_ok_and(|url| http::is_loopback(&url));
        let client = Client::try_from(ClientConfig {
            protocol: if is_loopback { ClientProtocol::Http } else { ClientProtocol::Https },
            connect_timeout: Some(Duration::from_secs(10)),
            read_timeout: Some(Duration::from_secs(60)),
            ..ClientConfig::default()
        })?;
        let scheme = if is_loopback { "http" } else { "https" };
        let auth = sign_in::stored(reference, scheme, operation).await?;
        Ok(Self { client, auth, reference: reference.clone() })
    }

    /// A tag of this repository.
    pub fn tagged(&self, tag: &str) -> Reference {
        let (registry, repository) = (self.reference.registry(), self.reference.repository());
        Reference::with_tag(registry.into(), repository.into(), tag.into())
    }

    pub async fn manifest(&self, reference: &Reference) -> anyhow::Result<Manifest> {
        let types = [OCI_IMAGE_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE];
        let (bytes, digest) = self.client.pull_manifest_raw(reference, &self.auth, &types).await?;
        let content = serde_json::from_slice(&bytes).context("its manifest is not a plugin's")?;
        Ok(Manifest { text: String::from_utf8(bytes.into())?, digest, content })
    }

    /// The manifests that say they are about another.
    pub async fn referrers(&self, digest: &str) -> anyhow::Result<Vec<Reference>> {
        let subject = self.reference.clone_with_digest(digest.into());
        let index = self.client.pull_referrers(&subject, None).await?;
        Ok(index.manifests.into_iter().map(|it| subject.clone_with_digest(it.digest)).collect())
    }

    pub async fn blob(&self, digest: &str, max_bytes: u64) -> anyhow::Result<Vec<u8>> {
        // A buffer that cannot grow ends a registry that sends too much.
        let mut bytes = vec![0; max_bytes as usize];
        let mut buffer = Cursor::new(&mut bytes[..]);
        self.client.pull_blob(&self.reference, digest, &mut buffer).await.with_context(|| {
            format!("the bytes of the digest {digest} did not arrive; they may have been altered")
        })?;
        let length = buffer.position() as usize;
        bytes.truncate(length);
        Ok(bytes)
    }

    /// Returns the manifest's digest.
    pub async fn push(
        &self,
        layers: &[ImageLayer],
        config: Config,
        manifest: OciImageManifest,
    ) -> anyhow::Result<String> {
        let Self { client, auth, reference } = self;
        client.push(reference, layers, config, auth, Some(manifest)).await?;
        Ok(self.manifest(reference).await?.digest)
    }
}
