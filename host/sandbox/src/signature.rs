//! Checking a component's signature, as cosign makes it with a key. Nothing here needs a network.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbay_policy::digest;
use webpki::RawPublicKeyEntity;

/// The size of the largest file of keys or signatures.
pub const MAX_BYTES: u64 = 4 << 20;
const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
/// Any other statement, such as a scan's report, says nothing of approval.
const APPROVAL: &str = "https://sigstore.dev/cosign/sign/v1";

/// Why a component does not count as signed. Each message completes a sentence.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SignatureError {
    #[error("its signer's key {} cannot be read: {}", .0.display(), .1)]
    NoKeyFile(PathBuf, io::Error),
    #[error("{} holds no public key; `cosign generate-key-pair` writes one as cosign.pub", .0.display())]
    NoKey(PathBuf),
    #[error(
        "it is not signed, and must be by the key {}. `cosign sign` signs it in a registry, and \
         `cosign sign-blob --bundle FILE.wasm.sigstore.json` as a file",
        .0.display()
    )]
    Unsigned(PathBuf),
    #[error("its signature {} cannot be read: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error(
        "its signature does not fit the key {}: it is another key's, or the bytes have been \
         altered since. Get it from its signer again",
        .0.display()
    )]
    Mismatch(PathBuf),
}

/// A plugin's signatures in a registry, which are about its manifest. They lie beside its copy.
#[derive(Debug, Serialize, Deserialize)]
pub struct RegistrySignatures {
    version: u32,
    manifest: String,
    /// Sigstore bundles, as cosign 3 stores them.
    pub bundles: Vec<Value>,
    /// What cosign 2 stores.
    pub payloads: Vec<SignedPayload>,
}

/// A text that names a manifest, with its signature.
#[derive(Debug, Serialize, Deserialize)]
pub struct SignedPayload {
    /// The JSON that was signed.
    pub text: String,
    /// In Base64.
    pub signature: String,
}

/// Bytes that stand for a component, and a signature that may be of them.
struct Claim<'a> {
    message: Cow<'a, [u8]>,
    signature: Vec<u8>,
}

impl RegistrySignatures {
    /// None yet, for the manifest with exactly this text.
    pub fn of(manifest: String) -> Self {
        Self { version: 1, manifest, bundles: Vec::new(), payloads: Vec::new() }
    }

    /// Where they are kept for a component.
    pub fn file_beside(component: &Path) -> PathBuf {
        component.with_added_extension("signatures.json")
    }

    fn is_empty(&self) -> bool {
        self.bundles.is_empty() && self.payloads.is_empty()
    }

    /// Those that name the manifest, if that names the component and nothing else.
    fn claims(&self, component_digest: &str) -> Vec<Claim<'_>> {
        let manifest: Value = serde_json::from_str(&self.manifest).unwrap_or_default();
        let layers = manifest["layers"].as_array().into_iter().flatten();
        if !layers
            .map(|layer| &layer["digest"])
            .eq([&Value::from(format!("sha256:{component_digest}"))])
        {
            return Vec::new();
        }
        let manifest = digest(&self.manifest);
        let bundles =
            self.bundles.iter().filter_map(|bundle| Claim::in_envelope(bundle, &manifest));
        bundles.chain(self.payloads.iter().filter_map(|it| it.claim(&manifest))).collect()
    }
}

impl SignedPayload {
    fn claim(&self, manifest_digest: &str) -> Option<Claim<'_>> {
        let payload: Value = serde_json::from_str(&self.text).ok()?;
        let named = &payload["critical"]["image"]["docker-manifest-digest"];
        let signature = BASE64_STANDARD.decode(&self.signature).ok()?;
        (*named == format!("sha256:{manifest_digest}"))
            .then(|| Claim { message: self.text.as_bytes().into(), signature })
    }
}

impl<'a> Claim<'a> {
    fn of_blob(bundle: &Value, component: &'a [u8]) -> Option<Self> {
        let signature = decoded(&bundle["messageSignature"]["signature"])?;
        Some(Self { message: component.into(), signature })
    }

    fn in_envelope(bundle: &Value, subject: &str) -> Option<Self> {
        let envelope = &bundle["dsseEnvelope"];
        let payload = decoded(&envelope["payload"])?;
        let statement: Value = serde_json::from_slice(&payload).ok()?;
        let mut subjects = statement["subject"].as_array()?.iter();
        let is_approval = statement["predicateType"] == APPROVAL
            && subjects.any(|named| named["digest"]["sha256"] == subject);
        // DSSE signs the payload behind its type and both their lengths.
        let head = format!("DSSEv1 {} {STATEMENT_TYPE} {} ", STATEMENT_TYPE.len(), payload.len());
        let signature = decoded(&envelope["signatures"][0]["sig"]).filter(|_| is_approval)?;
        Some(Self { message: [head.as_bytes(), &payload].concat().into(), signature })
    }

    fn is_by(&self, key: &SubjectPublicKeyInfoDer<'_>) -> bool {
        use webpki::ring::{ECDSA_P256_SHA256, ECDSA_P384_SHA384, RSA_PKCS1_2048_8192_SHA256};
        let Ok(key) = RawPublicKeyEntity::try_from(key) else { return false };
        [ECDSA_P256_SHA256, ECDSA_P384_SHA384, RSA_PKCS1_2048_8192_SHA256]
            .into_iter()
            .any(|scheme| key.verify_signature(scheme, &self.message, &self.signature).is_ok())
    }
}

/// The files in which a component's signatures may be.
pub fn files_beside(component: &Path) -> [PathBuf; 2] {
    [component.with_added_extension("sigstore.json"), RegistrySignatures::file_beside(component)]
}

/// Checks that one key of each of the files has signed the bytes that were read from `path`.
pub(crate) fn verify(
    component: &[u8],
    component_digest: &str,
    path: &Path,
    key_files: &[PathBuf],
) -> Result<(), SignatureError> {
    let Some(first_key) = key_files.first() else { return Ok(()) };
    let [bundle, of_registry] = files_beside(path);
    let bundle: Option<Value> = read_json(bundle)?;
    let of_registry = read_json::<RegistrySignatures>(of_registry)?.filter(|it| !it.is_empty());
    if bundle.is_none() && of_registry.is_none() {
        return Err(SignatureError::Unsigned(first_key.clone()));
    }
    let mut claims = of_registry.as_ref().map(|it| it.claims(component_digest)).unwrap_or_default();
    claims.extend(bundle.and_then(|bundle| Claim::of_blob(&bundle, component)));
    for file in key_files {
        if !keys_in(file)?.iter().any(|key| claims.iter().any(|claim| claim.is_by(key))) {
            return Err(SignatureError::Mismatch(file.clone()));
        }
    }
    Ok(())
}

fn keys_in(file: &Path) -> Result<Vec<SubjectPublicKeyInfoDer<'static>>, SignatureError> {
    let text = read(file).map_err(|error| SignatureError::NoKeyFile(file.into(), error))?;
    let text = text.trim_start_matches('\u{feff}').as_bytes();
    let keys: Vec<_> =
        SubjectPublicKeyInfoDer::pem_slice_iter(text).map_while(Result::ok).collect();
    if keys.is_empty() { Err(SignatureError::NoKey(file.into())) } else { Ok(keys) }
}

/// None if there is no such file.
fn read_json<T: serde::de::DeserializeOwned>(file: PathBuf) -> Result<Option<T>, SignatureError> {
    match read(&file).and_then(|text| Ok(serde_json::from_str(&text)?)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| SignatureError::Unreadable(file, error)),
    }
}

fn read(file: &Path) -> io::Result<String> {
    // Opening a pipe would wait for its writer.
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    io::read_to_string(File::open(file)?.take(MAX_BYTES))
}

fn decoded(text: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.as_str()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A registry's signatures are about a digest, so the component need not be there.
    #[test]
    fn the_signatures_that_0_2_0_has_stored_still_hold() {
        let home = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/home-0.2.0");
        let signed = "59cec053bc62c11c82399993d30aabce8d44450840c5beb5f27b5891016f7b45";
        let component = home.join(format!("data/.plugins/echo-{signed}.wasm"));
        let check = |digest| verify(&[], digest, &component, &[home.join("team.pub")]);
        check(signed).unwrap();
        assert!(matches!(check(&digest("another")), Err(SignatureError::Mismatch(_))));
    }
}
