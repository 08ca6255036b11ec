//! What each engine can do. The planner asks this, and never which engine it plans for.

use super::{Engine, Family, SqlType};

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub commits: Commits,
    pub isolation: Isolation,
    pub uniqueness: Uniqueness,
    pub equality: Equality,
    pub other_databases: Reach,
    /// Whether a table's rows are stored in its primary key, so that adding one later moves them all.
    pub clusters_rows: bool,
    /// Whether it pads a `char` to its length, and does not store it as plain text.
    pub pads_fixed_text: bool,
    /// Whether deleting a few rows and inserting them again is faster than updating them.
    pub rewrites_faster: bool,
    /// Whether a foreign key can cascade, or be switched off.
    pub has_unusual_foreign_keys: bool,
    /// Whether a trigger can make a statement report rows that it did not insert or delete.
    pub may_misreport_rows: bool,
    /// Whether it hands out the values of a `rowversion`.
    pub has_row_versions: bool,
    /// Whether Crono follows the collation of each text, and with it the text's code page.
    pub tracks_collations: bool,
    /// Whether a time keeps a seventh digit of a second, and does not end at microseconds.
    pub keeps_seventh_digit: bool,
    /// Whether every statement that changes rows can put their old and new values in a table, and can stop at a count.
    pub has_output_clause: bool,
    /// Whether it has T-SQL's stored procedures, `sys` views and `@@` values.
    pub has_system_objects: bool,
    /// Whether a new unique index is enforced on a table in which the open transaction has already put rows.
    pub indexes_new_rows: bool,
    /// Whether a statement fails if one row takes a unique value before another row has given it up.
    pub checks_keys_by_row: bool,
    /// A body that has one of these does not compile.
    pub lacks: &'static [Construct],
}

/// What an engine may have no faithful form for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    Procedure,
    /// A load logs the rows that it changes, or reads such a log.
    ChangeLog,
    Recursion,
    TableFunction,
    OpenJson,
    JsonQuery,
    /// Text is sorted, or compared for which is greater, as in a dictionary.
    CollatedOrder,
    /// A subquery reads its outer row in a way that no join can stand in for.
    Correlation,
    /// `ROLLUP`, `CUBE` or `GROUPING SETS` groups by an expression, or by text under a collation.
    ComputedTotals,
    /// A column gets the default that the snapshot declares.
    ColumnDefault,
    /// A random value decides which rows a standard statement changes, or is set through a join.
    RandomChange,
}

/// How a body's writes come to take effect together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commits {
    /// One transaction holds all its statements, so a check after a write can still undo it.
    Transaction,
    /// The driver stages every write in work tables, and one statement then publishes them all to one table.
    Publication,
}

/// How much of a run sees the database in one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Even one statement may see a table change.
    Row,
    Statement,
    /// A table stays as it was first read, but a view may change between statements.
    Tables,
    Transaction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniqueness {
    /// It keeps values unique among current versions too, and allows NULL once.
    Full,
    /// It has no filtered index and lets NULL repeat, so a run checks those cases itself.
    Partial,
}

/// Whether two values that are equal can still differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equality {
    Exact,
    /// It may ignore letter case, trailing spaces or zeros, and a time's offset.
    Loose,
}

/// What a statement can do with a table of another database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    /// It can read or write one, but a transaction writes to only one database.
    WriteToOne,
    WriteToSeveral,
}

impl Engine {
    pub fn capabilities(self) -> Capabilities {
        use Construct::*;
        match self {
            Self::SqlServer => Capabilities {
                commits: Commits::Transaction,
                isolation: Isolation::Row,
                uniqueness: Uniqueness::Full,
                equality: Equality::Loose,
                other_databases: Reach::WriteToSeveral,
                clusters_rows: true,
                pads_fixed_text: true,
                rewrites_faster: false,
                has_unusual_foreign_keys: true,
                may_misreport_rows: true,
                has_row_versions: true,
                tracks_collations: true,
                keeps_seventh_digit: true,
                has_output_clause: true,
                has_system_objects: true,
                indexes_new_rows: true,
                checks_keys_by_row: false,
                lacks: &[],
            },
            Self::DuckDb => Capabilities {
                commits: Commits::Transaction,
                isolation: Isolation::Transaction,
                uniqueness: Uniqueness::Partial,
                equality: Equality::Exact,
                other_databases: Reach::WriteToOne,
                clusters_rows: false,
                pads_fixed_text: false,
                rewrites_faster: true,
                has_unusual_foreign_keys: false,
                may_misreport_rows: false,
                has_row_versions: false,
                tracks_collations: false,
                keeps_seventh_digit: false,
                has_output_clause: false,
                has_system_objects: false,
                indexes_new_rows: false,
                checks_keys_by_row: true,
                lacks: &[],
            },
            Self::Postgres => Capabilities {
                commits: Commits::Transaction,
                isolation: Isolation::Statement,
                uniqueness: Uniqueness::Full,
                equality: Equality::Exact,
                other_databases: Reach::Nothing,
                clusters_rows: false,
                pads_fixed_text: false,
                rewrites_faster: false,
                has_unusual_foreign_keys: true,
                may_misreport_rows: false,
                has_row_versions: false,
                tracks_collations: false,
                keeps_seventh_digit: false,
                has_output_clause: false,
                has_system_objects: false,
                indexes_new_rows: true,
                checks_keys_by_row: true,
                lacks: &[],
            },
            Self::Trino => Capabilities {
                commits: Commits::Publication,
                isolation: Isolation::Tables,
                other_databases: Reach::Nothing,
                rewrites_faster: false,
                indexes_new_rows: true,
                checks_keys_by_row: false,
                lacks: &[
                    Procedure,
                    ChangeLog,
                    Recursion,
                    TableFunction,
                    OpenJson,
                    JsonQuery,
                    CollatedOrder,
                    Correlation,
                    ComputedTotals,
                    ColumnDefault,
                    RandomChange,
                ],
                ..Self::DuckDb.capabilities()
            },
        }
    }
}

impl Capabilities {
    pub fn reads_across_databases(&self) -> bool {
        self.other_databases != Reach::Nothing
    }

    /// Whether two keys of this type that match are always identical.
    pub fn is_exact_when_equal(&self, ty: SqlType) -> bool {
        match self.equality {
            Equality::Exact => true,
            Equality::Loose => {
                !matches!(ty.family(), Family::Text | Family::Binary) && !matches!(ty, SqlType::DateTimeOffset(_))
            }
        }
    }
}
