//! Trino's whole catalog, for a snapshot. A table's constraints are the JSON at the end of its comment.

use crate::dialect::Inventory;

pub const INVENTORY: Inventory = Inventory {
    columns: &[COLUMNS],
    keys: &[KEYS],
    definitions: &[DEFINITIONS],
    dependencies: &[],
    spellings: &[],
    database: &[],
    default_schema: "default",
};

macro_rules! with_constraints {
    ($query:literal) => {
        concat!(
            r"WITH constraints AS (
    SELECT schema_name, table_name, try(json_parse(regexp_extract(comment, 'crono: (\{.*\})\z', 1))) AS kept
    FROM system.metadata.table_comments
    WHERE catalog_name = current_catalog
)
",
            $query
        )
    };
}

const COLUMNS: &str = with_constraints!(
    "SELECT c.table_schema, c.table_name, if(t.table_type = 'VIEW', 'view', 'table'), c.column_name, c.data_type, 0, 0, 0, NULL,
    c.is_nullable = 'YES' AND NOT coalesce(json_array_contains(json_extract(k.kept, '$.required'), c.column_name), false),
    if(json_extract_scalar(k.kept, '$.identity') = c.column_name, 'identity'), false, NULL, NULL
FROM information_schema.columns AS c
JOIN information_schema.tables AS t ON t.table_schema = c.table_schema AND t.table_name = c.table_name
LEFT JOIN constraints AS k ON k.schema_name = c.table_schema AND k.table_name = c.table_name
WHERE c.table_schema NOT IN ('information_schema', 'crono_work')
ORDER BY c.table_schema, c.table_name, c.ordinal_position;"
);

const KEYS: &str = with_constraints!(
    "SELECT schema_name, table_name, number, json_extract_scalar(entry, '$.kind'), column_name,
    json_extract_scalar(entry, '$.parent.schema'), json_extract_scalar(entry, '$.parent.table'), parent_column
FROM constraints
CROSS JOIN UNNEST(CAST(json_extract(kept, '$.keys') AS array(json))) WITH ORDINALITY AS listed (entry, number)
CROSS JOIN UNNEST(
    CAST(json_extract(entry, '$.columns') AS array(varchar)), CAST(json_extract(entry, '$.parent.columns') AS array(varchar))
) WITH ORDINALITY AS parts (column_name, parent_column, place)
ORDER BY schema_name, table_name, number, place;"
);

const DEFINITIONS: &str = "SELECT table_schema, table_name, 'view', view_definition FROM information_schema.views;";
