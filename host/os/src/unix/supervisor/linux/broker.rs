//! Making and moving files for a confined program, once the daemon has agreed.
//!
//! Landlock forbids the program to make any name outside its free folders. The broker sees the usual
//! calls first, and carries out those that are allowed on the very folder that was judged. Whatever
//! it misses or passes on meets Landlock, so a race or an unusual call gains nothing.

use std::ffi::{CStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;

use landlock::{
    AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    make_bitflags, path_beneath_rules,
};
use rustix::fs::{self as at, AtFlags, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::Errno;

use super::seccomp::{Listener, Operation, PathArgument, Reply};
use crate::launch::Change;
use crate::path_of;

/// The outer error says that the system cannot do this, and the inner that the program did not start.
pub(super) fn spawn_brokered(
    mut command: Command,
    free_folders: &[OsString],
    daemon: UnixStream,
) -> io::Result<io::Result<Child>> {
    let free_folders: Vec<PathBuf> = free_folders.iter().map(PathBuf::from).collect();
    // Both bind only the thread that asks for them, and what it starts.
    let restricted = || {
        forbid_new_names(&free_folders).map_err(io::Error::other)?;
        io::Result::Ok((Listener::install()?, command.spawn()))
    };
    let (listener, child) = thread::scope(|scope| scope.spawn(restricted).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    // The broker applies each caller's own.
    rustix::process::umask(Mode::empty());
    let mut broker = Broker { free_folders, daemon };
    thread::spawn(move || {
        loop {
            let Ok(call) = listener.next() else { continue };
            let reply = call.operation.as_ref().and_then(|wanted| broker.run(call.thread, wanted));
            listener.reply(&call, reply.unwrap_or(Reply::Continue));
        }
    });
    Ok(child)
}

fn forbid_new_names(free_folders: &[PathBuf]) -> Result<(), RulesetError> {
    let making = make_bitflags!(AccessFs::{
        MakeReg | MakeDir | MakeSym | MakeSock | MakeFifo | MakeChar | MakeBlock | Refer
    });
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(making)?
        .create()?
        .add_rules(path_beneath_rules(free_folders, making))?
        .restrict_self()?;
    Ok(())
}

struct Broker {
    free_folders: Vec<PathBuf>,
    daemon: UnixStream,
}

/// A name in an open folder.
struct Entry {
    folder: OwnedFd,
    name: OsString,
    /// With no link before the name.
    path: OsString,
}

impl Broker {
    /// None leaves the call to the kernel.
    fn run(&mut self, thread: u32, operation: &Operation) -> Option<Reply> {
        let caller = PathBuf::from(format!("/proc/{thread}"));
        let locate = |path: &PathArgument| {
            let is_free = |entry: &Entry| {
                self.free_folders.iter().any(|free| Path::new(&entry.path).starts_with(free))
            };
            Entry::locate(&caller, *path).filter(|entry| !is_free(entry))
        };
        let result = match operation {
            Operation::Create { path, flags, mode } => {
                let (entry, flags) = (locate(path)?, OFlags::from_bits_retain(*flags));
                self.create(&entry, flags, masked(*mode, &caller)?)
            }
            Operation::MakeFolder { path, mode } => {
                let entry = locate(path).filter(|entry| !entry.exists())?;
                self.make_folder(&entry, masked(*mode, &caller)?)
            }
            Operation::Rename { from, to, flags } => {
                let (from, to) = (locate(from)?, locate(to)?);
                self.rename(&from, &to, RenameFlags::from_bits_retain(*flags))
            }
        };
        Some(result.unwrap_or_else(Reply::Failed))
    }

    fn create(&mut self, entry: &Entry, flags: OFlags, mode: Mode) -> Result<Reply, Errno> {
        self.ask(&Change::WriteFile(entry.path.clone()))?;
        // With `EXCL`, no link is followed and no pipe is waited for.
        let own_flags = (flags | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC) - OFlags::PATH;
        match at::openat(&entry.folder, &entry.name, own_flags, mode) {
            Ok(file) => Ok(Reply::Opened { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) }),
            Err(Errno::EXIST) => Ok(Reply::Continue),
            Err(other) => Err(other),
        }
    }

    fn make_folder(&mut self, entry: &Entry, mode: Mode) -> Result<Reply, Errno> {
        self.ask(&Change::MakeFolder(entry.path.clone()))?;
        at::mkdirat(&entry.folder, &entry.name, mode).map(|()| Reply::Done)
    }

    fn rename(&mut self, from: &Entry, to: &Entry, flags: RenameFlags) -> Result<Reply, Errno> {
        // An exchange or a whiteout would make a second name.
        if !RenameFlags::NOREPLACE.contains(flags) {
            return Err(Errno::INVAL);
        }
        self.ask(&Change::Move { from: from.path.clone(), to: to.path.clone() })?;
        at::renameat_with(&from.folder, &from.name, &to.folder, &to.name, flags)?;
        Ok(Reply::Done)
    }

    fn ask(&mut self, change: &Change) -> Result<(), Errno> {
        let mut answer = [0];
        let mut exchange = || {
            self.daemon.write_all((serde_json::to_string(change)? + "\n").as_bytes())?;
            self.daemon.read_exact(&mut answer)
        };
        if exchange().is_ok() && answer == [1] { Ok(()) } else { Err(Errno::ACCESS) }
    }
}

impl Entry {
    /// `caller` is the calling thread's folder in `/proc`.
    fn locate(caller: &Path, argument: PathArgument) -> Option<Self> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let memory = File::open(caller.join("mem")).ok()?;
        let count = memory.read_at(&mut bytes, argument.address).ok()?;
        let named = path_of(CStr::from_bytes_until_nul(&bytes[..count]).ok()?.to_bytes());
        let (start, resolution) = match argument.folder {
            _ if named.is_absolute() => ("root".into(), ResolveFlags::IN_ROOT),
            libc::AT_FDCWD => ("cwd".into(), ResolveFlags::empty()),
            descriptor => (format!("fd/{descriptor}"), ResolveFlags::empty()),
        };
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let start = at::open(caller.join(start), flags, Mode::empty()).ok()?;
        let (way, name) = (Path::new(".").join(named.parent()?), named.file_name()?.to_owned());
        // Through `/proc/self`, a link would lead to this process's own descriptors.
        let resolution = resolution | ResolveFlags::NO_MAGICLINKS;
        let folder = at::openat2(start, way, flags, Mode::empty(), resolution).ok()?;
        let path = fs::read_link(format!("/proc/self/fd/{}", folder.as_raw_fd())).ok()?;
        // In a mount that the program has made itself, a folder has any path that it likes.
        let known =
            at::openat2(at::CWD, &path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok()?;
        let identity = |folder| at::fstat(folder).ok().map(|it| (it.st_dev, it.st_ino));
        let is_same = identity(&folder)? == identity(&known)?;
        is_same.then(|| Self { folder: known, path: path.join(&name).into(), name })
    }

    fn exists(&self) -> bool {
        at::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW).is_ok()
    }
}

/// A mode, less the caller's umask.
fn masked(mode: u32, caller: &Path) -> Option<Mode> {
    let status = fs::read(caller.join("status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let umask = status.lines().find_map(|line| line.strip_prefix("Umask:"))?;
    Some(Mode::from_raw_mode(mode & !u32::from_str_radix(umask.trim(), 8).ok()?))
}
