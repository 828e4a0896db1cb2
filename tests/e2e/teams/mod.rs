//! What a team shares: a policy, plugins from a registry, signatures, and a record of changes.

mod changes;
mod policy;
mod registries;
mod signatures;

use crate::support::*;

/// A home whose configuration names `team/policy.toml`, and then has `own`.
fn member(policy: &str, own: &str) -> Home {
    let home = Home::new(&format!("policy = '~/team/policy.toml'\n{own}"));
    write(home.root.join("team/policy.toml"), policy);
    home
}

fn digest_of(plugin: &str) -> String {
    format!("sha256:{}", toolbay_policy::digest(std::fs::read(guest(plugin)).unwrap()))
}

/// What `session_info` warns of, once the plugins are loaded.
fn warnings(home: &Home) -> String {
    home.settle();
    home.window(home.folder("app")).info()["warnings"].to_string()
}

fn echoes(home: &Home) -> bool {
    home.settle();
    home.run(&["call", "echo", r#"{"text": "hi"}"#]).stdout == b"hi\n"
}
