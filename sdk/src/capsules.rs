//! Writing the capsules of apps, in place of the shipped plugin.
//!
//! ```
//! #[toolbay_sdk::plugin(name = "terse", needs(files = "read"))]
//! mod terse {
//!     use toolbay_sdk::capsules::{App, Capsule};
//!
//!     #[capsules]
//!     fn describe(_: App) -> toolbay_sdk::Result<Capsule> {
//!         // Relative paths start at the app.
//!         Ok(Capsule::new(std::fs::read_to_string("PURPOSE")?))
//!     }
//! }
//! # fn main() {}
//! ```

pub use bindings::exports::toolbay::plugin::capsules::{App, Budget, Capsule, File, KeyModule};

optional_export!("capsule-writer", "export_capsules", "::toolbay_sdk::capsules::bindings");

impl Capsule {
    /// A capsule with a purpose and nothing else.
    pub fn new(purpose: impl Into<String>) -> Self {
        Self {
            purpose: purpose.into(),
            role: String::new(),
            confidence: 0.5,
            evidence: Vec::new(),
            entry_points: Vec::new(),
            key_modules: Vec::new(),
            flow: Vec::new(),
            tests: Vec::new(),
            test_command: None,
            docs: Vec::new(),
            tags: Vec::new(),
            notes: Vec::new(),
        }
    }
}

#[doc(hidden)]
pub fn serve(app: App, describe: fn(App) -> crate::Result<Capsule>) -> Result<Capsule, String> {
    std::env::set_current_dir(&app.folder)
        .map_err(|error| format!("The app cannot be entered: {error}"))?;
    describe(app).map_err(|error| error.to_string())
}
