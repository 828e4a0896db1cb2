//! Editing config.toml under running windows.

use std::fs;
use std::io::Write;

use crate::support::*;

const TWO_PERSONAS: &str = "{echo}\n[[workspaces]]\npath = '~/b'\npersona = 'reviewer'\n";

#[test]
fn toggling_a_module_notifies_only_the_workspaces_concerned() {
    let home = Home::new(TWO_PERSONAS);
    home.settle();
    let mut concerned =
        [home.window(home.folder("a")), Client::start(home.serve(home.folder("c"))).modern()];
    let mut others =
        [home.window(home.folder("b")), Client::start(home.serve(home.folder("b"))).modern()];
    assert!(!concerned.iter_mut().chain(&mut others).any(|window| window.has_tool("echo")));

    for (edit, is_on) in [("[personas.developer]\nadd_modules = ['echo']", true), ("", false)] {
        home.configure(&format!("{TWO_PERSONAS}{edit}"));
        for window in &mut concerned {
            window.expect_list_change();
            assert_eq!(window.has_tool("echo"), is_on);
            assert_eq!(window.call("echo", json!({"text": "hi"})).is_error(), !is_on);
        }
    }
    concerned.iter_mut().chain(&mut others).for_each(Client::expect_silence);
}

#[test]
fn an_invalid_edit_keeps_the_last_good_configuration_and_every_result_says_so() {
    let good = "{echo}\n[personas.developer]\nadd_modules = ['echo']\n";
    let home = Home::new(good);
    home.settle();
    let mut window = home.window(home.repo("app"));
    let listed = window.tools();

    home.configure(&format!("{good}deny_tool = []"));
    let notice = "config.toml:5: unknown key `deny_tool`. Did you mean deny_tools?";
    let echoed = window.call("echo", json!({"text": "hi"})).ok();
    assert_eq!(echoed.0["content"][0]["text"], "hi");
    assert_contains(echoed.text(), notice);
    assert_contains(&window.data("git_status", json!({}))["toolbay_notice"], notice);
    window.call("git_push", json!({})).fails_with(notice);
    assert_eq!(window.tools(), listed);
    window.expect_silence();

    home.configure(good);
    assert_eq!(window.call("echo", json!({"text": "hi"})).text(), "hi");
}

#[test]
fn an_invalid_file_at_the_start_grants_nothing_and_says_why() {
    let home = Home::new("default_persona = reviewer");
    let mut window = home.window(home.repo("app"));
    assert_eq!(window.tools().as_array().unwrap().len(), 11);
    assert_eq!(window.info()["modules"], json!([]));
    window
        .call("git_status", json!({}))
        .fails_with("nothing is granted")
        .fails_with("config.toml:1:");
    window
        .call("persona_load", json!({"persona_name": "developer"}))
        .fails_with("until the configuration is valid");

    home.configure("default_persona = 'reviewer'");
    window.expect_list_change();
    window.data("git_status", json!({}));
}

#[test]
fn a_file_that_is_being_saved_is_not_taken_for_an_empty_one() {
    let config = "default_persona = 'reviewer'";
    let home = Home::new(config);
    let mut window = home.window(home.folder("app"));
    window.info();
    let mut file = fs::File::create(home.toolbay.join("config.toml")).unwrap();
    let asked = window.send_call("session_info", json!({}));
    std::thread::sleep(std::time::Duration::from_millis(5));
    file.write_all(config.as_bytes()).unwrap();
    assert_eq!(window.answer(asked)["result"]["structuredContent"]["persona"], "reviewer");
}

#[test]
fn a_linked_file_with_a_bom_and_crlf_is_read_and_followed() {
    let home = Home::new("");
    let (link, target) =
        (home.toolbay.join("config.toml"), home.root.join("dotfiles/toolbay.toml"));
    write(&target, "\u{feff}# mine\r\ndefault_persona = \"reviewer\"\r\n");
    fs::remove_file(&link).unwrap();
    symlink(&target, &link).unwrap();
    let mut window = home.window(home.folder("app"));
    assert_eq!(window.info()["persona"], "reviewer");

    write(&target, "default_persona = 'researcher'");
    window.expect_list_change();
    fs::remove_file(&link).unwrap();
    assert_eq!(window.info()["persona"], "developer");
}

#[test]
fn the_example_configuration_is_valid() {
    let home = Home::new(include_str!("../../examples/config.toml"));
    let info = home.window(home.folder("src/backend")).info();
    assert_eq!([&info["persona"], &info["project"]], ["writer", "backend"]);
    assert_eq!(info["toolbay_notice"], Value::Null);
}
