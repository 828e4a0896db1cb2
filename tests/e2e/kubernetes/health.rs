//! Explaining what is wrong.

use super::*;

fn replica(name: &str, status: Value) -> Value {
    let mut pod = pod(name);
    pod["metadata"]["labels"]["pod-template-hash"] = "7d9".into();
    pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-7d9", "uid": "1", "controller": true}]);
    pod["status"] = status;
    pod
}

fn running(state: Value, last: Value) -> Value {
    let container = json!({"name": "app", "image": "web:1", "imageID": "", "ready": state["running"].is_object(), "restartCount": 7, "state": state, "lastState": last});
    json!({"phase": "Running", "containerStatuses": [container]})
}

#[test]
#[ignore = "needs an API server, which `make kubernetes` installs"]
fn an_on_call_engineer_learns_why_a_deployment_is_unhealthy() {
    let cluster = Cluster::shared();
    let (shop, deployments) =
        (cluster.namespace("sick"), "/apis/apps/v1/namespaces/sick/deployments");
    let stalled = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded", "message": "web-7d9 has timed out."});
    for (name, available, conditions) in
        [("web", 0, json!([stalled])), ("slow", 1, json!([])), ("fine", 2, json!([]))]
    {
        let mut deployment = deployment(name, 2);
        deployment["status"] = json!({"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": available, "availableReplicas": available, "conditions": conditions});
        cluster.create(deployments, deployment);
    }
    let killed = json!({"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "2020-01-01T00:00:00Z"}});
    let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes: Insufficient cpu."});
    for (name, status) in [
        ("loop-1", running(json!({"waiting": {"reason": "CrashLoopBackOff"}}), killed.clone())),
        ("loop-2", running(json!({"waiting": {"reason": "CrashLoopBackOff"}}), killed.clone())),
        (
            "pull",
            running(
                json!({"waiting": {"reason": "ImagePullBackOff", "message": "not found"}}),
                json!({}),
            ),
        ),
        ("big", json!({"phase": "Pending", "conditions": [unschedulable]})),
        ("recovered", running(json!({"running": {}}), killed)),
        ("done", json!({"phase": "Succeeded"})),
    ] {
        cluster.create(&format!("{shop}/pods"), replica(name, status));
    }
    for (name, kind, time) in
        [("a", "Warning", "10"), ("b", "Normal", "12"), ("c", "Warning", "11")]
    {
        let about = json!({"kind": "Pod", "name": "loop-1", "namespace": "sick"});
        let event = json!({"metadata": {"name": name}, "involvedObject": about, "type": kind, "reason": name, "lastTimestamp": format!("2026-01-01T{time}:00:00Z")});
        cluster.create(&format!("{shop}/events"), event);
    }

    // As a new user does it, with the shipped persona.
    let (mut window, home) = window(&cluster, "");
    home.configure("");
    window
        .call("k8s_namespace_health", json!({}))
        .fails_with("does not have")
        .fails_with("devops has its module, but no cluster is named");
    window.call("persona_load", json!({"persona_name": "devops"})).ok();
    window.call("k8s_namespace_health", json!({})).fails_with("toolbay cluster add");
    assert!(home.run(&["cluster", "add", "stage", "--context", "admin"]).status.success());
    assert!(window.has_tool("k8s_namespace_health") && !window.has_tool("kubectl_delete"));
    window
        .call("kubectl_get", json!({"resource": "secrets"}))
        .fails_with("Secrets are not granted");

    let health = window.data("k8s_namespace_health", json!({"namespace": "sick"}));
    assert_eq!(
        column(&health["problems"], "reason"),
        [
            "CrashLoopBackOff",
            "Unschedulable",
            "ImagePullBackOff",
            "RolloutFailed",
            "RolloutIncomplete"
        ]
    );
    assert_eq!(
        (&health["healthy"], &health["problems"][0]["objects"]),
        (&json!(false), &json!(["pod/loop-1", "pod/loop-2"]))
    );
    assert_contains(
        &health["summary"],
        "CrashLoopBackOff of deployment/web. The container app has restarted 7 times. It last ended with OOMKilled, exit code 137",
    );
    assert_contains(&health["problems"][1]["detail"], "Insufficient cpu");
    assert_eq!(column(&health["warnings"], "reason"), ["c", "a"]);

    let triage = window.data(
        "skill_run",
        json!({"skill_name": "triage_namespace", "inputs": {"namespace": "sick"}}),
    );
    assert_contains(&triage["outputs"]["report"], "CrashLoopBackOff in pod/loop-1, pod/loop-2");
    assert_eq!(
        (&triage["steps"][3]["tool"], &triage["warnings"]),
        (&json!("kubectl_logs"), &Value::Null)
    );

    let described =
        window.data("kubectl_describe", json!({"resource": "deploy/web", "namespace": "sick"}));
    assert_eq!(
        (described["problems"].as_array().unwrap().len(), &described["pods"][0]),
        (4, &json!("big"))
    );
    let described =
        window.data("kubectl_describe_pod", json!({"pod_name": "loop-1", "namespace": "sick"}));
    assert_eq!(column(&described["events"], "reason"), ["b", "c", "a"]);
    let events = window.data(
        "kubectl_get_events",
        json!({"namespace": "sick", "warnings_only": true, "limit": 1}),
    );
    assert_eq!(
        (column(&events["events"], "reason"), &events["notes"][0]),
        (vec!["c".into()], &json!("These are the first 1 of 2 events."))
    );

    for (name, state, both_say) in [
        ("web", "failed", "exceeded its progress deadline"),
        ("slow", "in_progress", "1 of 2"),
        ("fine", "complete", "successfully rolled out"),
    ] {
        let rollout = window
            .data("kubectl_rollout_status", json!({"deployment_name": name, "namespace": "sick"}));
        assert_eq!(rollout["state"], state);
        assert_contains(&rollout["message"], both_say);
        assert_contains(
            cluster.kubectl(&format!("rollout status deploy/{name} -n sick --watch=false")),
            both_say,
        );
    }
    assert_eq!(
        window.data("k8s_namespace_health", json!({"namespace": "kube-public"}))["healthy"],
        true
    );
    window
        .call("k8s_namespace_health", json!({"namespace": "sikc"}))
        .fails_with("has no namespace sikc");
}
