//! Symbols and references, by name.

mod parsing;
mod references;
mod symbols;

pub(crate) use self::references::LastReferences;
pub use self::references::{Reference, References};
pub use self::symbols::{FoundSymbol, SymbolQuery, Symbols};

/// A name as it is written in code, such as `Class.method`, `Type::new` or `parse()`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    /// Its last part.
    pub own: String,
    /// The part before that.
    pub qualifier: Option<String>,
}

impl Name {
    /// None if the text has no name in it.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let called = text.strip_suffix("()").filter(|rest| !rest.ends_with("operator"));
        // Ruby's setter `name=` goes by its plain name.
        let setter = text.strip_suffix('=').filter(|rest| rest.ends_with(char::is_alphanumeric));
        let setter = setter.filter(|rest| !rest.ends_with("operator"));
        let plain =
            called.or(setter).unwrap_or(text).replace("->", ".").replace(".prototype.", ".");
        let mut parts = plain.rsplit(['.', ':', '#', '/', '\\']).filter(|part| !part.is_empty());
        Some(Self { own: parts.next()?.to_owned(), qualifier: parts.next().map(str::to_owned) })
    }
}
