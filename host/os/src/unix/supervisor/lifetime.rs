//! The supervisor's side: starting the program, and ending all that it leaves behind.

use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{fs, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, wait};

#[cfg(target_os = "linux")]
use super::linux::spawn_confined;
#[cfg(not(target_os = "linux"))]
use super::macos::spawn_confined;
use crate::launch::{ENDED, Launch};

/// How long the program gets after its stdin has closed, and again after `SIGTERM`.
const GRACE: Duration = Duration::from_secs(1);

enum Event {
    Exited(ExitStatus),
    HungUp,
}

/// Runs the program that stdin describes, until it ends or the other end of stdin closes. The
/// process must have no other thread.
pub fn supervise() -> io::Result<()> {
    // The program must not get the terminal of a daemon that runs in one.
    rustix::process::setsid()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let launch: Launch = serde_json::from_str(&line)?;
    let mut command = Command::new(&launch.program);
    command.args(launch.arguments).envs(launch.environment).current_dir(launch.folder);
    command.process_group(0);

    let started = match launch.confinement {
        Some(confinement) => spawn_confined(command, &confinement),
        None => {
            #[cfg(target_os = "linux")]
            rustix::process::set_child_subreaper(Some(getpid()))?;
            command.spawn()
        }
    };
    let program = Pid::from_child(&started?);
    // If the daemon is gone already, the program must still be ended.
    let _ = rustix::io::write(io::stdin(), &[0]);

    let (sender, events) = mpsc::channel();
    let of_reaper = sender.clone();
    thread::spawn(move || reap(program, &of_reaper));
    thread::spawn(move || {
        wait_for_hang_up();
        sender.send(Event::HungUp)
    });
    if let Ok(Event::Exited(status)) = events.recv() {
        let _ = writeln!(io::stderr(), "toolbay: {ENDED}, with {status}.");
    } else if events.recv_timeout(GRACE).is_err() {
        let _ = kill_process_group(program, Signal::TERM);
        let _ = events.recv_timeout(GRACE);
    }
    let _ = kill_process_group(program, Signal::KILL);
    kill_children();
    Ok(())
}

fn wait_for_hang_up() {
    // macOS stops watching once there is input to read, so there it has to be asked anew.
    let again = cfg!(target_os = "macos").then_some(Timespec { tv_sec: 0, tv_nsec: 250_000_000 });
    let input = io::stdin();
    let look = || poll(&mut [PollFd::new(&input, PollFlags::HUP)], again.as_ref());
    while retry_on_intr(look) == Ok(0) {}
}

/// Orphans become this process's children too.
fn reap(program: Pid, events: &Sender<Event>) {
    while let Ok(Some((child, status))) = retry_on_intr(|| wait(WaitOptions::empty())) {
        if child == program {
            let _ = events.send(Event::Exited(ExitStatus::from_raw(status.as_raw())));
        }
    }
}

/// Ends those that have left the process group. Each round hands this process the next generation.
fn kill_children() {
    let own = getpid().as_raw_nonzero().to_string();
    let child_in = |entry: fs::DirEntry| {
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // After the name, which may hold anything, come the state and the parent.
        let parent =
            stat.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(2)?;
        (parent == own.as_bytes()).then_some(process)
    };
    loop {
        let children = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child_in);
        if children.filter(|child| kill_process(*child, Signal::KILL).is_ok()).count() == 0 {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
}
