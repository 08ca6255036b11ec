//! An error as T-SQL's `ERROR_MESSAGE()` and its kin tell it to a `CATCH` block.

use super::{Details, Error};

#[derive(Clone, Debug)]
pub struct ServerError {
    pub message: String,
    pub number: i64,
    pub severity: i64,
    pub state: i64,
}

/// The usual causes of a failure, each with the number that SQL Server gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    not(any(feature = "duckdb", feature = "postgres", feature = "trino")),
    allow(dead_code, reason = "SQL Server numbers its own")
)]
pub enum Cause {
    DateConversion = 241,
    Conversion = 245,
    SeveralRows = 512,
    Null = 515,
    Constraint = 547,
    LockTimeout = 1222,
    DuplicateKey = 2627,
    TooLong = 2628,
    Overflow = 8115,
    DivisionByZero = 8134,
    /// SQL Server gives this number to an error that is none of its own.
    Other = 50_000,
}

impl Cause {
    /// Returns the cause behind a message that the generated SQL raises itself.
    #[cfg(any(feature = "duckdb", feature = "postgres", feature = "trino"))]
    pub fn of_raised(message: &str) -> Self {
        let starts = |words: &str| message.starts_with(words);
        match () {
            () if starts("Division by zero") => Self::DivisionByZero,
            () if starts("A value is too long") => Self::TooLong,
            () if starts("Arithmetic overflow") || starts("Overflow") => Self::Overflow,
            () if starts("Conversion failed") && message.ends_with("a date or a time") => Self::DateConversion,
            () if starts("Conversion failed") => Self::Conversion,
            () => Self::Other,
        }
    }
}

impl ServerError {
    /// Returns an error of another engine, or of Crono's, under the number that SQL Server has for its cause.
    pub fn like(cause: Cause, message: &str) -> Self {
        // A repeated key is the one usual cause with a lower severity.
        let severity = if cause == Cause::DuplicateKey { 14 } else { 16 };
        Self { message: message.to_owned(), number: cause as i64, severity, state: 1 }
    }
}

impl Details {
    pub(crate) fn told_as(mut self: Box<Self>, told: ServerError) -> Box<Self> {
        self.told = Some(told);
        self
    }
}

impl Error {
    pub(crate) fn as_server_error(&self) -> ServerError {
        let cause = match self {
            Self::DuplicateKey { .. } => Cause::DuplicateKey,
            Self::NullKey { .. } | Self::NullValue { .. } => Cause::Null,
            Self::ForeignKey { .. } => Cause::Constraint,
            Self::LockTimeout { .. } => Cause::LockTimeout,
            _ => Cause::Other,
        };
        self.details().told.clone().unwrap_or_else(|| ServerError::like(cause, self.details().cause()))
    }
}
