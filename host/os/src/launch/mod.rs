//! What a supervisor is told, and what it asks. Paths are `OsString`s, which need not be UTF-8.

pub mod seatbelt;

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::system::System;

/// The subcommand that must call [`supervise`](crate::supervise).
pub const SUPERVISOR_COMMAND: &str = "supervise";
/// What the last line on a program's stderr starts with, after `toolbay: `.
pub(crate) const ENDED: &str = "The server has ended";

/// How a system confines a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confiner {
    /// Linux gives it a file system and a network of its own.
    Namespaces,
    /// macOS leaves it the machine's, and has rules say which paths and ports it may use.
    Seatbelt,
}

impl Confiner {
    /// This system's. The error says what to do where there is none.
    pub fn of_this_system() -> io::Result<Self> {
        match System::THIS {
            System::Linux => Ok(Self::Namespaces),
            System::MacOs => Ok(Self::Seatbelt),
            System::Windows => Err(io::Error::other(
                "toolbay cannot confine a server on Windows. To run it with all of your own \
                 authority instead, set confine = false in its table",
            )),
        }
    }
}

/// A program to run.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// Its absolute path.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// All its variables. Of two with one name, the later counts.
    pub environment: Vec<(OsString, OsString)>,
    /// Its working folder, as it sees that.
    pub folder: OsString,
    /// Without one, it has all of the user's authority.
    pub confinement: Option<Confinement>,
}

/// All that a confined program can reach.
#[derive(Default, Serialize, Deserialize)]
pub struct Confinement {
    /// Its whole file system, each folder before what lies in it. No path has a link in it.
    pub mounts: Vec<(OsString, Mount)>,
    /// Where the daemon listens on the program's loopback. Nothing else leads out of its network.
    pub listeners: Vec<SocketAddr>,
    /// If given, the only folders in which it makes and moves files by itself. Elsewhere each such
    /// [`Change`] takes the daemon's consent, because a mount cannot guard a name that has no file.
    pub free_folders: Option<Vec<OsString>>,
    /// What Seatbelt needs in place of that, and of a network of its own.
    pub seatbelt: seatbelt::Rules,
}

/// What a confined program finds at a path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mount {
    /// The real file or folder.
    ReadOnly,
    /// The same, for writing too.
    Writable,
    /// The real folder at this other path, for writing.
    WritableFrom(OsString),
    /// An empty folder, or in place of a file, one that cannot be opened. Neither can be changed.
    Hidden,
    /// An empty folder in memory, for writing.
    Temporary,
    /// A link with this target.
    Link(OsString),
    /// A file with this text.
    Text(String),
    /// Its own processes, as in `/proc`.
    Processes,
    /// Its own terminals, as in `/dev/pts`.
    Terminals,
}

/// What a confined program wants to do outside its free folders. No path has a link in it.
#[derive(Debug, Serialize, Deserialize)]
pub enum Change {
    /// Make a file, or open one in the way that would make it.
    WriteFile(OsString),
    /// Make a folder.
    MakeFolder(OsString),
    /// Move a file or a folder.
    Move {
        /// Where it is.
        from: OsString,
        /// Where it would be.
        to: OsString,
    },
}
