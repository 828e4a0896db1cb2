//! Running another program under a supervisor, which confines it and ends its whole process tree.
//!
//! The supervisor is a second process of this program. Its stdin is a socket: it reads a [`Launch`]
//! there, answers with descriptors, and leaves the socket to the program as its stdin. Once the
//! other end closes, as it also does when the daemon is killed, the supervisor ends the program.

mod descriptors;
mod lifetime;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod macos;
mod supervised;
mod trial;

pub use self::lifetime::supervise;
pub use self::supervised::{ChangeRequests, Stopper, Supervised};
pub use self::trial::try_confinement;
