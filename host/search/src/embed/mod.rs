//! Embeddings: the model, where it runs, the cache of its vectors, and making them in the background.

mod background;
mod batch;
mod cache;
mod device;
mod embedder;
mod error;
mod expiring;
mod model;
mod vector;

pub(crate) use background::{Progress, run_in_background};
pub(crate) use batch::Batch;
pub(crate) use embedder::Embedder;
pub use error::ModelError;
pub(crate) use error::SharedError;
pub(crate) use model::{Model, ModelFiles};
pub(crate) use vector::Vector;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
