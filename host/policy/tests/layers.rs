//! Policies above the user's file: what they add, and what that file can and cannot change.
#![allow(clippy::unwrap_used, clippy::disallowed_methods, reason = "tests")]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::json;
use toolbay_policy::*;

struct Machine {
    places: Places,
    folder: tempfile::TempDir,
}

impl Machine {
    fn with_team(policy: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let system_policy = folder.path().join("system.toml");
        let machine =
            Self { places: Places { system_policy, ..Places::under(folder.path()) }, folder };
        machine.write("team.toml", &format!("# The team\n{policy}"));
        machine
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn with_user(&self, text: &str) -> Arc<Policy> {
        Policy::parse(&format!("policy = 'team.toml'\n{text}"), &self.places).unwrap().into()
    }
}

/// On Windows, it puts a path on the drive that the configuration is on.
fn rooted(path: &str) -> PathBuf {
    paths::expand(path.as_ref(), &std::env::temp_dir())
}

fn at(policy: &Arc<Policy>, root: &str, chosen: Option<&str>) -> WorkspacePolicy {
    policy.for_workspace(Some(&Folder { root: rooted(root), linked: None }), chosen)
}

fn tool(name: &str, module: &str, needs: serde_json::Value) -> Arc<Action> {
    let needs = serde_json::from_value(needs).unwrap();
    Action { name: name.into(), module: module.into(), needs, ..Action::default() }.into()
}

fn rights(workspace: &WorkspacePolicy, action: &Arc<Action>) -> Option<Rights> {
    workspace.authorize(action, Route::Direct, Confirmed::Yes).ok().map(Permit::redeem)
}

/// The warnings that name what a policy overrules.
fn overruled(policy: &Policy) -> Vec<&String> {
    let warnings = policy.warnings().iter();
    warnings.filter(|warning| warning.contains(" is ignored, because the policy ")).collect()
}

#[test]
fn what_would_widen_is_ignored_by_name_and_what_narrows_applies() {
    let machine = Machine::with_team(
        "[personas.developer]\ndeny_tools = ['git_push']\n[ai]\nenabled = false",
    );
    let policy = machine.with_user(
        "[personas.developer]\nadd_modules = ['k8s']\nremove_modules = ['skills']\ndeny_tools = ['git_tag']
         deny_paths = ['!.env', '*.db']\ngrants.git.git = 'remote'\ngrants.memory.data = 'read'
         [ai]\nenabled = true\n[filter]\nlimit = 3",
    );
    let ignored =
        overruled(&policy).into_iter().map(|warning| warning.split(" in ").next().unwrap());
    assert_eq!(
        Vec::from_iter(ignored),
        [
            "personas.developer.add_modules (\"k8s\")",
            "personas.developer.deny_paths (\"!.env\")",
            "personas.developer.grants.git.git",
            "ai.enabled"
        ]
    );
    let workspace = at(&policy, "/w", None);
    let persona = workspace.persona();
    assert_eq!(persona.modules, ["workspace", "git", "memory"]);
    assert_eq!(persona.deny_paths.added(), ["*.db"]);
    assert_eq!(persona.grant("memory").lines()[0], "data = \"read\"");
    assert_eq!((workspace.allows_ai(), policy.filter().limit.get()), (false, 3));

    let refusal = |name| workspace.check(&tool(name, "git", json!({})), Route::Direct).unwrap_err();
    assert!(refusal("git_push").to_string().contains("team.toml decides this"));
    assert!(!refusal("git_tag").to_string().contains("team.toml"));
}

#[test]
fn the_systems_policy_binds_the_teams_and_needs_no_mention() {
    let machine = Machine::with_team(
        "default_persona = 'developer'\npersonas.reviewer.grants.git.git = 'write'",
    );
    machine.write("system.toml", "default_persona = 'reviewer'");
    for policy in [machine.with_user(""), Policy::parse("", &machine.places).unwrap().into()] {
        let workspace = at(&policy, "/w", Some("developer"));
        assert_eq!(workspace.persona().name, "reviewer");
        assert!(rights(&workspace, &tool("t", "git", json!({"git": "write"}))).is_none());
        assert!(workspace.may_load("developer").unwrap_err().to_string().contains("system.toml"));
    }
}

#[test]
fn no_entry_lifts_a_policys_pin_from_inside_or_from_a_worktree() {
    let machine = Machine::with_team(
        "[[workspaces]]\npath = '/prod'\npersona = 'reviewer'\nproject = 'prod'",
    );
    let policy = machine.with_user(
        "workspaces = [{ path = '/prod/in', persona = 'developer', project = 'mine' }, { path = '/tree', persona = 'developer' }]",
    );
    assert_eq!(overruled(&policy).len(), 2, "{:?}", overruled(&policy));
    let inner = at(&policy, "/prod/in", None);
    assert_eq!((&*inner.persona().name, inner.configured_project()), ("reviewer", Some("prod")));

    let [top, main_top] = ["/tree", "/prod"].map(rooted);
    let linked = Some(LinkedWorktree { top: top.clone(), origin: main_top.clone(), main_top });
    assert_eq!(
        policy.for_workspace(Some(&Folder { root: top, linked }), None).persona().name,
        "reviewer"
    );
    assert_eq!(at(&policy, "/tree", None).persona().name, "developer");
}

#[test]
fn of_an_entry_only_the_personas_that_would_widen_are_ignored() {
    let machine = Machine::with_team("switch_to = ['reviewer']");
    let policy = machine
        .with_user("[[workspaces]]\npath = '/w'\npersona = 'reviewer'\nswitch_to = ['researcher']");
    assert_eq!(
        Vec::from_iter(at(&policy, "/w", None).loadable().map(|it| &*it.name)),
        ["reviewer"]
    );
    assert_eq!(overruled(&policy).len(), 1);
}

#[cfg(unix)]
#[test]
fn a_narrower_folder_cannot_lead_out_through_a_link() {
    let machine = Machine::with_team("");
    let root = toolbay_policy::paths::canonical(&machine.folder).unwrap();
    fs::create_dir_all(root.join("docs/open")).unwrap();
    std::os::unix::fs::symlink(&root, root.join("docs/link")).unwrap();
    let grant = |folders: &[&str]| {
        let folders = json!(Vec::from_iter(folders.iter().map(|folder| root.join(folder))));
        format!("personas.developer.grants.git.read = {folders}")
    };
    machine.write("team.toml", &grant(&["docs"]));
    let workspace = at(&machine.with_user(&grant(&["docs/open", "docs/link"])), "/w", None);
    let rights = rights(&workspace, &tool("t", "git", json!({"files": "read"}))).unwrap();
    assert_eq!(rights.folders().read, [root.join("docs/open")]);
}

#[test]
fn modules_come_only_from_the_listed_sources_and_replace_none_of_the_policys() {
    let machine = Machine::with_team(
        "[sources]\nplugins = ['r.example/team', './plugins']\nservers = ['https://mcp.example/team', 'uvx mcp-server-time', './bin/own']
         [servers.tracker]\ncommand = 'tracker'\n[personas.developer]",
    );
    let pinned = |source: &str| {
        format!("plugins.x = {{ source = '{source}', digest = 'sha256:{:064}' }}", 0)
    };
    for (table, is_kept) in [
        (&*pinned("r.example/team/x:1"), true),
        (&pinned("r.example/team-other/x:1"), false),
        (&(pinned("r.example/team/x:1").replace(" }", ", path = '/x.wasm' }")), false),
        ("plugins.x.path = 'plugins/x.wasm'", true),
        ("plugins.x.path = 'plugins/../x.wasm'", false),
        ("plugins.git.path = 'plugins/git.wasm'", false),
        ("plugins.git.timeout_ms = 1000", true),
        ("plugins.memory.data_dir = '/'", false),
        ("plugins.Tracker.path = 'plugins/x.wasm'", false),
        ("servers.x.url = 'https://mcp.example/team/a'", true),
        ("servers.x.url = 'https://mcp.example/teams'", false),
        ("servers.x.url = 'https://mcp.example@other.example/team'", false),
        ("servers.x = { command = 'uvx', args = ['mcp-server-time', '--utc'] }", true),
        ("servers.x = { command = 'uvx', args = ['mcp-server-timer'] }", false),
        ("servers.x.command = './bin/own'", true),
        ("servers.tracker.confine = false", false),
    ] {
        let policy = machine.with_user(table);
        assert_eq!(overruled(&policy).is_empty(), is_kept, "{table}: {:?}", policy.warnings());
        let modules = policy.plugin_files().count() + policy.servers().count();
        assert_eq!(modules, 1 + usize::from(is_kept && table.contains(".x")), "{table}");
    }
}

#[test]
fn a_policy_may_leave_a_credential_to_each_user() {
    let machine = Machine::with_team(
        "personas.developer.grants.git.http = [{ host = 'a.example', credential = 'a' }]
         servers.tracker = { url = 'https://a.example', credential = 'a' }",
    );
    let has_them = |policy: Arc<Policy>| {
        let granted = rights(&at(&policy, "/w", None), &tool("t", "git", json!({"http": ["*"]})));
        (granted.is_some(), policy.server("tracker").is_some(), policy.warnings().len())
    };
    assert_eq!(has_them(machine.with_user("")), (false, false, 2));
    assert_eq!(has_them(machine.with_user("credentials.a.env = 'A'")), (true, true, 0));
}

#[test]
fn a_file_at_fault_counts_as_it_was_and_the_others_as_they_are() {
    let machine = Machine::with_team("[personas.ops]\n[personas.developer]\ndeny_tools = ['a']");
    let user = "policy = 'team.toml'\nswitch_to = ['ops']";
    machine.write("config.toml", user);
    let first = Policy::load(&machine.places).unwrap();
    let reload = || first.reload(&machine.places, &mut FolderTracker::default());
    let denied = |policy: Policy| json!(policy.personas().next().unwrap().deny_tools);

    for broken in ["[", "", "\u{feff}\r\n"] {
        machine.write("team.toml", broken);
        machine.write("config.toml", &format!("{user}\npersonas.developer.deny_tools = ['b']"));
        let (policy, fault) = reload();
        assert!(fault.unwrap().place().contains("team.toml"));
        assert_eq!(denied(policy), json!(["a", "b"]));
    }
    machine.write("config.toml", "[");
    machine.write("team.toml", "[personas.ops]\n[personas.developer]\ndeny_tools = ['c']");
    assert_eq!(denied(reload().0), json!(["c"]));

    // No tool may write a policy that is named and missing.
    machine.write("config.toml", "policy = 'new.toml'");
    let workspace = at(&reload().0.into(), "/w", None);
    assert!(workspace.persona().deny_tools.contains("c"));
    let rights = rights(&workspace, &tool("t", "git", json!({}))).unwrap();
    assert!(rights.own_files().frozen.contains(&machine.folder.path().join("new.toml")));

    // The user's file names a persona that the policy has withdrawn.
    machine.write("config.toml", user);
    machine.write("team.toml", "[personas.developer]");
    assert!(reload().0.grants_nothing());
}

#[test]
fn a_home_that_has_had_the_systems_policy_is_not_valid_without_it() {
    let machine = Machine::with_team("");
    let load = || Policy::load(&machine.places);
    for (text, is_missed) in [("default_persona = 'reviewer'", true), ("# Withdrawn", false)] {
        machine.write("system.toml", text);
        load().unwrap().remember_system_policy(&machine.places).unwrap();
        fs::remove_file(&machine.places.system_policy).unwrap();
        assert_eq!(load().is_err(), is_missed);
    }
}

/// The keys of a file, each with the values that it may be given.
#[rustfmt::skip]
const KEYS: &[(&str, &[&str])] = &[
    ("default_persona", &["'developer'", "'reviewer'", "'own'"]),
    ("switch_to", &["[]", "['developer']", "['reviewer', 'own']"]),
    ("workspaces", &[
        "[{ path = '/w', persona = 'reviewer' }]", "[{ path = '/w/in', persona = 'own' }]", "[{ path = '/', persona = 'own' }]",
        "[{ path = '/w', switch_to = ['developer'] }, { path = '/w/in', switch_to = ['own'] }]",
        "[{ path = '/w', persona = 'developer', switch_to = ['reviewer'], ai = false }]",
    ]),
    ("personas.reviewer.grants.git.git", &["'read'", "'remote'"]),
    ("personas.developer.modules", &["[]", "['git']", "['git', 'k8s']"]),
    ("personas.developer.add_modules", &["['git']", "['k8s']"]),
    ("personas.developer.remove_modules", &["[]", "['memory']"]),
    ("personas.developer.allow_tools", &["['*']", "['git_*']", "['git_a', 'k*']", "['*_a']"]),
    ("personas.developer.deny_tools", &["[]", "['git_a']"]),
    ("personas.developer.confirm_tools", &["[]", "['*_b']"]),
    ("personas.developer.deny_paths", &["['*.db']", "['/srv/keys']", "['keys/']", "['!.env', '!a.db']", "[' !*']"]),
    ("personas.developer.allow_indirect", &["true", "false"]),
    ("personas.developer.grants.git.git", &["'read'", "'write'", "'remote'"]),
    ("personas.developer.grants.git.data", &["'read'", "'write'"]),
    ("personas.developer.grants.git.server", &["'read'", "'write'"]),
    ("personas.developer.grants.git.tools", &["true", "false"]),
    ("personas.developer.grants.git.read", &["[]", "['.']", "['src', '..']", "['/']", "['/w']"]),
    ("personas.developer.grants.git.write", &["['.']", "['src']", "['src/../..']"]),
    ("personas.developer.grants.git.http", &[
        "[{ host = '*' }]", "[{ host = 'localhost' }]", "[{ host = '*.a.example', methods = ['GET', 'POST'] }]",
        "[{ host = 'b.a.example', credential = 'c' }]", "[{ host = 'http://b.a.example:*', credential = 'c' }]",
    ]),
    ("personas.developer.grants.git.clusters", &[
        "{ '*' = {} }", "{ c = { access = 'write', secrets = true } }", "{ c = { namespaces = ['a'] }, '*' = { access = 'write' } }",
        "{ c = { access = 'none' }, '*' = { namespaces = ['a', 'b'] } }",
    ]),
];

fn file() -> impl Strategy<Value = String> {
    let line = |(key, values): (&'static str, &'static [&'static str])| {
        select(values).prop_map(move |value| format!("{key} = {value}\n"))
    };
    subsequence(KEYS, 0..=KEYS.len())
        .prop_flat_map(move |keys| Vec::from_iter(keys.into_iter().map(line)))
        .prop_map(|lines| lines.concat() + "personas.own.description = 'Own'\n")
}

/// All that a workspace may do, of a sample that covers each key above.
fn powers(workspace: &WorkspacePolicy) -> Vec<String> {
    let mut found = Vec::new();
    let mut note = |is_so: bool, what: String| found.extend(is_so.then_some(what));
    for (name, module) in [("git_a", "git"), ("git_b", "git"), ("k8s_a", "k8s"), ("m", "memory")] {
        let action = Action { destructive: true, ..Action::clone(&tool(name, module, json!({}))) };
        note(workspace.allows(&action, Route::Direct), name.into());
        note(workspace.allows(&action, Route::Indirect), format!("{name} indirectly"));
        note(
            workspace.check_confirmation(&action, Confirmed::No).is_ok(),
            format!("{name} unasked"),
        );
    }
    for file in [".env", "a.db"] {
        note(!workspace.persona().deny_paths.denies(Path::new(file), false), file.into());
    }
    note(
        !workspace.persona().deny_paths.denies_absolute(Path::new("/srv/keys/a"), false),
        "keys".into(),
    );
    note(workspace.allows_ai(), "ai".into());
    let with = |needs| rights(workspace, &tool("git_a", "git", needs));
    for needs in [
        json!({"git": "write"}),
        json!({"git": "remote"}),
        json!({"data": "read"}),
        json!({"data": "write"}),
        json!({"server": "write"}),
        json!({"tools": true}),
    ] {
        note(with(needs.clone()).is_some(), needs.to_string());
    }
    for access in ["read", "write"] {
        let folders =
            with(json!({"files": access})).map(|it| it.folders().clone()).unwrap_or_default();
        for path in ["/a", "/w/a", "/w/src/a", "/w/in/a", "/w/in/src/a"].map(Path::new) {
            let granted = if access == "read" { &folders.read } else { &folders.write };
            note(
                granted.iter().any(|folder| path.starts_with(folder)),
                format!("{access} {path:?}"),
            );
        }
        for rules in with(json!({"cluster": access})).map(|it| it.clusters()).unwrap_or_default() {
            for (method, path) in
                [("GET", "a/pods"), ("GET", "z/pods"), ("GET", "a/secrets"), ("POST", "a/pods")]
            {
                let decision =
                    rules.decide(method, &format!("/api/v1/namespaces/{path}"), std::iter::empty());
                note(decision.is_ok(), format!("{} {method} {path}", rules.cluster.name));
            }
        }
    }
    let http = with(json!({"http": ["*"]})).map(|it| it.http()).unwrap_or_default();
    for url in
        ["https://b.a.example", "http://b.a.example", "https://b.a.example:1", "http://localhost"]
    {
        for method in ["GET", "POST"] {
            let Ok(approved) = http.decide(method, &url.parse().unwrap()) else { continue };
            note(true, format!("{method} {url}"));
            note(!approved.must_be_public, format!("{method} {url} privately"));
            note(approved.credential.is_some(), format!("{method} {url} signed in"));
        }
    }
    found
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_file_widens_a_policy(system in proptest::option::of(file()), team in file(), user in file()) {
        let tables = "clusters.c = {}\nclusters.d = {}\ncredentials.c.env = 'C'\n";
        // The first policy sets a default, since one that does not leaves the personas open.
        let first = system.clone().unwrap_or(team.clone());
        let first = if first.contains("default_persona") { first } else { format!("default_persona = 'developer'\n{first}") };
        let machine = Machine::with_team(&format!("{first}{tables}"));
        let mut chain = vec![machine.with_user("")];
        if system.is_some() {
            machine.write("system.toml", &format!("{first}{tables}"));
            machine.write("team.toml", &team);
            chain.push(machine.with_user(""));
        }
        chain.push(machine.with_user(&user));

        for (limit, narrowed) in chain.iter().zip(&chain[1..]) {
            for root in ["/elsewhere", "/w", "/w/in"] {
                let (may, has) = (at(limit, root, None), at(narrowed, root, None));
                prop_assert!(has.is_pinned() || !may.is_pinned());
                for persona in has.loadable().map(|persona| &*persona.name) {
                    prop_assert!(may.may_load(persona).is_ok(), "{persona} in {root}");
                    let allowed = powers(&at(limit, root, Some(persona)));
                    let mut more = powers(&at(narrowed, root, Some(persona)));
                    more.retain(|power| !allowed.contains(power));
                    prop_assert!(more.is_empty(), "{persona} in {root}: {more:?}");
                }
            }
        }
    }
}
