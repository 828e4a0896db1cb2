//! Resources, and templates of them.
//!
//! ```
//! #[toolbay_sdk::plugin(name = "days")]
//! mod days {
//!     use toolbay_sdk::Result;
//!     use toolbay_sdk::resources::{Content, Resource, variables};
//!
//!     const DAY: &str = "days://day/{name}";
//!
//!     #[resources]
//!     fn all() -> Result<Vec<Resource>> {
//!         Ok(vec![Resource::new(DAY, "A day", "What a day is good for.")])
//!     }
//!
//!     #[read_resource]
//!     fn read(uri: String) -> Result<Content> {
//!         let [name] = variables(DAY, &uri).ok_or("There is no such resource.")?;
//!         Ok(Content::text("text/plain", format!("{name} is good for work.")))
//!     }
//! }
//! # fn main() {}
//! ```

pub use bindings::exports::toolbay::plugin::resources::{Body, Content, ResourceInfo as Resource};
use percent_encoding::percent_decode_str;

optional_export!("resource-provider", "export_resources", "::toolbay_sdk::resources::bindings");

impl Resource {
    /// A resource, or with a variable in braces a template. The URI starts with the plugin's name and `://`.
    pub fn new(
        uri: impl Into<String>,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Self {
        Self {
            uri: uri.into(),
            name: name.into(),
            description: Some(description.into()),
            mime_type: None,
        }
    }
}

impl Content {
    /// Text of some type.
    pub fn text(mime_type: &str, text: impl Into<String>) -> Self {
        Self { mime_type: Some(mime_type.into()), body: Body::Text(text.into()) }
    }

    /// Bytes of some type.
    pub fn bytes(mime_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { mime_type: Some(mime_type.into()), body: Body::Bytes(bytes.into()) }
    }
}

/// The values of a template's variables in a URI, unescaped, if it fits. Each variable is a whole segment.
///
/// ```
/// use toolbay_sdk::resources::variables;
///
/// assert_eq!(variables("n://{a}/x/{b}", "n://1/x/a%20b"), Some(["1".into(), "a b".into()]));
/// assert_eq!(variables::<1>("n://{a}/x", "n://1/x/2"), None);
/// ```
pub fn variables<const N: usize>(template: &str, uri: &str) -> Option<[String; N]> {
    let (mut given, mut values) = (uri.split('/'), Vec::new());
    for expected in template.split('/') {
        match given.next()? {
            value if expected.starts_with('{') => {
                values.push(percent_decode_str(value).decode_utf8().ok()?.into())
            }
            fixed if fixed == expected => {}
            _ => return None,
        }
    }
    given.next().map_or_else(|| values.try_into().ok(), |_| None)
}
