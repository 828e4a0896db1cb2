//! What keeps the code and the checkout the same on every system.

use std::fs;
use std::process::Command;

use crate::support::*;

/// The mode and the path of each file that git tracks below a folder.
fn tracked(folder: &str) -> Vec<(String, String)> {
    let listed =
        succeed(Command::new("git").current_dir(checkout()).args(["ls-files", "-sz", folder]));
    let entry = |line: &str| (line[..6].to_owned(), line.split_once('\t').unwrap().1.to_owned());
    listed.split_terminator('\0').map(entry).collect()
}

#[test]
fn a_checkout_has_no_link() {
    let files = tracked(".");
    assert!(files.len() > 100);
    assert_eq!(files.iter().find(|(mode, _)| mode == "120000"), None);
}

#[test]
fn only_the_crate_for_it_asks_which_system_it_is_built_for() {
    let is_product = |path: &String| path.ends_with(".rs") && path.contains("/src/");
    let asks = |path: &String| {
        let text = fs::read_to_string(checkout().join(path)).unwrap_or_default();
        let product = text.split("#[cfg(test)]").next().unwrap().to_owned();
        ["cfg(", "cfg!(", "std::os::"].iter().any(|word| product.contains(word))
    };
    let files = tracked("host").into_iter().map(|(_, path)| path);
    let (own, others): (Vec<_>, Vec<_>) =
        files.filter(is_product).filter(asks).partition(|path| path.starts_with("host/os/"));
    assert!(!own.is_empty());
    assert_eq!(others, [""; 0]);
}
