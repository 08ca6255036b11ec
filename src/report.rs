//! What a load did.

use std::fmt;
use std::time::{Duration, Instant};

use crono_core::model::{Import, counted};
use serde::{Serialize, Serializer};

/// What a load did. `source_rows` is the sum of `inserted`, `updated`, `unchanged` and `skipped`.
/// A standard statement counts only the rows that it inserted, updated and deleted, and so does a body that has one.
/// The counts of a body with several statements are the sums over its permanent tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LoadReport {
    /// New keys, and closed ones that returned.
    pub inserted: u64,
    /// Keys that were changed, restored or given a new version. Under `MERGE ALL`, every match.
    pub updated: u64,
    /// Rows that were removed, marked or closed.
    pub deleted: u64,
    /// The rows of the query, or those that a `CHANGES ONLY` load has recomputed.
    pub source_rows: Option<u64>,
    /// Source rows that the target already had, exactly.
    pub unchanged: Option<u64>,
    /// Source rows that the verb ignores: new keys under `UPDATE`, known ones under `INCREMENTAL`.
    /// Under `DELETE`, all of them.
    pub skipped: Option<u64>,
    /// The number of rows in the table afterwards, or in the main one of several. It is `None` with `count_target = false`.
    pub target_rows: Option<u64>,
    /// How much a `CHANGES ONLY` load has read. It is `None` for any other load, and is then not serialized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes_only: Option<ChangesOnly>,
    /// The counts for each permanent table that the load wrote, in the order of its first write.
    pub tables: Vec<TableReport>,
    /// What the load printed.
    pub messages: Vec<String>,
    /// The tables that the load copied from its sources.
    pub copied: Vec<Copied>,
    /// What the load created, added or altered.
    pub schema_changes: Vec<SchemaChange>,
    /// What did not stop the load, but deserves a look.
    pub warnings: Vec<Warning>,
    /// The time from the call to the commit. It is serialized as `duration_ms`.
    #[serde(rename = "duration_ms", serialize_with = "milliseconds")]
    pub duration: Duration,
}

/// How much a `CHANGES ONLY` load has read. It is serialized with an `extent` of `changes` or `full`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "extent", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangesOnly {
    /// It has recomputed just the keys that the changes of its inputs could affect.
    Changes {
        /// The number of those keys.
        affected_keys: u64,
    },
    /// It has loaded in full, as it would without the option.
    Full {
        /// Why it has done so.
        reason: String,
    },
}

impl fmt::Display for ChangesOnly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changes { affected_keys } => write!(f, "changes only: {}", counted(*affected_keys, "affected key")),
            Self::Full { reason } => write!(f, "in full, as {reason}"),
        }
    }
}

/// What a load did to one of its tables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TableReport {
    /// The name of the table.
    pub table: String,
    /// The rows that all its statements inserted.
    pub inserted: u64,
    /// The rows that all its statements updated.
    pub updated: u64,
    /// The rows that all its statements removed, marked or closed.
    pub deleted: u64,
}

impl LoadReport {
    /// Returns a line for each table if the load wrote several, one for `CHANGES ONLY`, and each that the load printed.
    pub(crate) fn details(&self) -> impl Iterator<Item = String> {
        let tables = self.tables.iter().filter(|_| self.tables.len() > 1).map(ToString::to_string);
        tables.chain(self.changes_only.iter().map(ToString::to_string)).chain(printed(&self.messages))
    }

    pub(crate) fn add_changes(&mut self, table: String, [inserted, updated, deleted]: [u64; 3]) {
        let position = self.tables.iter().position(|known| known.table == table).unwrap_or_else(|| {
            self.tables.push(TableReport { table, ..TableReport::default() });
            self.tables.len() - 1
        });
        let own = &mut self.tables[position];
        (own.inserted, own.updated, own.deleted) =
            (own.inserted + inserted, own.updated + updated, own.deleted + deleted);
        (self.inserted, self.updated, self.deleted) =
            (self.inserted + inserted, self.updated + updated, self.deleted + deleted);
    }
}

/// Marks each line of a load's messages, so that none can be taken for Crono's own.
pub(crate) fn printed(messages: &[String]) -> impl Iterator<Item = String> {
    messages.iter().flat_map(|message| message.lines()).map(|line| format!("printed: {line}"))
}

impl fmt::Display for TableReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} inserted, {} updated, {} deleted", self.table, self.inserted, self.updated, self.deleted)
    }
}

/// The rows of a source's table that have travelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Copied {
    /// The name of the source under `[sources]`.
    pub source: String,
    /// The name of the table, as the snapshot has it.
    pub table: String,
    /// The number of rows that were copied. Rows that a filter left at the source do not count.
    pub rows: u64,
    /// The lines of a CSV file that have text and are neither its header nor a row, such as a title.
    pub lines_passed_over: u64,
    /// How long the copy took. It is serialized as `duration_ms`.
    #[serde(rename = "duration_ms", serialize_with = "milliseconds")]
    pub duration: Duration,
}

/// What the reader of a file has to say beside its rows.
#[derive(Default)]
pub(crate) struct Remarks {
    pub lines_passed_over: u64,
    pub warning: Option<Warning>,
}

impl Copied {
    pub(crate) fn of(import: &Import, rows: u64, started: Instant) -> Self {
        let (source, table) = (import.provider.name.to_string(), import.table.name.to_string());
        Self { source, table, rows, lines_passed_over: 0, duration: started.elapsed() }
    }

    /// Returns None if no line was passed over.
    pub(crate) fn passed_over(&self) -> Option<String> {
        (self.lines_passed_over > 0).then(|| format!("passed over {}", counted(self.lines_passed_over, "line")))
    }
}

impl fmt::Display for Copied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, table, rows, duration, .. } = self;
        let rate = u128::from(*rows) * 1_000_000 / duration.as_micros().max(1);
        write!(f, "copied {} of {table} from {source} ({rate} rows/s)", counted(*rows, "row"))?;
        self.passed_over().iter().try_for_each(|lines| write!(f, ", and {lines}"))
    }
}

/// A change that a load made to the database's structure. Print it to see what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SchemaChange(pub(crate) String);

/// Something that a load noticed. Print it to see what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning(pub(crate) String);

pub(crate) fn milliseconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(u64::try_from(duration.as_millis()).unwrap_or(u64::MAX))
}

impl fmt::Display for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tables.is_empty() && self.target_rows.is_none() {
            f.write_str("done")?;
        } else {
            write!(f, "{} inserted, {} updated, {} deleted", self.inserted, self.updated, self.deleted)?;
        }
        for (count, word) in [(self.unchanged, "unchanged"), (self.skipped, "skipped")] {
            if let Some(count @ 1..) = count {
                write!(f, ", {count} {word}")?;
            }
        }
        if let Some(rows) = self.target_rows {
            write!(f, "; {rows} in the {}table", if self.tables.len() > 1 { "main " } else { "" })?;
        }
        write!(f, " ({} ms)", self.duration.as_millis())?;
        self.details().try_for_each(|line| write!(f, "\n  {line}"))?;
        self.copied.iter().try_for_each(|copied| write!(f, "\n  {copied}"))?;
        self.schema_changes.iter().try_for_each(|change| write!(f, "\n  {change}"))?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\n  warning: {warning}"))
    }
}

impl fmt::Display for SchemaChange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
