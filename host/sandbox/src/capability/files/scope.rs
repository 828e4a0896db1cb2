//! Which paths a call may reach.
//!
//! A path is first resolved, link by link, and judged at every step. It is then opened from the
//! granted folder's handle without following any link, so a change in between cannot redirect it.

use std::ffi::OsString;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use toolbay_git::{Protected, path_filter};
use toolbay_os::{ascend, descend, guest_bytes, guest_path};
use toolbay_policy::paths::MAX_LINKS;
use toolbay_policy::{Access, PathFilter, Rights};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use crate::capability::error::CapabilityError;

const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug)]
pub(in crate::capability) enum Error {
    /// The policy forbids it, for this reason.
    Refused(String),
    Io(io::Error),
    /// What POSIX would answer, on any system.
    Code(ErrorCode),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Error {
    /// `describe` says what an I/O error means to the capability that met it.
    pub fn or_failed<E: Into<CapabilityError>>(
        self,
        describe: impl FnOnce(io::Error) -> E,
    ) -> CapabilityError {
        match self {
            Self::Refused(reason) => CapabilityError::Denied(reason),
            Self::Io(error) => describe(error).into(),
            Self::Code(code) => describe(io::Error::other(code.name())).into(),
        }
    }
}

/// A path as a guest names it: relative to an open folder.
pub(super) struct Named {
    pub base: PathBuf,
    pub path: String,
    /// Whether a link in the last place is followed.
    pub follow: bool,
}

/// A place that the call may use. Only [`Scope::locate`] makes one.
pub(super) struct Location {
    pub path: PathBuf,
    pub parent: Dir,
    pub name: OsString,
}

pub(crate) struct Scope {
    filter: PathFilter,
    protected: Protected,
}

impl Scope {
    pub(super) fn new(rights: Arc<Rights>) -> Self {
        Self { filter: path_filter(rights), protected: Protected::default() }
    }

    pub(super) fn rights(&self) -> &Rights {
        self.filter.rights()
    }

    /// Where a name leads. No step of the way is hidden or outside the grants.
    pub(super) fn resolve(&self, named: &Named) -> Result<PathBuf, Error> {
        if named.path.len() > MAX_PATH_BYTES {
            return Err(Error::Code(ErrorCode::NameTooLong));
        }
        let mut path = named.base.clone();
        let mut remaining = steps(named.path.as_bytes());
        let mut links = 0;
        while let Some(step) = remaining.pop() {
            match &step[..] {
                b"/" => path = "/".into(),
                b".." => ascend(&mut path),
                name => descend(&mut path, name).map_err(|reason| {
                    Error::Refused(format!("{} {reason}.", String::from_utf8_lossy(name)))
                })?,
            }
            if self.is_on_the_way(&path) {
                continue;
            }
            let is_last = remaining.is_empty();
            self.judge(&path, Access::Read, !is_last)?;
            if is_last && !named.follow {
                break;
            }
            if let Some(target) = self.link_target(&path) {
                links += 1;
                if links > MAX_LINKS {
                    return Err(Error::Code(ErrorCode::Loop));
                }
                ascend(&mut path);
                remaining.extend(steps(&guest_bytes(&target)));
            }
        }
        Ok(path)
    }

    /// Judges a resolved path, and opens the folder that holds it.
    pub(super) fn locate(&self, path: PathBuf, access: Access) -> Result<Location, Error> {
        self.judge(&path, access, false)?;
        let (mut parent, relative) = self.anchor(&path)?;
        for name in relative.parent().into_iter().flatten() {
            parent = parent.open_dir_nofollow(name)?;
        }
        let name = relative.file_name().unwrap_or(".".as_ref()).to_owned();
        if parent.symlink_metadata(&name).is_ok_and(|metadata| metadata.is_dir()) {
            self.judge(&path, access, true)?;
        }
        Ok(Location { path, parent, name })
    }

    /// Decides on a resolved path without opening it.
    pub(in crate::capability) fn judge(
        &self,
        path: &Path,
        access: Access,
        is_folder: bool,
    ) -> Result<(), Error> {
        let folders = self.rights().folders();
        let granted = if access == Access::Read { &folders.read } else { &folders.write };
        if !granted.iter().any(|folder| path.starts_with(folder)) {
            let granted: Vec<String> = granted.iter().map(|folder| self.show(folder)).collect();
            let granted = if granted.is_empty() { "none".into() } else { granted.join(", ") };
            return Err(self.refusal(
                path,
                format!("is outside the folders that this tool may {access} ({granted})"),
            ));
        }
        let action = self.rights().action();
        self.filter
            .check_for(action, access, path, is_folder)
            .map_err(|hidden| self.refusal(path, hidden))?;
        if access == Access::Write {
            self.protected
                .check(self.rights(), path)
                .map_err(|reason| self.refusal(path, reason))?;
        }
        Ok(())
    }

    /// Whether a folder is outside the grants, but on the way to one or to the workspace.
    /// A guest may pass through it and learns only that it is a folder.
    pub(super) fn is_on_the_way(&self, path: &Path) -> bool {
        let granted = || self.rights().folders().read.iter().map(PathBuf::as_path);
        // On Windows, the top of a guest's tree is no folder of the host.
        !path.is_absolute()
            || !granted().any(|folder| path.starts_with(folder))
                && granted().chain(self.rights().workspace()).any(|goal| goal.starts_with(path))
    }

    pub(super) fn refusal(&self, path: &Path, reason: impl Display) -> Error {
        Error::Refused(format!("{} {reason}.", self.show(path)))
    }

    fn show(&self, path: &Path) -> String {
        match self.rights().workspace().and_then(|root| path.strip_prefix(root).ok()) {
            Some(relative) if relative.as_os_str().is_empty() => "the workspace".into(),
            relative => guest_path(relative.unwrap_or(path)),
        }
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let (anchor, relative) = self.anchor(path).ok()?;
        anchor.read_link_contents(relative).ok()
    }

    /// The outermost folder of the user's choosing that holds a path, and the path from there.
    /// For a grant inside the workspace that is the workspace, whose content is not trusted.
    fn anchor<'a>(&self, path: &'a Path) -> io::Result<(Dir, &'a Path)> {
        let granted = self.rights().folders().read.iter().map(PathBuf::as_path);
        let anchors = self.rights().workspace().into_iter().chain(granted);
        let anchor = anchors
            .filter(|anchor| path.starts_with(anchor))
            .min()
            .ok_or(io::ErrorKind::NotFound)?;
        // A grant may name one file.
        let anchor = anchor.parent().filter(|_| anchor.is_file()).unwrap_or(anchor);
        let relative = path.strip_prefix(anchor).map_err(io::Error::other)?;
        Ok((Dir::open_ambient_dir(anchor, cap_std::ambient_authority())?, relative))
    }
}

/// The root and the names of a guest's path, the first one last.
fn steps(path: &[u8]) -> Vec<Vec<u8>> {
    let names = path.rsplit(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."));
    names.chain(path.starts_with(b"/").then_some(&b"/"[..])).map(<[u8]>::to_vec).collect()
}
