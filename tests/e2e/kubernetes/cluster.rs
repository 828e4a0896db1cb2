//! A real API server and etcd on loopback, shared by the tests that run at the same time.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use ureq::tls::{Certificate, TlsConfig};

use crate::support::web::{Authority, free_port};
use crate::support::*;

pub const ADMIN_TOKEN: &str = "admin-t0ken";
/// No role names this user.
pub const GUEST_TOKEN: &str = "guest-t0ken";

pub struct Cluster {
    pub url: String,
    pub authority: Authority,
    agent: ureq::Agent,
    _servers: [Running; 2],
    folder: tempfile::TempDir,
}

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/kubernetes/bin").join(name)
}

impl Cluster {
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let cluster = running.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *running = Arc::downgrade(&cluster);
        cluster
    }

    fn start() -> Self {
        let (folder, authority) = (tempfile::tempdir().unwrap(), Authority::new());
        let (certificate, key) = authority.issue("server", None);
        let tokens = format!("{ADMIN_TOKEN},admin,1,system:masters\n{GUEST_TOKEN},guest,2\n");
        plant(
            folder.path(),
            &[
                ("ca", &authority.pem()),
                ("certificate", &certificate),
                ("key", &key),
                ("tokens", &tokens),
            ],
        );
        let start = |name: &str, arguments: String| {
            let log = File::create(folder.path().join(format!("{name}.log"))).unwrap();
            let mut command = Command::new(program(name));
            command
                .args(arguments.split_whitespace())
                .env_clear()
                .current_dir(&folder)
                .stdout(log.try_clone().unwrap())
                .stderr(log);
            Running(command.spawn().expect("`make kubernetes` installs it"))
        };
        let (etcd, peer, port) = (
            format!("http://127.0.0.1:{}", free_port()),
            format!("http://127.0.0.1:{}", free_port()),
            free_port(),
        );
        let store = start(
            "etcd",
            format!(
                "--unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} --listen-peer-urls={peer}
                 --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
            ),
        );
        let server = start(
            "kube-apiserver",
            format!(
                "--etcd-servers={etcd} --secure-port={port} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
                 --endpoint-reconciler-type=none --disable-admission-plugins=ServiceAccount --authorization-mode=RBAC
                 --tls-cert-file=certificate --tls-private-key-file=key --client-ca-file=ca --token-auth-file=tokens
                 --service-account-key-file=certificate --service-account-signing-key-file=key --service-account-issuer=test
                 --service-cluster-ip-range=192.0.2.0/24 --kubelet-preferred-address-types=InternalIP"
            ),
        );

        #[expect(deprecated, reason = "as in the program")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let roots = [Certificate::from_pem(authority.pem().as_bytes()).unwrap()].into();
        let agent = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(roots).build());
        let agent = agent.proxy(None).http_status_as_error(false).build().into();
        let cluster = Self {
            url: format!("https://127.0.0.1:{port}"),
            authority,
            agent,
            _servers: [server, store],
            folder,
        };
        eventually("the API server is ready", || {
            cluster.request("GET", "/readyz", &Value::Null).is_ok()
        });
        write(
            cluster.folder.path().join("admin"),
            cluster.kubeconfig(&[("admin", json!({"token": ADMIN_TOKEN}))]).to_string(),
        );
        cluster
    }

    /// With a context for each user, of that user's name.
    pub fn kubeconfig(&self, users: &[(&str, Value)]) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": users[0].0,
            "clusters": [{"name": "c", "cluster": {"server": self.url, "certificate-authority": self.folder.path().join("ca")}}],
            "users": users.iter().map(|(name, user)| json!({"name": name, "user": user})).collect::<Value>(),
            "contexts": users.iter().map(|(name, _)| json!({"name": name, "context": {"cluster": "c", "user": name}})).collect::<Value>(),
        })
    }

    fn request(&self, method: &str, path: &str, body: &Value) -> Result<String, String> {
        let kind =
            if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = request
            .header("authorization", format!("Bearer {ADMIN_TOKEN}"))
            .header("content-type", kind);
        let mut response = self
            .agent
            .run(request.body(body.to_string()).unwrap())
            .map_err(|error| error.to_string())?;
        let text = response.body_mut().read_to_string().unwrap();
        if response.status().is_success() { Ok(text) } else { Err(text) }
    }

    /// Creates an object, and sets its status as a controller or a kubelet would.
    #[track_caller]
    pub fn create(&self, collection: &str, object: Value) {
        self.request("POST", collection, &object).unwrap();
        if let Some(status) = object.get("status") {
            let path =
                format!("{collection}/{}/status", object["metadata"]["name"].as_str().unwrap());
            self.request("PATCH", &path, &json!({"status": status})).unwrap();
        }
    }

    /// Returns the path of its core resources.
    pub fn namespace(&self, name: &str) -> String {
        self.create("/api/v1/namespaces", json!({"metadata": {"name": name}}));
        format!("/api/v1/namespaces/{name}")
    }

    /// What it prints, whether it succeeds or fails.
    pub fn kubectl(&self, arguments: &str) -> String {
        let mut command = Command::new(program("kubectl"));
        command
            .env_clear()
            .env("HOME", self.folder.path())
            .env("KUBECONFIG", self.folder.path().join("admin"));
        let output = command.args(arguments.split(' ')).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}
