//! What an author can accept with `ALLOW`, in place of an error, a warning or a refusal.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Allowance {
    /// An empty source may remove, mark or close rows.
    Empty,
    /// Rows that the load's own filter hides may count as absent.
    Filtered,
    /// Rows that the server hides from this login may count as absent.
    RowSecurity,
    /// A deletion may delete or change the rows that reference it.
    Cascade,
    /// The load and another writer of its target may remove each other's rows or values.
    Shared,
    /// A value may be computed from only the rows that the watermark lets through.
    Partial,
    /// The watermark may pass over rows.
    Gaps,
    /// A load with no key may append a row again.
    Repeats,
    /// A key or a value may differ between runs over the same rows.
    Volatile,
    /// A column that the server masks for this login may be read as its mask.
    Masked,
    /// The load calls a procedure, whose tables the order of the pipeline does not know.
    Exec,
}

impl Allowance {
    pub const ALL: [Self; 11] = [
        Self::Empty,
        Self::Filtered,
        Self::RowSecurity,
        Self::Cascade,
        Self::Shared,
        Self::Partial,
        Self::Gaps,
        Self::Repeats,
        Self::Volatile,
        Self::Masked,
        Self::Exec,
    ];

    /// The words that follow `ALLOW`.
    pub fn words(self) -> &'static str {
        match self {
            Self::Empty => "EMPTY",
            Self::Filtered => "FILTERED",
            Self::RowSecurity => "ROW SECURITY",
            Self::Cascade => "CASCADE",
            Self::Shared => "SHARED",
            Self::Partial => "PARTIAL",
            Self::Gaps => "GAPS",
            Self::Repeats => "REPEATS",
            Self::Volatile => "VOLATILE",
            Self::Masked => "MASKED",
            Self::Exec => "EXEC",
        }
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "ALLOW {}", self.words())
    }
}
