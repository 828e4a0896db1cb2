//! What a request's path means to the API server.
//!
//! The path that is sent is built again from what was understood, so the two cannot differ.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// Why a path is not sent.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum PathError {
    #[error("a request takes a path, and cannot name a server")]
    NotAPath,
    #[error("a path cannot have an empty part, . or .., or an escaped / or %")]
    Ambiguous,
    #[error("that path is not part of the Kubernetes API")]
    OutsideApi,
    #[error("that path names no resource")]
    NoResource,
    #[error("watching and proxying are never allowed")]
    WatchOrProxy,
    #[error("a group, resource or namespace has only small letters, digits, hyphens and dots")]
    Spelling,
}

/// What a path names.
pub(super) enum Target {
    /// Something about the server itself, such as its version or its kinds.
    Server(Vec<String>),
    Objects(Objects),
}

/// One object, or a collection of them.
pub(super) struct Objects {
    /// Empty for the core group.
    pub group: String,
    version: String,
    pub namespace: Option<String>,
    pub resource: String,
    pub name: Option<String>,
    pub subresource: Option<String>,
}

impl Target {
    pub fn parse(path: &str) -> Result<Self, PathError> {
        let path = path.strip_prefix('/').filter(|path| !path.starts_with('/'));
        let path = path.ok_or(PathError::NotAPath)?;
        let segments: Option<Vec<String>> = path.split('/').map(decode).collect();
        let segments = segments.ok_or(PathError::Ambiguous)?;

        let parts: Vec<&str> = segments.iter().map(String::as_str).collect();
        let (group, version, rest) = match parts[..] {
            ["version" | "healthz" | "livez" | "readyz" | "api" | "apis"]
            | ["api" | "apis", _]
            | ["apis", _, _]
            | ["openapi", "v2" | "v3", ..] => return Ok(Self::Server(segments)),
            ["api", version, ref rest @ ..] => ("", version, rest),
            ["apis", group, version, ref rest @ ..] => (group, version, rest),
            _ => return Err(PathError::OutsideApi),
        };
        let (namespace, rest) = match *rest {
            ["namespaces", _, "status" | "finalize"] => (None, rest),
            ["namespaces", namespace, _, ..] => (Some(namespace), &rest[2..]),
            _ => (None, rest),
        };
        let [resource, ref rest @ ..] = *rest else { return Err(PathError::NoResource) };
        // In this place, the API server takes these two for verbs.
        if matches!(resource, "watch" | "proxy") || rest.len() > 2 {
            return Err(PathError::WatchOrProxy);
        }
        let is_lower = |name: &str| {
            name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
        };
        if ![group, version, resource, namespace.unwrap_or_default()].into_iter().all(is_lower) {
            return Err(PathError::Spelling);
        }
        let part = |position: usize| rest.get(position).map(|&part| part.to_owned());
        Ok(Self::Objects(Objects {
            group: group.into(),
            version: version.into(),
            namespace: namespace.map(str::to_owned),
            resource: resource.into(),
            name: part(0),
            subresource: part(1),
        }))
    }
}

fn decode(segment: &str) -> Option<String> {
    let text = percent_decode_str(segment).decode_utf8().ok()?;
    (!matches!(&*text, "" | "." | "..") && !text.contains(['/', '%'])).then(|| text.into_owned())
}

impl Objects {
    pub fn is_core(&self, resource: &str) -> bool {
        self.group.is_empty() && self.resource == resource
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let segments: Vec<&str> = match self {
            Self::Server(segments) => segments.iter().map(String::as_str).collect(),
            Self::Objects(Objects { group, version, namespace, resource, name, subresource }) => {
                let mut segments = if group.is_empty() {
                    vec!["api", version]
                } else {
                    vec!["apis", group, version]
                };
                segments.extend(namespace.iter().flat_map(|namespace| ["namespaces", namespace]));
                segments.extend(
                    [resource].into_iter().chain(name).chain(subresource).map(String::as_str),
                );
                segments
            }
        };
        segments
            .into_iter()
            .try_for_each(|segment| write!(formatter, "/{}", utf8_percent_encode(segment, ESCAPED)))
    }
}
