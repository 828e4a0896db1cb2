//! Bounding connections, so that no client can lock out another.
//!
//! A connection is anonymous until it shows a valid token, and then counts against that token.
//! Accepting never waits: a new connection closes the oldest anonymous one instead.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::HttpError;

const MAX_ANONYMOUS: usize = 512;
const MAX_FOR_EACH_TOKEN: usize = 512;

/// The connections of one listener that have shown no token, the oldest first.
#[derive(Default)]
pub(super) struct Anonymous(Mutex<VecDeque<Arc<CancellationToken>>>);

/// The connections that one token may have.
pub(super) struct Quota(Arc<Semaphore>);

/// One connection. Each of its requests has it among its extensions.
pub(super) struct Connection {
    anonymous: Arc<Anonymous>,
    /// Cancelled when the connection has to make room.
    pub evicted: Arc<CancellationToken>,
    permit: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Default for Quota {
    fn default() -> Self {
        Self(Semaphore::new(MAX_FOR_EACH_TOKEN).into())
    }
}

impl Anonymous {
    pub fn admit(self: &Arc<Self>) -> Arc<Connection> {
        let (evicted, mut connections) = (Arc::new(CancellationToken::new()), self.0.lock());
        if connections.len() == MAX_ANONYMOUS {
            connections.pop_front().inspect(|oldest| oldest.cancel());
        }
        connections.push_back(evicted.clone());
        Arc::new(Connection { anonymous: self.clone(), evicted, permit: Mutex::default() })
    }
}

impl Connection {
    /// Moves the connection to the quota of a token that it has shown.
    pub fn count_against(&self, Quota(quota): &Quota) -> Result<(), HttpError> {
        let mut permit = self.permit.lock();
        if !permit.as_ref().is_some_and(|permit| Arc::ptr_eq(permit.semaphore(), quota)) {
            let full = |_| HttpError::TooManyConnections { limit: MAX_FOR_EACH_TOKEN };
            *permit = Some(quota.clone().try_acquire_owned().map_err(full)?);
            self.leave_anonymous();
        }
        Ok(())
    }

    fn leave_anonymous(&self) {
        self.anonymous.0.lock().retain(|other| !Arc::ptr_eq(other, &self.evicted));
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leave_anonymous();
    }
}
