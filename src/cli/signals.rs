//! Ctrl-C and SIGTERM.

use std::io;
use std::sync::{Arc, OnceLock};

use super::Exit;
use super::output::warn;
use crate::pipeline::Stopper;

/// The first signal stops the run, and leaves its exit code. A second ends the process, and the
/// engine then rolls back by itself.
pub fn stop_on_signal(stopper: Stopper) -> io::Result<Arc<OnceLock<Exit>>> {
    let (mut signals, received) = (Signals::new()?, Arc::new(OnceLock::new()));
    let first = received.clone();
    tokio::spawn(async move {
        let exit = signals.next().await;
        first.get_or_init(|| exit);
        warn("\nStopping, and rolling back. Another signal ends the program at once.");
        stopper.stop();
        std::process::exit(signals.next().await as i32)
    });
    Ok(received)
}

#[cfg(unix)]
use tokio::signal::unix::{Signal as Interrupt, Signal as Terminate, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak as Terminate, CtrlC as Interrupt, ctrl_break, ctrl_c};

struct Signals(Interrupt, Terminate);

impl Signals {
    fn new() -> io::Result<Self> {
        #[cfg(unix)]
        return Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?));
        #[cfg(windows)]
        return Ok(Self(ctrl_c()?, ctrl_break()?));
    }

    async fn next(&mut self) -> Exit {
        use futures_util::FutureExt;
        crate::interrupt::first(self.0.recv().map(|_| Exit::Interrupted), self.1.recv().map(|_| Exit::Terminated)).await
    }
}
