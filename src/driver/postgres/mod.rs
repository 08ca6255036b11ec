//! PostgreSQL, through tokio-postgres.

mod alter;
mod catalog;
mod connect;
mod copy;
mod errors;
mod numeric;
mod numeric_wire;
mod queries;
mod settings;
mod structure;
mod tls;
mod transactions;
mod values;
mod views;

use std::time::Duration;

use crono_core::model::Engine;
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Error as DriverError};
use tokio_postgres_rustls::MakeRustlsConnect;

pub use connect::Server;

use super::Session;
use crate::error::Error;

struct Connection {
    client: Client,
    /// This task owns the socket.
    task: JoinHandle<Result<(), DriverError>>,
    /// A request to cancel takes a connection of its own.
    tls: MakeRustlsConnect,
    major_version: i64,
    is_usable: bool,
    /// This is true from a request until its answer has been read.
    is_busy: bool,
    lock_timeout: Duration,
}

impl Drop for Connection {
    /// Left alone, the task would keep the transaction open until the statement ends.
    fn drop(&mut self) {
        if self.is_busy {
            self.task.abort();
        }
    }
}

impl Connection {
    fn answered<T>(&mut self, answer: Result<T, DriverError>) -> Result<T, Error> {
        self.is_busy = false;
        answer.map_err(|error| {
            self.is_usable &= !errors::ends_connection(&error);
            errors::failure(error)
        })
    }
}

impl Session for Connection {
    fn engine(&self) -> Engine {
        Engine::Postgres
    }

    fn is_usable(&self) -> bool {
        self.is_usable
    }
}
