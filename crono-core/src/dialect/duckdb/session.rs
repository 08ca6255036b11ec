//! The SQL that every load sends to DuckDB: catalog reads, and the checks of foreign keys.

use super::DUCKDB as SQL;
use crate::dialect::SAMPLES;
use crate::model::{Index, KeyColumn, Name, SqlType, Table, TableName, listed};

/// The database has a fixed name. Under its file's stem, `dwh.duckdb` would make `dwh.t` ambiguous.
pub fn attach(file: Option<&str>, is_read_only: bool) -> String {
    let text = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let spill =
        file.map(|file| format!("SET temp_directory = {};\n", SQL.text(&format!("{file}.tmp"), SqlType::LONG_TEXT)));
    // `ATTACH` takes only a plain constant. A load never downloads an extension by itself.
    format!(
        "SET autoinstall_known_extensions = false;\n{}ATTACH {} AS crono_warehouse (TYPE duckdb{});",
        spill.unwrap_or_default(),
        text(file.unwrap_or(":memory:")),
        if is_read_only { ", READ_ONLY" } else { "" },
    )
}

/// Starts each connection. `crono_name` folds a name as DuckDB does, which tells `Ñ` from `ñ`.
/// `lower` is right only for ASCII, but is much faster.
pub const START: &str = "\
USE crono_warehouse;
CREATE TEMP MACRO crono_name(name) AS CASE
    WHEN strlen(name) = length(name) THEN lower(name)
    ELSE translate(name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
END;";

pub const READ_ONE_SNAPSHOT: &str = "BEGIN TRANSACTION READ ONLY;";

pub const TRANSACTION_ID: &str = "SELECT txid_current();";

/// Takes a schema's name. Returns a row if it exists.
pub const SCHEMA: &str = "\
SELECT 1 FROM duckdb_schemas() WHERE database_name = current_database() AND crono_name(schema_name) = crono_name($1);";

/// Takes the tables' names, and returns the columns of all that are so named in any letter case. A row starts with
/// the warehouse's database, and the three parts of its table's name. Matching those here would take far longer to plan.
pub fn columns(tables: usize) -> String {
    let items = "column_name, data_type, is_nullable, column_default, is_generated, column_index";
    format!("{};", about(tables, "duckdb_columns", items))
}

/// Returns a row if the table exists.
pub fn existence(table: &TableName) -> String {
    format!("SELECT 1 FROM duckdb_tables() WHERE {};", is_of(table, "table_name"))
}

/// Takes names and starts its rows as `columns` does. It has a row for each column of each key.
pub fn keys(tables: usize) -> String {
    let items = "constraint_index, constraint_type = 'PRIMARY KEY', unnest(constraint_column_names)";
    format!("{} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE');", about(tables, "duckdb_constraints", items))
}

/// Takes names and starts its rows as `columns` does. It has a row for each table, which says whether that names a collation.
pub fn collations(tables: usize) -> String {
    format!("{};", about(tables, "duckdb_tables", "contains(sql, 'COLLATE')"))
}

/// Takes a name and starts its rows as `columns` does. It returns the statement that made each unique index.
pub fn unique_indexes() -> String {
    format!("{} AND is_unique;", about(1, "duckdb_indexes", "sql"))
}

fn about(tables: usize, function: &str, items: &str) -> String {
    let names = listed((1..=tables).map(|position| format!("lower({})", SQL.bound(position, SqlType::LONG_TEXT))));
    format!(
        "SELECT current_database(), database_name, schema_name, table_name, {items}\nFROM {function}()\nWHERE lower(table_name) IN ({names})"
    )
}

pub const CREATE_FOREIGN_KEY_LIST: &str = "\
CREATE SCHEMA IF NOT EXISTS crono;
CREATE TABLE IF NOT EXISTS crono.foreign_keys (
    child_schema VARCHAR, child_table VARCHAR, child_column VARCHAR,
    parent_schema VARCHAR, parent_table VARCHAR, parent_column VARCHAR,
    PRIMARY KEY (child_schema, child_table, child_column, parent_schema, parent_table, parent_column)
);";

/// Takes the schema's and the table's names, as does the next query. Returns the listed keys from or to the table, but for
/// those whose child column has been dropped.
pub const FOREIGN_KEYS: &str = "\
SELECT child_schema, child_table, child_column, parent_schema, parent_table, parent_column
FROM crono.foreign_keys
WHERE (crono_name($1), crono_name($2)) IN (
        (crono_name(child_schema), crono_name(child_table)), (crono_name(parent_schema), crono_name(parent_table))
    )
    AND EXISTS (
        SELECT 1 FROM duckdb_columns()
        WHERE database_name = current_database() AND crono_name(schema_name) = crono_name(child_schema)
            AND crono_name(table_name) = crono_name(child_table) AND crono_name(column_name) = crono_name(child_column)
    )
ORDER BY ALL;";

/// Removes the recorded foreign keys of a table that is about to be made anew.
pub const FORGET_FOREIGN_KEYS: &str = "\
DELETE FROM crono.foreign_keys
WHERE crono_name(child_schema) = crono_name($1) AND crono_name(child_table) = crono_name($2);";

/// Returns sample values of the child's column that the parent lacks, each after its row count.
pub fn orphans(child: &TableName, column: &Name, parent: &TableName, parent_column: &Name) -> String {
    let (value, key) = (format!("c.{}", SQL.quote(column)), format!("p.{}", SQL.quote(parent_column)));
    format!(
        "SELECT count(*), {value}\nFROM {} AS c\nANTI JOIN {} AS p ON {key} = {value}\nWHERE {value} IS NOT NULL\n\
         GROUP BY {value}\nORDER BY {value}\nLIMIT {SAMPLES};",
        SQL.table(child),
        SQL.table(parent),
    )
}

/// Makes the schema of a table for a test, and for another database one in memory.
pub fn create_scratch_schema(table: &TableName) -> String {
    let schema = SQL.quote(&table.schema);
    match table.database.as_ref().map(|database| SQL.quote(database)) {
        Some(database) => {
            format!("ATTACH IF NOT EXISTS ':memory:' AS {database};\nCREATE SCHEMA IF NOT EXISTS {database}.{schema};")
        }
        None => format!("CREATE SCHEMA IF NOT EXISTS {schema};"),
    }
}

/// The condition under which a row of a catalog function is in this schema, and `column` names the table.
pub(super) fn is_of(table: &TableName, column: &str) -> String {
    format!("database_name = current_database() AND {}", is_named(table, column))
}

/// `crono_name` is slow to plan, so only a name beyond ASCII gets it. The length tells `k` from the Kelvin sign.
pub(super) fn is_named(table: &TableName, column: &str) -> String {
    let is = |column: &str, name: &Name| match name.as_str().is_ascii() {
        true => format!("lower({column}) = {} AND strlen({column}) = {}", folded(name), name.as_str().len()),
        false => format!("crono_name({column}) = {}", folded(name)),
    };
    format!("{} AND {}", is("schema_name", &table.schema), is(column, &table.table))
}

fn folded(name: &Name) -> String {
    SQL.text(&name.as_str().to_ascii_lowercase(), SqlType::LONG_TEXT)
}

/// A foreign key or a trigger would see the deletion, and a generated column takes no value.
pub fn rewritable(table: &TableName) -> String {
    format!(
        "SELECT 1 FROM duckdb_tables()
WHERE {is_table} AND NOT contains(sql, 'GENERATED')
    AND NOT EXISTS (SELECT 1 FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY' AND (({is_table}) OR ({})))
    AND NOT EXISTS (SELECT 1 FROM duckdb_triggers() WHERE {is_table});",
        is_of(table, "referenced_table"),
        is_table = is_of(table, "table_name"),
    )
}

/// Returns a row if a `TIMESTAMP_NS` column has a value that a `TIMESTAMP` cannot hold.
pub fn any_nanoseconds(table: &TableName, column: &Name) -> String {
    let (table, column) = (SQL.table(table), SQL.quote(column));
    format!("SELECT 1 FROM {table} AS t WHERE epoch_ns(t.{column}) % 1000 <> 0 LIMIT 1;")
}

/// Returns the indexes that refuse the keys which this collation takes for equal, as DuckDB's constraints do not.
pub fn folded_keys(table: &Table, collation: &Name) -> Vec<String> {
    let index = |(number, key): (usize, &Index)| {
        let columns: Vec<KeyColumn> = key
            .columns
            .iter()
            .filter_map(|name| Some(KeyColumn::under(table.column(name)?, Some(collation))))
            .collect();
        let values =
            listed(columns.iter().map(|column| format!("({})", SQL.identity(&SQL.quote(&column.name), column))));
        let name = SQL.quote(&Name::new(format!("crono_folded_{number}_{}", table.name.table)));
        let is_folded = columns.iter().any(|column| column.folding.is_some());
        is_folded.then(|| format!("CREATE UNIQUE INDEX {name} ON {} ({values});", SQL.table(&table.name)))
    };
    table.indexes.iter().filter(|index| index.is_key()).enumerate().filter_map(index).collect()
}
