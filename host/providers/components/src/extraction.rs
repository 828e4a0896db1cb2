//! Having a plugin read one document, in an instance of its own.

use std::path::PathBuf;
use std::sync::Arc;

use toolbay_dispatch::{Allowed, Failure, Gate, RequestContext, Resolved, Work};
use toolbay_policy::{Confirmed, PluginSettings, Rights};
use toolbay_sandbox::{CallError, Extracted, Queue, Slot};
use toolbay_search::{Header, Section};

use crate::call::bare_call;
use crate::failure::revocation;
use crate::module::PluginModule;

const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_SECTIONS: usize = 10_000;
/// Of a label, a warning or a failure.
const MAX_REMARK_BYTES: usize = 500;

/// It may go on after the call that asked for it, but only while that call's rules hold.
pub(crate) struct Extraction<'a> {
    pub gate: &'a Gate,
    /// The context and the rights of the call that asked.
    pub context: &'a RequestContext,
    pub rights: &'a Rights,
    pub module: &'a Arc<PluginModule>,
    pub path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("The persona or the configuration has changed.")]
struct RulesChanged;

impl Work for Extraction<'_> {
    type Target = PluginModule;
    type Reservation = Slot;
    type Output = (Header, Vec<Section>);

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<PluginModule>>, Failure> {
        if !context.has_same_rules(self.context) {
            return Err(Failure::error(RulesChanged));
        }
        let (action, route) = (self.rights.action().clone(), self.rights.route());
        Ok(Some(Resolved { target: self.module.clone(), action, route }))
    }

    fn confirmed(&self) -> Confirmed {
        self.rights.confirmed()
    }

    async fn wait(
        &mut self,
        context: &RequestContext,
        module: &Arc<PluginModule>,
    ) -> Result<Slot, Failure> {
        module.reserve(context, Queue::Extraction).await
    }

    async fn run(self, allowed: Allowed<Self>) -> Result<Self::Output, Failure> {
        let Allowed { context, target: module, reservation: slot, permit } = allowed;
        // A bare call, because an extractor that searched would wait for itself.
        let call = bare_call(
            self.gate,
            &context,
            &module.name,
            permit.redeem().with_scope_of(self.rights),
        );
        let limits = limits(&call.settings);
        let reason = match slot.extract(call, &self.path.to_string_lossy()).await {
            Ok(extracted) => return Ok(bounded(self.path, extracted)),
            Err(CallError::Revoked(refusal)) => return Err(revocation(refusal)),
            Err(CallError::Failed(message) | CallError::Denied(message)) => short(message),
            Err(CallError::Crashed(_)) => {
                "it crashed the parser, and may be damaged. Save it again.".into()
            }
            Err(stopped) => format!(
                "the parser was stopped: {stopped}. The limits are under [plugins.{}].",
                module.name
            ),
        };
        Ok((Header::new(self.path, None, Some((reason, limits))), Vec::new()))
    }
}

/// The limits that a failure is stored with. Under others, the document is tried again.
pub(crate) fn limits(settings: &PluginSettings) -> String {
    format!("{} ms, {} MiB", settings.timeout.as_millis(), settings.memory_mb)
}

fn bounded(path: PathBuf, Extracted { sections, warning }: Extracted) -> (Header, Vec<Section>) {
    let bytes: usize = sections.iter().map(|section| section.text.len()).sum();
    let is_cut = bytes > MAX_TEXT_BYTES || sections.len() > MAX_SECTIONS;
    let mut room = MAX_TEXT_BYTES;
    let sections = sections.into_iter().take(MAX_SECTIONS).map(|mut section| {
        section.text.truncate(section.text.floor_char_boundary(room));
        room -= section.text.len();
        Section { label: section.label.map(short), text: section.text }
    });
    let cut = is_cut.then(|| {
        format!("only the first 16 MiB of text, in {MAX_SECTIONS} parts at most, are kept.")
    });
    (Header::new(path, cut.or(warning.map(short)), None), sections.collect())
}

fn short(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_REMARK_BYTES));
    text
}
