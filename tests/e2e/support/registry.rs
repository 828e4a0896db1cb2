//! A real OCI registry on loopback.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{Home, Running, eventually, web, write};

pub struct Registry {
    pub address: String,
    pub storage: PathBuf,
    _server: Running,
}

impl Registry {
    pub fn start(home: &Home) -> Self {
        let (address, storage) =
            (format!("127.0.0.1:{}", web::free_port()), home.folder("registry"));
        let config = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: {}}}}}\nhttp: {{addr: '{address}'}}",
            storage.display()
        );
        write(storage.join("config.yml"), config);
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(storage.join("config.yml"));
        let server = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("the registry listens", || std::net::TcpStream::connect(&address).is_ok());
        Self { address, storage, _server: server }
    }

    /// Returns the reference with its digest, as `push` prints it.
    pub fn push(&self, home: &Home, component: &std::path::Path, name: &str) -> String {
        let reference = format!("{}/{name}", self.address);
        let printed = home.ok(&["plugin", "push", component.to_str().unwrap(), &reference]);
        printed.split_whitespace().last().unwrap().to_owned()
    }
}
