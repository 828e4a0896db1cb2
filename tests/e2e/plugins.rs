//! Loading plugins: slow ones, broken ones and ones that clash.

use std::fs;

use crate::support::*;

#[test]
fn listing_does_not_wait_for_compiling_and_a_call_does() {
    let home = Home::cold(
        "{probe}\n[personas.developer]\nmodules = ['git', 'probe']\nmax_listed_tools = 100",
    );
    let mut window = home.window(home.repo("app"));
    let names = column(&window.tools(), "name");
    assert!(names.contains(&"git_status".into()));
    assert!(!names.contains(&"count".into()), "the list waited for the compiler");

    assert_eq!(window.data("count", json!({}))["result"], 1);
    window.expect_list_change();
    assert!(window.has_tool("count"));
    window.data("git_status", json!({}));

    // The next daemon knows the plugin at once, and compiles nothing.
    home.settle();
    let cache = snapshot(&home.toolbay.join("cache/plugins-v1"));
    home.run(&["daemon", "stop"]);
    assert!(home.window(home.root.join("app")).has_tool("count"));
    home.settle();
    assert!(snapshot(&home.toolbay.join("cache/plugins-v1")) == cache);
}

#[test]
fn small_plugins_are_listed_beside_a_persona_with_too_many_tools() {
    let home = Home::new(
        "{echo}\n{files}\n[personas.developer]\nadd_modules = ['echo', 'files']\ngrants.files.write = ['.']",
    );
    home.settle();
    let mut window = home.window(home.repo("app"));
    assert_eq!(
        ["echo", "list_dir", "git_status", "memory_query"].map(|name| window.has_tool(name)),
        [true, true, true, false]
    );
}

#[test]
fn a_damaged_cache_is_made_again() {
    let home = Home::cold("{echo}\n[personas.developer]\nadd_modules = ['echo']");
    let echo = || home.window(home.folder("app")).call("echo", json!({"text": "hi"})).text();
    echo();
    home.run(&["daemon", "stop"]);
    for file in fs::read_dir(home.toolbay.join("cache/plugins-v1")).unwrap() {
        fs::File::options().write(true).open(file.unwrap().path()).unwrap().set_len(20).unwrap();
    }
    assert_eq!(echo(), "hi");
}

#[test]
fn a_shipped_plugin_is_the_same_when_loaded_as_anyone_elses() {
    let persona =
        "[personas.developer]\nadd_modules = ['k8s', 'workbook']\nmax_listed_tools = 200\n";
    let home = Home::new(persona);
    let mut window = home.window(home.repo("app"));
    let tools = |window: &mut Client| {
        let mut tools = window.tools().as_array().unwrap().clone();
        tools.sort_by_key(|tool| tool["name"].to_string());
        tools
    };
    let shipped = tools(&mut window);
    let copy = |module: &str| home.root.join(format!("{module}.wasm"));
    let table = |module: &str| {
        fs::copy(guest(&format!("toolbay_plugin_{module}")), copy(module)).unwrap();
        format!("[plugins.{module}]\npath = '{}'\n", copy(module).display())
    };
    let tables = ["git", "k8s", "workbook", "memory", "skills"].map(table).concat();
    home.configure(&format!("{persona}{tables}"));
    home.settle();
    assert!(tools(&mut window) == shipped);
    for tool in ["git_status", "list_workbooks", "check_known_issues", "skill_list"] {
        window.call(tool, json!({})).ok();
    }

    // The files serve, and not the program's own copies.
    write(copy("git"), "broken");
    home.run(&["daemon", "stop"]);
    assert!(!window.has_tool("git_status"));
}

#[test]
fn a_newcomer_never_shadows_a_tool() {
    let table = |module: &str, name: &str| {
        format!("[plugins.{module}]\npath = '{}'\n", guest(name).display())
    };
    let persona = "[personas.developer]\nadd_modules = ['old', 'new', 'fake']\n";
    let home = Home::new(&format!("{persona}{}", table("old", "echo")));
    home.settle();
    let mut window = home.window(home.repo("app"));

    home.configure(&format!(
        "{persona}{}{}{}",
        table("new", "echo"),
        table("fake", "toolbay_plugin_git"),
        table("old", "echo")
    ));
    for _restart in 0..2 {
        home.settle();
        let list = window.data("tool_list", json!({}));
        let mut modules = column(&list["tools"], "module");
        modules.dedup();
        assert_eq!(modules, ["core", "workspace", "git", "memory", "skills", "old"]);
        assert_contains(
            &list["warnings"],
            "echo of the module new is not offered: the module old had that name first",
        );
        assert_contains(&list["warnings"], "git_status of the module fake is not offered");
        assert_contains(home.log(), "echo of the module new is not offered");
        home.run(&["daemon", "stop"]);
    }
}

#[test]
fn a_broken_plugin_is_named_and_the_rest_is_served() {
    let home = Home::new(
        "{echo}\n[plugins.bad]\npath = '~/bad.wasm'\n[personas.developer]\nadd_modules = ['echo', 'bad']",
    );
    let mut window = home.window(home.folder("app"));
    let good = fs::read(guest("files")).unwrap();
    let replaced = |from: &str, to: &str| {
        let mut bytes = good.clone();
        for at in (0..good.len()).filter(|&at| good[at..].starts_with(from.as_bytes())) {
            bytes[at..at + to.len()].copy_from_slice(to.as_bytes());
        }
        Some(bytes)
    };
    for (bytes, problem) in [
        (None, "cannot be read"),
        (Some(b"#!/bin/sh".to_vec()), "not a WebAssembly component"),
        (Some(b"\0asm\x0d\0\x01\0".to_vec()), "does not export toolbay:plugin/tools"),
        (Some(good[..good.len() / 2].to_vec()), "does not compile"),
        (replaced("tools@0.2.0", "tools@7.0.0"), "built for plugin API 7.0.0"),
        (replaced("toolbay:plugin/host", "toolbay:plugin/root"), "toolbay:plugin/root"),
    ] {
        bytes.inspect(|bytes| write(home.root.join("bad.wasm"), bytes));
        eventually(problem, || window.info()["warnings"].to_string().contains(problem));
        assert_eq!(window.call("echo", json!({"text": "hi"})).text(), "hi");
    }
    write(home.root.join("bad.wasm"), good);
    eventually("the repaired plugin loads", || window.info()["warnings"].is_null());
}

#[test]
fn a_tool_whose_needs_are_not_granted_is_not_offered() {
    let config = "{files}\n[personas.developer]\nadd_modules = ['files']\n";
    let home = Home::new(config);
    home.settle();
    let mut window = home.window(home.folder("app"));
    for (grant, offered) in [
        ("", [false, false]),
        ("grants.files.read = ['.']", [true, false]),
        ("grants.files.write = ['.']", [true, true]),
    ] {
        home.configure(&format!("{config}{grant}"));
        assert_eq!(
            [window.has_tool("read_file"), window.has_tool("write_file")],
            offered,
            "{grant}"
        );
    }
    home.configure(config);
    window.call("read_file", json!({"path": "a"})).fails_with("[personas.developer.grants.files]");
}

#[test]
fn a_plugin_gets_its_context_and_settings() {
    let home = Home::new(
        "{probe}\nsettings = { site = 'example.com' }\n[personas.developer]\nadd_modules = ['probe']",
    );
    let folder = home.folder("app");
    let expected = json!({"site": "example.com", "workspace": folder, "project": "app", "persona": "developer"});
    assert_eq!(home.window(&folder).data("context", json!({})), expected);
    assert_contains(home.log(), "the probe looked around");
}

#[test]
fn a_first_call_waits_only_for_the_plugins_that_it_needs() {
    let home = Home::cold("");
    let mut window = home.window(home.repo("app"));
    window.data("session_start", json!({}));
    window.data("git_status", json!({}));
    let modules = home.json(&["daemon", "status"])["modules"].take();
    let workbook = modules.as_array().unwrap().iter().find(|it| it["name"] == "workbook");
    assert_eq!(workbook.unwrap()["state"], "compiling");
}

#[test]
fn after_setup_a_new_home_compiles_nothing() {
    let first = Home::new("");
    let outdated = first.toolbay.join("assets/plugins-v1/of-another-release.cwasm");
    write(&outdated, "");
    first.json(&["setup", "--from", assets().to_str().unwrap()]);
    assert!(!outdated.exists());

    let home = Home::cold("");
    share(&first.toolbay.join("assets"), &home.toolbay.join("assets"));
    home.window(home.repo("app")).data("git_status", json!({}));
    home.settle();
    assert!(!home.toolbay.join("cache/plugins-v1").exists());
}
