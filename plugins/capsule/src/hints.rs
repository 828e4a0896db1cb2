//! What an app's `.capsule.json` says of it. The host applies its other keys, and reports its faults.

use serde::Deserialize;

pub(crate) const FILE: &str = ".capsule.json";

#[derive(Default, Deserialize)]
pub(crate) struct Hints {
    pub purpose_hint: Option<String>,
    pub intended_role: Option<String>,
    pub important_paths: Option<Vec<String>>,
    pub entrypoints: Option<Vec<String>>,
    pub tags: Option<Vec<String>>,
}

impl Hints {
    pub fn parse(text: Option<&str>) -> Self {
        let hints: Self = text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let given =
            |text: Option<String>| text.filter(|text| !matches!(text.trim(), "" | "unknown"));
        let paths = |paths: Option<Vec<String>>| {
            let plain = |path: &String| {
                path.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned()
            };
            paths.map(|paths| paths.iter().map(plain).collect())
        };
        Self {
            purpose_hint: given(hints.purpose_hint),
            intended_role: given(hints.intended_role),
            important_paths: paths(hints.important_paths),
            entrypoints: paths(hints.entrypoints),
            ..hints
        }
    }
}
