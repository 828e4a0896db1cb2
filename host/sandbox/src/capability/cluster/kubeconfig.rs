//! The user's kubeconfig. No error quotes it: it holds tokens and keys.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config;
use secrecy::ExposeSecret;
use toolbay_os::Environment;
use toolbay_policy::{paths, suggestion};

/// Why a kubeconfig cannot be used. Each message is the end of a sentence.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum KubeconfigError {
    #[error("{} cannot be read: {}.", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("{} is not a valid kubeconfig. `kubectl config view` says why.", .0.display())]
    Invalid(PathBuf),
    #[error(
        "the kubeconfig has no context {name}.{hint} `kubectl config get-contexts` lists them."
    )]
    NoContext { name: String, hint: String },
    #[error("its context {0} is incomplete: {1}.")]
    Incomplete(String, Box<config::KubeconfigError>),
    #[error(
        "its user has an auth-provider that runs a program. The user can replace that with exec, \
         as kubectl requires too."
    )]
    AuthProvider,
    #[error("{} is inside this workspace, where a checkout could change whom it trusts and what it runs. The user can move it elsewhere.", .0.display())]
    InWorkspace(PathBuf),
    #[error("the server of its context {0} has no scheme. The user can write https:// before it.")]
    NoScheme(String),
    #[error("its proxy's URL is malformed.")]
    Proxy,
}

/// Kubeconfig files, merged as `kubectl` merges them.
pub struct Kubeconfig {
    files: Vec<PathBuf>,
    merged: config::Kubeconfig,
}

impl Kubeconfig {
    /// Reads the files. Of several, those that are missing are passed over. This blocks.
    pub fn read(files: &[PathBuf]) -> Result<Self, KubeconfigError> {
        let mut merged = config::Kubeconfig::default();
        let are_all_missing = !files.iter().any(|file| file.exists());
        for file in files.iter().filter(|file| are_all_missing || file.exists()) {
            let read = config::Kubeconfig::read_from(file)
                .and_then(|next| merged.merge(without_empty_values(next)));
            merged = read.map_err(|error| match error {
                config::KubeconfigError::ReadConfig(cause, _) => {
                    KubeconfigError::Unreadable(file.clone(), cause)
                }
                _ => KubeconfigError::Invalid(file.clone()),
            })?;
        }
        Ok(Self { files: files.to_vec(), merged })
    }

    /// The context that `kubectl` uses now.
    pub fn current_context(&self) -> Option<&str> {
        self.merged.current_context.as_deref()
    }

    /// Checks that there is such a context.
    pub fn check_context(&self, name: &str) -> Result<(), KubeconfigError> {
        let names: Vec<&str> =
            self.merged.contexts.iter().map(|context| context.name.as_str()).collect();
        if names.contains(&name) {
            return Ok(());
        }
        let hint = suggestion(name, names);
        Err(KubeconfigError::NoContext { name: name.into(), hint })
    }

    /// How a window reaches the cluster of a context.
    pub(super) fn config(
        mut self,
        context: &str,
        workspace: Option<&Path>,
        environment: &Environment,
    ) -> Result<Config, KubeconfigError> {
        self.check_context(context)?;
        let named = self
            .merged
            .contexts
            .iter()
            .find(|named| named.name == context)
            .and_then(|named| named.context.as_ref());
        let cluster = self
            .merged
            .clusters
            .iter()
            .find(|cluster| named.is_some_and(|named| named.cluster == cluster.name));
        let cluster = cluster.and_then(|named| named.cluster.clone()).unwrap_or_default();
        if cluster.server.as_ref().is_some_and(|server| !server.contains("://")) {
            return Err(KubeconfigError::NoScheme(context.into()));
        }
        self.merged.current_context = Some(context.to_owned());
        let mut config = Config::try_from(self.merged)
            .map_err(|error| KubeconfigError::Incomplete(context.into(), error.into()))?;

        let user = &config.auth_info;
        // kube would run it with the daemon's environment, and no deadline.
        if user
            .auth_provider
            .as_ref()
            .is_some_and(|provider| provider.config.contains_key("cmd-path"))
        {
            return Err(KubeconfigError::AuthProvider);
        }
        let helper = user
            .exec
            .iter()
            .flat_map(|helper| helper.command.iter().chain(helper.args.iter().flatten()));
        let found =
            user.exec.as_ref().and_then(|helper| in_path(helper.command.as_deref()?, environment));
        let named_files = [
            &user.client_certificate,
            &user.client_key,
            &user.token_file,
            &cluster.certificate_authority,
        ];
        let named_files = helper.chain(named_files.into_iter().flatten()).map(Path::new);
        let files = self.files.iter().chain(&found).map(PathBuf::as_path).chain(named_files);
        if let Some(file) = workspace.and_then(|root| first_within(root, files)) {
            return Err(KubeconfigError::InWorkspace(file.into()));
        }

        // kube would take the daemon's proxy variables.
        let of_window = config
            .cluster_url
            .to_string()
            .parse()
            .ok()
            .and_then(|url| toolbay_net::proxy(environment, &url));
        let proxy = cluster.proxy_url.as_deref().or(of_window);
        let with_scheme = |url: &str| {
            if url.contains("://") { url.parse() } else { format!("http://{url}").parse() }
        };
        config.proxy_url =
            proxy.map(with_scheme).transpose().map_err(|_| KubeconfigError::Proxy)?;
        Ok(config)
    }
}

/// To `kubectl`, an empty value is the same as none.
fn without_empty_values(mut file: config::Kubeconfig) -> config::Kubeconfig {
    let (mut texts, mut files) = (vec![&mut file.current_context], Vec::new());
    for context in file.contexts.iter_mut().filter_map(|named| named.context.as_mut()) {
        texts.extend([&mut context.namespace, &mut context.user]);
    }
    for cluster in file.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        files.push(&mut cluster.certificate_authority);
        texts.extend([
            &mut cluster.certificate_authority_data,
            &mut cluster.proxy_url,
            &mut cluster.tls_server_name,
        ]);
    }
    for user in file.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        for secret in [&mut user.client_key_data, &mut user.token, &mut user.password] {
            secret.take_if(|secret| secret.expose_secret().is_empty());
        }
        files.extend([&mut user.client_certificate, &mut user.client_key, &mut user.token_file]);
        texts.extend([&mut user.client_certificate_data, &mut user.username]);
    }
    for text in texts {
        text.take_if(|text| text.is_empty());
    }
    // kube has made these absolute, so an empty one is the kubeconfig's folder by now.
    for path in files {
        path.take_if(|path| Path::new(path).is_dir());
    }
    file
}

/// The program that a bare name means in a window, whose `PATH` may lead into its workspace.
fn in_path(program: &str, environment: &Environment) -> Option<PathBuf> {
    let folders = std::env::split_paths(toolbay_os::variable(environment, "PATH")?);
    toolbay_os::find_program(program, folders)
}

/// The home folder is no repository's, even where a window has it open.
fn first_within<'a>(
    workspace: &Path,
    mut files: impl Iterator<Item = &'a Path>,
) -> Option<&'a Path> {
    if std::env::home_dir().is_some_and(|home| paths::resolve(&home).starts_with(workspace)) {
        return None;
    }
    files.find(|file| {
        file.is_absolute() && paths::spellings(file).any(|path| path.starts_with(workspace))
    })
}
