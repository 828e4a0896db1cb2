//! The shape of the code, as docs/architecture.md describes it.

mod imports;
mod layers;
mod systems;
