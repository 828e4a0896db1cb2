//! A running call's rights, which are decided again whenever the call has waited.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::Notify;
use toolbay_policy::{Permit, Rights};
use toolbay_types::BoxError;

/// The gate, as a running call asks it again.
#[async_trait]
pub trait Reauthorize: Send + Sync {
    /// Decides on the action of `rights` under the persona and configuration of this moment.
    async fn reauthorize(&self, rights: &Rights) -> Result<Permit, BoxError>;
}

/// What one call may touch.
#[derive(Clone)]
pub struct Authority(Arc<Shared>);

struct Shared {
    rights: Mutex<Arc<Rights>>,
    gate: Box<dyn Reauthorize>,
    /// Why the gate refused to renew the rights.
    revocation: Mutex<Option<BoxError>>,
    is_revoked: Notify,
}

impl Authority {
    /// Starts with `rights`, and asks `gate` after every wait.
    pub fn new(rights: Rights, gate: impl Reauthorize + 'static) -> Self {
        Self(Arc::new(Shared {
            rights: Mutex::new(rights.into()),
            gate: Box::new(gate),
            revocation: Mutex::default(),
            is_revoked: Notify::new(),
        }))
    }

    pub(crate) fn rights(&self) -> Arc<Rights> {
        self.0.rights.lock().clone()
    }

    /// Asks the gate again, after a wait for a lock, a slot, a sign-in or an answer.
    ///
    /// If the gate refuses, this never returns: the guest is stopped, so that it cannot ignore the
    /// refusal.
    pub(crate) async fn renew(&self) -> Arc<Rights> {
        let earlier = self.rights();
        match self.0.gate.reauthorize(&earlier).await {
            Ok(permit) => {
                let rights = permit.redeem().with_scope_of(&earlier);
                // If the rules are unchanged, keep the earlier rights and their cached folders.
                if rights.policy().has_same_rules(earlier.policy()) {
                    return earlier;
                }
                let rights = Arc::new(rights);
                *self.0.rights.lock() = rights.clone();
                rights
            }
            Err(refusal) => {
                // Of two requests that are refused at once, the first gives the reason.
                self.0.revocation.lock().get_or_insert(refusal);
                self.0.is_revoked.notify_one();
                std::future::pending().await
            }
        }
    }

    /// Resolves once the gate has refused to renew the rights.
    pub(crate) async fn revoked(&self) -> BoxError {
        loop {
            self.0.is_revoked.notified().await;
            if let Some(refusal) = self.0.revocation.lock().take() {
                return refusal;
            }
        }
    }
}
