//! DuckDB's calls block, so each connection lives on a thread of its own.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, oneshot};

use super::{Database, refusal};
use crate::driver::transactions::Closing;
use crate::error::{Details, Error};

/// DuckDB's planner recurses on the calling thread.
const STACK_BYTES: usize = 64 << 20;
/// A query of the catalog has another text for each number of tables.
const KEPT_STATEMENTS: usize = 64;
const BETWEEN_INTERRUPTS: Duration = Duration::from_millis(10);

type Job = Box<dyn FnOnce(&mut State) + Send>;

pub struct Worker {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
    interrupt: Arc<duckdb::InterruptHandle>,
    is_busy: bool,
    is_committing: bool,
}

pub struct State {
    pub connection: duckdb::Connection,
    /// Held here and dropped after the connection, so that the next load starts only once this one has really rolled back.
    turn: Option<OwnedMutexGuard<()>>,
}

pub fn no_thread(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    let details =
        Details::new(format!("DuckDB's thread is not running: {error}"), "run it again: the next call starts another");
    Error::Connection { details: details.with_source(error) }
}

impl Worker {
    pub async fn start(database: Database) -> Result<Self, Error> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let (started, start) = oneshot::channel();
        let work = move || match database.connect() {
            Err(error) => drop(started.send(Err(error))),
            Ok(connection) => {
                connection.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
                drop(started.send(Ok(connection.interrupt_handle())));
                let mut state = State { connection, turn: None };
                queue.into_iter().for_each(|job| job(&mut state));
                // Closing the connection rolls back too, so an error here loses nothing.
                drop(state.connection.execute_batch("ROLLBACK"));
            }
        };
        let thread = thread::Builder::new()
            .name("crono-duckdb".to_owned())
            .stack_size(STACK_BYTES)
            .spawn(work)
            .map_err(no_thread)?;
        let interrupt = start.await.map_err(no_thread)?.map_err(refusal)?;
        Ok(Self { jobs: Some(jobs), thread: Some(thread), interrupt, is_busy: false, is_committing: false })
    }

    pub fn is_alive(&self) -> bool {
        !self.is_busy
    }

    pub async fn call<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut State) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, receiver) = oneshot::channel();
        self.is_busy = true;
        // If the thread is gone the job is dropped, and the receiver says so.
        drop(self.jobs.as_ref().map(|jobs| jobs.send(Box::new(move |state| drop(sender.send(job(state)))))));
        let answer = receiver.await.map_err(no_thread)?;
        self.is_busy = false;
        Ok(answer)
    }

    pub async fn commit(&mut self) -> Result<duckdb::Result<()>, Error> {
        self.is_committing = true;
        let outcome = self.call(|state| state.end("COMMIT")).await;
        self.is_committing = false;
        outcome
    }

    pub fn abandon(mut self) -> Closing {
        let (has_ended, ended) = oneshot::channel::<()>();
        self.jobs = None;
        let (thread, interrupt) = (self.thread.take(), (!self.is_committing).then(|| self.interrupt.clone()));
        let stop = move || {
            // An interrupt that comes just before a statement starts is forgotten, so it is repeated.
            while thread.as_ref().is_some_and(|thread| !thread.is_finished()) {
                interrupt.iter().for_each(|handle| handle.interrupt());
                thread::sleep(BETWEEN_INTERRUPTS);
            }
            drop(has_ended);
        };
        // With no thread to spare, the statement runs to its end before it is rolled back.
        drop(thread::Builder::new().spawn(stop));
        Box::pin(async { drop(ended.await) })
    }
}

impl Drop for Worker {
    /// An idle thread is awaited, so that the file is closed when its last `Warehouse` is gone.
    fn drop(&mut self) {
        self.jobs = None;
        if !self.is_busy {
            drop(self.thread.take().map(JoinHandle::join));
        }
    }
}

impl State {
    pub fn begin(&mut self, turn: OwnedMutexGuard<()>) -> duckdb::Result<()> {
        self.connection.execute_batch("BEGIN")?;
        self.turn = Some(turn);
        Ok(())
    }

    /// Ends the load's transaction, if there is one. A failed commit rolls back by itself.
    pub fn end(&mut self, statement: &str) -> duckdb::Result<()> {
        let Some(_turn) = self.turn.take() else { return Ok(()) };
        self.connection.execute_batch(statement)
    }
}
