//! Having the kernel hand this process the calls that make or move a file.
#![expect(unsafe_code, reason = "no crate without a C library has seccomp's notifications")]

use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::{io, mem};

use libc::{c_long, seccomp_data, seccomp_notif, sock_filter};

/// A path in the memory of the calling process, and the folder that it starts at.
#[derive(Clone, Copy)]
pub(super) struct PathArgument {
    pub folder: RawFd,
    pub address: u64,
}

pub(super) enum Operation {
    Create { path: PathArgument, flags: u32, mode: u32 },
    MakeFolder { path: PathArgument, mode: u32 },
    Rename { from: PathArgument, to: PathArgument, flags: u32 },
}

/// A call that waits for its [`Reply`].
pub(super) struct Call {
    id: u64,
    pub thread: u32,
    pub operation: Option<Operation>,
}

pub(super) enum Reply {
    /// The kernel carries the call out, as far as Landlock lets it.
    Continue,
    Done,
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
    Failed(rustix::io::Errno),
}

/// Each call's number, and which of its arguments must have `O_CREAT`, if any.
const CALLS: &[(c_long, Option<usize>)] = &[
    (libc::SYS_openat, Some(2)),
    (libc::SYS_mkdirat, None),
    (libc::SYS_renameat2, None),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (RENAMEAT, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Some(1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, None),
];
/// The libc crate lacks it on ARM.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

impl Operation {
    fn of(call: &seccomp_data) -> Option<Self> {
        let at = |folder: u64, address| PathArgument { folder: folder as RawFd, address };
        #[cfg(target_arch = "x86_64")]
        let here = |address| PathArgument { folder: libc::AT_FDCWD, address };
        let [a, b, c, d, e, _] = call.args;
        Some(match c_long::from(call.nr) {
            libc::SYS_openat => Self::Create { path: at(a, b), flags: c as u32, mode: d as u32 },
            libc::SYS_mkdirat => Self::MakeFolder { path: at(a, b), mode: c as u32 },
            libc::SYS_renameat2 => Self::Rename { from: at(a, b), to: at(c, d), flags: e as u32 },
            RENAMEAT => Self::Rename { from: at(a, b), to: at(c, d), flags: 0 },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => Self::Create { path: here(a), flags: b as u32, mode: c as u32 },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_creat => {
                let flags = (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u32;
                Self::Create { path: here(a), flags, mode: b as u32 }
            }
            #[cfg(target_arch = "x86_64")]
            libc::SYS_mkdir => Self::MakeFolder { path: here(a), mode: b as u32 },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => Self::Rename { from: here(a), to: here(b), flags: 0 },
            _ => return None,
        })
    }
}

/// The filter grants nothing and withholds nothing, so it need not tell architectures apart: a call
/// that it misses meets Landlock.
fn filter() -> Vec<sock_filter> {
    let step = |code: u32, k: u32, skip_if_false: u8| sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_false,
        k,
    };
    let load = |offset: usize| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0);
    let notify = step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0);
    let allow = step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0);
    let mut program = vec![load(offset_of!(seccomp_data, nr))];
    for &(number, flags) in CALLS {
        let decision = match flags {
            None => vec![notify],
            Some(position) => vec![
                load(offset_of!(seccomp_data, args) + position * size_of::<u64>()),
                step(libc::BPF_JMP | libc::BPF_JSET, libc::O_CREAT as u32, 1),
                notify,
                allow,
            ],
        };
        program.push(step(libc::BPF_JMP | libc::BPF_JEQ, number as u32, decision.len() as u8));
        program.extend(decision);
    }
    program.push(allow);
    program
}

/// Receives the calls of one thread, and of all that it starts.
pub(super) struct Listener(OwnedFd);

impl Listener {
    /// Listens to the calling thread.
    pub fn install() -> io::Result<Self> {
        let mut steps = filter();
        let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        // A signal must not restart a call that has been carried out.
        let flags =
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the call copies the program, whose steps outlive it.
        match unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        } {
            ..0 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new, and nothing else owns it.
            descriptor => Ok(Self(unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })),
        }
    }

    /// Waits for a call. It fails if the caller is interrupted first.
    pub fn next(&self) -> io::Result<Call> {
        // SAFETY: it holds only numbers, and the kernel wants them all zero.
        let mut call: seccomp_notif = unsafe { mem::zeroed() };
        self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)?;
        Ok(Call { id: call.id, thread: call.pid, operation: Operation::of(&call.data) })
    }

    pub fn reply(&self, Call { id, .. }: &Call, reply: Reply) {
        let (error, flags) = match reply {
            Reply::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Reply::Done => (0, 0),
            Reply::Failed(errno) => (-errno.raw_os_error(), 0),
            Reply::Opened { file, closes_on_exec } => {
                let mut handover = libc::seccomp_notif_addfd {
                    id: *id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
                };
                match self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut handover) {
                    Ok(()) => return,
                    Err(_) => (-libc::EMFILE, 0),
                }
            }
        };
        let mut response = libc::seccomp_notif_resp { id: *id, val: 0, error, flags };
        // It fails only if the caller has been killed.
        let _ = self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    /// `T` must be the type that the request is defined with.
    fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
        // SAFETY: each caller above passes the type of its request, so the kernel stays within it.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
