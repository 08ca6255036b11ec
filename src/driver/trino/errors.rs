//! What can go wrong with a statement on Trino, and what to tell the user.

use std::fmt;

use crono_core::dialect::trino::WORK_SCHEMA;
use serde::Deserialize;

use crate::error::{Cause, Details, Error, ServerError};
use crate::retry::Transient;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryError {
    #[serde(default)]
    pub message: String,
    pub error_name: String,
    pub error_type: String,
}

impl fmt::Display for QueryError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.error_name, self.message)
    }
}

impl std::error::Error for QueryError {}

#[derive(Debug)]
pub enum Failure {
    Refused(QueryError),
    /// The cluster did not answer, or said that it is busy.
    Unreachable(String),
    /// The cluster does not accept the login.
    Denied(reqwest::StatusCode),
    /// Something answered, but not as the protocol says.
    Unexpected(String),
}

const USUAL_HELP: &str = "if it names a table or a column, check that the snapshot matches this database; otherwise correct the data or the SQL";

/// A query that ends with one of these has lost a node, and may succeed on those that are left.
const LOST_NODES: [&str; 8] = [
    "SERVER_STARTING_UP",
    "SERVER_SHUTTING_DOWN",
    "NO_NODES_AVAILABLE",
    "REMOTE_HOST_GONE",
    "REMOTE_TASK_ERROR",
    "REMOTE_TASK_MISMATCH",
    "TOO_MANY_REQUESTS_FAILED",
    "PAGE_TRANSPORT_TIMEOUT",
];

/// These are raised before any row is read, so their messages quote none.
const FREE_OF_VALUES: [&str; 6] = [
    "SCHEMA_NOT_FOUND",
    "TABLE_NOT_FOUND",
    "COLUMN_NOT_FOUND",
    "FUNCTION_NOT_FOUND",
    "PERMISSION_DENIED",
    "TYPE_MISMATCH",
];

impl Failure {
    pub fn is(&self, names: &[&str]) -> bool {
        matches!(self, Self::Refused(error) if names.contains(&&*error.error_name))
    }

    pub fn is_about_missing_table(&self) -> bool {
        self.is(&["TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND"])
    }

    /// A statement that is cancelled or loses its coordinator may still commit afterwards.
    pub fn is_final(&self) -> bool {
        let is_stopped =
            self.is(&["USER_CANCELED", "ABANDONED_QUERY", "ADMINISTRATIVELY_KILLED", "ADMINISTRATIVELY_PREEMPTED"]);
        matches!(self, Self::Refused(error) if error.error_type == "USER_ERROR" && !is_stopped)
            || self.is(&LOST_NODES[2..])
    }

    pub fn of_login(self) -> Error {
        match self {
            Self::Refused(error) if error.error_type == "USER_ERROR" => {
                let cause = format!("Trino refused the login: {}", reason(&error));
                Error::Connection { details: Details::new(cause, "check the user and the catalog in the URL") }
            }
            other => other.into(),
        }
    }
}

/// The line and the column are those of generated SQL.
fn reason(error: &QueryError) -> &str {
    error.message.strip_prefix("line ").and_then(|rest| rest.split_once(": ")).map_or(&error.message, |(_, rest)| rest)
}

pub fn conflict(cause: String) -> Error {
    Error::Database { details: Details::new(cause, "run it again") }.transient(Transient::Conflict)
}

pub fn refusal(reason: &str, cause: Cause) -> Error {
    Error::Database { details: refused(reason, cause, USUAL_HELP) }
}

fn refused(reason: &str, cause: Cause, help: &str) -> Box<Details> {
    Details::new(format!("Trino refused a statement: {reason}"), help).told_as(ServerError::like(cause, reason))
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let lost = |cause: &str, help| Self::Connection {
            details: Details::new(format!("cannot reach Trino: {cause}"), help),
        };
        match &failure {
            Failure::Unreachable(cause) => {
                lost(cause, "check the host and the port; a cluster with no HTTPS needs `sslmode=disable`")
                    .transient(Transient::Unavailable)
            }
            Failure::Denied(status) => {
                let help = "check the user in the URL, and its password or token";
                Self::Connection { details: Details::new(format!("Trino refused the login: {status}"), help) }
            }
            Failure::Unexpected(cause) => lost(cause, "check the URL, and the issuer in `sslrootcert`"),
            Failure::Refused(error) if failure.is(&LOST_NODES) => {
                refusal(reason(error), Cause::Other).transient(Transient::Unavailable)
            }
            // Another run sweeps the work tables of one that it has overtaken.
            Failure::Refused(error) if failure.is_about_missing_table() && error.message.contains(WORK_SCHEMA) => {
                conflict("another run has changed the target meanwhile".to_owned())
            }
            Failure::Refused(error) => {
                let help = match &*error.error_name {
                    "QUERY_TEXT_TOO_LARGE" => {
                        "each parameter and each row of a source is part of a statement there, so shorten the longest, or raise Trino's `query.max-length`"
                    }
                    _ => USUAL_HELP,
                };
                let mut details =
                    refused(reason(error), Cause::of_raised(reason(error)), help).with_source(error.clone());
                if !failure.is(&FREE_OF_VALUES) {
                    details = details.recorded_as(format!("Trino refused a statement: {}", error.error_name));
                }
                Self::Database { details }
            }
        }
    }
}
