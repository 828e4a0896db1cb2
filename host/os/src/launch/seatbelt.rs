//! A confinement as a profile for macOS's Seatbelt. It is only text, so every system tests it.
//!
//! Of the rules for one operation, the last that matches decides. Rules go by path, so a folder
//! above a guarded file must not be moved either.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Confinement, Mount};

/// What any program needs. `deny default` leaves out `process-info`, which shows other processes'
/// arguments and variables, as some sysctls do too.
const START: &str = r#"(version 1)
(deny default)
(deny process-info*)
(allow process-exec process-fork file-map-executable ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.usrstack64" "kern.version" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.logd")
  (global-name "com.apple.SystemConfiguration.configd"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero")
  (subpath "/dev/fd"))
"#;

/// A rule that names one operation outranks any that has only the wildcard.
const WRITE: &str = "file-write* file-write-create file-write-unlink";

/// APFS takes each of these for one or more ASCII letters, which no pattern below would match.
const LOOKALIKES: &str =
    "(\u{17f}|\u{212a}|\u{fb00}|\u{fb01}|\u{fb02}|\u{fb03}|\u{fb04}|\u{fb05}|\u{fb06})";

/// What mounts cannot say.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    /// The ports of this machine that the program may connect to, besides its listeners.
    pub local_ports: Vec<u16>,
    /// Paths that it may not make or change, in any letter case.
    pub frozen_paths: Vec<String>,
    /// The same for the ends of paths, as `.vscode/mcp.json`. A `*` stands for any part of a name.
    pub frozen_endings: Vec<String>,
}

/// The profile, in the language that `sandbox-exec` reads.
pub fn profile(confinement: &Confinement) -> String {
    let mounts = || confinement.mounts.iter().map(|(path, mount)| (Path::new(path), mount));
    let ways = folders_above(mounts().filter(|(_, it)| **it != Mount::Hidden).map(|it| it.0));
    let mut rules =
        Vec::from_iter(ways.map(|way| rule("allow file-read-metadata", "literal", way)));
    rules.extend(mounts().flat_map(|(path, mount)| mount_rules(path, mount)));
    let writable = Vec::from_iter(mounts().filter(|it| *it.1 == Mount::Writable).map(|it| it.0));
    let is_writable = |path: &&Path| writable.iter().any(|top| path.starts_with(top));
    rules.push("(deny file-write-create (vnode-type SYMLINK))\n(deny file-link)".into());
    for (path, _) in mounts().filter(|(_, mount)| matches!(mount, Mount::WritableFrom(_))) {
        rules.push(rule(&format!("allow file-read* {WRITE} file-link network*"), "subpath", path));
    }
    // These bind its own folders too, from which it could move a prepared folder into a granted one.
    if !writable.is_empty() {
        let guarded = mounts().filter(|(_, it)| matches!(it, Mount::ReadOnly | Mount::Hidden));
        let frozen = || confinement.seatbelt.frozen_paths.iter().map(Path::new);
        let above = folders_above(guarded.map(|it| it.0).chain(frozen())).filter(is_writable);
        rules.extend(above.map(|folder| rule("deny file-write-unlink", "literal", folder)));
        let ways = folders_above(frozen()).filter(is_writable);
        let ways = ways.map(|folder| format!("^{}$", any_case(&folder.to_string_lossy())));
        rules.extend(ways.map(|pattern| deny("file-write-create", pattern)));
        rules.extend(confinement.seatbelt.guards());
    }
    let listening = confinement.listeners.iter().map(SocketAddr::port);
    for port in listening.chain(confinement.seatbelt.local_ports.iter().copied()) {
        rules.push(format!(r#"(allow network-outbound (remote ip "localhost:{port}"))"#));
    }
    rules.iter().fold(START.to_owned(), |profile, rule| profile + rule + "\n")
}

fn mount_rules(path: &Path, mount: &Mount) -> Vec<String> {
    let below = |action| rule(action, "subpath", path);
    match mount {
        Mount::ReadOnly => vec![below("allow file-read*"), below("deny file-write*")],
        Mount::Writable => vec![below("allow file-read* file-write*")],
        Mount::Hidden => vec![below("deny file-read* file-write*")],
        Mount::Link(_) => vec![rule("allow file-read*", "literal", path)],
        // Its own folders come later, and only namespaces can make the others.
        Mount::WritableFrom(_)
        | Mount::Temporary
        | Mount::Text(_)
        | Mount::Processes
        | Mount::Terminals => Vec::new(),
    }
}

impl Rules {
    fn guards(&self) -> Vec<String> {
        let paths = self.frozen_paths.iter().map(|path| format!("^{}(/|$)", any_case(path)));
        let endings = self.frozen_endings.iter().map(|end| format!("/{}(/|$)", any_case(end)));
        let mut guards = Vec::from_iter(paths.chain(endings).map(|it| deny(WRITE, it)));

        // A folder could be filled under another name, and then be given this one.
        let folders = self.frozen_endings.iter().filter_map(|ending| ending.split_once('/'));
        let folders = BTreeSet::from_iter(folders.map(|it| it.0).filter(|it| it.starts_with('.')));
        let folders = folders.into_iter().map(|name| format!("/{}$", any_case(name)));
        guards.extend(folders.chain([LOOKALIKES.into()]).map(|it| deny("file-write-create", it)));
        guards
    }
}

fn folders_above<'a>(paths: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a Path> {
    BTreeSet::from_iter(paths.flat_map(|path| path.ancestors().skip(1))).into_iter()
}

fn rule(action: &str, filter: &str, path: &Path) -> String {
    format!("({action} ({filter} {}))", quoted(path.to_string_lossy().into_owned()))
}

fn deny(operations: &str, pattern: String) -> String {
    format!("(deny {operations} (regex {}))", quoted(pattern))
}

fn quoted(text: String) -> String {
    format!(r#""{}""#, text.replace('\\', r"\\").replace('"', r#"\""#))
}

fn any_case(text: &str) -> String {
    let pattern = |letter: char| match letter {
        'a'..='z' | 'A'..='Z' => {
            format!("[{}{}]", letter.to_ascii_lowercase(), letter.to_ascii_uppercase())
        }
        '*' => "[^/]*".into(),
        // It has too many spellings to list.
        _ if !letter.is_ascii() => "[^/]+".into(),
        _ if r"\.+?()[]{}|^$".contains(letter) => format!(r"\{letter}"),
        _ => letter.into(),
    };
    text.chars().map(pattern).collect()
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    /// What the last rule for an operation that matches a path says.
    fn allows(profile: &str, operation: &str, path: &str) -> bool {
        let rule = Regex::new(r#"(?m)^\((allow|deny) ([^(]+) \((\w+) "(.*)"\)\)$"#).unwrap();
        let matching = rule.captures_iter(profile).filter(|rule| {
            let argument = rule[4].replace(r#"\""#, "\"").replace(r"\\", r"\");
            rule[2].split(' ').any(|it| operation.starts_with(it.trim_end_matches('*')))
                && match &rule[3] {
                    "subpath" => Path::new(path).starts_with(argument),
                    "regex" => Regex::new(&argument).unwrap().is_match(path),
                    _ => path == argument,
                }
        });
        matching.last().is_some_and(|rule| &rule[1] == "allow")
    }

    fn profile_of(mounts: &[(&str, Mount)]) -> String {
        profile(&Confinement {
            mounts: mounts.iter().map(|(path, mount)| (path.into(), mount.clone())).collect(),
            listeners: vec![([127, 0, 0, 1], 5000).into()],
            free_folders: None,
            seatbelt: Rules {
                local_ports: vec![3000],
                frozen_paths: vec!["/app/tools/hooks".into(), "/app/Café".into()],
                frozen_endings: [".git", ".vscode/mcp.json", "*.code-workspace"]
                    .map(String::from)
                    .into(),
            },
        })
    }

    #[test]
    fn a_program_has_its_mounts_and_cannot_get_around_a_guard() {
        let profile = profile_of(&[
            ("/app", Mount::Writable),
            ("/app/.git", Mount::ReadOnly),
            ("/app/api/.env", Mount::Hidden),
            ("/state/home", Mount::WritableFrom("/state/home".into())),
            ("/usr", Mount::ReadOnly),
        ]);
        let (read, write) = ("file-read-data", "file-write-data");
        let (create, remove) = ("file-write-create", "file-write-unlink");
        for (operation, path, is_allowed) in [
            (read, "/usr/bin/env", true),
            (write, "/usr/bin/env", false),
            (read, "/Users/me/.ssh/id_rsa", false),
            (read, "/state", false),
            ("file-read-metadata", "/state", true),
            (write, "/app/api/main.py", true),
            (read, "/app/api/.env", false),
            (remove, "/app/api", false),
            (remove, "/app/web", true),
            (read, "/app/.git/HEAD", true),
            (create, "/app/.git/hooks/pre-commit", false),
            (create, "/app/web/.GIT", false),
            (create, "/app/web/.github", true),
            (create, "/app/.VSCode/MCP.json", false),
            (create, "/app/web/.vscode", false),
            (create, "/app/.v\u{17f}code", false),
            (write, "/app/.vscode/launch.json", true),
            (create, "/app/a b.code-workspace", false),
            (create, "/app/tools/Hooks/pre-push", false),
            (remove, "/app/tools", false),
            (create, "/app/Tools", false),
            (create, "/app/CAFE\u{301}", false),
            (create, "/state/home/notes", true),
            (create, "/state/home/prepared/.git", false),
        ] {
            assert_eq!(allows(&profile, operation, path), is_allowed, "{operation} {path}");
        }
        let ports = Regex::new(r"network-outbound.*:(\d+)").unwrap();
        let ports = ports.captures_iter(&profile).map(|found| found[1].to_owned());
        assert_eq!(Vec::from_iter(ports), ["5000", "3000"]);
    }

    #[test]
    fn a_name_stays_text() {
        let name = r#"/app/a\")) (allow default) ;"#;
        let profile = profile_of(&[(name, Mount::ReadOnly)]);
        assert!(profile.contains(r#"(subpath "/app/a\\\")) (allow default) ;"))"#), "{profile}");
    }
}
