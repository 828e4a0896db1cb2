//! A component's bytes, and what can be learned from them before compiling.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use semver::{Version, VersionReq};
use wasmparser::{Parser, Payload};

const MAX_BYTES: u64 = 128 << 20;
/// The export that every plugin has. The API version follows it.
const TOOLS_EXPORT: &str = "toolbay:plugin/tools@";
const SUPPORTED_API: &str = "0.1";

/// Why a plugin cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum LoadError {
    #[error("its file cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("its file is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("its file is not a WebAssembly component; build it for the target wasm32-wasip2")]
    NotComponent,
    #[error("it does not export toolbay:plugin/tools; build it with the toolbay SDK")]
    NotPlugin,
    #[error("it is built for plugin API {0}, and this toolbay offers {SUPPORTED_API}")]
    UnknownApi(Version),
    #[error("it does not compile: {0}")]
    Compile(String),
    #[error("it imports what this toolbay does not offer: {0}")]
    Link(String),
    #[error("its manifest is unusable: {0}")]
    Manifest(String),
}

/// A component that claims to be a plugin of a supported API version.
#[derive(Debug)]
pub struct Binary {
    pub(crate) bytes: Cow<'static, [u8]>,
    digest: String,
    api_version: Version,
}

impl Binary {
    /// Reads a component from a file.
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(LoadError::NotComponent);
        }
        if metadata.len() > MAX_BYTES {
            return Err(LoadError::TooLarge);
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
        Self::new(bytes)
    }

    /// Checks a component in memory.
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Self, LoadError> {
        let bytes = bytes.into();
        let api_version = stamped_version(&bytes)?;
        if !VersionReq::parse(SUPPORTED_API).is_ok_and(|supported| supported.matches(&api_version))
        {
            return Err(LoadError::UnknownApi(api_version));
        }
        Ok(Self { digest: toolbay_policy::digest(&bytes), api_version, bytes })
    }

    /// The SHA-256 of the bytes, in hexadecimal.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The version of `toolbay:plugin` that it was built against.
    pub fn api_version(&self) -> &Version {
        &self.api_version
    }
}

fn stamped_version(bytes: &[u8]) -> Result<Version, LoadError> {
    if !Parser::is_component(bytes) {
        return Err(LoadError::NotComponent);
    }
    let malformed = |error: wasmparser::BinaryReaderError| LoadError::Compile(error.to_string());
    for payload in Parser::new(0).parse_all(bytes) {
        let Payload::ComponentExportSection(exports) = payload.map_err(malformed)? else {
            continue;
        };
        for export in exports {
            if let Some(version) = export.map_err(malformed)?.name.name.strip_prefix(TOOLS_EXPORT) {
                return version.parse().map_err(|_| LoadError::NotPlugin);
            }
        }
    }
    Err(LoadError::NotPlugin)
}
