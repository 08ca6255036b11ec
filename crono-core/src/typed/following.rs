//! How a `CHANGES ONLY` load finds the keys that the changes of its inputs can affect, and computes just those.

use std::collections::BTreeSet;

use super::{Condition, Query, Select, Snowflake};
use crate::model::{Name, Table, TableName};

#[derive(Clone, Debug)]
pub struct Following {
    pub inputs: Vec<Input>,
    /// Each set may read those before it.
    pub sets: Vec<RowSet>,
    /// The set at this position has the affected keys, under the names of the key's columns. The later sets serve only
    /// the queries below.
    pub scope: usize,
    /// The load's query for the affected keys, for each of [`Nulls::ALL`]. It may give some other rows of the whole query too.
    pub queries: [Query; 2],
    /// Holds if the load's whole query has a row.
    pub has_rows: Condition,
    /// Each of these checks a `CHECK SNOWFLAKE` for the affected rows of its first table, whose alias it keeps.
    pub snowflakes: Vec<Snowflake>,
    /// Gives the values of the variables on which the rows depend, if there are any.
    pub variables: Option<Query>,
}

/// A table that the load's query reads.
#[derive(Clone, Debug)]
pub struct Input {
    /// This has the key, and the columns that the query names.
    pub table: Table,
    pub key: Vec<Name>,
    pub keeps_history: bool,
    /// This work table gets all the old and all the new rows of each key that has changed.
    pub changes: TableName,
}

/// A work table, and the queries that fill it.
#[derive(Clone, Debug)]
pub struct RowSet {
    pub table: Table,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub select: Select,
    pub needs: Needs,
}

/// Positions among the inputs. A term adds nothing unless some input of each set has changed.
pub type Needs = Vec<BTreeSet<usize>>;

/// Whether a NULL among the affected keys is looked for. An engine uses no index for a comparison that can find one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nulls {
    Ignored,
    Matched,
}

impl Nulls {
    pub const ALL: [Self; 2] = [Self::Ignored, Self::Matched];
}

impl Input {
    /// The changes have this column, which holds one of the three numbers below.
    pub const SIDE: &str = "crono_side";
    /// The entry only names a key that had no row.
    pub const MISSING: usize = 0;
    pub const OLD: usize = 1;
    pub const NEW: usize = 2;
}
