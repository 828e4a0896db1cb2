//! What the roots of a window are called, in calls and in schemas.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use toolbay_policy::{Route, paths};

use crate::context::RequestContext;
use crate::dispatcher::root_arguments::PARAMETER;
use crate::tool::Tool;

#[derive(Debug, thiserror::Error)]
pub(super) enum RootError {
    #[error("{0:.200} is not a root of this window. It has: {1}.")]
    Unknown(String, String),
    #[error("Several roots of this window are called {0:.200}. Give one's path: {1}.")]
    Ambiguous(String, String),
    #[error("The call names two different roots. Give root once.")]
    Two,
}

/// The roots of one window at one moment, the first one first.
pub(super) struct Roots(pub Vec<RequestContext>);

impl Roots {
    /// This blocks.
    pub fn named_by_all(&self, given: &[String]) -> Result<&RequestContext, RootError> {
        let first = self.named(given[0].trim())?;
        for other in &given[1..] {
            if !std::ptr::eq(first, self.named(other.trim())?) {
                return Err(RootError::Two);
            }
        }
        Ok(first)
    }

    /// By its project or its folder's name, or else by its path. This blocks.
    fn named(&self, given: &str) -> Result<&RequestContext, RootError> {
        match &Vec::from_iter(self.0.iter().filter(|root| root.is_called(given)))[..] {
            [] => {}
            [only] => return Ok(only),
            several => {
                let paths = Vec::from_iter(several.iter().map(|root| root.workspace().name()));
                return Err(RootError::Ambiguous(given.into(), paths.join(", ")));
            }
        }
        let base = self.0[0].workspace().root().unwrap_or(Path::new("/"));
        let path = match paths::expand_argument(Path::new(given), base) {
            Ok(path) => paths::resolve(&path),
            // Only its text is compared.
            Err(_) => paths::normalize(Path::new(given)),
        };
        self.0.iter().find(|root| root.workspace().root() == Some(&path)).ok_or_else(|| {
            let labels = Vec::from_iter(self.0.iter().map(|root| self.label(root)));
            RootError::Unknown(given.into(), labels.join(", "))
        })
    }

    /// Its project, or its path if another root is called that too.
    pub fn label(&self, root: &RequestContext) -> String {
        let project = root.project();
        match self.0.iter().filter(|other| other.is_called(&project)).count() {
            1 => project,
            _ => root.workspace().name(),
        }
    }

    pub fn permitting(&self, tool: &Tool) -> Vec<String> {
        let roots = self.0.iter().filter(|root| root.policy.allows(tool.action(), Route::Direct));
        roots.map(|root| self.label(root)).collect()
    }

    pub fn with_parameter(&self, tool: &Tool) -> Arc<Tool> {
        let (permitting, first) = (self.permitting(tool), self.label(&self.0[0]));
        let default = if permitting.contains(&first) { " The first is the default." } else { "" };
        let description = format!("Which root: {}.{default}", permitting.join(", "));
        let mut tool = tool.clone();
        let properties =
            Arc::make_mut(&mut tool.input_schema).entry("properties").or_insert(json!({}));
        properties[PARAMETER] = json!({ "type": "string", "description": description });
        tool.into()
    }
}
