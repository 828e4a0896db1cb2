//! Changing a cluster.

use super::*;

const WRITES: [&str; 4] =
    ["kubectl_scale", "kubectl_rollout_restart", "kubectl_apply", "kubectl_delete"];

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn write_tools_exist_only_under_a_write_grant_and_do_what_kubectl_sees() {
    let cluster = Cluster::shared();
    cluster.namespace("edit");
    cluster.create("/apis/apps/v1/namespaces/edit/deployments", deployment("web", 1));
    let (mut window, home) = window(&cluster, "access = 'read'");
    let web = |more: Value| {
        let mut arguments = json!({"namespace": "edit", "deployment_name": "web"});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        arguments
    };
    assert!(WRITES.iter().all(|tool| !window.has_tool(tool)));
    window.call("kubectl_scale", web(json!({"replicas": 3}))).fails_with("set access = \"write\"");

    home.configure(&config("access = 'write'"));
    let tools = window.tools();
    let destructive = tools
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["annotations"]["destructiveHint"] == true);
    assert_eq!(column(&destructive.cloned().collect(), "name")[..4], WRITES);
    window
        .call(
            "tool_exec",
            json!({"tool_name": "kubectl_scale", "args": web(json!({"replicas": 3}))}),
        )
        .fails_with("destructive");
    assert_eq!(
        window.data("kubectl_scale", web(json!({"replicas": 3})))["outcome"],
        "scaled from 1 to 3 replicas"
    );
    assert_eq!(cluster.kubectl("get deploy web -n edit -o jsonpath={.spec.replicas}"), "3");
    window.call("kubectl_rollout_restart", web(json!({}))).ok();
    assert_contains(
        cluster.kubectl("get deploy web -n edit -o jsonpath={.spec.template.metadata.annotations}"),
        "restartedAt",
    );

    window
        .call("kubectl_delete", json!({"resource": "deploy", "namespace": "edit"}))
        .fails_with("Give the name");
    window
        .call("kubectl_delete", json!({"resource": "deploy", "name": "..", "namespace": "edit"}))
        .fails_with("Denied");
    for (resource, name) in [("pod", "deployment/web"), ("deploy/web", "other")] {
        window
            .call(
                "kubectl_delete",
                json!({"resource": resource, "name": name, "namespace": "edit"}),
            )
            .fails_with("different objects");
    }
    for (dry_run, then) in [(true, "0/3"), (false, "not found")] {
        window
            .call(
                "kubectl_delete",
                json!({"resource": "deploy/web", "namespace": "edit", "dry_run": dry_run}),
            )
            .ok();
        assert_contains(cluster.kubectl("get deploy web -n edit"), then);
    }
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn apply_reports_what_changes_and_a_dry_run_changes_nothing() {
    let cluster = Cluster::shared();
    cluster.namespace("apply");
    let (mut window, _home) = window(&cluster, "access = 'write', namespaces = ['apply']");
    let mut apply = |manifest: &str, dry_run: bool, force: bool| {
        window.call(
            "kubectl_apply",
            json!({"manifest": manifest, "dry_run": dry_run, "force": force}),
        )
    };
    let outcomes = |reply: Reply| column(&reply.ok().0["structuredContent"]["applied"], "outcome");
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    one\n    ---\n    two\n";
    let both =
        |replicas| format!("# Both\n---\n{map}--- # next\n{}\n---\n", deployment("web", replicas));

    assert_eq!(outcomes(apply(&both(1), true, false)), ["created"; 2]);
    assert_contains(cluster.kubectl("get cm,deploy -n apply"), "No resources");
    assert_eq!(outcomes(apply(&both(1), false, false)), ["created"; 2]);
    assert_eq!(cluster.kubectl("get cm a -n apply -o jsonpath={.data.text}"), "one\n---\ntwo\n");
    assert_eq!(
        outcomes(apply(&format!("\u{feff}{}", both(1).replace('\n', "\r\n")), false, false)),
        ["unchanged"; 2]
    );
    assert_contains(apply(&both(2), true, false).ok().text(), "spec.replicas: 1 → 2");
    assert_eq!(
        outcomes(apply(
            &json!({"kind": "List", "items": [deployment("web", 1)]}).to_string(),
            false,
            false
        )),
        ["unchanged"]
    );

    cluster.kubectl("scale deploy web -n apply --replicas 5");
    apply(&both(2), false, false).fails_with("These were: configmap/a").fails_with("with force");
    assert_eq!(outcomes(apply(&both(2), false, true)), ["unchanged", "configured"]);
    for (manifest, why) in [
        (
            format!("{}---\nkind: [", map.replace("name: a", "name: b")),
            "Nothing was applied: document 2",
        ),
        ("deploy.yaml".into(), "needs apiVersion, kind and metadata.name"),
        (map.replace("\ndata:", "\ndate:"), ".date: field not declared"),
        (map.replace("ConfigMap", "Map"), "has no kind Map"),
        (map.replace("ConfigMap", "Secret"), "Secrets are not granted"),
        (map.replace("name: a", "name: a\n  namespace: default"), "namespaces is granted: apply"),
    ] {
        apply(&manifest, false, false).fails_with(why);
    }
    assert_eq!(cluster.kubectl("get cm -n apply -o name"), "configmap/a\n");
}
