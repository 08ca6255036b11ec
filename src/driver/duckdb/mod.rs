//! Embedded DuckDB.

mod alter;
mod catalog;
mod copy;
mod instance;
mod nanoseconds;
mod queries;
mod structure;
mod transactions;
mod values;
mod worker;

use async_trait::async_trait;
use crono_core::model::Engine;

pub use instance::Database;

use super::{Connector, Session};
use crate::error::{Cause, Details, Error, ServerError};
use crate::retry::Transient;
use worker::Worker;

#[async_trait]
impl Connector for Database {
    fn engine(&self) -> Engine {
        Engine::DuckDb
    }

    async fn open(&self) -> Result<Box<dyn Session>, Error> {
        Ok(Box::new(Connection { worker: Worker::start(self.clone()).await?, database: self.clone(), is_usable: true }))
    }
}

struct Connection {
    worker: Worker,
    database: Database,
    is_usable: bool,
}

fn refusal(error: duckdb::Error) -> Error {
    // The rest of the message is an excerpt of generated SQL, or a stack trace.
    let message = error.to_string();
    let reason =
        message.split("\n\nLINE ").flat_map(|part| part.split("Stack Trace:")).next().unwrap_or_default().trim();
    let help = "if it names a table or a column, check that the snapshot matches this database; otherwise correct the data or the SQL";
    let details = Details::new(format!("DuckDB refused a statement: {reason}"), help);
    let error = Error::Database { details: details.told_as(told(reason)).with_source(error) };
    // DuckDB never waits for another transaction's rows: the later writer fails at once.
    // What follows a quote is the user's data.
    let words = reason.split('"').next().unwrap_or_default();
    let is_conflict = words.starts_with("TransactionContext Error") && words.to_lowercase().contains("conflict");
    if is_conflict { error.transient(Transient::Conflict) } else { error }
}

/// DuckDB has no codes, but it begins a message with its kind.
fn told(reason: &str) -> ServerError {
    let (kind, message) = reason.split_once(" Error: ").unwrap_or(("", reason));
    let starts = |words: &str| message.starts_with(words);
    let cause = match kind {
        "Constraint" if starts("NOT NULL") => Cause::Null,
        "Constraint" if starts("CHECK") || starts("Violates foreign key") => Cause::Constraint,
        "Constraint" => Cause::DuplicateKey,
        "Out of Range" => Cause::Overflow,
        "Conversion" if starts("Could not convert string") => Cause::Conversion,
        "Conversion" if ["invalid date", "invalid time", "date field", "time"].into_iter().any(starts) => {
            Cause::DateConversion
        }
        "Conversion" => Cause::Overflow,
        _ if starts("Could not parse string") => Cause::DateConversion,
        _ if starts("More than one row returned") => Cause::SeveralRows,
        _ => Cause::of_raised(message),
    };
    ServerError::like(cause, message)
}

impl Session for Connection {
    fn engine(&self) -> Engine {
        Engine::DuckDb
    }

    fn is_usable(&self) -> bool {
        self.is_usable && self.worker.is_alive()
    }
}
