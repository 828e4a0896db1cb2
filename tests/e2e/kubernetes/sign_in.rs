//! Signing in with the user's kubeconfig, and what is said when that fails.

use std::fs;

use super::cluster::GUEST_TOKEN;
use super::*;
use crate::support::web::{Authority, free_port};

/// Every context is added as a cluster of its name.
fn with_kubeconfig(home: &Home, kubeconfig: &Value) {
    write(home.root.join(".kube/config"), kubeconfig.to_string());
    for name in column(&kubeconfig["contexts"], "name") {
        assert!(home.run(&["cluster", "add", &name, "--context", &name]).status.success());
    }
}

/// A user whose credential helper is a shell script, found through the window's PATH.
fn helper(home: &Home, name: &str, script: &str) -> Value {
    let file = home.root.join("bin").join(name);
    write(&file, format!("#!/bin/sh\n{script}"));
    make_executable(file);
    json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": name, "args": ["first"], "env": [{"name": "OWN", "value": "own"}], "interactiveMode": "IfAvailable"}})
}

fn window_with(home: &Home, token: &str) -> Client {
    let mut command = home.serve(home.folder("app"));
    command
        .env("PATH", format!("{}/bin:{}", home.root.display(), std::env::var("PATH").unwrap()))
        .env("TOKEN", token);
    Client::start(command).initialize()
}

fn list(window: &mut Client, environment: &str) -> Reply {
    window.call("kubectl_get", json!({"resource": "namespaces", "environment": environment}))
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn tokens_certificates_and_helpers_all_sign_in() {
    let (cluster, home) = (Cluster::shared(), Home::new("default_persona = 'devops'"));
    let (certificate, key) = cluster.authority.issue("holder", None);
    let printed =
        json!({"status": {"clientCertificateData": certificate, "clientKeyData": key}}).to_string();
    plant(
        &home.root.join(".kube"),
        &[
            ("certificate", &certificate),
            ("key", &key),
            ("token", &format!("{ADMIN_TOKEN}\n")),
            ("printed", &printed),
        ],
    );
    let script = |expiry: &str| {
        format!(
            r#"read line; echo "$1 $OWN $KUBERNETES_EXEC_INFO" >> ~/{expiry:.4}; printf '{{"status": {{"token": "%s", "expirationTimestamp": "{expiry}"}}}}' "$(cat ~/override || echo $TOKEN)""#
        )
    };
    let users = [
        ("token", json!({"token": ADMIN_TOKEN})),
        ("file", json!({"tokenFile": "token"})),
        ("certificate", json!({"client-certificate": "certificate", "client-key": "key"})),
        ("lasting", helper(&home, "lasting", &script("2999-01-01T00:00:00Z"))),
        ("brief", helper(&home, "brief", &script("2000-01-01T00:00:00Z"))),
        ("issuer", helper(&home, "issuer", "cat ~/.kube/printed")),
    ];
    with_kubeconfig(&home, &cluster.kubeconfig(&users));
    // Another window starts the daemon, with another PATH.
    list(&mut home.window(home.folder("app")), "lasting")
        .fails_with("helper lasting cannot be run");
    let mut window = window_with(&home, ADMIN_TOKEN);
    for (name, _) in users.iter().chain(&users) {
        assert_contains(list(&mut window, name).ok().text(), "kube-public");
    }
    let runs = |name: &str| fs::read_to_string(home.root.join(name)).unwrap();
    assert_eq!((runs("2999").lines().count(), runs("2000").lines().count() > 1), (1, true));
    assert_contains(
        runs("2999"),
        r#"first own {"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","spec":{"interactive":false}}"#,
    );
    list(&mut window_with(&home, GUEST_TOKEN), "lasting")
        .fails_with("User \"guest\" cannot list")
        .fails_with("RBAC");
    window.call("kubectl_get_pods", json!({})).fails_with("one of: token, file, certificate");

    // Once the user has signed in again, the next call works.
    let mut window = window_with(&home, "revoked");
    list(&mut window, "lasting").fails_with("expired or been revoked");
    write(home.root.join("override"), ADMIN_TOKEN);
    list(&mut window, "lasting").ok();
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn each_failure_names_its_cause_and_quotes_no_credential() {
    let (cluster, home) = (Cluster::shared(), Home::new("default_persona = 'devops'"));
    let (certificate, key) = cluster.authority.issue("holder", Some(2020));
    plant(
        &home.root.join(".kube"),
        &[("certificate", &certificate), ("key", &key), ("other-ca", &Authority::new().pem())],
    );
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let admin = json!({"token": ADMIN_TOKEN});
    let mut kubeconfig = cluster.kubeconfig(&[
        ("closed", admin.clone()),
        ("silent", admin.clone()),
        ("untrusted", admin),
        ("revoked", json!({"token": "old-t0ken"})),
        ("expired", json!({"client-certificate": "certificate", "client-key": "key"})),
        ("failing", helper(&home, "failing", "echo $TOKEN; echo $TOKEN >&2; exit 3")),
        ("garbled", helper(&home, "garbled", "echo token: $TOKEN")),
    ]);
    let servers = [
        format!("https://127.0.0.1:{}", free_port()),
        format!("https://{}", silent.local_addr().unwrap()),
        cluster.url.clone(),
    ];
    for (position, server) in servers.iter().enumerate() {
        kubeconfig["contexts"][position]["context"]["cluster"] = json!(server);
        kubeconfig["clusters"].as_array_mut().unwrap().push(json!({"name": server, "cluster": {"server": server, "certificate-authority": "other-ca"}}));
    }
    with_kubeconfig(&home, &kubeconfig);
    let mut window = window_with(&home, ADMIN_TOKEN);
    let mut check = |name: &str, why: &str| {
        assert!(!list(&mut window, name).fails_with(why).text().contains("t0ken"))
    };
    check("closed", "is unreachable: Connection refused");
    check("silent", "no connection was made in 5 s");
    check("untrusted", "invalid peer certificate");
    check("revoked", "expired or been revoked");
    check("expired", "expired or been revoked");
    check("failing", "helper failing failed with exit status: 3");
    check("garbled", "printed no ExecCredential");
    write(home.root.join(".kube/config"), format!("users:\n- user: {{token: {ADMIN_TOKEN}"));
    check("revoked", "is not a valid kubeconfig");
    assert!(!home.log().contains("t0ken"));
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn nothing_in_a_workspace_serves_as_a_kubeconfig_or_helper() {
    let cluster = Cluster::shared();
    let (_, home) = window(&cluster, "");
    let marking = helper(&home, "../app/helper", "touch ~/ran");
    let mut planted = cluster.kubeconfig(&[("admin", marking)]);
    planted["users"][0]["user"]["exec"]["command"] = json!(home.root.join("app/helper"));
    plant(&home.folder("app"), &[(".kube/config", &planted.to_string())]);

    let mut command = home.serve(home.folder("app"));
    command.env("KUBECONFIG", home.root.join("app/.kube/config")).current_dir(home.folder("app"));
    home.run(&["daemon", "stop"]);
    let mut window = Client::start(command).initialize();
    list(&mut window, "stage").ok();
    write(home.root.join(".kube/config"), planted.to_string());
    list(&mut window, "stage").fails_with("app/helper is inside this workspace");
    let exec = &mut planted["users"][0]["user"]["exec"];
    (exec["args"], exec["command"]) = (json!([exec["command"]]), json!("sh"));
    write(home.root.join(".kube/config"), planted.to_string());
    list(&mut window, "stage").fails_with("app/helper is inside this workspace");
    let provider = json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": home.root.join("app/helper")}}});
    write(home.root.join(".kube/config"), cluster.kubeconfig(&[("admin", provider)]).to_string());
    list(&mut window, "stage").fails_with("replace that with exec");
    home.configure(
        &config("").replace("context =", "kubeconfig = '~/app/.kube/config'\ncontext ="),
    );
    list(&mut window, "stage").fails_with(".kube/config is inside this workspace");
    assert!(!home.root.join("ran").exists());
}
