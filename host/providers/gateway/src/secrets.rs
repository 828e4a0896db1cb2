//! Keeping a server's secrets out of what it prints and answers.

use indexmap::IndexSet;
use parking_lot::Mutex;
use serde_json::Value;

/// Tokens rotate, and only the latest can turn up.
const MAX_KEPT: usize = 64;
/// A shorter text would also match where it is no secret.
const MIN_BYTES: usize = 6;

#[derive(Default)]
pub(crate) struct Secrets(Mutex<IndexSet<String>>);

impl Secrets {
    pub fn add(&self, secret: &str) {
        let mut known = self.0.lock();
        // A log is concealed line by line.
        for line in secret.lines().filter(|line| line.len() >= MIN_BYTES) {
            known.shift_remove(line);
            known.insert(line.to_owned());
        }
        let excess = known.len().saturating_sub(MAX_KEPT);
        known.drain(..excess);
    }

    pub fn conceal(&self, text: &mut String) {
        for secret in &*self.0.lock() {
            if text.contains(secret) {
                *text = text.replace(secret, "******");
            }
        }
    }

    pub fn conceal_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.conceal(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.conceal_in(item)),
            Value::Object(members) => members.values_mut().for_each(|item| self.conceal_in(item)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
