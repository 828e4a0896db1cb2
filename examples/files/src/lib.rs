//! File tools that check nothing themselves: the host alone decides what they reach.

/// Reads and writes files.
#[toolbay_sdk::plugin(name = "files", needs(files = "read"))]
mod files {
    use std::fs;

    use toolbay_sdk::Result;

    /// Returns the content of a text file.
    #[tool(read_only, everyday)]
    fn read_file(path: String) -> Result<String> {
        Ok(fs::read_to_string(path)?)
    }

    /// Lists the names in a folder.
    #[tool(read_only, everyday)]
    fn list_dir(path: String) -> Result<Vec<String>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string())).collect()
    }

    /// Creates or replaces a text file.
    #[tool(everyday, needs(files = "write"))]
    fn write_file(path: String, content: String) -> Result<()> {
        Ok(fs::write(path, content)?)
    }

    /// Moves or renames a file or folder.
    #[tool(needs(files = "write"))]
    fn move_file(from: String, to: String) -> Result<()> {
        Ok(fs::rename(from, to)?)
    }
}
