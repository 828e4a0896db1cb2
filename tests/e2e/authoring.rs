//! Writing a plugin as docs/plugins.md says, from an empty folder outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// With the user's own compilers and their settings. What they download and build is shared between runs.
fn author(home: &Home, folder: &Path, arguments: &[&str]) -> Command {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring");
    fs::create_dir_all(kept.join("toolchains")).unwrap();
    let _ = std::os::unix::fs::symlink(
        kept.join("toolchains"),
        home.toolbay.join("cache/toolchains-v1"),
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolbay"));
    command
        .env("TOOLBAY_HOME", &home.toolbay)
        .env("CARGO_TARGET_DIR", kept)
        .current_dir(folder)
        .arg("plugin")
        .args(arguments);
    command
}

fn new_build_test_add_and_call(language: &str) -> Home {
    let home = Home::new("");
    succeed(&mut author(&home, &home.root, &["new", "my-notes", "--lang", language]));
    let folder = home.root.join("my-notes");
    assert!(
        snapshot(&folder).values().all(|content| !content.contains(checkout().to_str().unwrap()))
    );
    assert_contains(succeed(&mut author(&home, &folder, &["build"])), "my-notes.wasm, with 1 tool");
    assert_contains(
        succeed(&mut author(&home, &folder, &["test", "--component", "my-notes.wasm"])),
        "All 2 cases passed",
    );
    succeed(&mut author(&home, &folder, &["add", "my-notes.wasm"]));
    let mut window = home.window(home.folder("app"));
    assert!(window.has_tool("my_notes_greet"));
    assert_eq!(window.call("my_notes_greet", json!({"name": "Zoë"})).ok().text(), "Hello, Zoë!");
    window.call("my_notes_greet", json!({"name": 7})).fails_with("name is not of type");
    home
}

/// In a copy, so that nothing is built in the checkout.
fn test_example(home: &Home, name: &str) {
    for file in fs::read_dir(checkout().join("examples").join(name))
        .unwrap()
        .map(Result::unwrap)
        .filter(|file| file.path().is_file())
    {
        fs::copy(file.path(), home.folder(name).join(file.file_name())).unwrap();
    }
    assert_contains(succeed(&mut author(home, &home.root, &["test", name])), "cases passed");
}

#[test]
fn in_rust() {
    let home = new_build_test_add_and_call("rust");
    let source = home.root.join("my-notes/src/lib.rs");
    write(&source, fs::read_to_string(&source).unwrap().replace("Hello", "Howdy"));
    let tested = author(&home, &home.root, &["test", "my-notes"]).output().unwrap();
    assert!(!tested.status.success());
    assert_contains(
        String::from_utf8(tested.stdout).unwrap(),
        r#"FAILED  my_notes_greet (1): expected "Hello, Ada!", and got "Howdy, Ada!""#,
    );
    assert_eq!(home.ok(&["call", "my_notes_greet", r#"{"name": "Ada"}"#]), "Howdy, Ada!\n");
    assert_contains(home.refused(&["plugin", "new", "my-notes"]), "exists already");
    assert_contains(home.refused(&["plugin", "new", "My Notes"]), "a plugin's name is");
}

#[test]
fn in_python() {
    test_example(&new_build_test_add_and_call("python"), "words");
}

#[test]
#[ignore = "needs Node.js, which `make nodejs` installs"]
fn in_javascript_with_nodejs() {
    test_example(&new_build_test_add_and_call("js"), "weather");
}

#[test]
fn the_http_example_passes_its_cases_and_calls_a_server_with_a_token_that_it_never_holds() {
    let server = web::Web::serving(|_| {
        web::response("200 OK", r#"{"number": 7, "title": "It cracks", "state": "open"}"#)
    });
    let component = guest("issues").display().to_string();
    let home = Home::new(&format!(
        "[plugins.issues]\npath = '{component}'\nsettings.api = '{}'\n[credentials.forge]\nscheme = 'bearer'\nfile = '~/token'\n\
         [personas.developer]\nadd_modules = ['issues']\ngrants.issues.http = [{{ host = '127.0.0.1:*', credential = 'forge' }}]",
        server.url
    ));
    write(home.root.join("token"), "s3cret\n");
    let folder = checkout().join("examples/issues");
    assert_contains(
        home.ok(&["plugin", "test", folder.to_str().unwrap(), "--component", &component]),
        "All 2 cases passed",
    );
    let issue = home
        .window(home.folder("app"))
        .data("issue_get", json!({"owner": "a/b", "repository": "c", "number": 7}));
    let [request] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert_eq!(
        (&issue["title"], request.target(), request.header("authorization")),
        (&json!("It cracks"), "/repos/a%2Fb/c/issues/7", Some("Bearer s3cret"))
    );
}

/// A built plugin must keep loading. A change to the API goes in a new folder, with its own line here.
#[test]
fn no_published_version_of_the_plugin_api_changes() {
    let digest = |version: &str| {
        let mut files: Vec<_> = fs::read_dir(checkout().join("wit").join(version))
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect();
        files.sort();
        toolbay_policy::digest(
            files
                .iter()
                .map(|file| {
                    format!(
                        "{:?}\n{}",
                        file.file_name().unwrap(),
                        fs::read_to_string(file).unwrap()
                    )
                })
                .collect::<String>(),
        )
    };
    let published = [("0.1.0", "80f6c9330a4c895e8eb724e2c5a7fb456390e83d18f35072094ae0fa3073dafa")];
    let unpublished = ["0.2.0"];
    let count = fs::read_dir(checkout().join("wit")).unwrap().count();
    assert_eq!(count, published.len() + unpublished.len());
    published.iter().for_each(|(version, expected)| {
        assert_eq!(digest(version), *expected, "wit/{version} has changed")
    });
}
