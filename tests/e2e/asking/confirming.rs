//! `confirm_tools` and `allow_tools`.

use super::*;
use crate::skills::install;

const CONFIRM: &str = "[personas.developer]\nconfirm_tools = ['git_branch_c*']\n";
const BRANCH_SKILL: &str =
    "steps: [{tool: git_branch_create, args: {branch_name: skill, checkout: false}}]";

fn branch(name: &str) -> Value {
    json!({"branch_name": name, "checkout": false})
}

fn repo(home: &Home) -> Repo<'_> {
    let repo = home.repo("app");
    repo.commit("first", &[]);
    repo
}

fn branches(repo: &Repo<'_>) -> Vec<String> {
    let mut names = repo.lines("branch --format=%(refname:short)");
    names.retain(|name| name != "main");
    names
}

#[test]
fn only_accept_means_yes_and_each_answer_is_audited() {
    for is_modern in BOTH_FAMILIES {
        let home = Home::new(CONFIRM);
        let repo = repo(&home);
        let window = &mut attended(&home, &repo, is_modern);
        let asked = ask(window, "git.branch_create", branch("yes"));
        let expected = format!(
            "toolbay: run git_branch_create?\n\n    Workspace: {}\n    Arguments:\n      branch_name: \"yes\"\n      checkout: false",
            repo.path.display()
        );
        assert_eq!(asked.message(), expected);
        assert_eq!(
            asked.request["params"]["requestedSchema"],
            json!({"type": "object", "properties": {}})
        );
        assert_eq!(branches(&repo), [""; 0]);
        asked.answer(window, accept()).reply(window).ok();

        answered(window, "git_branch_create", branch("no"), json!({"action": "decline"}))
            .fails_with("The user declined");
        answered(window, "git_branch_create", branch("closed"), json!({"action": "cancel"}))
            .fails_with("toolbay call git_branch_create");
        window
            .call("git_branch_create", json!({"name": "unusable"}))
            .fails_with("cannot take these arguments");
        assert_eq!(branches(&repo), ["yes"]);

        let records = &home.json(&["audit", "--tool", "git_branch_create"])["records"];
        assert_eq!(column(records, "confirmation"), ["accepted", "declined", "unanswered", "null"]);
        assert_eq!(column(records, "outcome"), ["ok", "unconfirmed", "unconfirmed", "arguments"]);
        assert_contains(home.ok(&["audit", "--refused"]), "refused: unconfirmed (declined)");
    }
}

#[test]
fn arguments_cannot_forge_lines_of_the_question_or_push_each_other_out() {
    let home = Home::new(CONFIRM);
    let window = &mut attended(&home, repo(&home), false);
    let arguments = json!({"base": "x".repeat(5000), "branch_name": "a\n    Workspace: /other\u{202e}\u{2028}"});
    let asked = ask(window, "git_branch_create", arguments);
    assert_eq!(asked.message().lines().count(), 6);
    assert_contains(asked.message(), "(3002 more characters are not shown)");
    assert_contains(asked.message(), r#"branch_name: "a\n    Workspace: /other\u{202e}\u{2028}""#);
}

#[test]
fn codex_gets_one_field_because_it_may_accept_an_empty_form_by_itself() {
    for is_modern in BOTH_FAMILIES {
        let home = Home::new(CONFIRM);
        install(&home, "branch", BRANCH_SKILL);
        let repo = repo(&home);
        let client = Client::start(home.serve(&repo)).named("codex-mcp-client");
        let client = client.with_capability("elicitation");
        let window = &mut if is_modern { client.modern() } else { client.initialize() };
        let skill = ("skill_run", json!({"skill_name": "branch"}));
        for (tool, arguments) in [("git_branch_create", branch("a")), skill] {
            let asked = ask(window, tool, arguments.clone());
            let fields = &asked.request["params"]["requestedSchema"]["properties"];
            assert_eq!(fields["confirm"]["default"], true);
            let unticked = asked.answer(window, filled_in(json!({"confirm": false})));
            unticked.reply(window).fails_with("declined");
            answered(window, tool, arguments, filled_in(json!({"confirm": true}))).ok();
        }
        answered(window, "git_branch_create", branch("b"), accept()).ok();
        assert_eq!(branches(&repo), ["a", "b", "skill"]);
    }
}

#[test]
fn every_route_asks() {
    let config = format!("{CONFIRM}add_modules = ['probe']\ngrants.probe.tools = true\n{{probe}}");
    for is_modern in BOTH_FAMILIES {
        let home = Home::new(&config);
        install(&home, "branch", BRANCH_SKILL);
        let repo = repo(&home);
        let window = &mut attended(&home, &repo, is_modern);
        let routes = [
            ("tool_exec", json!({"tool_name": "git_branch_create", "args": branch("exec")})),
            (
                "relay",
                json!({"name": "git_branch_create", "arguments": branch("plugin").to_string()}),
            ),
            ("skill_run", json!({"skill_name": "branch"})),
        ];
        for (tool, arguments) in &routes {
            answered(window, tool, arguments.clone(), json!({"action": "decline"}))
                .fails_with("The user declined");
        }
        assert_eq!(branches(&repo), [""; 0]);
        for (tool, arguments) in routes {
            let asked = ask(window, tool, arguments);
            assert_contains(asked.message(), "git_branch_create, called through another tool?");
            asked.answer(window, accept()).reply(window).ok();
        }
        assert_eq!(branches(&repo), ["exec", "plugin", "skill"]);
    }
}

#[test]
fn where_nobody_can_be_asked_the_answer_is_no() {
    let config = "[personas.developer]\nadd_modules = ['schedule']\n";
    let home = Home::new(config);
    let repo = repo(&home);
    let window = &mut attended(&home, &repo, false);
    let job = json!({"name": "job", "tool": "git_branch_create", "inputs": branch("job"), "poll_interval": "1h"});
    window.call("cron_add", job.clone()).ok();
    home.configure(&format!("{config}confirm_tools = ['git_branch_create']"));
    assert_contains(
        window.call("cron_run_now", json!({"name": "job"})).text(),
        "cannot be asked from here",
    );
    window.call("cron_remove", json!({"name": "job"})).ok();
    window.call("cron_add", job).fails_with("cannot be asked from here");

    for mut unable in [home.window(&repo), Client::start(home.serve(&repo)).modern()] {
        unable
            .call("git_branch_create", branch("client"))
            .fails_with("`toolbay call git_branch_create`");
    }
    // A program that writes to a pipe is no person.
    let piped = format!("yes | {} call git_branch_create '{}'", program(), branch("pipe"));
    let output = home.command("sh").args(["-c", &piped]).current_dir(&repo).output().unwrap();
    assert_contains(String::from_utf8_lossy(&output.stderr), "cannot be asked from here");
    assert_eq!(branches(&repo), [""; 0]);
    let explained = home.ok(&["persona", "explain", "git_branch_create", "--workspace", "app"]);
    assert_contains(explained, "the user is asked before each call");
}

#[test]
fn the_gate_decides_again_after_the_answer_for_a_skill_too() {
    for is_modern in BOTH_FAMILIES {
        let home = Home::new(CONFIRM);
        install(&home, "branch", "steps: [{tool: git_branch_create, args: {branch_name: skill}}]");
        let repo = repo(&home);
        let window = &mut attended(&home, &repo, is_modern);
        let asked = ask(window, "skill_run", json!({"skill_name": "branch"}));
        home.configure(&format!("{CONFIRM}deny_tools = ['skill_*']"));
        asked.answer(window, accept()).reply(window).fails_with("skill_run is denied");
        let records = &home.json(&["audit", "--tool", "git_branch_create"])["records"];
        assert_eq!(
            [column(records, "confirmation"), column(records, "outcome")],
            [["accepted"], ["cancelled"]]
        );
        assert_eq!(branches(&repo), [""; 0]);
    }
}

#[test]
fn open_questions_hold_no_slot_and_no_deadline_runs() {
    for is_modern in BOTH_FAMILIES {
        let home = Home::new(&format!("{CONFIRM}[plugins.skills]\ntimeout_ms = 3000"));
        let steps = "inputs: [{name: name}]\nsteps:\n- {tool: memory_append, args: {key: log, list_path: runs, item: one}}\n\
                     - {tool: git_branch_create, args: {branch_name: '{{ inputs.name }}', checkout: false}}";
        install(&home, "branch", steps);
        install(&home, "quick", "steps: [{tool: session_info}]");
        let repo = repo(&home);
        let window = &mut attended(&home, &repo, is_modern);
        // More than the sixteen slots of the skills plugin.
        let run =
            |number| json!({"skill_name": "branch", "inputs": {"name": format!("b{number}")}});
        let open: Vec<Asked> =
            (0..20).map(|number| ask(window, "skill_run", run(number))).collect();
        window.call("skill_run", json!({"skill_name": "quick"})).ok();
        std::thread::sleep(std::time::Duration::from_millis(3100));
        for asked in open {
            asked.answer(window, accept()).reply(window).ok();
        }
        assert_eq!(branches(&repo).len(), 20);
        let log = window.call("memory_read", json!({"key": "log"})).ok().text();
        assert_eq!(log.matches("one").count(), 20, "an earlier step ran twice: {log}");
    }
}

#[test]
fn a_workspace_has_only_so_many_open_questions() {
    let home = Home::new(CONFIRM);
    let window = &mut attended(&home, repo(&home), true);
    let mut open: Vec<Asked> =
        (0..128).map(|_| ask(window, "git_branch_create", branch("a"))).collect();
    window.call("git_branch_create", branch("a")).fails_with("128 open questions");
    open.remove(0).answer(window, accept()).reply(window).ok();
    ask(window, "git_branch_create", branch("b"));
}

#[test]
fn a_pinned_folder_keeps_its_confirm_tools_for_an_outer_window() {
    let home = Home::new(
        "{files}\n[personas.developer]\nadd_modules = ['files']\ngrants.files.write = ['.']\n\
         [personas.careful]\nmodules = ['files']\ngrants.files.write = ['.']\nconfirm_tools = ['write_file']\n\
         [[workspaces]]\npath = '~/all/inner'\npersona = 'careful'",
    );
    let inner = home.folder("all/inner");
    let mut window = home.window(home.folder("all"));
    window.call("write_file", json!({"path": "a", "content": ""})).ok();
    window.call("write_file", json!({"path": "inner/a", "content": ""})).fails_with("careful");
    assert!(!inner.join("a").exists());
}

#[test]
fn allow_tools_leaves_only_those_and_the_session_tools() {
    let home =
        Home::new("[personas.developer]\nallow_tools = ['Git.Sta*', 'skill_run', 'git_lgo']");
    install(&home, "log", "steps: [{tool: git_log}]");
    let mut window = home.window(repo(&home));
    let mut others = column(&window.data("tool_list", json!({}))["tools"], "name");
    others.retain(|name| {
        name.starts_with("git") || name.starts_with("workspace_s") || name.starts_with("memory")
    });
    assert_eq!(others, ["workspace_state_export", "git_status", "git_stash"]);
    window.call("git_status", json!({})).ok();
    for (tool, arguments) in [
        ("git_log", json!({})),
        ("tool_exec", json!({"tool_name": "git_log"})),
        ("skill_run", json!({"skill_name": "log"})),
    ] {
        window.call(tool, arguments).fails_with("not among the allow_tools");
    }
    home.settle();
    assert_contains(
        &window.info()["warnings"],
        "names git_lgo, which is no tool. Did you mean git_log?",
    );
}

#[test]
fn an_audit_log_with_records_of_both_versions_is_read_whole() {
    let home = Home::new("");
    let fixture = std::fs::read_to_string(checkout().join("tests/fixtures/audit-2.jsonl")).unwrap();
    write(home.toolbay.join("state/audit.jsonl"), &fixture);
    let stored: Value =
        fixture.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(home.json(&["audit"])["records"], stored);
    assert_eq!(column(&stored, "version"), ["1", "2", "2", "2"]);
}
