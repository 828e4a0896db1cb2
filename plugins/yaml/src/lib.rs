//! Reading YAML that people and models write, for the memory and skills plugins.

mod losses;

pub use losses::{loss_warning, losses, quote_hash_words};
use serde_json::Value;
use toolbay_sdk::Result;

/// The options in which the plugins differ.
pub struct Options {
    /// The most text that a document may hold once its aliases are expanded.
    pub max_scalar_bytes: usize,
    /// Whether `1_000` is text, rather than a number.
    pub underscored_numbers_as_strings: bool,
}

/// Parses one document. An empty one is null.
///
/// `no` and `007` stay text: they are more often an answer and a ticket than a boolean and a number.
pub fn parse(text: &str, options: Options) -> Result<Value> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        underscored_numbers_as_strings: options.underscored_numbers_as_strings,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_total_scalar_bytes: options.max_scalar_bytes },
    };
    let parsed = serde_saphyr::from_str_with_options::<Option<Value>>(text, options);
    Ok(parsed
        .map_err(|error| error.render_with_formatter(&serde_saphyr::UserMessageFormatter))?
        .unwrap_or_default())
}
