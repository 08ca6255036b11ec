//! SQL Server, through tiberius.

mod alter;
mod catalog;
mod connect;
mod copies;
mod copy;
mod dependents;
mod errors;
mod queries;
mod settings;
mod structure;
mod transactions;
mod values;
mod views;

use std::time::Duration;

use crono_core::model::Engine;

pub use connect::{IntoConfig, Server};

use super::Session;
use crate::error::Error;

struct Connection {
    client: connect::Client,
    is_usable: bool,
    /// Whether the server is Babelfish, which is known only once a transaction has begun.
    is_babelfish: bool,
    /// This is true from a request until its answer has been read.
    is_busy: bool,
    lock_timeout: Duration,
    /// The SQL that restores the session's own language and date settings, while it has Crono's in their place.
    restore_language: Option<String>,
}

impl Connection {
    fn answered<T>(&mut self, answer: tiberius::Result<T>) -> Result<T, Error> {
        self.is_busy = false;
        answer.map_err(|error| {
            self.is_usable &= !errors::ends_connection(&error);
            errors::failure(error)
        })
    }
}

impl Session for Connection {
    fn engine(&self) -> Engine {
        Engine::SqlServer
    }

    fn is_usable(&self) -> bool {
        self.is_usable
    }
}
