//! An error as T-SQL's `ERROR_MESSAGE()` and its kin tell it to a `CATCH` block.

use super::{Details, Error};

#[derive(Clone, Debug)]
pub struct ServerError {
    pub message: String,
    pub number: i64,
    pub severity: i64,
    pub state: i64,
}

impl ServerError {
    /// SQL Server gives this number to an error that is none of its own.
    pub const OTHER: i64 = 50_000;

    /// Returns an error of another engine, or of Crono's, under the number that SQL Server has for its cause.
    pub fn like(number: i64, message: &str) -> Self {
        // A repeated key is the one usual cause with a lower severity.
        Self { message: message.to_owned(), number, severity: if number == 2627 { 14 } else { 16 }, state: 1 }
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
        let number = match self {
            Self::DuplicateKey { .. } => 2627,
            Self::NullKey { .. } | Self::NullValue { .. } => 515,
            Self::ForeignKey { .. } => 547,
            Self::LockTimeout { .. } => 1222,
            _ => ServerError::OTHER,
        };
        self.details().told.clone().unwrap_or_else(|| ServerError::like(number, self.details().cause()))
    }
}
