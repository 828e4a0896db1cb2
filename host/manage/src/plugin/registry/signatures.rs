//! Finding what `cosign sign` has stored for a manifest.

use toolbay_sandbox::signature::{MAX_BYTES, RegistrySignatures, SignedPayload};

use super::connection::{Connection, Manifest};

const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";
const SIGNATURE_KEY: &str = "dev.cosignproject.cosign/signature";
/// How many referrers, and how many layers of each, are looked at.
const MAX_ENTRIES: usize = 32;
/// Larger ones are other statements, such as a list of dependencies.
const MAX_SIGNATURE_BYTES: u64 = MAX_BYTES / 128;

/// One that cannot be fetched is left out, and so vouches for nothing.
pub(super) async fn of(manifest: &Manifest, registry: &Connection) -> RegistrySignatures {
    let mut found = RegistrySignatures::of(manifest.text.clone());
    let by_tag = registry.tagged(&format!("{}.sig", manifest.digest.replace(':', "-")));
    let referrers = registry.referrers(&manifest.digest).await.unwrap_or_default();
    for reference in referrers.iter().rev().take(MAX_ENTRIES).chain([&by_tag]) {
        let Ok(Manifest { content, .. }) = registry.manifest(reference).await else { continue };
        for layer in content.layers.into_iter().take(MAX_ENTRIES) {
            let signature = layer.annotations.and_then(|mut all| all.remove(SIGNATURE_KEY));
            if signature.is_none() && !layer.media_type.starts_with(BUNDLE_TYPE) {
                continue;
            }
            let Ok(bytes) = registry.blob(&layer.digest, MAX_SIGNATURE_BYTES).await else {
                continue;
            };
            match signature {
                Some(signature) => found
                    .payloads
                    .extend(String::from_utf8(bytes).map(|text| SignedPayload { text, signature })),
                None => found.bundles.extend(serde_json::from_slice::<serde_json::Value>(&bytes)),
            }
        }
    }
    found
}
