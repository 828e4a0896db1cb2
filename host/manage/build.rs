//! Rebuilds the crate when a file is added to a folder that it embeds, which `include_dir!` does not notice.

fn main() {
    for folder in ["templates", "../../plugins/python", "../../sdk", "../../wit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
