//! Several roots in one window, and a window that is bound to one persona.

mod authority;
mod bound;
mod listing;

use std::path::Path;

use crate::support::*;

/// Three roots, which have `developer`, `reviewer` and `researcher`.
const PERSONAS: &str = "[[workspaces]]\npath = '~/review'\npersona = 'reviewer'\n\
                        [[workspaces]]\npath = '~/study'\npersona = 'researcher'\n";

fn uris(home: &Home, names: &[&str]) -> Option<Vec<String>> {
    Some(names.iter().map(|name| format!("file://{}", home.root.join(name).display())).collect())
}

fn window_on(home: &Home, names: &[&str]) -> Client {
    let client = Client::start(home.toolbay(&["serve"])).with_capability("elicitation");
    client.with_roots(uris(home, names)).initialize()
}

/// A repository with a commit, a staged file and a secret, which all have its name in them.
fn repo<'a>(home: &'a Home, name: &str) -> Repo<'a> {
    let repo = home.repo(name);
    repo.commit(name, &[("a.txt", name), ("private/key.txt", name)]);
    repo.write("b.txt", name);
    repo.git("add b.txt");
    repo
}

fn at(root: impl AsRef<Path>, mut arguments: Value) -> Value {
    arguments["root"] = json!(root.as_ref());
    arguments
}

fn change_roots(window: &mut Client, home: &Home, names: &[&str]) {
    window.roots = uris(home, names);
    window.notify("notifications/roots/list_changed", json!({}));
    window.expect_list_change();
}
