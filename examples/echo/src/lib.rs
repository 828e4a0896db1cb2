//! The smallest plugin: one tool, no needs.

/// Repeats what it is told.
#[toolbay_sdk::plugin(name = "echo")]
mod echo {
    /// Returns the text unchanged.
    #[tool(read_only, everyday)]
    fn echo(text: String) -> toolbay_sdk::Result<String> {
        Ok(text)
    }
}
