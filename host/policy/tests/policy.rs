//! The policy at its public boundary: text in, decisions out.
#![allow(clippy::unwrap_used, clippy::disallowed_methods, reason = "tests")]

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_policy::*;

/// On Windows, it puts a path on the drive that the configuration is on.
fn rooted(path: &str) -> PathBuf {
    paths::expand(path.as_ref(), &std::env::temp_dir())
}

/// A message with its paths as on Unix.
fn portable(message: &str) -> String {
    message.replace(&*rooted("/").to_string_lossy(), "/").replace('\\', "/")
}

fn parse(text: &str) -> Result<Arc<Policy>, ConfigError> {
    Policy::parse(text, &Places::under(&rooted("/home"))).map(Arc::new)
}

fn workspace(text: &str, root: &str, chosen: Option<&str>) -> WorkspacePolicy {
    parse(text).unwrap().for_workspace(Some(&Folder { root: rooted(root), linked: None }), chosen)
}

fn tool(module: &str, files: Option<Access>, git: Option<GitAccess>) -> Action {
    let needs = files.map(Need::Files).into_iter().chain(git.map(Need::Git)).collect();
    Action { name: "t".into(), module: module.into(), needs, ..Action::default() }
}

#[test]
fn mistakes_are_reported_with_file_line_and_the_nearest_name() {
    for (text, expected) in [
        (
            "\ndefault_personna = 'x'",
            "/home/config.toml:2: unknown key `default_personna`. Did you mean default_persona?",
        ),
        ("[personas.a]\r\nModules = []", ":2: unknown key `Modules`. Did you mean modules?"),
        (
            "[personas.a.grants.git]\ngit = 'Write'",
            ":2: unknown value `Write`. Did you mean write?",
        ),
        ("default_persona = 'reviwer'", ":1: there is no persona reviwer. Did you mean reviewer?"),
        ("[[workspaces]]\npath = '/w'\nswitch_to = ['x']", ":3: there is no persona x."),
        ("[[workspaces]]\npath = '/w'\n[[workspaces]]\npath = '/w/'", ":4: /w has two entries."),
        ("[personas.a]\ndeny_paths = [\n'a',\n'~/b']", ":4: \"~/b\" can never match"),
        ("[personas.a]\n[personas.a]", ":2: duplicate key. A table or a key may appear only once"),
        ("[plugins.x]", ":1: [plugins.x] needs a path"),
        ("[plugins.core]\npath = 'x'", ":1: a module cannot be named \"core\""),
        ("[plugins.git]\nmemory_mb = 0", ":2: memory_mb must be between 1 and 4096."),
        ("[credentials.c]\nscheme = 'bearer'", ":1: [credentials.c] needs one of"),
        ("[personas.a.grants.k8s.clusters.c]\naccess = 'read'", "there is no [clusters.c] table"),
        ("[personas", ":1: "),
    ] {
        let error = portable(&parse(text).unwrap_err().to_string());
        assert!(error.contains(expected), "{text:?} gave {error:?}");
    }
}

#[test]
fn an_unknown_module_or_folder_is_only_a_warning() {
    let policy = parse("[personas.a]\nmodules = ['gitt']\n[[workspaces]]\npath = '/gone'").unwrap();
    let [module, folder] = policy.warnings() else { panic!("{:?}", policy.warnings()) };
    assert!(module.contains("gitt") && module.contains("Did you mean git?"));
    assert!(portable(folder).contains("/gone does not exist"));
}

#[test]
fn a_configured_persona_pins_unless_switch_to_stands_beside_it() {
    let entry = "[[workspaces]]\npath = '/w'\n";
    for (text, start, loadable, pinned) in [
        (String::new(), "developer", "developer reviewer researcher devops", false),
        ("[personas.mine]".into(), "developer", "developer reviewer researcher devops", false),
        ("switch_to = ['devops']".into(), "developer", "developer devops", false),
        ("default_persona = 'reviewer'".into(), "reviewer", "reviewer", true),
        (
            "default_persona = 'reviewer'\nswitch_to = ['devops']".into(),
            "reviewer",
            "reviewer devops",
            false,
        ),
        (format!("default_persona = 'reviewer'\n{entry}"), "reviewer", "reviewer", true),
        (
            format!("switch_to = ['devops']\n{entry}persona = 'reviewer'"),
            "reviewer",
            "reviewer",
            true,
        ),
        (
            format!("default_persona = 'reviewer'\n{entry}switch_to = ['devops']"),
            "reviewer",
            "reviewer devops",
            false,
        ),
        (
            format!(
                "{entry}persona = 'devops'\n[[workspaces]]\npath = '/w/p'\npersona = 'reviewer'"
            ),
            "reviewer",
            "reviewer",
            true,
        ),
        (
            "[[workspaces]]\npath = '/w/p-x'\npersona = 'reviewer'".into(),
            "developer",
            "developer reviewer researcher devops",
            false,
        ),
    ] {
        let workspace = workspace(&text, "/w/p", None);
        let names: Vec<&str> = workspace.loadable().map(|persona| persona.name.as_str()).collect();
        let actual = (workspace.persona().name.as_str(), names.join(" "), workspace.is_pinned());
        assert_eq!(actual, (start, loadable.to_owned(), pinned), "{text}");
    }
}

#[test]
fn an_inner_entry_inherits_the_personas_that_it_does_not_set_and_never_the_project() {
    let outer = "[[workspaces]]\npath = '/w'\nproject = 'outer'\npersona = 'reviewer'\n";
    for (outer_keys, inner_keys, start, loadable) in [
        ("", "ai = false", "reviewer", "reviewer"),
        ("switch_to = ['devops']", "ignore = ['a']", "reviewer", "reviewer devops"),
        ("switch_to = ['devops']", "persona = 'researcher'", "researcher", "researcher"),
        ("switch_to = ['devops']", "switch_to = ['researcher']", "reviewer", "reviewer researcher"),
    ] {
        let text = format!("{outer}{outer_keys}\n[[workspaces]]\npath = '/w/p'\n{inner_keys}");
        let inner = workspace(&text, "/w/p/deeper", None);
        let names: Vec<&str> = inner.loadable().map(|persona| persona.name.as_str()).collect();
        assert_eq!((inner.persona().name.as_str(), &*names.join(" ")), (start, loadable), "{text}");
        assert_eq!((inner.is_pinned(), inner.configured_project()), (start == loadable, None));
    }
}

#[test]
fn a_stored_choice_counts_only_while_it_is_allowed() {
    assert_eq!(workspace("", "/w", Some("devops")).persona().name, "devops");
    assert_eq!(
        workspace("default_persona = 'reviewer'", "/w", Some("developer")).persona().name,
        "reviewer"
    );
}

#[test]
fn a_linked_worktree_inherits_unless_it_has_an_entry_of_its_own() {
    let linked = Some(LinkedWorktree {
        top: rooted("/src/tree"),
        main_top: rooted("/src/main"),
        origin: rooted("/src/main"),
    });
    let folder = Folder { root: rooted("/src/tree"), linked };
    let entry = |path, persona| format!("[[workspaces]]\npath = '{path}'\npersona = '{persona}'\n");
    let inherited = entry("/src", "developer") + &entry("/src/main", "reviewer");
    let own = inherited.clone() + &entry("/src/tree", "devops");
    for (text, persona) in [(inherited, "reviewer"), (own, "devops")] {
        assert_eq!(
            parse(&text).unwrap().for_workspace(Some(&folder), None).persona().name,
            persona
        );
    }
}

#[test]
fn only_the_keys_given_change_a_shipped_persona() {
    let text = "[personas.developer]\nadd_modules = ['k8s']\nremove_modules = ['skills']\ngrants.git.read = ['.']";
    let workspace = workspace(text, "/w", None);
    assert_eq!(workspace.persona().modules, ["workspace", "git", "memory", "k8s"]);
    assert!(workspace.check(&tool("git", None, Some(GitAccess::Write)), Route::Direct).is_ok());
}

#[test]
fn a_permit_holds_what_is_both_declared_and_granted() {
    let text = "[plugins.m]\npath = 'm.wasm'\n[personas.developer]\nadd_modules = ['m']\n\
                grants.m = { read = ['src'], write = ['./notes/'], git = 'remote' }";
    let workspace = workspace(text, "/w", None);
    let paths = |names: &[&str]| names.iter().copied().map(rooted).collect::<Vec<_>>();
    let writer = tool("m", Some(Access::Write), Some(GitAccess::Write));
    for (tool, read, write, git) in [
        (tool("m", None, None), &[][..], &[][..], None),
        (writer.clone(), &["/w/src", "/w/notes"], &["/w/notes"], Some(GitAccess::Write)),
        (
            Action { read_only: true, ..writer.clone() },
            &["/w/src", "/w/notes"],
            &[],
            Some(GitAccess::Read),
        ),
    ] {
        let rights =
            workspace.authorize(&tool.into(), Route::Direct, Confirmed::No).unwrap().redeem();
        assert_eq!(rights.folders(), &Folders { read: paths(read), write: paths(write) });
        assert_eq!(rights.git(), git);
    }
}

#[test]
fn a_refusal_names_its_cause_and_the_way_out() {
    let commit = tool("git", None, Some(GitAccess::Write));
    let reset = Action { destructive: true, ..commit.clone() };
    let pinned = "default_persona = 'reviewer'";
    for (text, chosen, tool, route, cause, way_out) in [
        (
            "",
            "developer",
            tool("k8s", None, None),
            Route::Direct,
            Cause::Module,
            "persona_load with \"devops\"",
        ),
        (
            "",
            "reviewer",
            commit.clone(),
            Route::Indirect,
            Cause::Grant(Need::Git(GitAccess::Write)),
            "persona_load with \"developer\"",
        ),
        (
            pinned,
            "reviewer",
            commit.clone(),
            Route::Direct,
            Cause::Grant(Need::Git(GitAccess::Write)),
            "[personas.reviewer.grants.git]",
        ),
        (
            "personas.developer.deny_tools = ['t']",
            "developer",
            commit.clone(),
            Route::Direct,
            Cause::Denied,
            "deny_tools",
        ),
        (
            "personas.developer.allow_tools = ['git_*']",
            "developer",
            commit.clone(),
            Route::Direct,
            Cause::NotAllowed,
            "allow_tools",
        ),
        (
            "",
            "developer",
            tool("git", Some(Access::Read), None),
            Route::Direct,
            Cause::Grant(Need::Files(Access::Read)),
            "read = [",
        ),
        ("", "developer", reset.clone(), Route::Indirect, Cause::Indirect, "Call t directly"),
    ] {
        let refusal = workspace(text, "/w", Some(chosen)).check(&tool, route).unwrap_err();
        assert_eq!(refusal.cause, cause);
        assert!(refusal.to_string().contains(way_out), "{refusal}");
    }
    let lenient = workspace("personas.developer.allow_indirect = true", "/w", None);
    assert!(lenient.check(&reset, Route::Indirect).is_ok());
    let homeless = parse("").unwrap().for_workspace(None, None);
    assert_eq!(homeless.check(&commit, Route::Direct).unwrap_err().cause, Cause::NoFolder);
}
