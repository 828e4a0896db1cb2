//! The `checkout` interface.

use super::bindings::toolbay::plugin::checkout as wit;
use crate::capability::git::{CheckoutState, LinkedWorktree};
use crate::guest::Guest;
use crate::wit::convert::{Convert, records};

records! {
    LinkedWorktree => wit::LinkedWorktree { name, added }
    CheckoutState => wit::State { branch, worktree }
}

impl wit::Host for Guest {
    async fn current(&mut self) -> wasmtime::Result<Option<wit::State>> {
        let Some(call) = self.call.clone() else { return Ok(None) };
        Ok(call.checkout_state().await.convert())
    }
}
