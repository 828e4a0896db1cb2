//! The `host` interface: what every guest may ask.

use wasmtime::component::{HasSelf, Linker};

use crate::bindings::toolbay::plugin::host::{self, Context, Level};
use crate::guest::Guest;

const MAX_LOG_LINES: u32 = 100;
const MAX_LOG_BYTES: usize = 2000;

pub(super) fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    host::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

impl host::Host for Guest {
    fn current_context(&mut self) -> wasmtime::Result<Context> {
        let Some(call) = &self.call else {
            wasmtime::bail!("there is no context outside a tool call");
        };
        Ok(Context {
            workspace: call.permit.workspace().map(|root| root.to_string_lossy().into_owned()),
            project: call.project.clone(),
            persona: call.permit.persona().to_owned(),
        })
    }

    fn settings(&mut self) -> wasmtime::Result<String> {
        Ok(self.call.as_ref().map_or("{}", |call| &call.settings.settings).to_owned())
    }

    fn log(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        self.log_lines = self.log_lines.saturating_add(1);
        let Some(call) = self.call.as_ref().filter(|_| self.log_lines <= MAX_LOG_LINES) else {
            return Ok(());
        };
        // Quoted, so that a guest cannot forge a line of the daemon's.
        let (module, message) =
            (&call.module, &message[..message.floor_char_boundary(MAX_LOG_BYTES)]);
        match level {
            Level::Debug => tracing::debug!(module, "{message:?}"),
            Level::Info => tracing::info!(module, "{message:?}"),
            Level::Warn => tracing::warn!(module, "{message:?}"),
            Level::Error => tracing::error!(module, "{message:?}"),
        }
        Ok(())
    }
}
