//! What a tool declares that it needs.
//!
//! A capability is one variant of [`Need`] and one module under `capability/`. Every `match` on
//! `Need` or [`Capability`] is exhaustive, so the compiler names each place that a new one must
//! touch.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::{EnumDiscriminants, EnumIter, IntoStaticStr};

use crate::http::HostPattern;
use crate::{Access, GitAccess};

/// A capability, and how much of it is needed.
#[derive(Debug, Clone, PartialEq, Eq, EnumDiscriminants)]
#[strum_discriminants(
    name(Capability),
    doc = "A kind of authority that a tool can need and a persona can grant.",
    derive(PartialOrd, Ord, EnumIter, IntoStaticStr, Deserialize),
    strum(serialize_all = "lowercase"),
    serde(field_identifier, rename_all = "lowercase")
)]
pub enum Need {
    /// Files in the granted folders.
    Files(Access),
    /// The workspace's repositories.
    Git(GitAccess),
    /// Folders of its own.
    Data(Access),
    /// The user's Kubernetes clusters.
    Cluster(Access),
    /// Requests to these hosts.
    Http(Vec<HostPattern>),
    /// The search engine.
    Search,
    /// Summaries from a language model.
    Model,
    /// Questions for the client's language model.
    Sampling,
    /// Calls of other tools.
    Tools,
    /// The tools of the MCP server that the module is.
    Server(Access),
}

/// The needs of a manifest, at most one for each capability.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Needs(BTreeMap<Capability, Need>);

impl Need {
    /// Which capability it is for.
    pub fn capability(&self) -> Capability {
        self.into()
    }

    /// Whether it is to reach every host.
    pub(crate) fn is_for_any_host(&self) -> bool {
        matches!(self, Self::Http(hosts) if hosts.iter().any(|host| host.to_string() == "*"))
    }

    /// What is left of it for a tool that is marked read-only.
    pub(crate) fn for_reading(&self) -> Self {
        match self {
            Self::Files(_) => Self::Files(Access::Read),
            Self::Git(_) => Self::Git(GitAccess::Read),
            Self::Data(_) => Self::Data(Access::Read),
            Self::Cluster(_) => Self::Cluster(Access::Read),
            Self::Server(_) => Self::Server(Access::Read),
            Self::Http(_) | Self::Search | Self::Model | Self::Sampling | Self::Tools => {
                self.clone()
            }
        }
    }

    /// Widens it to cover another need for the same capability.
    fn widen(&mut self, other: Self) {
        match (self, other) {
            (Self::Files(own), Self::Files(other))
            | (Self::Data(own), Self::Data(other))
            | (Self::Cluster(own), Self::Cluster(other))
            | (Self::Server(own), Self::Server(other)) => *own = other.max(*own),
            (Self::Git(own), Self::Git(other)) => *own = other.max(*own),
            (Self::Http(own), Self::Http(mut other)) => {
                other.retain(|host| !own.contains(host));
                own.extend(other);
            }
            (
                Self::Files(_)
                | Self::Git(_)
                | Self::Data(_)
                | Self::Cluster(_)
                | Self::Http(_)
                | Self::Search
                | Self::Model
                | Self::Sampling
                | Self::Tools
                | Self::Server(_),
                _,
            ) => {}
        }
    }

    /// Reads a capability's value in a manifest. None if the value asks for nothing.
    fn read<'de, Map: MapAccess<'de>>(
        capability: Capability,
        map: &mut Map,
    ) -> Result<Option<Self>, Map::Error> {
        Ok(match capability {
            Capability::Files => map.next_value::<Option<_>>()?.map(Self::Files),
            Capability::Git => map.next_value::<Option<_>>()?.map(Self::Git),
            Capability::Data => map.next_value::<Option<_>>()?.map(Self::Data),
            Capability::Cluster => map.next_value::<Option<_>>()?.map(Self::Cluster),
            Capability::Http => {
                Some(map.next_value::<Vec<_>>()?).filter(|hosts| !hosts.is_empty()).map(Self::Http)
            }
            Capability::Search => map.next_value::<bool>()?.then_some(Self::Search),
            Capability::Model => map.next_value::<bool>()?.then_some(Self::Model),
            Capability::Sampling => map.next_value::<bool>()?.then_some(Self::Sampling),
            Capability::Tools => map.next_value::<bool>()?.then_some(Self::Tools),
            Capability::Server => map.next_value::<Option<_>>()?.map(Self::Server),
        })
    }

    fn write<Map: SerializeMap>(&self, map: &mut Map) -> Result<(), Map::Error> {
        let key: &str = self.capability().into();
        match self {
            Self::Files(access)
            | Self::Data(access)
            | Self::Cluster(access)
            | Self::Server(access) => map.serialize_entry(key, access),
            Self::Git(access) => map.serialize_entry(key, access),
            Self::Http(hosts) => map.serialize_entry(key, hosts),
            Self::Search | Self::Model | Self::Sampling | Self::Tools => {
                map.serialize_entry(key, &true)
            }
        }
    }
}

impl Needs {
    /// The need for a capability, if there is one.
    pub fn get(&self, capability: Capability) -> Option<&Need> {
        self.0.get(&capability)
    }

    /// Whether there is a need for a capability.
    pub fn has(&self, capability: Capability) -> bool {
        self.0.contains_key(&capability)
    }

    /// The needs, in the order of [`Need`]'s variants.
    pub fn iter(&self) -> impl Iterator<Item = &Need> {
        self.0.values()
    }

    /// Whatever either needs.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).cloned().collect()
    }

    /// These needs, with `need` in place of any other for its capability.
    #[must_use]
    pub fn with(mut self, need: Need) -> Self {
        self.0.insert(need.capability(), need);
        self
    }

    /// These needs, less one capability.
    #[must_use]
    pub fn without(mut self, capability: Capability) -> Self {
        self.0.remove(&capability);
        self
    }
}

impl FromIterator<Need> for Needs {
    fn from_iter<All: IntoIterator<Item = Need>>(all: All) -> Self {
        let mut needs = BTreeMap::<Capability, Need>::new();
        for need in all {
            match needs.get_mut(&need.capability()) {
                Some(known) => known.widen(need),
                None => _ = needs.insert(need.capability(), need),
            }
        }
        Self(needs)
    }
}

impl Serialize for Needs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        self.iter().try_for_each(|need| need.write(&mut map))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Needs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(NeedsVisitor)
    }
}

struct NeedsVisitor;

impl<'de> Visitor<'de> for NeedsVisitor {
    type Value = Needs;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object of needs")
    }

    fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> Result<Needs, Map::Error> {
        let mut needs = Vec::new();
        while let Some(capability) = map.next_key()? {
            needs.extend(Need::read(capability, &mut map)?);
        }
        Ok(needs.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn every_capability_is_read_and_written_as_manifests_spell_it() {
        let all = json!({
            "files": "write", "git": "remote", "data": "read", "cluster": "read",
            "http": ["a.example"], "search": true, "model": true, "sampling": true, "tools": true,
            "server": "write",
        });
        let needs: Needs = serde_json::from_value(all.clone()).unwrap();
        assert!(Capability::iter().all(|capability| needs.has(capability)));
        assert_eq!(json!(needs), all);

        let nothing = json!({ "files": null, "http": [], "search": false });
        assert_eq!(serde_json::from_value::<Needs>(nothing).unwrap(), Needs::default());
    }

    #[test]
    fn a_union_has_the_higher_level_and_each_host_once() {
        let parse = |needs| serde_json::from_value::<Needs>(needs).unwrap();
        let plugin = parse(json!({ "git": "write", "http": ["a.example"] }));
        let tool =
            parse(json!({ "git": "read", "http": ["b.example", "a.example"], "model": true }));
        assert_eq!(
            json!(plugin.union(&tool)),
            json!({ "git": "write", "http": ["a.example", "b.example"], "model": true })
        );
    }
}
