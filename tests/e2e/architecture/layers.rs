//! Which crates a crate may depend on, according to `cargo metadata`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// Folders under `host/`, the top layer first. A crate depends only on those in lower layers.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["manage"],
    &["server"],
    &["providers"],
    &["dispatch"],
    &["sandbox", "search", "llm"],
    &["git", "store", "net", "types"],
    &["policy"],
    &["os"],
];

fn metadata(options: &[&str]) -> Value {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(checkout()).args(["metadata", "--locked", "--format-version=1"]);
    serde_json::from_str(&succeed(command.args(options))).unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

/// None for a path outside `host/`.
fn layer_of(path: &Value, metadata: &Value) -> Option<usize> {
    let host = Path::new(metadata["workspace_root"].as_str().unwrap()).join("host");
    let folder = Path::new(path.as_str()?).strip_prefix(host).ok()?.iter().next()?.to_str()?;
    let layer = LAYERS.iter().position(|layer| layer.contains(&folder));
    Some(layer.unwrap_or_else(|| panic!("host/{folder} is in no layer")))
}

/// Every dependency on a host crate that is not in a lower layer. Plugins and the SDK may have
/// none.
fn violations(metadata: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for package in list(&metadata["packages"]) {
        let own = layer_of(&package["manifest_path"], metadata).unwrap_or(usize::MAX);
        for dependency in list(&package["dependencies"]) {
            if layer_of(&dependency["path"], metadata).is_some_and(|layer| layer <= own) {
                found.push(format!("{} depends on {}", package["name"], dependency["name"]));
            }
        }
    }
    found
}

/// The names of all crates that are built into one, itself included.
fn reached_from<'a>(name: &str, metadata: &'a Value) -> BTreeSet<&'a str> {
    let packages = || list(&metadata["packages"]);
    let mut pending = vec![&packages().find(|package| package["name"] == name).unwrap()["id"]];
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if reached.insert(id.as_str().unwrap()) {
            let node = list(&metadata["resolve"]["nodes"]).find(|node| node["id"] == *id).unwrap();
            let is_normal =
                |edge: &&Value| list(&edge["dep_kinds"]).any(|kind| kind["kind"].is_null());
            pending.extend(list(&node["deps"]).filter(is_normal).map(|edge| &edge["pkg"]));
        }
    }
    let reached = packages().filter(|package| reached.contains(package["id"].as_str().unwrap()));
    reached.map(|package| package["name"].as_str().unwrap()).collect()
}

#[test]
fn no_crate_depends_on_one_above_or_beside_it() {
    assert_eq!(violations(&metadata(&["--no-deps"])), [""; 0]);
}

#[test]
fn a_dependency_upwards_or_sideways_is_noticed() {
    let depends = |from: &str, to: &str| {
        let package = json!({
            "manifest_path": format!("/repo/{from}/Cargo.toml"),
            "dependencies": [{"path": format!("/repo/{to}")}],
        });
        violations(&json!({"workspace_root": "/repo", "packages": [package]})).len()
    };
    assert_eq!(depends("host/dispatch", "host/policy"), 0);
    assert_eq!(depends("host/policy", "host/dispatch"), 1);
    assert_eq!(depends("host/providers/code", "host/providers/session"), 1);
    assert_eq!(depends("sdk", "host/os"), 1);
}

#[test]
fn dispatch_and_git_reach_no_sandbox_search_engine_or_protocol() {
    let metadata = metadata(&["--filter-platform=host-tuple"]);
    for heavy in ["wasmtime", "tantivy", "rmcp"] {
        assert!(reached_from("toolbay", &metadata).contains(heavy));
        for light in ["toolbay-dispatch", "toolbay-git"] {
            assert!(!reached_from(light, &metadata).contains(heavy), "{light} reaches {heavy}");
        }
    }
}

#[test]
fn the_program_has_one_http_client() {
    let metadata = metadata(&["--filter-platform=host-tuple"]);
    let reached = reached_from("toolbay", &metadata);
    assert!(reached.contains("reqwest") && !reached.contains("ureq"));
}
