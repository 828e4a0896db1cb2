//! `serve --persona`.

use super::*;

fn bound(home: &Home, workspace: &Repo, persona: &str) -> Client {
    let mut command = home.serve(workspace);
    command.args(["--persona", persona]);
    Client::start(command).initialize()
}

#[test]
fn a_reviewing_window_sits_beside_a_developing_one() {
    let home = Home::new("personas.reviewer.deny_paths = ['private/']");
    let app = repo(&home, "app");
    let (developing, reviewing) = (&mut home.window(&app), &mut bound(&home, &app, "reviewer"));
    developing.data("apply_tool_filter", json!({"message": "commit my changes"}));
    let narrowed = developing.tools();
    assert!(reviewing.has_tool("git_blame") && !reviewing.has_tool("git_commit"));
    reviewing.data("apply_tool_filter", json!({"message": "who wrote this line?"}));
    reviewing.call("git_commit", json!({"message": "m"})).fails_with("bound to that persona");
    reviewing.call("persona_load", json!({"persona_name": "developer"})).fails_with("--persona");
    reviewing.call("session_start", json!({"agent": "devops"})).fails_with("--persona");
    reviewing.call("session_start", json!({"project": "other"})).fails_with("--persona");
    assert_eq!(
        reviewing.data("session_start", json!({"agent": "reviewer"}))["persona"],
        "reviewer"
    );
    assert_eq!(
        (developing.info()["persona"].take(), developing.tools()),
        (json!("developer"), narrowed)
    );

    for _ in 0..2 {
        developing.expect_files("app", &["a.txt", "b.txt", "private/key.txt"]);
        reviewing.expect_files("app", &["a.txt", "b.txt"]);
    }
    developing.data("git_commit", json!({"message": "m"}));
    developing.data("persona_load", json!({"persona_name": "researcher"}));
    home.kill_daemon();
    assert_eq!(reviewing.data("git_log", json!({}))["commits"][0]["subject"], "m");
}

#[test]
fn it_never_gets_more_than_persona_load_could() {
    let home = Home::new(PERSONAS);
    let [app, review] = ["app", "review"].map(|name| repo(&home, name));
    let commit = json!({"message": "m"});
    for (persona, why) in
        [("developer", "pinned to the persona reviewer"), ("develper", "no persona develper")]
    {
        let window = &mut bound(&home, &review, persona);
        assert!(!window.has_tool("git_log"));
        window.call("git_commit", commit.clone()).fails_with(why);
        window.call("persona_load", json!({"persona_name": "reviewer"})).fails_with(why);
        assert_contains(&window.info()["warnings"], why);
    }

    let serve = home.toolbay(&["serve", "--persona", "developer"]);
    let several =
        &mut Client::start(serve).with_roots(uris(&home, &["app", "review"])).initialize();
    several.call("git_commit", at("review", commit.clone())).fails_with("pinned");
    several.data("git_status", json!({}));
    home.configure("default_persona = 'reviewer'");
    several.call("git_commit", commit).fails_with("pinned");
    assert_eq!([app, review].map(|repo| repo.git("log --format=%s")), ["app", "review"]);
}

#[test]
fn windows_that_see_different_files_do_not_undo_each_others_index() {
    let home = Home::new("personas.reviewer.deny_paths = ['private/']");
    let app = repo(&home, "app");
    (0..200)
        .for_each(|n| app.write(format!("private/f{n}.py"), format!("def hidden_{n}(): ...\n")));
    let finds = |window: &mut Client| {
        let answer =
            window.data("workspace_search_semantic", json!({"query": "hidden_7", "mode": "bm25"}));
        answer.to_string().contains("private/f7.py")
    };
    let (mut developing, mut reviewing) = (home.window(&app), bound(&home, &app, "reviewer"));
    eventually("the index", || finds(&mut developing));
    std::thread::scope(|scope| {
        scope.spawn(|| assert!((0..20).all(|_| !finds(&mut reviewing))));
        assert!((0..20).all(|_| finds(&mut developing)));
    });
}
