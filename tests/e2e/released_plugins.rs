//! Plugins that were built with the released SDK and WIT 0.1.0 keep working.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::asking::{accept, answered, attended};
use crate::support::*;

const RELEASE: &str = "3ef6371";

/// The folder of the components. The build is kept between runs.
fn build(packages: &[&str]) -> PathBuf {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(RELEASE);
    let archive = source.with_extension("tar");
    std::fs::create_dir_all(&source).unwrap();
    succeed(
        Command::new("git")
            .current_dir(checkout())
            .args(["archive", RELEASE, "--output"])
            .arg(&archive),
    );
    succeed(Command::new("tar").current_dir(&source).arg("-xf").arg(&archive));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(&source).args([
        "build",
        "--locked",
        "--profile=plugin",
        "--target=wasm32-wasip2",
        "--target-dir=target",
    ]);
    succeed(cargo.args(packages.iter().map(|package| format!("--package={package}"))));
    source.join("target/wasm32-wasip2/plugin")
}

#[test]
#[ignore = "needs the released commit, which a shallow clone lacks"]
fn plugins_from_the_released_commit_keep_working() {
    let built = build(&["toolbay-plugin-git", "fixtures", "files"]);
    let table = |module: &str, file: &str| {
        format!("[plugins.{module}]\npath = '{}/{file}.wasm'\n", built.display())
    };
    let home = Home::new(&[
        &table("git", "toolbay_plugin_git"),
        &table("fixtures", "fixtures"),
        &table("files", "files"),
        "[personas.developer]\nadd_modules = ['fixtures', 'files']\nconfirm_tools = ['apply_tool_filter']\n\
         grants.files.write = ['.']\ngrants.fixtures = { tools = true, data = 'write' }",
    ].concat());
    home.settle();
    let status = home.json(&["daemon", "status"]);
    let modules = status["modules"].as_array().unwrap();
    let old = modules
        .iter()
        .filter(|module| module["api_version"] == "0.1.0" && module["state"] == "ready");
    assert_eq!(old.count(), 3, "{status}");

    let repo = home.repo("app");
    let window = &mut attended(&home, &repo, true);
    window.call("write_file", json!({"path": "a.txt", "content": "text\n"})).ok();
    window.call("git_add", json!({"files": "a.txt"})).ok();
    window.call("git_commit", json!({"message": "By an old plugin"})).ok();
    assert_eq!(window.data("git_show", json!({}))["files"][0]["patch"], "@@ -0,0 +1 @@\n+text\n");

    let prompt = window.request("prompts/get", json!({"name": "test_simple_prompt"}));
    assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "A prompt.");
    let resource = window.request("resources/read", json!({"uri": "test://static-text"}));
    assert_eq!(resource["result"]["contents"][0]["text"], "Some text.");
    // Its calls of other tools wait for the user as any plugin's do.
    answered(window, "test_trigger_tool_change", json!({}), accept()).ok();
}
