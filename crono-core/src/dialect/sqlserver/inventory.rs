//! SQL Server's whole catalog, for a snapshot.

use crate::dialect::Inventory;

pub const INVENTORY: Inventory = Inventory {
    columns: &[COLUMNS, FUNCTIONS],
    keys: &[KEYS, FOREIGN_KEYS],
    definitions: &[DEFINITIONS],
    dependencies: &[],
    spellings: &["SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS;"],
    database: &["SELECT DB_NAME(), CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128));"],
    default_schema: "dbo",
};

/// A CLR type such as `geography` has no base type, and that of `vector` is not what its values are.
const COLUMNS: &str = "\
SELECT s.name, o.name, CASE o.type WHEN 'V' THEN 'view' ELSE 'table' END, c.name,
    CASE WHEN t.is_assembly_type = 1 OR t.name IN ('vector', 'json') THEN t.name ELSE TYPE_NAME(c.system_type_id) END,
    c.max_length, c.precision, c.scale, c.collation_name, c.is_nullable,
    CASE WHEN c.is_identity = 1 THEN 'identity'
        WHEN c.is_computed = 1 OR c.generated_always_type <> 0 THEN 'computed'
        WHEN c.default_object_id <> 0 THEN 'default' END,
    c.is_hidden, CASE WHEN t.is_user_defined = 1 THEN SCHEMA_NAME(t.schema_id) END, t.name
FROM sys.objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN sys.columns AS c ON c.object_id = o.object_id
LEFT JOIN sys.types AS t ON t.user_type_id = c.user_type_id
WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0
ORDER BY o.object_id, c.column_id;";

/// The result is parameter 0.
const FUNCTIONS: &str = "\
SELECT s.name, o.name, 'function', p.name, COALESCE(TYPE_NAME(p.system_type_id), TYPE_NAME(p.user_type_id)),
    p.max_length, p.precision, p.scale, NULL, 1, NULL, 0, NULL, NULL
FROM sys.objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN sys.all_parameters AS p ON p.object_id = o.object_id
WHERE o.type IN ('FN', 'FS') AND o.is_ms_shipped = 0
ORDER BY o.object_id, p.parameter_id;";

const KEYS: &str = "\
SELECT s.name, o.name, i.index_id, CASE WHEN i.is_primary_key = 1 THEN 'primary' ELSE 'unique' END,
    COL_NAME(c.object_id, c.column_id), NULL, NULL, NULL
FROM sys.tables AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN sys.indexes AS i ON i.object_id = o.object_id
JOIN sys.index_columns AS c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0 AND c.key_ordinal > 0
ORDER BY o.object_id, i.index_id, c.key_ordinal;";

const FOREIGN_KEYS: &str = "\
SELECT OBJECT_SCHEMA_NAME(k.parent_object_id), OBJECT_NAME(k.parent_object_id), k.object_id, 'foreign',
    COL_NAME(c.parent_object_id, c.parent_column_id),
    OBJECT_SCHEMA_NAME(k.referenced_object_id), OBJECT_NAME(k.referenced_object_id),
    COL_NAME(c.referenced_object_id, c.referenced_column_id)
FROM sys.foreign_keys AS k
JOIN sys.foreign_key_columns AS c ON c.constraint_object_id = k.object_id
WHERE k.is_disabled = 0
ORDER BY k.object_id, c.constraint_column_id;";

const DEFINITIONS: &str = "\
SELECT SCHEMA_NAME(schema_id), name, 'view', OBJECT_DEFINITION(object_id) FROM sys.views WHERE is_ms_shipped = 0
UNION ALL
SELECT SCHEMA_NAME(schema_id), name, 'synonym', base_object_name COLLATE DATABASE_DEFAULT FROM sys.synonyms;";
