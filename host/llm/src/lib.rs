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

pub use chain::{Chain, SWITCH_VARIABLES};
pub use error::{ModelError, ProviderError};
pub use models::Models;
pub use question::{Answer, Question};

/// The variables of a window that hold a provider's key or its address.
pub const KEY_VARIABLES: [&str; 5] = [
    "GOOGLE_API_KEY",
    "GEMINI_API_KEY",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "WORKSPACE_MCP_AI_AUTH",
];
/// The variables with which a window switches AI off.
pub const OPT_OUT_VARIABLES: [&str; 2] = ["WORKSPACE_MCP_AI", "WORKSPACE_MCP_AI_DISABLE"];
