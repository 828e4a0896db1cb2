//! Telling plugins of a tool's error, and adding what they know of it. Advice changes nothing but
//! the message.

use toolbay_dispatch::{Failure, RequestContext};
use toolbay_sandbox::{Export, Slot};

use crate::exports::Purpose;
use crate::module::PluginModule;
use crate::runner::Runner;

/// Of the error that an advisor hears, and of its advice.
const MAX_BYTES: usize = 4096;

pub(crate) async fn advise(
    runner: &Runner,
    context: &RequestContext,
    tool: &str,
    failure: &mut Failure,
) {
    let error = failure.to_string();
    let error = cut(&error);
    for module in PluginModule::exporting(context, Export::Advisor) {
        let export = |slot: Slot, call| slot.advise(call, tool, error);
        match runner.run_export(&context.window, &module.name, Purpose::Advice, export).await {
            Ok(Some(advice)) if !failure.to_string().contains(&advice) => {
                failure.add_note(cut(&advice).into())
            }
            Ok(_) => {}
            Err(error) => tracing::debug!("{} gives no advice: {error}", module.name),
        }
    }
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_BYTES)]
}
