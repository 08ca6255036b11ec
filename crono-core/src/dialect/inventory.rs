//! The queries that read a whole database's catalog, as rows of one form. None takes a value.

use super::{duckdb, postgres, sqlserver, trino};
use crate::model::Engine;

pub struct Inventory {
    /// A schema, an object and its kind: `table`, `view` or `function`. Then a column's name, type, size,
    /// precision, scale and collation, whether it is nullable, its `identity`, `computed` or `default`,
    /// whether it is hidden, and its alias type's schema and name.
    pub columns: &'static [&'static str],
    /// A schema, a table, the key's number, `primary`, `unique` or `foreign`, a column, and the schema,
    /// table and column that it references.
    pub keys: &'static [&'static str],
    /// A view's schema and name, and those of a table that it reads.
    pub dependencies: &'static [&'static str],
    /// Where those are not kept: a schema, an object, `view` or `synonym`, and its definition.
    pub definitions: &'static [&'static str],
    /// A schema, a table and a column as they were written, where the other queries may fold them.
    pub spellings: &'static [&'static str],
    /// The database's name, the collation that a column has unless it says otherwise, and any code page of that.
    pub database: &'static [&'static str],
    /// Where a view finds a table that is not in its own schema.
    pub default_schema: &'static str,
}

impl Engine {
    pub fn inventory(self) -> &'static Inventory {
        match self {
            Self::SqlServer => &sqlserver::inventory::INVENTORY,
            Self::Postgres => &postgres::inventory::INVENTORY,
            Self::Trino => &trino::inventory::INVENTORY,
            Self::DuckDb => &duckdb::inventory::INVENTORY,
        }
    }
}
