//! Plugins in OCI registries, in the CNCF's layout for WebAssembly.

use std::io::Cursor;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use docker_credential::DockerCredential;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest, WASM_LAYER_MEDIA_TYPE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::json;
use tempfile::TempPath;
use toolbay_provider_components::Inspection;
use toolbay_sandbox::MAX_PLUGIN_BYTES;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// A component, and where it is from.
pub(super) enum Source {
    File(PathBuf),
    Registry { reference: String, download: TempPath },
}

impl Source {
    pub async fn fetch(given: &str) -> anyhow::Result<Self> {
        if Path::new(given).exists() || given.ends_with(".wasm") {
            return Ok(Self::File(given.into()));
        }
        let reference = parse(given).with_context(|| format!("there is no file {given}"))?;
        let bytes = pull(&reference).await.with_context(|| format!("cannot fetch {reference}"))?;
        let download = tempfile::NamedTempFile::with_suffix(".wasm")?.into_temp_path();
        std::fs::write(&download, bytes)?;
        Ok(Self::Registry { reference: reference.whole(), download })
    }

    pub fn file(&self) -> &Path {
        match self {
            Self::File(file) => file,
            Self::Registry { download, .. } => download,
        }
    }
}

/// The registry must be named: a mistyped file would otherwise be looked for on a public one.
fn parse(given: &str) -> anyhow::Result<Reference> {
    let text = given.trim_start_matches("oci://");
    let names_registry = text.split_once('/').is_some_and(|(host, _)| {
        host.contains(['.', ':']) && !host.starts_with('.') || host == "localhost"
    });
    let reference = text.parse().ok().filter(|_| names_registry);
    reference.with_context(|| {
        format!("{given} is not a reference such as registry.example.com/team/notes:1.0")
    })
}

pub(super) fn is_same_repository(one: &str, other: &str) -> bool {
    parse(one).ok().zip(parse(other).ok()).is_some_and(|(one, other)| {
        (one.registry(), one.repository()) == (other.registry(), other.repository())
    })
}

/// With the sign-in that `docker login` or `podman login` has stored. Only loopback is reached without TLS.
fn connect(reference: &Reference) -> anyhow::Result<(Client, RegistryAuth)> {
    let registry = reference.registry();
    let host = registry.rsplit_once(':').map_or(registry, |(host, _)| host);
    let is_loopback =
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let client = Client::try_from(ClientConfig {
        protocol: ClientProtocol::HttpsExcept(Vec::from_iter(is_loopback.then(|| registry.into()))),
        connect_timeout: Some(Duration::from_secs(10)),
        read_timeout: Some(Duration::from_secs(60)),
        ..ClientConfig::default()
    })?;
    let auth = match docker_credential::get_credential(registry)
        .or_else(|_| docker_credential::get_podman_credential(registry))
    {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            RegistryAuth::Basic(user, password)
        }
        _ => RegistryAuth::Anonymous,
    };
    Ok((client, auth))
}

async fn pull(reference: &Reference) -> anyhow::Result<Vec<u8>> {
    let (client, auth) = connect(reference)?;
    let (manifest, _) = client.pull_image_manifest(reference, &auth).await?;
    let [layer] = &manifest.layers[..] else {
        bail!("it has {} layers, and a plugin has one", manifest.layers.len())
    };
    ensure!(
        [LAYER_TYPE, WASM_LAYER_MEDIA_TYPE].contains(&layer.media_type.as_str()),
        "it holds {}, and not WebAssembly",
        layer.media_type
    );
    let size = u64::try_from(layer.size).ok().filter(|size| *size <= MAX_PLUGIN_BYTES);
    // A buffer of just that size also ends a registry that sends more than it said.
    let mut bytes = vec![
        0;
        size.with_context(|| format!("it is larger than {} MiB", MAX_PLUGIN_BYTES >> 20))?
            as usize
    ];
    let pulled = client.pull_blob(reference, layer, Cursor::new(&mut bytes[..])).await;
    pulled.with_context(|| {
        format!(
            "the bytes of the digest {} did not arrive; they may have been altered",
            layer.digest
        )
    })?;
    Ok(bytes)
}

/// Publishes a component, and returns the full reference that it has in the registry.
pub async fn push(file: &Path, plugin: &Inspection, given: &str) -> anyhow::Result<String> {
    let reference = parse(given)?;
    let (client, auth) = connect(&reference)?;
    let layers = [ImageLayer::new(std::fs::read(file)?, LAYER_TYPE.into(), None)];
    let config = json!({ "architecture": "wasm", "os": "wasip2", "layerDigests": [plugin.digest], "component": { "exports": [format!("toolbay:plugin/tools@{}", plugin.api_version)] } });
    let config = Config::new(config.to_string(), CONFIG_TYPE.into(), None);
    let annotations = [
        ("title", &plugin.name),
        ("version", &plugin.version),
        ("description", &plugin.description),
    ];
    let annotations =
        annotations.map(|(key, text)| (format!("org.opencontainers.image.{key}"), text.clone()));
    let manifest = OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.into()),
        ..OciImageManifest::build(&layers, &config, Some(annotations.into()))
    };
    let pushed = client.push(&reference, &layers, config, &auth, Some(manifest)).await;
    pushed.with_context(|| {
        format!(
            "cannot push to {reference}; if it wants a sign-in, run `docker login {}`",
            reference.registry()
        )
    })?;
    Ok(reference.to_string())
}
