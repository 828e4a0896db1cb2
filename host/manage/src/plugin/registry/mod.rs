//! Plugins in OCI registries, in the CNCF's layout for WebAssembly.

mod connection;
mod sign_in;
mod signatures;

use std::path::Path;

use anyhow::{Context, bail, ensure};
use oci_client::client::{Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest, WASM_LAYER_MEDIA_TYPE};
use oci_client::{Reference, RegistryOperation};
use serde_json::json;
use toolbay_provider_components::Inspection;
use toolbay_sandbox::signature::RegistrySignatures;
use toolbay_sandbox::{Binary, MAX_PLUGIN_BYTES};

use self::connection::{Connection, Manifest};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

pub(super) struct Pulled {
    pub component: Vec<u8>,
    /// None if no manifest leads to the component.
    pub signatures: Option<RegistrySignatures>,
}

/// The registry must be named: a mistyped file would otherwise be looked for on a public one.
pub(super) fn parse(given: &str) -> anyhow::Result<Reference> {
    let text = given.trim_start_matches("oci://");
    let names_registry = text.split_once('/').is_some_and(|(host, _)| {
        host.contains(['.', ':']) && !host.starts_with('.') || host == "localhost"
    });
    let reference = text.parse().ok().filter(|_| names_registry);
    reference.with_context(|| {
        format!("{given} is not a reference such as registry.example.com/team/notes:1.0")
    })
}

/// A reference without its digest. None if it has no tag.
pub(super) fn by_tag(given: &str) -> anyhow::Result<Option<String>> {
    let reference = parse(given)?;
    let (registry, repository) = (reference.registry(), reference.repository());
    Ok(reference.tag().map(|tag| format!("{registry}/{repository}:{tag}")))
}

pub(super) fn is_same_repository(one: &str, other: &str) -> bool {
    parse(one).ok().zip(parse(other).ok()).is_some_and(|(one, other)| {
        (one.registry(), one.repository()) == (other.registry(), other.repository())
    })
}

/// A digest in the reference may be the manifest's or the component's. `pinned` is the component's.
pub(super) async fn pull(reference: &Reference, pinned: Option<&str>) -> anyhow::Result<Pulled> {
    let registry = Connection::open(reference, RegistryOperation::Pull).await?;
    let (manifest, wanted) = match (registry.manifest(reference).await, reference.digest()) {
        (Ok(manifest), _) => (Some(manifest), pinned),
        (Err(_), Some(digest)) => {
            let tagged = registry.tagged(reference.tag().unwrap_or("latest"));
            (registry.manifest(&tagged).await.ok(), pinned.or(Some(digest)))
        }
        (Err(_), None) if pinned.is_some() => (None, pinned),
        (Err(error), None) => return Err(error),
    };
    let held = manifest.as_ref().map(component_in).transpose()?;
    let digest = wanted.or(held).context("it holds no component")?;
    let component = registry.blob(digest, MAX_PLUGIN_BYTES).await?;
    let signatures = match &manifest {
        Some(manifest) if held == Some(digest) => Some(signatures::of(manifest, &registry).await),
        _ => None,
    };
    Ok(Pulled { component, signatures })
}

/// The digest of a plugin's component.
fn component_in(manifest: &Manifest) -> anyhow::Result<&str> {
    let [layer] = &manifest.content.layers[..] else {
        bail!("it has {} layers, and a plugin has one", manifest.content.layers.len())
    };
    ensure!(
        [LAYER_TYPE, WASM_LAYER_MEDIA_TYPE].contains(&layer.media_type.as_str()),
        "it holds {}, and not WebAssembly",
        layer.media_type
    );
    let is_small = u64::try_from(layer.size).is_ok_and(|size| size <= MAX_PLUGIN_BYTES);
    ensure!(is_small, "it is larger than {} MiB", MAX_PLUGIN_BYTES >> 20);
    Ok(&layer.digest)
}

/// Publishes a component. Returns its full reference, with the digest of its manifest.
pub async fn push(file: &Path, plugin: &Inspection, given: &str) -> anyhow::Result<String> {
    let reference = parse(given)?;
    let layers = [ImageLayer::new(std::fs::read(file)?, LAYER_TYPE.into(), None)];
    let config = json!({
        "created": jiff::Timestamp::now(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [plugin.digest],
        "component": Binary::read(file)?.interfaces()?,
    });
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
    let pushing = async {
        let registry = Connection::open(&reference, RegistryOperation::Push).await?;
        registry.push(&layers, config, manifest).await
    };
    let digest = pushing.await.with_context(|| {
        format!(
            "cannot push to {reference}; if it wants a sign-in, run `docker login {}`",
            reference.registry()
        )
    })?;
    Ok(format!("{reference}@{digest}"))
}
