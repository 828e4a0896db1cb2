//! What each app is for, which helps to tell the app that a query means.

use std::collections::{HashMap, HashSet};

use super::words::Words;
use crate::terms::Analyzer;

/// The terms of each app's purpose.
#[derive(Clone, Default)]
pub(crate) struct Purposes(HashMap<String, HashSet<String>>);

impl Purposes {
    pub fn set(&mut self, app: &str, purpose: &str) {
        self.0.insert(
            app.to_owned(),
            Analyzer::default().terms(purpose).iter().map(str::to_owned).collect(),
        );
    }

    /// For each app, from 0 to 1. A word that many purposes share says little.
    pub(super) fn fits(&self, apps: &[String], words: &Words) -> Vec<f32> {
        let purposes: Vec<_> = apps.iter().map(|app| self.0.get(app)).collect();
        let mut fits = vec![0.0; apps.len()];
        let written: Vec<_> = words.terms.iter().filter(|term| term.is_written).collect();
        for term in &written {
            let has_it =
                |number: &usize| purposes[*number].is_some_and(|terms| terms.contains(&term.text));
            let having: Vec<usize> = (0..apps.len()).filter(has_it).collect();
            having
                .iter()
                .for_each(|&number| fits[number] += 1.0 / (having.len() * written.len()) as f32);
        }
        fits
    }
}
