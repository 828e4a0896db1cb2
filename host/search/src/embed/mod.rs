//! Embeddings: the model, the cache of its vectors, and making them in the background.

mod background;
mod cache;
mod model;
mod vector;

pub(crate) use background::{Progress, run_in_background};
pub(crate) use model::{Model, ModelFiles};
pub(crate) use vector::Vector;
