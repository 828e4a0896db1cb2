//! The git tools, with the git CLI as the judge of what is right.

mod agreement;
mod confinement;
mod reads;
mod writes;
