//! The Kubernetes tools. The host signs in and enforces the grant; this crate knows the API, and
//! makes its answers short enough for a model.

mod api;
mod apply;
mod change;
mod diagnosis;
mod events;
mod health;
mod kinds;
mod logs;
mod object;
mod results;
mod rollout;
mod table;

/// Looks into Kubernetes clusters, and changes them where that is granted.
#[toolbay_sdk::plugin(name = "k8s", needs(cluster = "read"))]
#[expect(clippy::too_many_arguments, reason = "they are a tool's named parameters")]
mod k8s {
    use toolbay_sdk::{Result, given};

    use crate::api::Api;
    use crate::change::{self, Changed};
    use crate::health::{self, Description, Health};
    use crate::object::Object;
    use crate::results::{Clusters, Events, GetResult, Kinds, RolloutStatus};
    use crate::table::{self, Query, Table};
    use crate::{apply, logs};

    /// Explains what is wrong in a Kubernetes namespace: crash loops, pending pods, failed rollouts and
    /// warning events, each with a next step.
    #[tool(read_only, everyday, examples = ["why is the deployment unhealthy?", "is anything broken in staging?", "the service is down, what is wrong in the cluster?"])]
    fn k8s_namespace_health(
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
    ) -> Result<Health> {
        let api = Api::of(environment)?;
        health::of_namespace(&api, api.namespace(namespace)?)
    }

    /// Lists the Kubernetes clusters that can be given as environment, and the namespaces that are granted in each.
    #[tool(read_only, everyday, examples = ["which clusters can I reach?", "list the environments", "which namespaces may I look at?"])]
    fn k8s_clusters() -> Result<Clusters> {
        Ok(Clusters::granted())
    }

    /// Lists Kubernetes resources of any kind, custom ones too, or with a name, returns one in full.
    #[tool(read_only, everyday, examples = ["list the deployments and services", "show the YAML of this configmap", "which nodes or namespaces are there?"])]
    fn kubectl_get(
        /// Such as "deployments", "svc" or "widgets.example.com".
        resource: String,
        name: Option<String>,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
        /// Labels, such as "app=web".
        selector: Option<String>,
        /// Fields, such as "status.phase=Pending".
        field_selector: Option<String>,
        /// More columns.
        #[default(false)]
        wide: bool,
        #[default(false)] all_namespaces: bool,
        /// Up to 500.
        #[default(100)]
        limit: u32,
        /// The next_page of an earlier result.
        page: Option<String>,
    ) -> Result<GetResult> {
        let name = given(name);
        if name.is_some() || resource.contains('/') {
            if all_namespaces {
                return Err("A name is looked up in one namespace. Give that, or field_selector \"metadata.name=NAME\" in place of the name.".into());
            }
            return GetResult::one(&Object::of_resource(&resource, name, namespace, environment)?);
        }
        let api = Api::of(environment)?;
        let query =
            Query { namespace, all_namespaces, selector, field_selector, wide, limit, page };
        table::list(&api, &api.kind(&resource)?, query).map(GetResult::List)
    }

    /// Lists Kubernetes pods with their readiness, status, restarts and age.
    #[tool(read_only, everyday, examples = ["which pods are running?", "are any pods crashing or restarting?", "show the pods of the web app"])]
    fn kubectl_get_pods(
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
        /// Labels, such as "app=web".
        selector: Option<String>,
        #[default(false)] all_namespaces: bool,
        /// Up to 500.
        #[default(100)]
        limit: u32,
        /// The next_page of an earlier result.
        page: Option<String>,
    ) -> Result<Table> {
        let api = Api::of(environment)?;
        let query = Query {
            namespace,
            all_namespaces,
            selector,
            field_selector: None,
            wide: false,
            limit,
            page,
        };
        table::list(&api, &api.kind("pods")?, query)
    }

    /// Lists a Kubernetes namespace's events, the newest first.
    #[tool(read_only, everyday, examples = ["what happened in the cluster recently?", "show the warning events", "why was the pod evicted?"])]
    fn kubectl_get_events(
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
        /// Only those of the object of this name.
        name: Option<String>,
        #[default(false)] warnings_only: bool,
        /// Up to 300.
        #[default(50)]
        limit: u32,
        /// A result's next_skip.
        skip: Option<usize>,
    ) -> Result<Events> {
        let api = Api::of(environment)?;
        Events::of(&api, api.namespace(namespace)?, name, warnings_only, limit, skip.unwrap_or(0))
    }

    /// Describes a Kubernetes object of any kind: what is wrong with it and its pods, its events, and its spec and status.
    #[tool(read_only, everyday, examples = ["describe the deployment", "why is this statefulset not ready?", "tell me everything about that node"])]
    fn kubectl_describe(
        /// Such as "deployment".
        resource: String,
        name: Option<String>,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
    ) -> Result<Description> {
        health::describe(&Object::of_resource(&resource, name, namespace, environment)?)
    }

    /// Describes a Kubernetes pod: what is wrong with it, its events, and its spec and status.
    #[tool(read_only, examples = ["why is this pod pending?", "describe the pod", "which image and limits does the pod have?"])]
    fn kubectl_describe_pod(
        pod_name: String,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
    ) -> Result<Description> {
        health::describe(&Object::named("pods", Some(pod_name), namespace, environment)?)
    }

    /// Returns the end of the log of a Kubernetes pod's container.
    #[tool(read_only, everyday, examples = ["show the logs of the pod", "what did the container print before it crashed?", "any errors in the service's output in the last hour?"])]
    fn kubectl_logs(
        pod_name: String,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
        container: Option<String>,
        /// How many of the last lines, up to 5000.
        #[default(100)]
        tail: i64,
        /// The run before the last restart.
        #[default(false)]
        previous: bool,
        /// Such as "10m" or "2h".
        since: Option<String>,
        /// How many of the last lines to leave out.
        skip: Option<u32>,
    ) -> Result<String> {
        logs::read(
            &Object::named("pods", Some(pod_name), namespace, environment)?,
            logs::Query { container, tail, skip: skip.unwrap_or(0), previous, since },
        )
    }

    /// Says whether the rollout of a Kubernetes deployment is complete, in progress or failed. It does not wait.
    #[tool(read_only, everyday, examples = ["has the new version rolled out?", "is the deploy finished?", "how many replicas are updated?"])]
    fn kubectl_rollout_status(
        /// Or "statefulset/NAME" or "daemonset/NAME".
        deployment_name: String,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
    ) -> Result<RolloutStatus> {
        RolloutStatus::of(&Object::named(
            "deployments",
            Some(deployment_name),
            namespace,
            environment,
        )?)
    }

    /// Lists the kinds of resource that a Kubernetes cluster has, with their short names.
    #[tool(read_only, examples = ["which custom resources are installed?", "what is the short name for ingresses?", "does the cluster have cert-manager's kinds?"])]
    fn kubectl_api_resources(
        /// The cluster's name.
        environment: Option<String>,
        /// Only those with this in their name or group.
        contains: Option<String>,
    ) -> Result<Kinds> {
        Kinds::of(&Api::of(environment)?, contains)
    }

    /// Sets the number of replicas of a Kubernetes deployment.
    #[tool(destructive, needs(cluster = "write"), examples = ["scale the deployment to three", "add more replicas", "stop the app by scaling it to zero"])]
    fn kubectl_scale(
        /// Or "KIND/NAME" for another kind that scales.
        deployment_name: String,
        replicas: u32,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
    ) -> Result<Changed> {
        change::scale(
            &Object::named("deployments", Some(deployment_name), namespace, environment)?,
            replicas,
        )
    }

    /// Replaces all pods of a Kubernetes deployment, in a rolling update.
    #[tool(destructive, needs(cluster = "write"), examples = ["restart the deployment", "bounce the pods", "redeploy so that it picks up the new config"])]
    fn kubectl_rollout_restart(
        /// Or "statefulset/NAME" or "daemonset/NAME".
        deployment_name: String,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
    ) -> Result<Changed> {
        change::restart(&Object::named(
            "deployments",
            Some(deployment_name),
            namespace,
            environment,
        )?)
    }

    /// Creates or updates Kubernetes objects by server-side apply, and says which fields change.
    #[tool(destructive, needs(cluster = "write"), examples = ["apply this manifest", "deploy this YAML to the cluster", "what would this change do to the deployment?"])]
    fn kubectl_apply(
        /// YAML or JSON text, with one object or several.
        manifest: String,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
        /// Have the server check it, and change nothing.
        #[default(false)]
        dry_run: bool,
        /// Take over fields that another manager owns.
        #[default(false)]
        force: bool,
    ) -> Result<apply::Report> {
        apply::apply(
            &Api::of(environment)?,
            &manifest,
            &apply::Options { namespace, dry_run, force },
        )
    }

    /// Deletes one Kubernetes object, and what it owns.
    #[tool(destructive, needs(cluster = "write"), examples = ["delete the stuck pod", "remove this job from the cluster", "tear down that deployment"])]
    fn kubectl_delete(
        /// Such as "pod".
        resource: String,
        name: Option<String>,
        namespace: Option<String>,
        /// The cluster's name.
        environment: Option<String>,
        /// Have the server check it, and change nothing.
        #[default(false)]
        dry_run: bool,
    ) -> Result<Changed> {
        change::delete(&Object::of_resource(&resource, name, namespace, environment)?, dry_run)
    }
}
