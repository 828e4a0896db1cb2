//! Writing a plugin as docs/plugins.md says, from an empty folder outside the checkout.

mod ordinary_code;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::asking::{Call, attended, filled_in, sampled};
use crate::support::*;

/// With the user's own compilers and their settings. What they download and build is shared between runs.
fn author(home: &Home, folder: &Path, arguments: &[&str]) -> Command {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring");
    fs::create_dir_all(kept.join("toolchains")).unwrap();
    let _ = symlink(kept.join("toolchains"), home.toolbay.join("cache/toolchains-v1"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolbay"));
    command
        .env("TOOLBAY_HOME", &home.toolbay)
        .env("CARGO_TARGET_DIR", kept)
        // It has requests, httpx and pydantic.
        .env("VIRTUAL_ENV", checkout().join("target/venv"))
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

/// In a copy, so that nothing is built in the checkout. `extend` adds to its source a required
/// setting `title`, and a tool `interview` that uses each helper for asking the client.
fn test_example(home: &Home, name: &str, source: &str, extend: impl FnOnce(String) -> String) {
    for file in fs::read_dir(checkout().join("examples").join(name))
        .unwrap()
        .map(Result::unwrap)
        .filter(|file| file.path().is_file())
    {
        fs::copy(file.path(), home.folder(name).join(file.file_name())).unwrap();
    }
    let source = home.folder(name).join(source);
    write(&source, extend(fs::read_to_string(&source).unwrap()));
    assert_contains(succeed(&mut author(home, &home.root, &["test", name])), "cases passed");

    let add = ["plugin", "add", &format!("{name}/{name}.wasm"), "--yes"];
    assert_contains(home.refused(&add), r#""title" is a required property"#);
    home.ok(&[&add[..], &["--setting", "title=Dr"]].concat());
    home.settle();
    let window = &mut attended(home, home.folder("app"), true);
    let form = Call::start(window, "interview", json!({})).asked(window);
    let schema = &form.request["params"]["requestedSchema"];
    assert_eq!(
        json!([schema["required"], schema["properties"]["age"]["type"]]),
        json!([["name"], "integer"])
    );
    let sampling = form.answer(window, filled_in(json!({"name": "Ada"}))).asked(window);
    assert_eq!(sampling.request["params"]["messages"][0]["content"]["text"], "Greet Dr Ada");
    let reply = sampling.answer(window, sampled("Hello")).reply(window).ok();
    assert_eq!(reply.0["structuredContent"]["result"], json!(["Hello", home.folder("app")]));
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
    let tool = r#"
from toolbay import ask_model, ask_user, roots, settings

@plugin.tool(needs={"sampling": True})
def interview() -> list[str]:
    """Asks."""
    user = ask_user("Who?", name=str, age=Annotated[int | None, "In years."])
    return [ask_model(f"Greet {settings()['title']} {user['name']}"), *roots()]
"#;
    test_example(&new_build_test_add_and_call("python"), "words", "plugin.py", |source| {
        source.replace(r#"Plugin("words","#, r#"Plugin("words", settings={"title": str},"#) + tool
    });
}

#[test]
#[ignore = "needs Node.js, which `make nodejs` installs"]
fn in_javascript_with_nodejs() {
    // Sources that were written for 0.1.0 name that version.
    let imports = r#"import { askModel, askUser, roots } from "toolbay";
        import { settings } from "toolbay:plugin/host@0.1.0";"#;
    let tool = r#"settings: { title: { type: "string" } },
        tools: {
          interview: {
            description: "Asks.",
            needs: { sampling: true },
            run() {
              const user = askUser("Who?", { name: { type: "string" }, age: { type: "integer", optional: true } });
              return [askModel(`Greet ${JSON.parse(settings()).title} ${user.name}`), ...roots()];
            },
          },"#;
    test_example(&new_build_test_add_and_call("js"), "weather", "plugin.js", |source| {
        imports.to_owned() + &source.replace("tools: {", tool)
    });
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
    let published = [
        ("0.1.0", "80f6c9330a4c895e8eb724e2c5a7fb456390e83d18f35072094ae0fa3073dafa"),
        ("0.2.0", "93321a54cd8e49d4e02785cff3a2453591b909ef47d778783510c58c02934b84"),
    ];
    let count = fs::read_dir(checkout().join("wit")).unwrap().count();
    assert_eq!(count, published.len());
    published.iter().for_each(|(version, expected)| {
        assert_eq!(digest(version), *expected, "wit/{version} has changed")
    });
}

/// It is a copy, because a published crate must hold it and a checkout may have no links.
#[test]
fn the_sdk_has_the_newest_plugin_api() {
    let files = |folder: &str| {
        let files = fs::read_dir(checkout().join(folder)).unwrap().map(Result::unwrap);
        let read = |file: fs::DirEntry| (file.file_name(), fs::read(file.path()).unwrap());
        std::collections::BTreeMap::from_iter(files.map(read))
    };
    assert!(files("sdk/wit") == files("wit/0.2.0"), "copy wit/0.2.0 to sdk/wit");
}
