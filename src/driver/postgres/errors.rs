//! What PostgreSQL's errors mean for a load.

use std::error::Error as _;
use std::io;

use tokio_postgres::Error as DriverError;
use tokio_postgres::error::{DbError, Severity, SqlState};

use crate::driver::transactions::lock_timed_out;
use crate::error::{Cause, Details, Error, ServerError};
use crate::retry::Transient;

/// The server is starting, stopping or full.
pub fn is_unavailable(error: &DriverError) -> bool {
    matches!(error.code(), Some(&SqlState::CANNOT_CONNECT_NOW | &SqlState::TOO_MANY_CONNECTIONS))
}

pub fn ends_connection(error: &DriverError) -> bool {
    match error.as_db_error() {
        Some(refusal) => refusal.parsed_severity() != Some(Severity::Error),
        // Any other source is a value that could not be read.
        None => error.source().is_none_or(|source| source.is::<io::Error>()),
    }
}

pub fn failure(error: DriverError) -> Error {
    let (code, is_broken) = (error.code().cloned(), ends_connection(&error));
    let details = |event: &str, help: &str| {
        let (reason, summary) = (reason(&error), summary(&error));
        let details = Details::new(format!("{event}: {reason}"), help).recorded_as(format!("{event}: {summary}"));
        let told = error.as_db_error().map_or((Cause::Other, &*reason), |refusal| (cause(refusal), refusal.message()));
        details.told_as(ServerError::like(told.0, told.1)).with_source(error)
    };
    if is_broken {
        let help = "run it again: the next call reconnects";
        return Error::Connection { details: details("the connection to PostgreSQL broke", help) };
    }
    let Some(code) = code else {
        return Error::Database { details: details("a value from PostgreSQL cannot be read", "cast it in the query") };
    };
    let event = "PostgreSQL refused a statement";
    let help = "if it names a table or a column, check that the snapshot matches this database; otherwise correct the data or the SQL";
    match code {
        SqlState::FOREIGN_KEY_VIOLATION => {
            let help = "load the referenced table first; to keep rows that others reference, use `SOFT DELETE` in place of `CLONE`";
            Error::ForeignKey { details: details(event, help) }
        }
        SqlState::LOCK_NOT_AVAILABLE => {
            Error::LockTimeout { details: details(event, lock_timed_out(String::new()).help()) }
        }
        SqlState::T_R_DEADLOCK_DETECTED | SqlState::T_R_SERIALIZATION_FAILURE => {
            Error::Database { details: details(event, help) }.transient(Transient::Conflict)
        }
        _ => Error::Database { details: details(event, help) },
    }
}

fn cause(refusal: &DbError) -> Cause {
    match *refusal.code() {
        SqlState::UNIQUE_VIOLATION => Cause::DuplicateKey,
        SqlState::NOT_NULL_VIOLATION => Cause::Null,
        SqlState::FOREIGN_KEY_VIOLATION | SqlState::CHECK_VIOLATION | SqlState::RESTRICT_VIOLATION => Cause::Constraint,
        SqlState::DIVISION_BY_ZERO => Cause::DivisionByZero,
        SqlState::INVALID_TEXT_REPRESENTATION => Cause::Conversion,
        SqlState::INVALID_DATETIME_FORMAT | SqlState::DATETIME_FIELD_OVERFLOW => Cause::DateConversion,
        SqlState::NUMERIC_VALUE_OUT_OF_RANGE => Cause::Overflow,
        SqlState::STRING_DATA_RIGHT_TRUNCATION => Cause::TooLong,
        SqlState::CARDINALITY_VIOLATION => Cause::SeveralRows,
        SqlState::LOCK_NOT_AVAILABLE => Cause::LockTimeout,
        _ => Cause::of_raised(refusal.message()),
    }
}

pub fn reason(error: &DriverError) -> String {
    let Some(refusal) = error.as_db_error() else {
        return error.source().map_or_else(|| error.to_string(), ToString::to_string);
    };
    // Other details can hold a whole row.
    let names_key = matches!(*refusal.code(), SqlState::FOREIGN_KEY_VIOLATION | SqlState::UNIQUE_VIOLATION);
    let detail = refusal.detail().filter(|_| names_key).map(|detail| format!(": {}", detail.trim_end_matches('.')));
    format!("{}{} (error {})", refusal.message(), detail.unwrap_or_default(), refusal.code().code())
}

/// Returns the reason without any value of a row.
fn summary(error: &DriverError) -> String {
    match error.as_db_error() {
        Some(refusal) => {
            let message = if has_only_names(refusal) { refusal.message() } else { condition(refusal.code()) };
            format!("{message} (error {})", refusal.code().code())
        }
        None if ends_connection(error) => reason(error),
        None => "it does not fit its type".to_owned(),
    }
}

/// The messages about connections, constraints, transactions, rights, names and resources quote no value.
/// A function or a trigger can raise any code with any text, and its errors have a context.
fn has_only_names(refusal: &DbError) -> bool {
    const CLASSES: [&str; 12] = ["08", "23", "25", "28", "2B", "3D", "3F", "40", "42", "53", "55", "57"];
    refusal.where_().is_none() && CLASSES.iter().any(|class| refusal.code().code().starts_with(class))
}

fn condition(code: &SqlState) -> &'static str {
    match *code {
        SqlState::STRING_DATA_RIGHT_TRUNCATION => "a value is too long",
        SqlState::NUMERIC_VALUE_OUT_OF_RANGE | SqlState::DATETIME_FIELD_OVERFLOW => "a value is out of range",
        SqlState::INVALID_TEXT_REPRESENTATION | SqlState::INVALID_DATETIME_FORMAT => "a value cannot be converted",
        SqlState::DIVISION_BY_ZERO => "division by zero",
        SqlState::CARDINALITY_VIOLATION => "several rows were found where one was expected",
        SqlState::LOCK_NOT_AVAILABLE => "a lock was not granted in time",
        SqlState::T_R_DEADLOCK_DETECTED => "deadlock detected",
        _ => "only the caller got its message",
    }
}
