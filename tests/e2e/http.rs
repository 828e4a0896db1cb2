//! The http capability, against servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::web::{Authority, Request, Web, free_port, response};
use crate::support::*;

const SECRET: &str = "s3cr3t-t0ken";

/// `rest` follows the table of the probe.
fn config(http: &str, rest: &str) -> String {
    format!(
        "[personas.developer]\nmodules = ['probe']\ngrants.probe.http = [{http}]\n{{probe}}\n{rest}"
    )
}

fn entry(web: &Web, more: &str) -> String {
    format!("{{ host = '127.0.0.1:{}', {more} }}", web.port)
}

/// It repeats each request, as a careless service does in its errors. `/STATUS/URL` redirects.
fn mirror(request: &Request) -> Vec<u8> {
    match request.target()[1..].split_once('/') {
        Some((status, target)) if status.starts_with("30") => {
            response(&format!("{status} Moved\r\nlocation: {target}"), "")
        }
        _ => response(
            &format!(
                "200 OK\r\nset-cookie: session=1\r\nx-seen: {:?}",
                request.header("authorization")
            ),
            &request.head,
        ),
    }
}

#[test]
fn only_a_granted_and_declared_host_and_method_is_reached() {
    let (granted, other) = (Web::serving(mirror), Web::serving(mirror));
    let home = Home::new(&config("", ""));
    let mut window = home.window(home.folder("app"));
    window.call("fetch", json!({"url": granted.url})).fails_with("set http = [{ host =");

    home.configure(&config(
        &format!(
            "{}, {{ host = 'localhost:{}' }}",
            entry(&granted, "methods = ['GET', 'PUT']"),
            granted.port
        ),
        "",
    ));
    assert_contains(
        window.call("fetch", json!({"url": format!("{}/a?b=c", granted.url)})).ok().text(),
        "GET /a?b=c HTTP/1.1",
    );
    window.call("fetch", json!({"url": granted.url, "method": "PUT", "body_bytes": 3 << 20})).ok();
    assert_eq!(granted.requests()[1].body.len(), 3 << 20);

    for (tool, arguments, why) in [
        ("fetch", json!({"url": other.url}), "is not granted"),
        ("fetch", json!({"url": granted.url, "method": "DELETE"}), "DELETE is not granted"),
        (
            "fetch",
            json!({"url": granted.url, "headers": {"X-HTTP-Method-Override": "DELETE"}}),
            "cannot set the header",
        ),
        (
            "fetch",
            json!({"url": granted.url, "headers": {"Host": "other"}}),
            "header cannot be sent",
        ),
        ("fetch_elsewhere", json!({"url": granted.url}), "does not declare"),
        ("fetch_undeclared", json!({"url": granted.url}), "does not declare"),
    ] {
        window.call(tool, arguments).fails_with(why);
    }
    assert_eq!((granted.requests().len(), other.requests().len()), (2, 0));
    assert_eq!(home.json(&["audit", "--limit", "1"])["records"][0]["outcome"], "capability");
}

#[test]
fn a_wildcard_does_not_reach_this_machine_by_any_spelling() {
    let web = Web::serving(mirror);
    let home = Home::new(&config("{ host = '*:*' }", ""));
    let mut window = home.window(home.folder("app"));
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        window
            .call("fetch", json!({"url": format!("http://{host}:{}", web.port)}))
            .fails_with("a wildcard does not grant");
    }
    assert_eq!(web.requests().len(), 0);

    let first = Web::serving(mirror);
    home.configure(&config(
        &format!("{{ host = '*:*' }}, {}", entry(&first, "methods = ['GET']")),
        "",
    ));
    window
        .call("fetch", json!({"url": format!("{}/302/{}", first.url, web.url)}))
        .fails_with("redirected, and 127.0.0.1");
    assert_eq!((first.requests().len(), web.requests().len()), (1, 0));
}

#[test]
fn the_host_attaches_a_credential_and_the_guest_never_sees_it() {
    let web = Web::serving(mirror);
    let home = Home::new("");
    write(home.root.join("token"), format!("\u{feff}{SECRET}\r\n"));
    let mut command = home.serve(home.folder("app"));
    command.env("TOKEN", SECRET);
    let (mut window, mut other) =
        (Client::start(command).initialize(), home.window(home.folder("app")));
    let fetch =
        json!({"url": web.url, "headers": {"authorization": "mine", "accept-encoding": "gzip"}});

    for (table, header, value) in [
        (
            "scheme = 'basic'\nuser = 'me'\nfile = '~/token'",
            "authorization",
            "Basic bWU6czNjcjN0LXQwa2Vu",
        ),
        ("scheme = 'header'\nname = 'X-Key'\nfile = '~/token'", "x-key", SECRET),
        ("scheme = 'bearer'\nenv = 'TOKEN'", "authorization", "Bearer s3cr3t-t0ken"),
    ] {
        home.configure(&config(
            &entry(&web, "credential = 'c'"),
            &format!("[credentials.c]\n{table}"),
        ));
        let seen = window.call("fetch", fetch.clone()).ok().text();
        let request = web.requests().pop().unwrap();
        assert_eq!(
            (request.header(header), request.header("accept-encoding")),
            (Some(value), None)
        );
        assert!(
            seen.contains("****")
                && ![SECRET, "czNjcjN0", "session=1"].iter().any(|part| seen.contains(part)),
            "{seen}"
        );
    }
    other.call("fetch", fetch).fails_with("this window has no variable TOKEN");
    assert!(!home.log().contains(SECRET));
}

#[test]
fn each_redirect_is_decided_and_carries_no_credential() {
    let [first, second, other] = [(); 3].map(|()| Web::serving(mirror));
    let grants = [
        entry(&first, "credential = 'c', methods = ['GET', 'POST']"),
        entry(&second, "credential = 'c'"),
    ];
    let home = Home::new(&config(
        &grants.join(","),
        "[credentials.c]\nscheme = 'bearer'\nfile = '~/token'",
    ));
    write(home.root.join("token"), SECRET);
    let mut window = home.window(home.folder("app"));
    let mut fetch = |method: &str, path: String| {
        window.call("fetch", json!({"url": format!("{}/{path}", first.url), "method": method, "headers": {"cookie": "mine"}}))
    };

    assert_contains(fetch("POST", "307//same".into()).ok().text(), "POST /same");
    assert_contains(fetch("POST", format!("303/{}/next", second.url)).ok().text(), "GET /next");
    let credentials = |web: &Web| {
        web.requests()
            .iter()
            .map(|request| request.header("authorization").is_some())
            .collect::<Vec<_>>()
    };
    assert_eq!((credentials(&first), credentials(&second)), (vec![true, false, true], vec![false]));
    assert_eq!(second.requests()[0].header("cookie"), None);

    fetch("POST", format!("307/{}", second.url)).fails_with("redirected, and POST is not granted");
    fetch("GET", format!("302/{}", other.url)).fails_with("is not granted");
    fetch("GET", "302//".repeat(7)).fails_with("more than 5 times");
    assert_eq!((second.requests().len(), other.requests().len()), (1, 0));
}

#[test]
fn size_number_and_time_are_bounded() {
    let web = Web::serving(|request| match request.target() {
        "/silent" => Vec::new(),
        "/large" => response("200 OK", vec![b'x'; 33 << 20]),
        _ => response("200 OK", ""),
    });
    let home = Home::new(&config("{ host = '127.0.0.1:*' }", ""));
    let mut window = home.window(home.folder("app"));
    window
        .call("fetch", json!({"url": format!("{}/large", web.url), "times": 2}))
        .fails_with("at most 64 MiB");
    window
        .call("fetch", json!({"url": web.url, "times": 1001}))
        .fails_with("at most 1000 requests");
    window
        .call("fetch", json!({"url": format!("http://127.0.0.1:{}", free_port())}))
        .fails_with("cannot be reached: Connection refused");
    home.configure(&config("{ host = '127.0.0.1:*' }", "timeout_ms = 300"));
    window
        .call("fetch", json!({"url": format!("{}/silent", web.url)}))
        .fails_with("deadline of 300 ms");
}

#[test]
fn https_trusts_the_systems_roots_and_a_window_has_its_own_proxy() {
    let trusted = Authority::new();
    let (known, unknown, proxy) = (
        Web::secure(&trusted, mirror),
        Web::secure(&Authority::new(), mirror),
        Web::serving(mirror),
    );
    let home = Home::new(&config("{ host = '127.0.0.1:*' }, { host = 'service.test' }", ""));
    write(home.root.join("roots"), trusted.pem());
    let mut command = home.serve(home.folder("app"));
    command.env("SSL_CERT_FILE", home.root.join("roots"));
    let mut window = Client::start(command).initialize();
    window.call("fetch", json!({"url": known.url})).ok();
    window.call("fetch", json!({"url": unknown.url})).fails_with("certificate");

    let mut command = home.serve(home.folder("app"));
    command.env("HTTP_PROXY", &proxy.url);
    Client::start(command).initialize().call("fetch", json!({"url": "http://service.test/a"})).ok();
    assert_eq!(proxy.requests()[0].target(), "http://service.test/a");
}

#[test]
#[ignore = "needs dbus, gnome-keyring and secret-tool"]
fn a_credential_comes_from_the_keychain_of_the_windows_session() {
    let web = Web::serving(mirror);
    let home = Home::new(&config(
        &entry(&web, "credential = 'c'"),
        "[credentials.c]\nscheme = 'bearer'\nkeychain = 'tracker'",
    ));
    // With no folder of services, the bus starts nothing by itself.
    let rules = "<allow send_destination='*'/><allow receive_sender='*'/><allow own='*'/>";
    let socket = home.root.join("bus");
    write(
        home.root.join("bus.conf"),
        format!(
            "<busconfig><listen>unix:path={}</listen><policy context='default'>{rules}</policy></busconfig>",
            socket.display()
        ),
    );
    let mut bus = Running(
        home.command("dbus-daemon")
            .args(["--config-file=bus.conf", "--print-address"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let address = BufReader::new(bus.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let start = |program: &str, arguments: &str, input: &str| {
        let mut command = home.command(program);
        command.args(arguments.split(' ')).env("DBUS_SESSION_BUS_ADDRESS", &address);
        let mut process = Running(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        process.0.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        process
    };
    let _keyring =
        start("gnome-keyring-daemon", "--foreground --unlock --components=secrets", "password");

    let mut command = home.serve(home.folder("app"));
    command.env("DBUS_SESSION_BUS_ADDRESS", &address);
    let mut window = Client::start(command).initialize();
    window.call("fetch", json!({"url": web.url})).fails_with("nothing for the service tracker");
    eventually("the secret is stored", || {
        start("secret-tool", "store --label=t service tracker", SECRET).0.wait().unwrap().success()
    });
    window.call("fetch", json!({"url": web.url})).ok();
    assert_eq!(web.requests()[0].header("authorization"), Some("Bearer s3cr3t-t0ken"));
}
