//! The files capability, through plugins that check nothing themselves.

use std::fs;

use crate::support::*;

fn home(grant: &str) -> Home {
    Home::new(&format!(
        "{{files}}\n{{probe}}\n[personas.developer]\nmodules = ['files', 'probe']\n\
         deny_paths = ['secrets/', '/config/prod.yml']\ngrants.files = {{ {grant} }}\ngrants.probe = {{ {grant} }}"
    ))
}

impl Client {
    fn read(&mut self, path: impl serde::Serialize) -> Reply {
        self.call("read_file", json!({"path": path}))
    }

    fn put(&mut self, path: impl serde::Serialize) -> Reply {
        self.call("write_file", json!({"path": path, "content": "written"}))
    }

    fn rename(&mut self, from: &str, to: &str) -> Reply {
        self.call("move_file", json!({"from": from, "to": to}))
    }

    fn operate(&mut self, name: &str, path: &str, other: &str) -> Reply {
        self.call("file_operation", json!({"name": name, "path": path, "other": other}))
    }
}

#[test]
fn granted_files_work_as_ordinary_files() {
    let home = home("write = ['.']");
    let root = home.folder("w/p");
    write(root.join("src/größe.txt"), "content");
    symlink("src/größe.txt", root.join("relative")).unwrap();
    symlink(root.join("src"), root.join("absolute")).unwrap();
    // The daemon starts somewhere else.
    home.settle();
    let mut window = home.window(&root);

    let absolute = root.join("src/größe.txt").display().to_string();
    for path in [
        "src/größe.txt",
        "./src//../src/größe.txt",
        "../p/src/größe.txt",
        "relative",
        "absolute/größe.txt",
        &absolute,
    ] {
        assert_eq!(window.read(path).ok().text(), "content", "{path}");
    }
    window.operate("create_dir", "a/b/c", "").ok();
    window.put("a/b/c/new").ok();
    window.operate("append", "a/b/c/new", "").ok();
    window.rename("a/b", "moved").ok();
    window.operate("copy", "moved/c/new", "copy").ok();
    assert_eq!(fs::read_to_string(root.join("copy")).unwrap(), "written.");
    assert_eq!(window.operate("size", "copy", "").text(), "8");
    assert_eq!(window.operate("read_link", "relative", "").text(), "src/größe.txt");
    window.operate("remove_dir", "moved", "").ok();
    window.operate("remove_file", "absolute", "").ok();
    assert_eq!(
        window.data("list_dir", json!({"path": "."}))["result"],
        json!(["a", "copy", "relative", "src"])
    );
    assert!(!window.read("missing").fails_with("No such file").text().contains("Denied"));
}

#[test]
fn nothing_outside_the_workspace_is_reached() {
    let home = home("write = ['.']");
    let (root, sibling) = (home.folder("w/p"), home.folder("w/p-x"));
    write(sibling.join("f"), "outside");
    write(root.join("mine"), "mine");
    symlink("../p-x", root.join("folder")).unwrap();
    symlink(sibling.join("f"), root.join("file")).unwrap();
    symlink(sibling.join("new"), root.join("dangling")).unwrap();
    symlink("circle", root.join("circle")).unwrap();
    let before = snapshot(&home.root.join("w"));
    let mut window = home.window(&root);

    let absolute = sibling.join("f").display().to_string();
    for path in [
        "../p-x/f",
        &absolute,
        "folder/f",
        "folder/new",
        "file",
        "dangling",
        "../p-x/../p/mine",
        "/new",
    ] {
        window.read(path).fails_with("outside the folders");
        window.put(path).fails_with("outside the folders");
    }
    for folder in ["..", "/", "folder"] {
        window.call("list_dir", json!({"path": folder})).fails_with("outside the folders");
    }
    window.rename("mine", "folder/mine").fails_with("outside the folders");
    window.rename("folder/f", "taken").fails_with("outside the folders");
    window.rename("file", "renamed").fails_with("is a link");
    window.operate("symlink", "../p-x/f", "planted").fails_with("create links");
    window.operate("hard_link", "mine", "planted").fails_with("create links");
    window.read("circle").fails_with("loop");
    assert_eq!(snapshot(&home.root.join("w")), before);
}

#[test]
fn a_write_stays_in_its_folder() {
    let home = home("read = ['.'], write = ['notes']");
    let root = home.folder("app");
    write(root.join("src/main.rs"), "code");
    write(root.join("notes-old/a"), "old");
    symlink("../src", home.folder("app/notes").join("code")).unwrap();
    let mut window = home.window(&root);

    window.put("notes/a").ok();
    let before = snapshot(&root);
    for path in ["src/main.rs", "notes-old/a", "notes/../b", "notes/code/main.rs"] {
        window.put(path).fails_with("may write (notes)");
    }
    window.rename("src/main.rs", "notes/main.rs").fails_with("may write (notes)");
    window.rename("notes/a", "a").fails_with("may write (notes)");
    window.operate("remove_file", "src/main.rs", "").fails_with("may write (notes)");
    window.operate("touch", "src/main.rs", "").fails_with("");
    assert_eq!(snapshot(&root), before);
}

#[test]
fn a_link_in_the_workspace_cannot_widen_a_grant() {
    let home = home("write = ['notes', 'docs/notes']");
    let (root, private) = (home.folder("app"), home.folder("private"));
    write(private.join("notes/diary"), "private");
    symlink(private.join("notes"), root.join("notes")).unwrap();
    symlink(&private, root.join("docs")).unwrap();
    let mut window = home.window(&root);
    for path in ["notes/diary", "docs/notes/diary"] {
        assert!(window.read(path).is_error() && window.put(path).is_error(), "{path}");
    }
    assert_eq!(fs::read_to_string(private.join("notes/diary")).unwrap(), "private");
    assert_contains(&window.info()["warnings"], "is a link, which grants nothing");
}

#[test]
fn a_missing_folder_is_a_warning_and_the_other_grants_hold() {
    let home = home("read = ['gone', '~/gone', 'src', '~/shelf', '../single.txt']");
    let root = home.folder("app");
    for path in ["app/src/a", "app/top", "library/b", "library/.env", "single.txt"] {
        write(home.root.join(path), "content");
    }
    symlink("library", home.root.join("shelf")).unwrap();
    let mut window = home.window(&root);
    for path in ["src/a", "../library/b", "../single.txt"] {
        assert_eq!(window.read(path).ok().text(), "content");
    }
    window.read("gone/a").fails_with("granted to files, does not exist");
    window.read("top").fails_with("outside the folders");
    window.read("../library/.env").fails_with("deny_paths");
    assert_contains(&window.info()["warnings"], "app/gone, granted to files, does not exist");
}

#[test]
fn denied_files_cannot_be_seen_moved_or_replaced() {
    let home = home("write = ['.']");
    let root = home.folder("app");
    for path in [
        ".env",
        "api/.ENV.local",
        "secrets/db",
        "config/prod.yml",
        "config/dev.yml",
        "staging/prod.yml",
        "plain",
    ] {
        write(root.join(path), "content");
    }
    symlink(".env", root.join("alias")).unwrap();
    symlink("secrets", root.join("vault")).unwrap();
    let before = snapshot(&root);
    let mut window = home.window(&root);

    for path in [
        ".env",
        "api/.ENV.local",
        "secrets/db",
        "config/prod.yml",
        "alias",
        "vault/db",
        "config/../.env",
    ] {
        window.read(path).fails_with("deny_paths");
        window.put(path).fails_with("deny_paths");
        window.operate("size", path, "").fails_with("deny_paths");
    }
    assert_eq!(
        window.data("list_dir", json!({"path": "."}))["result"],
        json!(["alias", "api", "config", "plain", "staging", "vault"])
    );
    assert_eq!(window.data("list_dir", json!({"path": "config"}))["result"], json!(["dev.yml"]));
    for folder in ["secrets", "vault"] {
        window.call("list_dir", json!({"path": folder})).fails_with("deny_paths");
    }
    window.rename(".env", "env.txt").fails_with("deny_paths");
    window.rename("plain", ".env").fails_with("deny_paths");
    window.rename("secrets", "open").fails_with("deny_paths");
    window.rename("config", "settings").fails_with("holds files that this tool may not see");
    window.rename("staging", "config").fails_with("deny_paths");
    window.operate("remove_file", ".env", "").fails_with("deny_paths");
    assert_eq!(snapshot(&root), before);
    assert_eq!(window.read("staging/prod.yml").text(), "content");
}

#[test]
fn deny_paths_match_from_the_repositorys_root_too() {
    let home = home("read = ['.']");
    let repo = home.repo("mono");
    repo.write("config/prod.yml", "secret");
    repo.write("config/dev.yml", "open");
    let mut window = home.window(repo.path.join("config"));
    window.read("prod.yml").fails_with("deny_paths");
    assert_eq!(window.read("dev.yml").text(), "open");

    let above = home.folder("all");
    home.repo("all/repo").write("config/prod.yml", "secret");
    write(above.join("plain/config/prod.yml"), "open");
    let mut window = home.window(&above);
    window.read("repo/config/prod.yml").fails_with("deny_paths");
    assert_eq!(window.read("plain/config/prod.yml").text(), "open");

    let absolute = format!("deny_paths = ['/tmp', '{}/plain']", above.display());
    home.configure(&format!("{{files}}\n[personas.developer]\nmodules = ['files']\ngrants.files.read = ['.']\n{absolute}"));
    window.read("plain/config/prod.yml").fails_with("deny_paths");
    window.read("repo/config/prod.yml").ok();
}

#[test]
fn no_write_reaches_git_hooks_or_an_ides_settings() {
    let home = home("write = ['.']");
    let repo = home.repo("app");
    repo.git("config core.hooksPath tools/hooks");
    repo.git("config include.path ../shared.gitconfig");
    for path in [
        "tools/hooks/pre-commit",
        "tools/push.sh",
        "ide/mcp.json",
        "draft/mcp.json",
        ".vscode/launch.json",
        "sub/.zed/keep",
    ] {
        repo.write(path, "original");
    }
    symlink("../push.sh", repo.path.join("tools/hooks/pre-push")).unwrap();
    symlink("ide", repo.path.join(".cursor")).unwrap();
    let before = snapshot(&repo.path);
    let mut window = home.window(&repo);

    for (path, reason) in [
        (".git/config", "git's own data"),
        (".GIT/hooks/pre-commit", "git's own data"),
        ("sub/.git", "git's own data"),
        ("tools/hooks/pre-commit", "git hook"),
        ("tools/hooks/post-merge", "git hook"),
        ("tools/push.sh", "git hook"),
        ("shared.gitconfig", "git configuration"),
        (".mcp.json", "tells an IDE"),
        ("app.code-workspace", "tells an IDE"),
        (".vscode/MCP.json", "tells an IDE"),
        ("sub/.zed/settings.json", "tells an IDE"),
        (".cursor/mcp.json", "tells an IDE"),
        ("ide/mcp.json", "tells an IDE"),
    ] {
        window.put(path).fails_with(reason);
    }
    window.rename("draft", "sub/.cursor").fails_with("tells an IDE");
    window.rename("tools", "old-tools").fails_with("git hook");
    window.read(".git/HEAD").fails_with("git's own data");
    assert_eq!(snapshot(&repo.path), before);
    assert_eq!(window.read("tools/hooks/pre-commit").text(), "original");
    window.put(".vscode/launch.json").ok();

    repo.git("config core.hooksPath .");
    window.put("pre-commit").fails_with("git hook");
    window.put("README.md").ok();
}

#[test]
fn no_grant_covers_toolbays_own_files() {
    let home = Home::cold(
        "[plugins.files]\npath = '~/files.wasm'\n[credentials.c]\nscheme = 'bearer'\nfile = '~/token'\n\
         [personas.developer]\nmodules = ['files']\ngrants.files.write = ['~']",
    );
    fs::copy(guest("files"), home.root.join("files.wasm")).unwrap();
    write(home.root.join("token"), "secret");
    let mut window = home.window(home.folder("app"));
    for path in [
        ".toolbay/config.toml",
        ".toolbay/cache/plugins-v1/x.cwasm",
        ".toolbay/state/projects.json",
        "token",
    ] {
        window.read(home.root.join(path)).fails_with("toolbay's own files");
        window.put(home.root.join(path)).fails_with("toolbay's own files");
    }
    window.put("../files.wasm").fails_with("one of its plugins");
    window.rename("../.toolbay", "../moved").fails_with("may not see");
    window.put("../other").ok();
}

#[test]
fn a_pipe_does_not_hang_a_call() {
    let home = home("read = ['.']");
    let root = home.folder("app");
    assert!(home.command("mkfifo").arg(root.join("pipe")).status().unwrap().success());
    home.window(&root).read("pipe").fails_with("pipe or socket");
}
