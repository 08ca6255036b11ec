//! What SQL Server's errors mean for a load.

use tiberius::error::Error as DriverError;

use crate::driver::transactions::lock_timed_out;
use crate::error::{Cause, Details, Error, ServerError};
use crate::retry::Transient;

/// Errors of this severity and above end the connection.
const FATAL_CLASS: u8 = 20;
const CONSTRAINT_VIOLATION: u32 = 547;
const LOCK_TIMEOUT: u32 = 1222;
/// Babelfish gives this number to each of PostgreSQL's errors that it does not translate.
const UNTRANSLATED: u32 = 33_557_097;
/// Given for a database that is moving, and also for a misspelt one.
pub const CANNOT_OPEN_DATABASE: u32 = 4060;
/// These are a deadlock, a replica's change of state, and the conflicts of snapshots and of memory-optimised tables.
const CONFLICTS: [u32; 8] = [1205, 3948, 3960, 41301, 41302, 41305, 41325, 41839];
/// A transaction at `SNAPSHOT` has reached a database that does not allow that level.
const SNAPSHOT_NOT_ALLOWED: u32 = 3952;
/// A transaction at `READ COMMITTED` has reached a memory-optimised table.
const NEEDS_ELEVATION: u32 = 41368;
/// A transaction at `SNAPSHOT` has reached a memory-optimised table.
const NEEDS_NO_SNAPSHOT: u32 = 41332;
/// A memory-optimised table does not take the statement, or one of its hints or options.
const NOT_IN_MEMORY: u32 = 10794;
/// Azure SQL's transient errors: a failover, a reconfiguration, or a limit on resources.
const UNAVAILABLE: [u32; 14] =
    [615, 4221, 10928, 10929, 10936, 40143, 40166, 40197, 40501, 40540, 40613, 49918, 49919, 49920];
/// The messages of these errors name objects and quote no value: a missing object or right, a NULL, a
/// constraint, a subquery with several rows, a lock, a refused snapshot, a full disk or log, and a division by zero.
const ONLY_NAMES: [u32; 16] = [207, 208, 229, 230, 262, 512, 515, 547, 1101, 1105, 1222, 2812, 3952, 4121, 8134, 9002];

pub fn is_unavailable(error: &DriverError) -> bool {
    error.code().is_some_and(|code| UNAVAILABLE.contains(&code))
}

/// After a transient error only a new connection reaches the database's new home.
pub fn ends_connection(error: &DriverError) -> bool {
    is_unavailable(error) || !matches!(error, DriverError::Server(refusal) if refusal.class() < FATAL_CLASS)
}

/// Whether the driver has met half a surrogate pair. For an `nvarchar` only its message says so.
pub fn is_half_pair(error: &DriverError) -> bool {
    matches!(error, DriverError::Utf16) || matches!(error, DriverError::Protocol(it) if it.contains("invalid UTF-16"))
}

pub fn half_pair(row: u64) -> Error {
    let cause = format!("row {row}: a text holds half a surrogate pair, as when it was cut inside an emoji");
    Error::SourceData { details: Details::new(cause, "correct that value at the source") }
}

pub fn failure(error: DriverError) -> Error {
    let (reason, summary, code) = (reason(&error), summary(&error), error.code());
    let (is_broken, is_transient) = (ends_connection(&error), is_unavailable(&error));
    let unreadable = match &error {
        DriverError::Encoding(_) => Some("cast the `char` or `varchar` column to `nvarchar`"),
        _ => is_half_pair(&error).then_some("correct the value, which holds half a surrogate pair"),
    };
    let told = match &error {
        DriverError::Server(it) => ServerError {
            message: it.message().to_owned(),
            number: it.code().into(),
            severity: it.class().into(),
            state: it.state().into(),
        },
        _ => ServerError::like(Cause::Other, &reason),
    };
    let details = |event: &str, help: &str| {
        let details = Details::new(format!("{event}: {reason}"), help).recorded_as(format!("{event}: {summary}"));
        details.told_as(told).with_source(error)
    };
    if let Some(help) = unreadable {
        return Error::Database { details: details("SQL Server sent text that cannot be read", help) };
    }
    if is_broken {
        let help = "run it again: the next call reconnects";
        let error = Error::Connection { details: details("the connection to SQL Server broke", help) };
        return if is_transient { error.transient(Transient::Unavailable) } else { error };
    }
    let event = "SQL Server refused a statement";
    let help = "if it names a table or a column, check that the snapshot matches this database; otherwise correct the data or the SQL";
    match code {
        Some(CONSTRAINT_VIOLATION) if is_about_foreign_key(&reason) => {
            let help = "load the referenced table first; to keep rows that others reference, use `SOFT DELETE` in place of `CLONE`";
            Error::ForeignKey { details: details(event, help) }
        }
        Some(code) if code == LOCK_TIMEOUT || code == UNTRANSLATED && reason.contains("due to lock timeout") => {
            Error::LockTimeout { details: details(event, lock_timed_out(String::new()).help()) }
        }
        Some(code) if CONFLICTS.contains(&code) => {
            Error::Database { details: details(event, help) }.transient(Transient::Conflict)
        }
        Some(NEEDS_ELEVATION) => {
            let help = "to read or write memory-optimised tables, run \
                `ALTER DATABASE CURRENT SET MEMORY_OPTIMIZED_ELEVATE_TO_SNAPSHOT = ON` in their database";
            Error::Database { details: details(event, help) }
        }
        Some(NEEDS_NO_SNAPSHOT) => {
            let help = "a source that allows snapshot isolation is read at that level, which a memory-optimised table \
                refuses: copy the rows to a table on disk there, and read that";
            Error::Database { details: details(event, help) }
        }
        Some(SNAPSHOT_NOT_ALLOWED) => {
            let help = "a view or a synonym of the source reaches that database: turn `ALLOW_SNAPSHOT_ISOLATION` on \
                there too, or make it a source of its own";
            Error::Database { details: details(event, help) }
        }
        Some(NOT_IN_MEMORY) => {
            let help = "load a table on disk; a memory-optimised target needs `NO_ALTER`, and takes neither \
                `apply = \"merge\"` nor a standard `MERGE` or `TRUNCATE`";
            Error::Database { details: details(event, help) }
        }
        _ => Error::Database { details: details(event, help) },
    }
}

/// A `CHECK` constraint gives the same error number. The keywords are never translated, and are outside the quoted names.
fn is_about_foreign_key(reason: &str) -> bool {
    let words: String = reason.to_uppercase().split('"').step_by(2).take(2).collect();
    ["FOREIGN KEY", "REFERENCE"].iter().any(|word| words.contains(word))
}

pub fn reason(error: &DriverError) -> String {
    match error {
        DriverError::Server(refusal) => format!("{} (error {})", refusal.message(), refusal.code()),
        DriverError::Io { message, .. } => message.clone(),
        other => other.to_string(),
    }
}

/// Returns the reason without any value of a row.
fn summary(error: &DriverError) -> String {
    let Some(code) = error.code() else {
        let is_network = matches!(error, DriverError::Io { .. } | DriverError::Tls(_));
        return if is_network { reason(error) } else { "only the caller got the driver's message".to_owned() };
    };
    let condition = match code {
        _ if ONLY_NAMES.contains(&code) || CONFLICTS.contains(&code) || is_unavailable(error) => return reason(error),
        2601 | 2627 => "a unique key would be repeated",
        2628 | 8152 => "a value is too long",
        220 | 232 | 242 | 244 | 248 | 8115 => "a value is out of range",
        241 | 245 | 8114 | 8169 => "a value cannot be converted",
        _ => "only the caller got its message",
    };
    format!("{condition} (error {code})")
}

#[cfg(test)]
mod tests {
    use super::is_about_foreign_key;

    #[test]
    fn a_name_does_not_make_a_check_a_foreign_key() {
        let message = |kind| format!(r#"The INSERT statement conflicted with the {kind} constraint "CK_Preferences"."#);
        assert!(is_about_foreign_key(&message("REFERENCE")) && is_about_foreign_key(&message("FOREIGN KEY")));
        assert!(!is_about_foreign_key(&message("CHECK")));
    }
}
