//! The data and search capabilities, as any plugin gets them.

use crate::support::*;

fn config(grants: &str) -> String {
    format!(
        "{{probe}}\nmemory_mb = 32\n[personas.developer]\nmodules = ['probe']\ngrants.probe = {{ {grants} }}"
    )
}

#[test]
fn a_plugin_reaches_its_own_data_and_no_other_workspaces_or_modules() {
    let home = Home::new(&config(""));
    let (mut a, mut b) = (home.window(home.folder("a")), home.window(home.folder("b")));
    a.call("data_folder", json!({"part": "shared"})).fails_with("set data = \"write\"");

    home.configure(&config("data = 'write'"));
    let folders = |window: &mut Client| {
        ["shared", "workspace", "project"]
            .map(|part| window.call("data_folder", json!({"part": part})).ok().text())
    };
    let (of_a, of_b) = (folders(&mut a), folders(&mut b));
    assert_eq!([&of_a[0], &of_b[0]], [home.toolbay.join("data/probe").to_str().unwrap(); 2]);
    let write_in = |window: &mut Client, folder: &str| {
        window.call("data_write", json!({"path": format!("{folder}/file")}))
    };
    of_a.iter().for_each(|folder| _ = write_in(&mut a, folder).ok());
    let others = [home.folder(".toolbay/data/workbook"), home.toolbay.clone(), home.folder("a")]
        .map(|folder| folder.display().to_string());
    of_b[1..]
        .iter()
        .chain(&others)
        .for_each(|folder| _ = write_in(&mut a, folder).fails_with("Denied"));

    // A folder of the user's choosing opens none of toolbay's own.
    home.configure(&config("data = 'write'").replace("memory_mb", "data_dir = '~'\nmemory_mb"));
    write_in(&mut a, home.root.to_str().unwrap()).ok();
    write_in(&mut a, &others[0]).fails_with("toolbay's own");
    home.configure(&config("data = 'read'"));
    write_in(&mut a, &of_a[0]).fails_with("Denied");
}

#[test]
fn search_covers_only_files_that_the_call_may_read_and_outlives_its_parser() {
    let grants = "data = 'read', search = true, read = ['.']";
    let home = Home::new(&config(grants));
    let root = home.folder("app");
    plant(
        &root,
        &[
            ("a", "crash"),
            ("b", "allocate"),
            ("c", "some text"),
            ("d", "SECRET text"),
            ("../outside", "SECRET text"),
        ],
    );
    let paths = ["a", "b", "c", "d", "../outside"].map(|name| root.join(name));
    let mut window = home.window(&root);
    let answer = window.call("data_search", json!({"paths": paths})).ok().text();
    ["crashed the parser", "32 MiB", "some text", "SECRET text", "may read", "parsed: 4"]
        .iter()
        .for_each(|part| assert_contains(&answer, part));
    assert_contains(window.call("data_search", json!({"paths": paths})).ok().text(), "parsed: 0");

    home.configure(&format!("{}\ndeny_paths = ['d']", config(grants)));
    assert!(!window.call("data_search", json!({"paths": paths})).ok().text().contains("SECRET"));
}

#[test]
fn a_page_that_stops_its_parser_costs_only_that_page() {
    let config = config("data = 'read', search = true, read = ['.']");
    let home = Home::new(&config.replace("memory_mb", "timeout_ms = 2000\nmemory_mb"));
    let file = home.folder("app").join("a");
    write(&file, "pages:crash,text,allocate,crash,more,hang");
    let mut window = home.window(home.folder("app"));
    eventually("it is read", || {
        let answer = window.call("data_search", json!({"paths": [file]})).text();
        answer.contains("lost,text,lost,lost,more,lost")
    });
}

#[test]
fn the_text_of_an_older_extractor_is_made_again() {
    let home = Home::new("");
    let (file, plugin) = (home.folder("app").join("a"), home.root.join("probe.wasm"));
    let mut component = std::fs::read(guest("probe")).unwrap();
    write(&file, "some text");
    write(&plugin, &component);
    let table = format!("[plugins.probe]\npath = '{}'", plugin.display());
    home.configure(
        &config("data = 'read', search = true, read = ['.']").replace("{probe}", &table),
    );
    let search = || {
        let answer = home.window(home.folder("app")).call("data_search", json!({"paths": [file]}));
        home.run(&["daemon", "stop"]);
        answer.ok().text()
    };
    assert_contains(search(), "parsed: 1");
    assert_contains(search(), "parsed: 0");
    // An empty custom section named `x` makes it another build.
    component.extend([0, 2, 1, b'x']);
    write(&plugin, &component);
    assert_contains(search(), "parsed: 1");
}
