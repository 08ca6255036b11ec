//! DuckDB's whole catalog, for a snapshot. It keeps no alias type's name, and its macros have no types.

use crate::dialect::Inventory;

pub const INVENTORY: Inventory = Inventory {
    columns: &[COLUMNS],
    keys: &[KEYS],
    definitions: &[DEFINITIONS],
    dependencies: &[],
    spellings: &[],
    database: &[],
    default_schema: "main",
};

const COLUMNS: &str = "\
SELECT c.schema_name, c.table_name, CASE WHEN v.view_oid IS NULL THEN 'table' ELSE 'view' END, c.column_name, c.data_type,
    0, 0, 0, NULL, c.is_nullable,
    CASE WHEN c.is_generated THEN 'computed'
        WHEN c.column_default LIKE 'nextval(%' THEN 'identity'
        WHEN c.column_default IS NOT NULL THEN 'default' END,
    false, NULL, NULL
FROM duckdb_columns() AS c
LEFT JOIN duckdb_views() AS v ON v.view_oid = c.table_oid AND v.database_oid = c.database_oid
WHERE c.database_name = current_database() AND NOT c.internal
ORDER BY c.schema_name, c.table_name, c.column_index;";

/// A foreign key cannot leave its schema.
const KEYS: &str = "\
SELECT schema_name, table_name, constraint_index, lower(split_part(constraint_type, ' ', 1)), constraint_column_names[place],
    schema_name, referenced_table, referenced_column_names[place]
FROM duckdb_constraints(), generate_series(1, len(constraint_column_names)) AS places (place)
WHERE database_name = current_database() AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
ORDER BY schema_name, table_name, constraint_index, place;";

const DEFINITIONS: &str = "\
SELECT schema_name, view_name, 'view', sql FROM duckdb_views() WHERE database_name = current_database() AND NOT internal;";
