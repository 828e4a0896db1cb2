//! Entering new namespaces, and giving up the privileges that come with them.
#![expect(unsafe_code, reason = "std has none of these calls")]

use std::os::fd::AsRawFd;
use std::{fs, io, process, ptr};

use rustix::io::retry_on_intr;
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{self as own, DumpableBehavior, Pid, Signal, WaitOptions};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets, UnshareFlags};

/// Returns in the first process of the new namespaces. The calling process only waits for that one.
/// It must have no other thread.
pub(super) fn enter() -> io::Result<()> {
    let (user, group) = (own::geteuid().as_raw(), own::getegid().as_raw());
    close_inherited_descriptors()?;
    let namespaces = UnshareFlags::NEWUSER
        | UnshareFlags::NEWNS
        | UnshareFlags::NEWPID
        | UnshareFlags::NEWNET
        | UnshareFlags::NEWIPC
        | UnshareFlags::NEWUTS;
    // SAFETY: only unsharing the table of descriptors could be unsound.
    unsafe { thread::unshare_unsafe(namespaces) }?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;

    // SAFETY: no other thread exists, so none can have left a lock held.
    let forked = unsafe { libc::fork() };
    if forked < 0 {
        return Err(io::Error::last_os_error());
    }
    if let Some(first) = Pid::from_raw(forked) {
        retry_on_intr(|| own::waitpid(Some(first), WaitOptions::empty()))?;
        process::exit(0);
    }
    own::set_parent_process_death_signal(Some(Signal::KILL))?;
    // The session's keyring is in no namespace. The call fails only where there are no keyrings.
    // SAFETY: a null name asks for a new keyring.
    unsafe {
        libc::syscall(libc::SYS_keyctl, libc::KEYCTL_JOIN_SESSION_KEYRING, ptr::null::<u8>())
    };
    start_loopback()
}

/// A folder or a socket that the IDE has left open would lead out of the namespaces.
fn close_inherited_descriptors() -> io::Result<()> {
    // SAFETY: with this flag, nothing is closed before the next `exec`.
    match unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn start_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    let mut name = [0; libc::IFNAMSIZ];
    name[..2].copy_from_slice(&[b'l' as libc::c_char, b'o' as libc::c_char]);
    let flags = libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as libc::c_short };
    let request = libc::ifreq { ifr_name: name, ifr_ifru: flags };
    // SAFETY: the call reads the name and the flags of the request, which outlives it.
    match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// For good, even for root. The process must have no other thread, which would keep its own.
pub(super) fn drop_privileges() -> io::Result<()> {
    let no_root = CapabilitiesSecureBits::NO_ROOT | CapabilitiesSecureBits::NO_ROOT_LOCKED;
    thread::set_capabilities_secure_bits(no_root)?;
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    thread::set_capabilities(None, sets)?;
    thread::set_no_new_privs(true)?;
    // The program runs as the same user, and must not trace this process or take its descriptors.
    Ok(own::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
