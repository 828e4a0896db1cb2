//! Having a plugin read one document, in an instance of its own.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use toolbay_dispatch::{Allowed, Failure, Gate, RequestContext, Resolved, Work};
use toolbay_policy::{PluginSettings, Rights};
use toolbay_sandbox::{Call, CallError, Extracted, Parts, Queue, Slot, search};
use toolbay_search::{Header, Section};

use crate::call::bare_call;
use crate::failure::revocation;
use crate::module::PluginModule;

const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_SECTIONS: usize = 10_000;
/// Of a label, a warning or a failure.
const MAX_REMARK_BYTES: usize = 500;
/// A document whose runs have taken so many times the plugin's timeout gets one last run.
const MAX_TIMEOUTS: u32 = 3;

/// It may go on after the call that asked for it, but only while that call's rules hold.
#[derive(Clone, Copy)]
pub(crate) struct Extraction<'a> {
    pub gate: &'a Gate,
    /// The context and the rights of the call that asked.
    pub context: &'a RequestContext,
    pub rights: &'a Rights,
    pub module: &'a Arc<PluginModule>,
    pub path: &'a Path,
}

/// One instance's try at it.
struct Run<'a> {
    extraction: Extraction<'a>,
    parts: Arc<Parts>,
}

impl Extraction<'_> {
    /// Runs the extractor until it answers, or another run could get no further.
    pub async fn complete(self) -> Result<(Header, Vec<Section>), Failure> {
        let settings = self.context.config().plugin(&self.module.name);
        let (parts, started) = (Arc::new(Parts::default()), Instant::now());
        let mut last_stop = None;
        let outcome = loop {
            let run = Run { extraction: self, parts: parts.clone() };
            let stop = match self.gate.run(&self.context.window, run).await? {
                Ok(extracted) => break Ok(extracted),
                Err(CallError::Revoked(refusal)) => return Err(revocation(refusal)),
                Err(CallError::Failed(why) | CallError::Denied(why)) => break Err(short(why)),
                Err(stop) => self.describe(&stop),
            };
            if !parts.prepare_retry(started.elapsed() < settings.timeout * MAX_TIMEOUTS) {
                break Err(stop);
            }
            last_stop = Some(stop);
        };
        let cause = last_stop.filter(|_| parts.has_losses());
        let limits = (cause.is_some() || outcome.is_err()).then(|| limits(&settings));
        let mut header = Header::new(self.path.into(), limits);
        let sections = match outcome {
            Ok(Extracted { sections, warning }) => {
                let (sections, cut) = bounded(sections);
                let remarks = [cut, warning.map(short), cause.map(|why| format!("There, {why}"))];
                let remarks = Vec::from_iter(remarks.into_iter().flatten());
                header.warning = (!remarks.is_empty()).then(|| remarks.join(" "));
                sections
            }
            Err(why) => {
                header.failure = cause.or(Some(why));
                Vec::new()
            }
        };
        Ok((header, sections))
    }

    fn describe(&self, stop: &CallError) -> String {
        match stop {
            CallError::Crashed(_) => {
                "it crashed the parser, and may be damaged. Save it again.".into()
            }
            _ => format!(
                "the parser was stopped: {stop}. The limits are under [plugins.{}].",
                self.module.name
            ),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("The persona or the configuration has changed.")]
struct RulesChanged;

impl Work for Run<'_> {
    type Target = PluginModule;
    type Reservation = Slot;
    type Output = Result<Extracted, CallError>;

    fn resolve(&self, context: &RequestContext) -> Result<Option<Resolved<PluginModule>>, Failure> {
        let Extraction { context: asked_under, rights, module, .. } = self.extraction;
        if !context.has_same_rules(asked_under) {
            return Err(Failure::error(RulesChanged));
        }
        let (action, route) = (rights.action().clone(), rights.route());
        Ok(Some(Resolved { target: module.clone(), action, route }))
    }

    fn continues(&self) -> Option<&Rights> {
        Some(self.extraction.rights)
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
        let Extraction { gate, rights, path, .. } = self.extraction;
        // A bare call, because an extractor that searched would wait for itself.
        let call = bare_call(gate, &context, &module.name, permit.redeem().with_scope_of(rights));
        Ok(slot
            .extract(Call { parts: Some(self.parts), ..call }, &toolbay_os::guest_path(path))
            .await)
    }
}

/// The limits that a failure or a lost page is stored with. Under others, the document is tried again.
pub(crate) fn limits(settings: &PluginSettings) -> String {
    format!("{} ms, {} MiB", settings.timeout.as_millis(), settings.memory_mb)
}

/// The sections that are kept, and a warning if that is not all.
fn bounded(sections: Vec<search::Section>) -> (Vec<Section>, Option<String>) {
    let bytes: usize = sections.iter().map(|section| section.text.len()).sum();
    let is_cut = bytes > MAX_TEXT_BYTES || sections.len() > MAX_SECTIONS;
    let mut room = MAX_TEXT_BYTES;
    let sections = sections.into_iter().take(MAX_SECTIONS).map(|mut section| {
        section.text.truncate(section.text.floor_char_boundary(room));
        room -= section.text.len();
        // A search takes a file with a NUL for binary.
        Section { label: section.label.map(short), text: section.text.replace('\0', " ") }
    });
    let cut = is_cut.then(|| {
        format!("only the first 16 MiB of text, in {MAX_SECTIONS} parts at most, are kept.")
    });
    (sections.collect(), cut)
}

fn short(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_REMARK_BYTES));
    text
}
