//! A component's bytes, and what can be learned from them before compiling.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use semver::Version;
use toolbay_policy::PluginSettings;
use toolbay_types::{BoxError, ManifestError};
use wasmparser::{Chunk, Parser, Payload};

use crate::CallError;
use crate::signature::{self, SignatureError};
use crate::wit::Api;

/// The size of the largest component.
pub const MAX_BYTES: u64 = 128 << 20;
/// Modules and components within one, at any depth.
const MAX_PARTS: usize = 500;

/// Why a plugin cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum LoadError {
    #[error("its file cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("it has not been fetched; run `toolbay plugin sync`")]
    NotFetched,
    #[error(transparent)]
    Signature(#[from] SignatureError),
    #[error("its file is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is made of more than {MAX_PARTS} modules and components")]
    TooManyParts,
    #[error("its file is not a WebAssembly component; build it for the target wasm32-wasip2")]
    NotComponent,
    #[error("it does not export toolbay:plugin/tools; build it with the toolbay SDK")]
    NotPlugin,
    #[error("it is built for plugin API {0}, and this toolbay offers {offered}", offered = Api::OFFERED)]
    UnknownApi(Version),
    #[error(
        "its bytes have been altered: their digest is sha256:{found}, and sha256:{pinned} is pinned"
    )]
    Altered { pinned: String, found: String },
    #[error("it does not compile: {0}")]
    Malformed(#[from] wasmparser::Error),
    #[error("it does not compile: its file is cut short")]
    Truncated,
    #[error("it does not compile: {}", with_causes(.0))]
    Compile(BoxError),
    #[error("it imports what this toolbay does not offer: {}", with_causes(.0))]
    Link(BoxError),
    #[error("its manifest is unusable: {0}")]
    Manifest(#[from] ManifestError),
    #[error("its manifest is unusable: {0}")]
    NoManifest(#[from] CallError),
}

fn with_causes(error: &BoxError) -> String {
    let first: &dyn std::error::Error = error.as_ref();
    let causes = std::iter::successors(Some(first), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// An optional export that the host uses without being asked to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "each is the interface of its name")]
pub enum Export {
    Advisor,
    Briefing,
    Completions,
    Resources,
    Watcher,
    Workflows,
}

impl Export {
    /// Whether a manifest with these `exports` wants it used, if the component has it.
    pub fn is_among(self, implemented: Option<&[String]>) -> bool {
        implemented.is_none_or(|names| names.iter().any(|name| name.parse() == Ok(self)))
    }
}

/// A component that claims to be a plugin of a supported API version.
#[derive(Debug)]
pub struct Binary {
    pub(crate) bytes: Cow<'static, [u8]>,
    digest: String,
    api_version: Version,
    pub(crate) api: Api,
    exports: Vec<Export>,
}

/// The names of what a component imports and exports.
#[derive(Debug, Default, serde::Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Interfaces {
    pub imports: Vec<String>,
    pub exports: Vec<String>,
}

impl Binary {
    /// Reads a plugin's component, unless it lacks a digest or signature that is demanded.
    pub fn of_plugin(path: &Path, plugin: &PluginSettings) -> Result<Self, LoadError> {
        if plugin.source.is_some() && plugin.digest.is_some() && !path.exists() {
            return Err(LoadError::NotFetched);
        }
        Self::read(path)?.pinned_to(plugin.digest.as_deref())?.signed_by(&plugin.signed_by, path)
    }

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
        Self::with_digest(toolbay_policy::digest(&bytes), bytes)
    }

    /// Checks a component that is part of the program. With its digest given, the bytes can stay on
    /// disk.
    pub fn embedded(bytes: &'static [u8], digest: &str) -> Result<Self, LoadError> {
        Self::with_digest(digest.to_owned(), bytes.into())
    }

    fn with_digest(digest: String, bytes: Cow<'static, [u8]>) -> Result<Self, LoadError> {
        let (api_version, exports) = read_exports(&bytes)?;
        let Some(api) = Api::of(&api_version) else {
            return Err(LoadError::UnknownApi(api_version));
        };
        Ok(Self { digest, api_version, api, exports, bytes })
    }

    /// Refuses any bytes but those of a digest.
    fn pinned_to(self, pinned: Option<&str>) -> Result<Self, LoadError> {
        match pinned.filter(|pinned| *pinned != self.digest) {
            Some(pinned) => Err(LoadError::Altered { pinned: pinned.into(), found: self.digest }),
            None => Ok(self),
        }
    }

    /// Refuses it unless a key of each file has signed it. Its signatures lie beside `path`.
    pub fn signed_by(self, key_files: &[PathBuf], path: &Path) -> Result<Self, LoadError> {
        signature::verify(&self.bytes, &self.digest, path, key_files)?;
        Ok(self)
    }

    /// What it imports and exports.
    pub fn interfaces(&self) -> Result<Interfaces, LoadError> {
        read_interfaces(&self.bytes)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The SHA-256 of the bytes, in hexadecimal.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The version of `toolbay:plugin` that it was built against.
    pub fn api_version(&self) -> &Version {
        &self.api_version
    }

    /// The optional exports that it has.
    pub fn exports(&self) -> &[Export] {
        &self.exports
    }
}

/// The API version is that of `tools`, which every plugin exports.
fn read_exports(bytes: &[u8]) -> Result<(Version, Vec<Export>), LoadError> {
    if !Parser::is_component(bytes) {
        return Err(LoadError::NotComponent);
    }
    let (mut api_version, mut optional) = (None, Vec::new());
    for export in read_interfaces(bytes)?.exports {
        match export.strip_prefix("toolbay:plugin/").and_then(|name| name.split_once('@')) {
            Some(("tools", version)) => api_version = version.parse().ok(),
            Some((name, _)) => optional.extend(name.parse::<Export>()),
            None => {}
        }
    }
    Ok((api_version.ok_or(LoadError::NotPlugin)?, optional))
}

/// The component's own. What is nested in it is only counted: the compiler's memory grows with the
/// square of that.
fn read_interfaces(bytes: &[u8]) -> Result<Interfaces, LoadError> {
    let (mut own, mut components, mut parts) = (Interfaces::default(), vec![bytes], 0);
    while let Some(mut rest) = components.pop() {
        let (mut parser, is_outermost) = (Parser::new(0), rest.len() == bytes.len());
        while let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? {
            rest = &rest[consumed..];
            match payload {
                Payload::ComponentExportSection(exports) if is_outermost => {
                    for export in exports {
                        own.exports.push(export?.name.name.into());
                    }
                }
                Payload::ComponentImportSection(imports) if is_outermost => {
                    for import in imports {
                        own.imports.push(import?.name.name.into());
                    }
                }
                Payload::ModuleSection { unchecked_range: range, .. }
                | Payload::ComponentSection { unchecked_range: range, .. } => {
                    let (nested, after) =
                        rest.split_at_checked(range.len()).ok_or(LoadError::Truncated)?;
                    // A module stays unread: nearly all of the bytes are in those.
                    components.extend(Parser::is_component(nested).then_some(nested));
                    (rest, parts) = (after, parts + 1);
                }
                Payload::End(_) => break,
                _ => {}
            }
            if parts > MAX_PARTS {
                return Err(LoadError::TooManyParts);
            }
        }
    }
    Ok(own)
}
