//! Language models: which providers a workspace has, how often they are asked, and what they
//! answered.

mod chain;
mod error;
mod gemini;
mod http;
mod models;
mod opt_outs;
mod question;
mod rate;

pub use chain::Chain;
pub use error::{ModelError, ProviderError};
pub use models::Models;
pub use question::{Answer, Question};
