//! The official MCP conformance suite, with its fixtures from an ordinary plugin.

use std::process::Command;

use crate::content::FIXTURES;
use crate::support::*;

#[test]
#[ignore = "needs Node.js, which `make nodejs` installs"]
fn the_suite_passes_under_nodejs() {
    let home = Home::new(FIXTURES);
    let (url, _daemon) = home.serve_http();
    home.settle();
    let token = home.ok(&["token", "create", "--workspace", home.folder("app").to_str().unwrap()]);
    for revision in ["2025-11-25", "2026-07-28"] {
        let mut node = Command::new(checkout().join("target/node/bin/node"));
        let printed = succeed(
            node.arg(checkout().join("tests/conformance/run.mjs"))
                .args([&url, token.trim(), revision])
                .current_dir(&home.root),
        );
        println!("{printed}");
    }
}
