//! The console's server. `tests/browser` has the page.

use crate::streamable_http::{open, whole};
use crate::support::*;

fn start(home: &Home) -> (String, String) {
    let url =
        home.ok(&["console", "--no-open", "--workspace", home.folder("app").to_str().unwrap()]);
    let token = url.split(['=', '&']).nth(1).unwrap().to_owned();
    (url, token)
}

#[test]
fn nothing_is_served_without_the_token_or_to_another_origin() {
    let home = Home::new("");
    let (url, token) = start(&home);
    let (bearer, switch) = (
        format!("authorization: Bearer {token}\r\n"),
        r#"{"persona": "developer", "module": "git", "on": false}"#,
    );
    let commit =
        json!({"workspace": home.folder("app"), "tool": "git_commit", "arguments": {}}).to_string();
    for (request, headers, body, status) in [
        ("GET /", String::new(), "", "401"),
        ("GET /?token=wrong", String::new(), "", "401"),
        (&*format!("POST /api/switch?token={token}"), String::new(), switch, "401"),
        ("POST /api/switch", format!("{bearer}origin: http://other.example\r\n"), switch, "403"),
        ("POST /api/switch", format!("{bearer}host: other.example\r\n"), switch, "403"),
        ("POST /api/switch", bearer.clone(), &switch.replace("git", "gti"), "422"),
        ("POST /api/call", bearer.clone(), &commit, "422"),
        (&format!("GET /?token={token}"), String::new(), "", "200"),
    ] {
        assert_contains(whole(open(&url, request, &headers, body)), &format!("HTTP/1.1 {status}"));
    }
    assert_eq!(home.config(), "");
}

#[test]
fn a_switch_makes_the_smallest_edit_and_keeps_every_comment() {
    let home = Home::new("");
    let (url, token) = start(&home);
    let listed =
        "[personas.mine]\nmodules = [\n  'git', # history\n  'memory', # notes\n  'skills',\n]\n";
    let removed =
        "[personas.developer]\r\nremove_modules = [\r\n  # slow\r\n  'git',\r\n  'skills'\r\n]\r\n";
    let without_memory = listed.replace("'memory'", "# 'memory'");
    let with_git = removed.replace("'git'", "# 'git'");
    for (before, persona, module, on, after) in [
        (
            "# Mine\n",
            "developer",
            "git",
            false,
            "# Mine\n[personas.developer]\nremove_modules = [\"git\"]\n",
        ),
        (
            "[personas.developer] # mine\r\nremove_modules = ['git']\r\n",
            "developer",
            "git",
            true,
            "[personas.developer] # mine\r\n",
        ),
        (
            "[personas]\nreviewer.add_modules = ['k8s', 'workbook'] # why\n",
            "reviewer",
            "k8s",
            false,
            "[personas]\nreviewer.add_modules = ['workbook'] # why\n",
        ),
        (
            "personas.mine = { modules = ['git'] }\n",
            "mine",
            "k8s",
            true,
            "personas.mine = { modules = ['git', \"k8s\"] }\n",
        ),
        (listed, "mine", "memory", false, &without_memory),
        (&without_memory, "mine", "memory", true, listed),
        (removed, "developer", "git", true, &with_git),
        (&with_git, "developer", "git", false, removed),
    ] {
        home.configure(before);
        let body = json!({"persona": persona, "module": module, "on": on}).to_string();
        assert_contains(
            whole(open(
                &url,
                "POST /api/switch",
                &format!("authorization: Bearer {token}\r\n"),
                &body,
            )),
            "HTTP/1.1 200",
        );
        assert_eq!(home.config(), after);
    }
}
