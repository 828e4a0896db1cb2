//! Servers on streamable HTTP.

mod login;
mod session;
mod sign_in;

pub use self::login::{Login, LoginError};
pub(crate) use self::session::connect;
pub(crate) use self::sign_in::SignIn;
