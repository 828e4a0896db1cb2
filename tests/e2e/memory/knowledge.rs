//! Knowledge of a project.

use super::*;

#[test]
fn knowledge_starts_from_the_capsules_and_a_new_scan_keeps_what_was_learned() {
    let home = Home::new("");
    let repo = home.repo("app");
    let manifest =
        |description: &str| format!("[package]\nname = 'kiln'\ndescription = '{description}'\n");
    repo.commit(
        "first",
        &[
            ("Cargo.toml", &manifest("Controls the firing of a kiln")),
            ("src/main.rs", "#[test]\nfn main() {}\n"),
        ],
    );
    let mut window = home.window(&repo);
    window.data("knowledge_learn", json!({"learning": "The probe lags", "task": "KILN-7"}));
    let section = |window: &mut Client, section: &str| {
        window.data("knowledge_query", json!({"section": section}))["content"].take()
    };
    assert_contains(section(&mut window, "architecture.overview"), "Controls the firing");

    window.data(
        "knowledge_update",
        json!({"section": "architecture.overview", "content": "In my words"}),
    );
    window.data("knowledge_scan", json!({}));
    assert_eq!(section(&mut window, "architecture.overview"), "In my words");
    window.data("knowledge_scan", json!({"force": true}));
    assert_contains(section(&mut window, "architecture.overview"), "Controls the firing");
    assert_eq!(column(&section(&mut window, "learned_from_tasks"), "learning"), ["The probe lags"]);
    window.call("knowledge_query", json!({"section": "gotcha"})).fails_with("gotchas");

    window.data("persona_load", json!({"persona_name": "researcher"}));
    assert_eq!(section(&mut window, "learned_from_tasks"), json!([]));
    assert_eq!(
        window.data("knowledge_list", json!({}))["personas"],
        json!(["developer", "researcher"])
    );
}

#[test]
fn a_persona_without_capsules_can_still_learn() {
    let home = Home::new("[personas.developer]\nmodules = ['memory']");
    let mut window = home.window(home.folder("app"));
    assert_contains(&window.data("knowledge_load", json!({}))["note"], "module workspace");
    window.data("knowledge_learn", json!({"learning": "Clay shrinks"}));
    assert_contains(&window.data("session_start", json!({}))["lessons"], "Clay shrinks");
}
