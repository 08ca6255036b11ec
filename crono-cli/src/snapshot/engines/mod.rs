//! Each engine's catalog, as rows of one form. No query takes a value.

mod duckdb;
mod postgres;
mod sqlserver;

use crono_core::dialect;
use crono_core::model::{Engine, Length, Name, SqlType};

pub struct Queries {
    /// Each row starts with a schema, an object and its kind: `table`, `view` or `function`. Then come a
    /// column's name, type, size, precision, scale, collation, whether it is nullable, its `identity`,
    /// `computed` or `default`, whether it is hidden, and its alias type's schema and name.
    pub columns: &'static [&'static str],
    /// A schema, a table, the key's number, `primary`, `unique` or `foreign`, a column, and the schema,
    /// table and column that it references.
    pub keys: &'static [&'static str],
    /// A schema, an object, `view` or `synonym`, and its definition.
    pub definitions: &'static str,
    /// A schema, a table and a column as they were written, where the other queries may fold them.
    pub spellings: Option<&'static str>,
    /// The collation that a column has unless it says otherwise.
    pub collation: Option<&'static str>,
}

pub fn queries(engine: Engine) -> &'static Queries {
    match engine {
        Engine::SqlServer => &sqlserver::QUERIES,
        Engine::Postgres => &postgres::QUERIES,
        Engine::DuckDb => &duckdb::QUERIES,
    }
}

/// A load checks the values of PostgreSQL's `numeric` with no size against this.
const UNSIZED_NUMERIC: SqlType = SqlType::Decimal { precision: 38, scale: 10 };

pub fn column_type(engine: Engine, name: &str, [size, precision, scale]: [i64; 3]) -> Option<SqlType> {
    let ty = match engine {
        Engine::SqlServer => dialect::sqlserver::column_type(name, size, precision, scale),
        Engine::Postgres if (name, size) == ("numeric", -1) => Some(UNSIZED_NUMERIC),
        Engine::Postgres => dialect::postgres::column_type(name, size),
        Engine::DuckDb => dialect::duckdb::column_type(name),
    };
    // Other engines have sizes that T-SQL cannot write.
    match ty? {
        SqlType::NVarChar(Length::Of(4001..)) | SqlType::NChar(4001..) => Some(SqlType::LONG_TEXT),
        SqlType::Decimal { precision: 39.., .. } => None,
        ty => Some(ty),
    }
}

/// On PostgreSQL a name with capitals must keep them.
pub fn name(engine: Engine, stored: &str) -> Name {
    match engine {
        Engine::Postgres if stored.contains(|c: char| c.is_ascii_uppercase()) => Name::exactly(stored),
        Engine::SqlServer | Engine::Postgres | Engine::DuckDb => Name::new(stored),
    }
}

/// The statement that moves a connection to another database, where there is one.
pub fn enter(engine: Engine, database: &Name) -> Option<String> {
    match engine {
        Engine::SqlServer => Some(format!("USE {};", engine.dialect().quote(database))),
        Engine::Postgres | Engine::DuckDb => None,
    }
}
