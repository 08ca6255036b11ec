//! What differs between engines in reading their catalogs' rows.

use crono_core::dialect;
use crono_core::model::{Engine, Length, Name, SqlType};

/// The type for PostgreSQL's `numeric` with no size. A load refuses a value that this would round.
const UNSIZED_NUMERIC: SqlType = SqlType::Decimal { precision: 38, scale: 10 };

pub fn column_type(engine: Engine, name: &str, [size, precision, scale]: [i64; 3]) -> Option<SqlType> {
    let ty = match engine {
        Engine::SqlServer => dialect::sqlserver::column_type(name, size, precision, scale),
        Engine::Postgres => dialect::postgres::column_type(name, size),
        Engine::DuckDb => dialect::duckdb::column_type(name),
        Engine::Trino => dialect::trino::column_type(name),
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
        Engine::SqlServer | Engine::Postgres | Engine::DuckDb | Engine::Trino => Name::new(stored),
    }
}

/// The statement that moves a connection to another database, where there is one.
pub fn enter(engine: Engine, database: &Name) -> Option<String> {
    match engine {
        Engine::SqlServer => Some(format!("USE {};", engine.dialect().quote(database))),
        Engine::Postgres | Engine::DuckDb | Engine::Trino => None,
    }
}

/// A view's text, such that T-SQL's lexer finds its tables.
pub fn as_tsql(engine: Engine, definition: &str) -> String {
    match engine {
        Engine::SqlServer => definition.to_owned(),
        Engine::Postgres | Engine::DuckDb | Engine::Trino => definition.replace('[', "(").replace(']', ")"),
    }
}

/// Whether a database's name in a view's text tells which database the view reads.
pub fn views_name_databases(engine: Engine) -> bool {
    match engine {
        Engine::SqlServer => true,
        // A view of PostgreSQL reads only its own database.
        Engine::Postgres => false,
        // DuckDB's name for its own database is not the one that its views were written with.
        Engine::DuckDb => false,
        // Trino calls a database a catalog, and a load reads only its own.
        Engine::Trino => false,
    }
}

/// Returns the type that stands for one that Crono lacks, until the user gives another, if there is a safe one.
pub fn substitute_type(engine: Engine, name: &Name) -> Option<SqlType> {
    match engine {
        Engine::Postgres => name.is("numeric").then_some(UNSIZED_NUMERIC),
        Engine::SqlServer | Engine::DuckDb | Engine::Trino => None,
    }
}
