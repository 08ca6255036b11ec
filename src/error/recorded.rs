//! An error as the control table keeps it. That table's readers may have no right to a load's rows.

use super::{Details, Error};

impl Error {
    /// Returns the cause and the help, without the samples or any other value of a row.
    pub(crate) fn recorded(&self) -> String {
        let Details { cause, context, help, .. } = self.details();
        match self.summary() {
            Some(summary) => format!("{context}{summary}\nhelp: {help}"),
            None => format!("{cause}\nhelp: {help}"),
        }
    }

    /// Returns None if the cause itself quotes no value.
    pub(super) fn summary(&self) -> Option<String> {
        let details = self.details();
        details.summary.clone().or_else(|| match self {
            // Most of these quote the value at fault, so a cause is kept only where it is declared safe.
            Self::SourceData { .. } => Some("a value cannot be stored in its column as it is".to_owned()),
            #[cfg(feature = "duckdb")]
            Self::Database { .. } | Self::SchemaConflict { .. } | Self::ForeignKey { .. } => {
                duckdb_summary(&details.source.as_ref()?.downcast_ref::<duckdb::Error>()?.to_string())
            }
            _ => None,
        })
    }
}

/// DuckDB begins a message with its kind. Returns None for the kinds that are raised before any row is read.
#[cfg(feature = "duckdb")]
fn duckdb_summary(message: &str) -> Option<String> {
    let kind = message.split_once(" Error: ").map(|(kind, _)| kind);
    match kind.filter(|kind| kind.chars().all(|letter| letter.is_ascii_alphabetic() || letter == ' ')) {
        Some("Binder" | "Catalog" | "Dependency" | "Parser" | "Permission") => None,
        Some(kind) => Some(format!("DuckDB refused a statement: {kind} Error")),
        None => Some("DuckDB refused a statement".to_owned()),
    }
}
