//! Ctrl-C and SIGTERM.

use std::io;
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;

use super::Exit;
use super::output::warn;
use crate::interrupt::first;
use crate::pipeline::Stopper;

/// The first signal stops the run, and leaves its exit code. A second ends the process, and the
/// engine then rolls back by itself.
pub fn stop_on_signal(stopper: Stopper) -> io::Result<Arc<OnceLock<Exit>>> {
    // On a thread of its own, as that of the loads may be stuck writing to a full pipe.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut signals, received) = (runtime.block_on(async { Signals::new() })?, Arc::new(OnceLock::new()));
    let code = received.clone();
    std::thread::Builder::new().spawn(move || {
        let exit = runtime.block_on(signals.next());
        code.get_or_init(|| exit);
        stopper.stop();
        warn("\nStopping, and rolling back. Another signal ends the program at once.");
        std::process::exit(runtime.block_on(signals.next()) as i32)
    })?;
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
        first(self.0.recv().map(|_| Exit::Interrupted), self.1.recv().map(|_| Exit::Terminated)).await
    }
}
