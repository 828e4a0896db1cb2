//! The URIs of a server's resources. Each gets the server's name before its scheme, as in
//! `tracker+https://…`, because two servers may use one scheme.

use serde_json::Value;

fn prefix(server: &str) -> String {
    server.to_lowercase().replace('_', "-") + "+"
}

pub(crate) fn listed(server: &str, uri: &str) -> String {
    prefix(server) + uri
}

/// The server's own spelling of a URI that has its prefix.
pub(crate) fn own<'a>(server: &str, uri: &'a str) -> Option<&'a str> {
    uri.strip_prefix(&prefix(server))
}

/// Gives the URI in a content block its prefix. A client opens a link to the web by itself.
pub(crate) fn rewrite_in(block: &mut Value, server: &str) {
    for place in ["/uri", "/resource/uri"] {
        if let Some(Value::String(uri)) = block.pointer_mut(place)
            && !uri.starts_with("https://")
        {
            *uri = listed(server, uri);
        }
    }
}
