//! Learning from tools' errors.

use super::*;

#[test]
fn a_recurring_error_becomes_its_projects_pattern_and_a_fix_comes_with_the_next() {
    let home = Home::new("");
    home.settle();
    let (repo, other) = (home.repo("a"), home.repo("b"));
    let (mut a, mut b) = (home.window(&repo), home.window(&other));
    [&repo, &other].iter().for_each(|repo| _ = repo.commit("first", &[]));
    let fail = |window: &mut Client, number: u32| {
        window
            .call("git_show", json!({"commit": format!("v{number}")}))
            .fails_with(&format!("v{number}"))
            .text()
    };
    let patterns = |window: &mut Client| {
        window.data("check_known_issues", json!({"tool_name": "git_show"}))["patterns"].take()
    };

    let first = fail(&mut a, 1);
    assert_eq!(patterns(&mut a), json!([]));
    fail(&mut a, 2);
    let early = patterns(&mut a)[0].take();
    assert_contains(fail(&mut a, 3), "3 times in this project");
    let later = patterns(&mut a)[0].take();
    assert!(
        later["project"] == "a" && later["confidence"].as_f64() > early["confidence"].as_f64(),
        "{later}"
    );
    assert_eq!((fail(&mut b, 1), patterns(&mut b)), (first.clone(), json!([])));

    let part = first.split("v1").max_by_key(|part| part.len()).unwrap().to_uppercase();
    a.data("learn_tool_fix", json!({"tool_name": "git.show", "error_pattern": part, "root_cause": "No tags", "fix_description": "Fetch the tags"}));
    assert_contains(fail(&mut a, 4), "Known fix: Fetch the tags");
    assert_eq!(
        a.data("check_known_issues", json!({"error_text": first}))["fixes"][0]["times_prevented"],
        1
    );

    // A pattern never blocks, and a damaged file changes no error.
    repo.git("tag v5");
    a.data("git_show", json!({"commit": "v5"}));
    write(home.toolbay.join("data/memory/learned/tool_fixes.yaml"), "[");
    assert_contains(fail(&mut a, 1), &first);
}

#[test]
fn a_plugin_that_may_not_call_tools_hears_of_no_error() {
    let home = Home::new("[personas.developer]\ngrants.memory.tools = false");
    home.settle();
    home.window(home.repo("app")).call("git_show", json!({"commit": "v1"})).fails_with("v1");
    assert!(!home.toolbay.join("data/memory/learned").exists());
}
