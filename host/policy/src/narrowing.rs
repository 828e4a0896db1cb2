//! The rule for a file below a policy: it can narrow what that sets, and never widen it.

use std::fmt::Display;

/// The keys and entries of one table that would widen a policy.
#[derive(Debug, Default)]
pub(crate) struct RejectedKeys(pub Vec<String>);

impl RejectedKeys {
    pub fn add(&mut self, what: impl Into<String>) {
        self.0.push(what.into());
    }

    /// Takes over those of an inner table.
    pub fn add_below(&mut self, table: &str, inner: Self) {
        self.0.extend(inner.0.into_iter().map(|what| format!("{table}.{what}")));
    }

    /// For a value that cannot be changed.
    pub fn reject_if_changed<T: PartialEq>(
        &mut self,
        key: &str,
        wanted: Option<T>,
        set: &Option<T>,
    ) {
        if wanted.is_some() && wanted != *set {
            self.add(key);
        }
    }

    /// For a value that can only be lowered.
    pub fn lower_or_reject<T: Ord>(&mut self, key: &str, value: &mut T, wanted: Option<T>) {
        match wanted {
            Some(wanted) if wanted > *value => self.add(key),
            Some(wanted) => *value = wanted,
            None => {}
        }
    }

    /// The entries of a list that the policy covers. None if the whole key is rejected, because it
    /// has only others.
    pub fn keep_covered<T>(
        &mut self,
        key: &str,
        wanted: Option<Vec<T>>,
        is_covered: impl Fn(&T) -> bool,
        name: impl Fn(&T) -> String,
    ) -> Option<Vec<T>> {
        let (kept, others): (Vec<T>, Vec<T>) = wanted?.into_iter().partition(is_covered);
        others.iter().for_each(|entry| self.entry(key, name(entry)));
        (others.is_empty() || !kept.is_empty()).then_some(kept)
    }

    pub fn entry(&mut self, key: &str, entry: impl Display) {
        self.add(format!("{key} (\"{entry}\")"));
    }
}
