//! What each server offers, as it is stored, pinned and listed.

mod definitions;
mod module;
mod names;
mod offer;
mod registry;

pub use self::definitions::{Changes, ToolChange};
pub(crate) use self::module::ServerModule;
pub(crate) use self::offer::{Offer, ResourceDefinition, ToolDefinition};
pub(crate) use self::registry::{ObservedOffer, Registry};
