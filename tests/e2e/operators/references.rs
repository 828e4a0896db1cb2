//! The docs, held against the program. `UPDATE_DOCS=1` rewrites the two that are generated.

use std::collections::BTreeSet;
use std::fs;

use crate::support::*;

fn doc(name: &str) -> String {
    fs::read_to_string(checkout().join(name)).unwrap()
}

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let files = fs::read_dir(checkout().join("docs"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .chain([checkout().join("README.md")]);
    files
        .filter(|file| file.extension().unwrap() == "md")
        .map(|file| (file.clone(), fs::read_to_string(file).unwrap()))
        .collect()
}

#[track_caller]
fn assert_generated(name: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        write(checkout().join(name), expected);
    }
    assert!(doc(name) == expected, "{name} is out of date; run this test with UPDATE_DOCS=1");
}

fn keys(schema: &Value, found: &mut BTreeSet<String>) {
    found
        .extend(schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.clone()));
    let parts = schema
        .as_object()
        .into_iter()
        .flat_map(|members| members.values())
        .chain(schema.as_array().into_iter().flatten());
    parts.for_each(|part| keys(part, found));
}

#[test]
fn the_schema_judges_as_the_program_does_and_the_docs_have_each_key() {
    let home = Home::new("");
    let printed = home.ok(&["schema"]);
    assert_generated("docs/config.schema.json", &printed);
    let schema: Value = serde_json::from_str(&printed).unwrap();
    for text in [
        &doc("examples/config.toml"),
        "",
        "switch_to = 'a'",
        "[daemon]\nhtp = '1'",
        "[daemon]\nhttp = '1'",
        "[personas.a.grants.b]\ngit = 'all'",
        "[plugins.git]\nmemory_mb = 0",
    ] {
        let is_valid =
            toolbay_policy::Policy::parse(text, &toolbay_policy::Places::under(&home.toolbay))
                .is_ok();
        assert_eq!(
            jsonschema::is_valid(&schema, &toml::from_str(text).unwrap()),
            is_valid,
            "{text}"
        );
    }
    let (mut missing, text) =
        (BTreeSet::new(), pages().into_iter().map(|(_, text)| text).collect::<String>());
    keys(&schema, &mut missing);
    missing.retain(|key| {
        ![
            format!("`{key}`"),
            format!("{key} = "),
            format!("`{key}."),
            format!("[{key}"),
            format!(".{key}]"),
        ]
        .iter()
        .any(|spelled| text.contains(spelled))
    });
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn the_reference_of_tools_is_that_of_the_program() {
    let config = "default_persona = 'all'\n[clusters.any]\n[personas.all]\nmodules = ['workspace', 'git', 'k8s', 'workbook', 'memory', 'skills', 'schedule']\nmax_listed_tools = 999\n\
        grants = { git.git = 'remote', k8s.clusters.any.access = 'write', workbook = { data = 'write', read = ['.'] }, memory.data = 'write' }";
    let home = Home::new(config);
    let tools =
        home.json(&["tools", "--workspace", home.folder("app").to_str().unwrap()])["tools"].take();
    let mut page = "# Tool reference\n\nEvery shipped tool, as the program describes it. `?` marks an optional parameter.\n".to_owned();
    for of_module in tools.as_array().unwrap().chunk_by(|a, b| a["module"] == b["module"]) {
        page += &format!(
            "\n## {}\n\n| Tool | Kind | Does |\n|---|---|---|\n",
            of_module[0]["module"].as_str().unwrap()
        );
        for tool in of_module {
            let is_required = |name: &String| {
                tool["inputSchema"]["required"]
                    .as_array()
                    .is_some_and(|names| names.contains(&json!(name)))
            };
            let parameters = tool["inputSchema"]["properties"]
                .as_object()
                .unwrap()
                .keys()
                .map(|name| format!("{name}{}", if is_required(name) { "" } else { "?" }));
            let kind = [("readOnly", "read-only"), ("destructive", "destructive")]
                .into_iter()
                .find(|(key, _)| tool[key] == true)
                .map_or("", |(_, kind)| kind);
            let [name, description] =
                ["name", "description"].map(|key| tool[key].as_str().unwrap().replace('\n', " "));
            page += &format!(
                "| `{name}({})` | {kind} | {description} |\n",
                parameters.collect::<Vec<_>>().join(", ")
            );
        }
    }
    assert_generated("docs/tool-reference.md", &page);
}

#[test]
fn the_reference_of_commands_has_each_command_and_option_and_no_other() {
    let (home, page) = (Home::new(""), doc("docs/commands.md"));
    let table = page
        .split("\n\n")
        .find(|block| block.starts_with("| Command"))
        .unwrap()
        .lines()
        .skip(2)
        .map(|row| row.split(" | ").next().unwrap());
    let options = |text: &str| -> BTreeSet<String> {
        let words = text.split([' ', '[', ']']).filter(|word| {
            word.starts_with("--") && !["--", "--help", "--json", "--workspace"].contains(word)
        });
        words.map(str::to_owned).collect()
    };
    let command = |usage: &str| {
        usage
            .split(' ')
            .take_while(|word| word.starts_with(char::is_lowercase))
            .collect::<Vec<_>>()
            .join(" ")
    };
    let documented: BTreeSet<_> = table
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .map(|usage| (command(usage), options(usage)))
        .collect();

    let (mut actual, mut open) = (BTreeSet::new(), vec![Vec::<String>::new()]);
    while let Some(path) = open.pop() {
        let help = succeed(home.toolbay(&[]).args(&path).arg("-h"));
        let section = |title: &str| {
            help.split("\n\n")
                .find(|part| part.starts_with(title))
                .unwrap_or_default()
                .lines()
                .skip(1)
        };
        let inner: Vec<&str> = section("Commands:")
            .filter_map(|line| line.split_whitespace().next())
            .filter(|name| *name != "help")
            .collect();
        open.extend(inner.iter().map(|name| [&path[..], &[name.to_string()]].concat()));
        let flags = section("Options:")
            .filter_map(|line| line.split_whitespace().take(2).find(|word| word.starts_with("--")));
        actual.extend(
            inner
                .is_empty()
                .then(|| (path.join(" "), options(&flags.collect::<Vec<_>>().join(" ")))),
        );
    }
    assert_eq!(
        documented.symmetric_difference(&actual).collect::<Vec<_>>(),
        Vec::<&(String, BTreeSet<String>)>::new()
    );
    assert_contains(home.ok(&["completions", "zsh"]), "--dry-run");
}

#[test]
fn every_link_between_the_pages_leads_somewhere() {
    for (file, text) in pages() {
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            let is_anchor = |line: &str| {
                line.starts_with('#')
                    && line
                        .trim_start_matches(['#', ' '])
                        .to_lowercase()
                        .replace(' ', "-")
                        .replace(['.', '`', ',', '\''], "")
                        == anchor
            };
            assert!(
                target.exists()
                    && (anchor.is_empty()
                        || fs::read_to_string(&target).unwrap().lines().any(is_anchor)),
                "{}: {link}",
                file.display()
            );
        }
    }
}

#[test]
fn each_invariant_names_a_test_that_exists() {
    let page = doc("docs/architecture.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Invariants")).unwrap();
    let tests: Vec<_> = section.lines().filter_map(|row| row.strip_suffix("` |")).collect();
    assert_eq!(tests.len(), 14);
    for row in tests {
        let (module, name) = row.rsplit_once('`').unwrap().1.rsplit_once("::").unwrap();
        let source = doc(&format!("tests/e2e/{}.rs", module.replace("::", "/")));
        assert_contains(source, &format!("fn {name}()"));
    }
}
