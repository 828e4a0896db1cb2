//! Looking at a folder that may never answer, from a thread that others depend on.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// Runs a read on a thread of its own, and starts no other until that one has ended.
pub struct DetachedRead<T>(Option<Receiver<T>>);

impl<T> Default for DetachedRead<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> DetachedRead<T> {
    /// Starts `read`, and blocks for `patience` at most. If an earlier read was late, this returns
    /// that one's result instead, or None at once if there is still none.
    pub fn poll(
        &mut self,
        patience: Duration,
        read: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (result, patience) = match self.0.take() {
            Some(late) => (late, Duration::ZERO),
            None => {
                let (sender, result) = mpsc::channel();
                std::thread::Builder::new().spawn(move || _ = sender.send(read())).ok()?;
                (result, patience)
            }
        };
        let outcome = result.recv_timeout(patience);
        self.0 = matches!(outcome, Err(RecvTimeoutError::Timeout)).then_some(result);
        outcome.ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hung_read_is_waited_for_once_and_its_result_is_kept() {
        let (mut read, (release, released)) = (DetachedRead::default(), mpsc::channel());
        assert_eq!(read.poll(Duration::from_millis(1), move || released.recv().unwrap()), None);
        assert_eq!(read.poll(Duration::from_hours(1), || "second"), None);
        release.send("first").unwrap();
        let late =
            std::iter::repeat_with(|| read.poll(Duration::ZERO, || "third")).flatten().next();
        assert_eq!(late, Some("first"));
    }
}
