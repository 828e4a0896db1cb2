/// Greets people.
#[toolbay_sdk::plugin(name = "plugin-name")]
mod plugin {
    /// Greets someone by name.
    #[tool(read_only, everyday, examples = ["say hello to Ada"])]
    fn plugin_name_greet(
        /// Who is greeted.
        name: String,
    ) -> toolbay_sdk::Result<String> {
        match name.trim() {
            "" => Err("Give a name.".into()),
            name => Ok(format!("Hello, {name}!")),
        }
    }
}
