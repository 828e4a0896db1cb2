//! The file system that a confined server sees.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use toolbay_git::Protected;
use toolbay_os::{Confinement, Confiner, Mount, is_under_any, seatbelt, short_folder};
use toolbay_policy::{is_data_file, paths};

use super::guard::Guard;
use super::installation::Installation;
use super::network::Network;
use super::own_folders::{MOUNT_POINT, OwnFolders};
use super::walk::{Mounts, Reason, TooLarge, Walk};

/// Installed software. Of `/etc`, only what programs need in order to run.
const LINUX_SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store \
    /opt/google/chrome /opt/microsoft/msedge \
    /sys/devices/system/cpu /var/cache/fontconfig /var/lib/ca-certificates \
    /dev/null /dev/zero /dev/full /dev/random /dev/urandom \
    /etc/alternatives /etc/ld.so.cache /etc/passwd /etc/group /etc/localtime /etc/timezone \
    /etc/os-release /etc/mime.types /etc/services /etc/protocols /etc/fonts /etc/ssl/certs \
    /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies \
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf \
    /etc/chromium /etc/chromium.d";

/// Not all of `/System`, which has a second path to the user's files.
const MACOS_SYSTEM: &str = "/usr /bin /sbin /etc /var /tmp /nix/store \
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes \
    /Library/Apple /Library/Developer /Library/Frameworks /Library/Java \
    /Applications/Xcode.app/Contents /opt/homebrew/etc/openssl@3/openssl.cnf \
    /private/etc/ssl/cert.pem /private/etc/ssl/openssl.cnf /private/etc/localtime /private/etc/hosts \
    /private/etc/passwd /private/etc/group /private/etc/services /private/etc/protocols \
    /private/var/db/timezone /private/var/select";

/// All of it blocks.
pub(super) struct View<'a> {
    confiner: Confiner,
    guard: &'a Guard,
    mounts: Mounts,
    /// The folders that may hold something to hide.
    to_walk: Vec<(PathBuf, Reason)>,
}

impl<'a> View<'a> {
    /// The system and the server's program.
    pub fn new(confiner: Confiner, guard: &'a Guard, installation: &Installation) -> Self {
        let mut view = Self { confiner, guard, mounts: Mounts::new(), to_walk: Vec::new() };
        let system = match confiner {
            Confiner::Namespaces => LINUX_SYSTEM,
            Confiner::Seatbelt => MACOS_SYSTEM,
        };
        system.split_whitespace().for_each(|path| view.add_as_it_is(path.as_ref()));
        // Debian has a folder for each version.
        for entry in fs::read_dir("/etc").into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(b"java") {
                view.add_as_it_is(&entry.path());
            }
        }
        let (workspace, own_files) = (guard.rights().workspace(), guard.rights().own_files());
        for (path, target) in &installation.links {
            view.mounts.insert(path.clone(), Mount::Link(target.into()));
        }
        let program = installation.installed.iter().chain(&installation.projects);
        for path in program.filter(|path| !is_under_any(path, &own_files.hidden)) {
            view.mounts.insert(path.clone(), Mount::ReadOnly);
            if installation.projects.contains(path)
                || workspace.is_some_and(|root| path.starts_with(root))
            {
                view.to_walk.push((path.clone(), Reason::Program));
            }
        }
        // As in a container, whose workspace is `/usr/src/app`.
        let home = std::env::home_dir().map(|home| paths::resolve(&home));
        let pinned = guard.rights().policy().pinned_folders().map(PathBuf::as_path);
        for own in home.as_deref().into_iter().chain(workspace).chain(pinned) {
            if !view.mounts.contains_key(own) {
                view.hide(own);
            }
        }
        view
    }

    /// Adds a file that one of its variables names, if there is one.
    pub fn add_as_it_is(&mut self, path: &Path) {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
        let path = paths::resolve(folder).join(name);
        match path.read_link() {
            Ok(target) => drop(self.mounts.insert(path, Mount::Link(target.into()))),
            Err(_) => self.mounts.extend(path.exists().then_some((path, Mount::ReadOnly))),
        }
    }

    /// Adds the granted folders, and makes those for writing that are missing.
    pub fn add_grant(&mut self) {
        let folders = self.guard.rights().folders();
        for folder in &folders.read {
            let is_in = |granted: &[PathBuf]| granted.iter().any(|outer| folder.starts_with(outer));
            let is_writable = is_in(&folders.write);
            // In a workspace, a link grants nothing.
            if folder.ancestors().any(Path::is_symlink) {
                continue;
            }
            if folders.write.contains(folder) && !folder.exists() {
                self.create(folder);
            }
            if !folder.exists()
                || self.to_walk.iter().any(|(top, why)| top == folder && *why != Reason::Program)
            {
                continue;
            }
            // The grant decides on the parts of the program that lie in it and in the workspace.
            for (part, _) in self
                .to_walk
                .extract_if(.., |(part, why)| *why == Reason::Program && part.starts_with(folder))
            {
                self.mounts.remove(&part);
            }
            self.mounts.retain(|path, mount| {
                !(path.starts_with(folder) && matches!(mount, Mount::Link(_) | Mount::Hidden))
            });
            let (mount, reason) = match is_writable {
                true => (Mount::Writable, Reason::Write),
                false => (Mount::ReadOnly, Reason::Read),
            };
            self.mounts.insert(folder.clone(), mount);
            self.to_walk.push((folder.clone(), reason));
        }
    }

    /// Only what exists can be mounted. If this fails, the server finds nothing there.
    fn create(&self, path: &Path) {
        let is_folder = path.extension().is_none();
        // DuckDB takes an empty file for a damaged one.
        let may_be_empty = is_data_file(path) && path.extension() != Some("duckdb".as_ref());
        if (is_folder || may_be_empty) && self.guard.check_write(path, is_folder).is_ok() {
            let _ = match is_folder {
                true => fs::create_dir_all(path),
                false => fs::File::create_new(path).map(drop),
            };
        }
    }

    pub fn finish(mut self, own: &OwnFolders, network: &Network) -> Result<Confinement, TooLarge> {
        self.mounts.extend(own.mounts.clone());
        match self.confiner {
            Confiner::Namespaces => self.add_private_system_files(network),
            // On Intel Macs, Homebrew keeps the user's databases there.
            Confiner::Seatbelt => self.hide("/usr/local/var".as_ref()),
        }
        let own_files = &self.guard.rights().own_files().hidden;
        for hidden in own_files.iter().chain([&short_folder()]) {
            self.hide(&paths::resolve(hidden));
        }
        self.guard_configuration();
        self.to_walk.retain(|(top, _)| self.mounts.get(top) != Some(&Mount::Hidden));
        let mut walk = Walk::new(self.guard, &mut self.mounts);
        self.to_walk.iter().try_for_each(|(top, reason)| walk.mask(top, *reason))?;

        let (free_folders, seatbelt) = match self.confiner {
            Confiner::Namespaces => (self.free_folders(), seatbelt::Rules::default()),
            Confiner::Seatbelt => (None, self.seatbelt_rules(network)),
        };
        let mounts = self.mounts.into_iter().map(|(path, mount)| (path.into(), mount)).collect();
        Ok(Confinement { mounts, listeners: network.addresses(), free_folders, seatbelt })
    }

    /// Seatbelt cannot ask the daemon about a new name, so it is told of all that are known now.
    fn seatbelt_rules(&self, network: &Network) -> seatbelt::Rules {
        let rights = self.guard.rights();
        let own = rights.own_files().hidden.iter().chain(&rights.own_files().frozen);
        let missing_pins = rights.policy().pinned_folders().filter(|folder| !folder.exists());
        let known = self.guard.protected.known_paths();
        let is_writable = |path: &&PathBuf| self.mount_over(path) == Some(&Mount::Writable);
        let frozen = own.chain(missing_pins).chain(&known).filter(is_writable);
        seatbelt::Rules {
            local_ports: network.local_ports(),
            frozen_paths: frozen.map(|path| path.display().to_string()).collect(),
            frozen_endings: Protected::endings(),
        }
    }

    /// Where it may make files without asking. None if it has no granted folder to ask about.
    fn free_folders(&mut self) -> Option<Vec<OsString>> {
        let has_own_tmp = self.mounts.get(Path::new("/tmp")) == Some(&Mount::Temporary);
        // The folders on the way to a mount are not its to write in.
        let in_tmp = self.mounts.keys().filter(|path| has_own_tmp && path.starts_with("/tmp"));
        let ways: Vec<PathBuf> = in_tmp.map(|path| path.iter().take(3).collect()).collect();
        for way in ways {
            self.mounts.entry(way).or_insert(Mount::Hidden);
        }
        let writable = || self.mounts.iter().filter(|(_, mount)| **mount == Mount::Writable);
        // Landlock's rule for a folder also holds in what is mounted below it.
        let is_free = |folder: &&str| {
            (*folder != "/tmp" || has_own_tmp)
                && writable().all(|(path, _)| !path.starts_with(folder))
        };
        let candidates = [MOUNT_POINT, "/dev", "/proc", "/tmp"].into_iter();
        writable().next().map(|_| candidates.filter(is_free).map(Into::into).collect())
    }

    /// What Linux makes anew for this server.
    fn add_private_system_files(&mut self, network: &Network) {
        let link = |target: &str| Mount::Link(target.into());
        let fixed = [
            ("/proc", Mount::Processes),
            ("/run", Mount::Hidden),
            ("/dev", Mount::Hidden),
            ("/dev/shm", Mount::Temporary),
            ("/dev/pts", Mount::Terminals),
            ("/dev/ptmx", link("pts/ptmx")),
            ("/dev/fd", link("/proc/self/fd")),
            ("/dev/stdin", link("fd/0")),
            ("/dev/stdout", link("fd/1")),
            ("/dev/stderr", link("fd/2")),
            ("/etc/hosts", Mount::Text(network.hosts_file())),
            ("/etc/nsswitch.conf", Mount::Text("hosts: files\n".into())),
        ];
        self.mounts.extend(fixed.map(|(path, mount)| (path.into(), mount)));
        self.mounts.entry("/tmp".into()).or_insert(Mount::Temporary);
        if self.mounts.contains_key(Path::new("/")) {
            self.mounts.insert("/sys".into(), Mount::Hidden);
        }
    }

    /// Each save replaces that file, and so takes the mount off it. The mount on its folder stays.
    fn guard_configuration(&mut self) {
        let named = self.guard.rights().policy().policy().file();
        for folder in paths::spellings(named).filter_map(|file| file.parent().map(paths::resolve)) {
            if folder.ends_with("toolbay") && !self.mounts.contains_key(&folder) {
                self.hide(&folder);
            } else if self.mount_over(&folder) == Some(&Mount::Writable) && folder.is_dir() {
                self.mounts.insert(folder.clone(), Mount::ReadOnly);
                self.to_walk.push((folder, Reason::Read));
            }
        }
    }

    /// Hides a path, if the server would see it.
    fn hide(&mut self, path: &Path) {
        if matches!(self.mount_over(path), Some(Mount::ReadOnly | Mount::Writable)) && path.exists()
        {
            self.mounts.insert(path.to_owned(), Mount::Hidden);
        }
    }

    fn mount_over(&self, path: &Path) -> Option<&Mount> {
        path.ancestors().find_map(|above| self.mounts.get(above))
    }
}
