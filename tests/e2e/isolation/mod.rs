//! No workspace can stop, starve or get around the limits of another.

mod bookkeeping;
mod clients;
mod fairness;
mod large_changes;
mod parsers;
mod pins;
mod reads;
