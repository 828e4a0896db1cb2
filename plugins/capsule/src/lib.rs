//! Says what an app is for, where it starts and how it is tested, from a few of its files.

mod describe;
mod hints;
mod layout;
mod manifests;
mod prose;
mod reader;
mod role;

/// Writes the capsules of apps.
#[toolbay_sdk::plugin(name = "capsule", needs(files = "read", model))]
mod capsule {
    use toolbay_sdk::capsules::{App, Capsule};

    #[capsules]
    fn describe(app: App) -> toolbay_sdk::Result<Capsule> {
        Ok(crate::describe::describe(&app))
    }
}
