//! Another server, which here is a second toolbay behind a script, as `npx` is one.

use std::ffi::OsString;

use crate::support::*;

/// Returns the window's `PATH`, which has the script `inner`.
fn install_inner(outer: &Home, inner: &Home) -> OsString {
    let (folder, program) = (outer.folder("bin"), std::path::absolute(program()).unwrap());
    let (program, home) = (program.display(), inner.toolbay.display());
    if cfg!(windows) {
        write(
            folder.join("inner.cmd"),
            format!("@set \"TOOLBAY_HOME={home}\"\r\n@\"{program}\" %*\r\n"),
        );
    }
    write(folder.join("inner"), format!("#!/bin/sh\nTOOLBAY_HOME='{home}' '{program}' \"$@\"\n"));
    make_executable(folder.join("inner"));
    let known = std::env::var_os("PATH").unwrap();
    std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&known))).unwrap()
}

fn configuration(inner: &Home, more: &str) -> String {
    let workspace = inner.folder("a b");
    format!(
        "[servers.inner]\ncommand = 'inner'\nargs = ['serve', '--workspace', '{}']\n{more}\n\
         [personas.developer]\nadd_modules = ['inner']\ngrants.inner.server = 'write'",
        workspace.display()
    )
}

#[test]
fn a_server_behind_a_script_runs_and_ends_with_a_killed_daemon() {
    let inner = Home::new("");
    let outer = Home::new(&configuration(&inner, "confine = false"));
    inner.settle();
    let mut command = outer.serve(outer.folder("app"));
    command.env("PATH", install_inner(&outer, &inner));
    let mut window = Client::start(command).initialize();
    eventually("its tools are known", || {
        window.data("tool_list", json!({})).to_string().contains("inner_session_info")
    });
    assert_eq!(window.data("inner_session_info", json!({}))["project"], "a b");

    let clients = || inner.json(&["daemon", "status"])["clients"].take();
    assert_ne!(clients(), 0);
    outer.kill_daemon();
    eventually("the server has ended", || clients() == 0);
}

#[cfg(windows)]
#[test]
fn a_server_that_cannot_be_confined_is_not_started() {
    let inner = Home::new("");
    let outer = Home::new(&configuration(&inner, ""));
    let mut doctor = outer.toolbay(&["doctor"]);
    let said = doctor.env("PATH", install_inner(&outer, &inner)).output().unwrap().stdout;
    let said = String::from_utf8_lossy(&said);
    assert_contains(&said, "cannot confine a server on Windows");
    assert_contains(&said, "confine = false");
    assert_eq!(inner.daemon(), None);
}
