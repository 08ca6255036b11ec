//! A procedure's `CATCH` blocks. Each runs after the load has been undone, in a transaction of its own.

use crono_core::model::Counter;

use super::interpreter::interpret;
use super::{Job, commit};
use crate::Error;

impl Job<'_> {
    /// Runs the blocks to which the failure leads, and returns the load's error with what they have added.
    pub(super) async fn catch(&mut self, mut error: Error) -> Error {
        let interrupt = self.call.interrupt.clone();
        // As in T-SQL, no block runs for a load that is stopped from outside.
        let mut handler = if error.is_interruption() { 0 } else { self.memory.counter(Counter::HANDLER) };
        while handler != 0 {
            let handled = interrupt.guard(self.handle()).await;
            for message in self.memory.raised.drain(..) {
                error = error
                    .followed_by(&format!("the load then raised: {message}"), "the load then raised another error");
            }
            let next = self.memory.counter(Counter::HANDLER);
            handler = if next == handler { 0 } else { next };
            let Err(failure) = handled else { continue };
            let [cause, recorded] = [failure.details().cause(), &failure.recorded()]
                .map(|it| format!("its `CATCH` block failed too: {it}"));
            error = error.followed_by(&cause, &recorded);
            if failure.is_interruption() {
                self.call.abandon().await;
                break;
            }
            self.call.roll_back().await;
        }
        error
    }

    async fn handle(&mut self) -> Result<(), Error> {
        let (load, context) = (self.entry.load, self.invocation.context);
        let session = commit::open(&mut self.call).await?;
        commit::lock_outputs(session, load, context).await?;
        step!(context, "catch", interpret(session, self.invocation, &mut self.memory))?;
        self.call.commit().await
    }
}
