//! Building a confined program's file system.
//!
//! A workspace can change meanwhile, so no link is followed, and mounts are made on descriptors.

use std::ffi::{CStr, OsStr, OsString};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::mount::{
    FsMountFlags, FsOpenFlags, MountAttrFlags, MountFlags, MountPropagationFlags, MoveMountFlags,
    OpenTreeFlags, UnmountFlags, fsconfig_create, fsconfig_set_string, fsmount, fsopen, mount,
    mount_change, move_mount, open_tree, unmount,
};
use rustix::process::pivot_root;

use crate::launch::Mount;

/// While the new root is built, the real one is here.
const OLD: &str = "/old";
const NEW: &str = "/new";
/// What stands in for a hidden file.
const BLANK: &str = "/blank";
/// These go by the user alone, so root could change the whole machine through them.
const KERNEL_SETTINGS: [&str; 6] = ["acpi", "bus", "fs", "irq", "sys", "sysrq-trigger"];

/// Leaves this process with nothing but these mounts.
pub(super) fn replace_root(mounts: &[(OsString, Mount)]) -> io::Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    // Any folder would do. The pivot uncovers it again.
    mount("tmpfs", "/tmp", "tmpfs", MountFlags::empty(), None::<&CStr>)?;
    env::set_current_dir("/tmp")?;
    fs::create_dir("old")?;
    fs::create_dir("new")?;
    pivot_root(".", "old")?;
    fs::File::options().create_new(true).write(true).mode(0o0).open(BLANK)?;

    let mut builder = Builder::default();
    builder.add(Path::new("/"), &Mount::Hidden)?;
    for (path, mount) in mounts {
        match builder.add(Path::new(path), mount) {
            // It has been deleted since it was seen.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            added => {
                added.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?
            }
        }
    }
    for (_, mount) in builder.open.drain(..) {
        mount.finish()?;
    }
    env::set_current_dir(NEW)?;
    pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    env::set_current_dir("/")
}

/// The mounts that the latest path lies in, the outermost first.
#[derive(Default)]
struct Builder {
    open: Vec<(PathBuf, Mounted)>,
    texts: usize,
}

enum Mounted {
    /// The user's own files, among which nothing is made.
    Real,
    Temporary,
    /// It becomes read-only once it has all its mount points.
    Scaffold(OwnedFd),
}

impl Mounted {
    fn finish(self) -> io::Result<()> {
        match self {
            Self::Scaffold(tree) => read_only(tree, 0).map(drop),
            Self::Real | Self::Temporary => Ok(()),
        }
    }
}

impl Builder {
    fn add(&mut self, path: &Path, mount: &Mount) -> io::Result<()> {
        while let Some((_, left)) = self.open.pop_if(|(outer, _)| !path.starts_with(outer)) {
            left.finish()?;
        }
        let (target, real) = (below(NEW, path), below(OLD, path));
        let may_make = !matches!(self.open.last(), Some((_, Mounted::Real)));
        if may_make {
            target.parent().map(make_folders).transpose()?;
        }
        let (tree, mounted) = match mount {
            Mount::Link(leads_to) if may_make => return symlink(leads_to, target),
            Mount::Link(_) => return Ok(()),
            Mount::ReadOnly => (read_only_copy(&real)?, Mounted::Real),
            Mount::Writable => (copy_of(&real)?, Mounted::Real),
            Mount::WritableFrom(other) => (copy_of(&below(OLD, other))?, Mounted::Real),
            Mount::Hidden if may_make || is_folder(&open(&target)?)? => {
                let tree = new_file_system("tmpfs", &[("mode", "755")])?;
                (tree.try_clone()?, Mounted::Scaffold(tree))
            }
            Mount::Hidden => (read_only_copy(BLANK.as_ref())?, Mounted::Real),
            Mount::Temporary => (new_file_system("tmpfs", &[("size", "25%")])?, Mounted::Temporary),
            Mount::Text(text) => {
                self.texts += 1;
                let file = PathBuf::from(format!("/text{}", self.texts));
                fs::write(&file, text)?;
                (read_only_copy(&file)?, Mounted::Real)
            }
            Mount::Processes => (new_file_system("proc", &[])?, Mounted::Real),
            Mount::Terminals => (new_file_system("devpts", &[("ptmxmode", "666")])?, Mounted::Real),
        };
        match may_make {
            true if is_folder(&tree)? => make_folders(&target)?,
            true => drop(fs::File::create_new(&target)?),
            false => {}
        }
        attach(&tree, &target)?;
        self.open.push((path.to_owned(), mounted));
        if *mount == Mount::Processes {
            for settings in KERNEL_SETTINGS.map(|name| target.join(name)) {
                if settings.exists() {
                    attach(&read_only_copy(&settings)?, &settings)?;
                }
            }
        }
        Ok(())
    }
}

fn below(root: &str, path: impl AsRef<OsStr>) -> PathBuf {
    Path::new(root).iter().chain(Path::new(&path).iter().skip(1)).collect()
}

/// Only the last step may be a link, and then the link itself is opened.
fn open(path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

fn make_folders(path: &Path) -> io::Result<()> {
    match open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => fs::create_dir_all(path),
        found => found.map(drop),
    }
}

fn is_folder(file: &OwnedFd) -> io::Result<bool> {
    Ok(FileType::from_raw_mode(fstat(file)?.st_mode).is_dir())
}

/// A mount of what is at a path and below it, which is attached nowhere yet.
fn copy_of(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_EMPTY_PATH
        | OpenTreeFlags::AT_RECURSIVE;
    Ok(open_tree(open(path)?, "", flags)?)
}

fn read_only_copy(path: &Path) -> io::Result<OwnedFd> {
    read_only(copy_of(path)?, libc::AT_RECURSIVE)
}

fn new_file_system(kind: &str, options: &[(&str, &str)]) -> io::Result<OwnedFd> {
    let context = fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    options.iter().try_for_each(|(key, value)| fsconfig_set_string(&context, *key, *value))?;
    fsconfig_create(&context)?;
    Ok(fsmount(context, FsMountFlags::FSMOUNT_CLOEXEC, MountAttrFlags::MOUNT_ATTR_NOSUID)?)
}

fn attach(tree: &OwnedFd, target: &Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(move_mount(tree, "", open(target)?, "", flags)?)
}

#[expect(unsafe_code, reason = "rustix has no mount_setattr")]
fn read_only(tree: OwnedFd, flags: libc::c_int) -> io::Result<OwnedFd> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (descriptor, flags) = (tree.as_raw_fd(), flags | libc::AT_EMPTY_PATH);
    // SAFETY: the call only reads the empty path and so many bytes of `change`.
    let result = unsafe {
        let size = size_of_val(&change);
        libc::syscall(libc::SYS_mount_setattr, descriptor, c"".as_ptr(), flags, &change, size)
    };
    if result == 0 { Ok(tree) } else { Err(io::Error::last_os_error()) }
}
