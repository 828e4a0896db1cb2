//! Statistics, and the export of a workspace's state.

use crate::support::*;

#[test]
fn each_workspace_has_its_own_counts_and_they_outlive_the_daemon() {
    let home = Home::new("");
    let repo = home.repo("a");
    let (mut a, mut b) = (home.window(&repo), home.window(home.repo("b")));
    a.data("skill_run", json!({"skill_name": "wrap_up", "inputs": {"summary": "Fired"}}));
    a.call("git_show", json!({"commit": "v1"})).fails_with("");
    a.call("git_push", json!({})).fails_with("does not grant");
    let cached = (0..2)
        .filter(|_| a.data("context_filter", json!({"message": "commit this"}))["cached"] == true)
        .count();
    b.data("git_status", json!({}));
    home.run(&["daemon", "stop"]);

    let stats = home.json(&["stats"]);
    assert_eq!(
        json!([stats["total"]["calls"], stats["total"]["failures"], stats["total"]["refusals"]]),
        json!([9, 1, 1])
    );
    let own = a.data("agent_stats", json!({}));
    assert_eq!(
        (&own["workspace"]["calls"], &own["skills"]),
        (&json!(8), &json!({"wrap_up": {"runs": 1, "failures": 0}}))
    );
    assert_eq!(
        own["workspace"]["filter"],
        json!({"requests": 2, "cache_hits": cached, "skill_hits": 0})
    );
    assert!(own["tools"]["git_status"]["time_us"].as_u64() > Some(0));

    let export = b.data("workspace_state_export", json!({}));
    assert_eq!(
        (&export["project"], &export["statistics"]["workspace"]["calls"]),
        (&json!("b"), &json!(1))
    );
    assert!(
        !export.to_string().contains("wrap_up") && !export.to_string().contains("Fired"),
        "{export}"
    );
    let printed = home.run(&["stats", "--workspace", repo.path.to_str().unwrap()]).stdout;
    assert_contains(String::from_utf8(printed).unwrap(), "wrap_up");
}
