//! MCP towards a server, in both protocol families.

mod connection;
mod inbound;
mod lines;
mod tap;

pub(crate) use self::connection::Connection;
pub(crate) use self::inbound::{CallLink, Inbound, ServerQuestion};
pub(crate) use self::lines::LineTransport;
