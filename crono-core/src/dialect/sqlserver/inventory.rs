//! SQL Server's whole catalog, for a snapshot. Constants are Unicode, since the driver cannot decode every code page.

use super::unless_babelfish;
use crate::dialect::Inventory;

pub const INVENTORY: Inventory = Inventory {
    columns: &[COLUMNS, FUNCTIONS, TABLE_FUNCTIONS],
    keys: &[KEYS, FOREIGN_KEYS],
    definitions: &[DEFINITIONS],
    dependencies: &[],
    spellings: &["SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS;"],
    database: &[DATABASE],
    default_schema: "dbo",
};

const DATABASE: &str = "\
DECLARE @collation nvarchar(128) = CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128));
SELECT DB_NAME(), @collation, CAST(COLLATIONPROPERTY(@collation, 'CodePage') AS int);";

/// A CLR type such as `geography` has no base type, and that of `vector` is not what its values are. The catalog
/// keeps a view's types as they were when it was made, so a view that this login can query is described anew.
const COLUMNS: &str = concat!(
    "DECLARE @described TABLE (object_id int, column_id int, system_type_id int, user_type_id int, max_length int,
    digits int, scale int, collation_name nvarchar(128), is_nullable bit);
",
    unless_babelfish!(),
    "
INSERT INTO @described
SELECT v.object_id, d.column_ordinal, d.system_type_id, d.user_type_id, d.max_length, d.precision, d.scale,
    d.collation_name, d.is_nullable
FROM sys.views AS v
CROSS APPLY sys.dm_exec_describe_first_result_set(
    N'SELECT * FROM ' + QUOTENAME(SCHEMA_NAME(v.schema_id)) + N'.' + QUOTENAME(v.name), NULL, 0) AS d
WHERE v.is_ms_shipped = 0 AND d.error_number IS NULL;
SELECT s.name, o.name, CASE o.type WHEN 'V' THEN N'view' ELSE N'table' END, c.name,
    CASE WHEN t.is_assembly_type = 1 OR t.name IN ('vector', 'json') THEN t.name
        ELSE TYPE_NAME(COALESCE(d.system_type_id, c.system_type_id)) END,
    COALESCE(d.max_length, c.max_length), COALESCE(d.digits, c.precision), COALESCE(d.scale, c.scale),
    COALESCE(d.collation_name COLLATE DATABASE_DEFAULT, c.collation_name), COALESCE(d.is_nullable, c.is_nullable),
    CASE WHEN c.is_identity = 1 THEN N'identity'
        WHEN c.is_computed = 1 OR c.generated_always_type <> 0 THEN N'computed'
        WHEN c.default_object_id <> 0 THEN N'default' END,
    c.is_hidden,
    CASE WHEN t.is_user_defined = 1 AND (d.object_id IS NULL OR d.user_type_id = c.user_type_id)
        THEN SCHEMA_NAME(t.schema_id) END,
    t.name
FROM sys.objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN sys.columns AS c ON c.object_id = o.object_id
LEFT JOIN sys.types AS t ON t.user_type_id = c.user_type_id
LEFT JOIN @described AS d ON d.object_id = c.object_id AND d.column_id = c.column_id
WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0
ORDER BY o.object_id, c.column_id;"
);

/// The result is parameter 0.
const FUNCTIONS: &str = "\
SELECT s.name, o.name, N'function', p.name, COALESCE(TYPE_NAME(p.system_type_id), TYPE_NAME(p.user_type_id)),
    p.max_length, p.precision, p.scale, NULL, 1, NULL, 0, NULL, NULL
FROM sys.objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN sys.all_parameters AS p ON p.object_id = o.object_id
WHERE o.type IN ('FN', 'FS') AND o.is_ms_shipped = 0
ORDER BY o.object_id, p.parameter_id;";

/// A function's columns precede its parameters, whose names start with `@`.
const TABLE_FUNCTIONS: &str = "\
SELECT s.name, o.name, N'table function', p.name, COALESCE(TYPE_NAME(p.system_type_id), TYPE_NAME(p.user_type_id)),
    p.max_length, p.digits, p.scale, p.collation_name, 1, NULL, 0, NULL, NULL
FROM sys.objects AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN (
    SELECT object_id, column_id AS place, name, system_type_id, user_type_id, max_length, precision AS digits, scale, collation_name
    FROM sys.columns
    UNION ALL
    SELECT object_id, parameter_id + 10000, name, system_type_id, user_type_id, max_length, precision, scale, NULL
    FROM sys.all_parameters WHERE parameter_id > 0
) AS p ON p.object_id = o.object_id
WHERE o.type IN ('IF', 'TF', 'FT') AND o.is_ms_shipped = 0
ORDER BY o.object_id, p.place;";

const KEYS: &str = "\
SELECT s.name, o.name, i.index_id, CASE WHEN i.is_primary_key = 1 THEN N'primary' ELSE N'unique' END,
    COL_NAME(c.object_id, c.column_id), NULL, NULL, NULL
FROM sys.tables AS o
JOIN sys.schemas AS s ON s.schema_id = o.schema_id
JOIN sys.indexes AS i ON i.object_id = o.object_id
JOIN sys.index_columns AS c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0 AND c.key_ordinal > 0
ORDER BY o.object_id, i.index_id, c.key_ordinal;";

/// A key that is disabled or not trusted may have orphans, so it is left out.
const FOREIGN_KEYS: &str = "\
SELECT OBJECT_SCHEMA_NAME(k.parent_object_id), OBJECT_NAME(k.parent_object_id), k.object_id, N'foreign',
    COL_NAME(c.parent_object_id, c.parent_column_id),
    OBJECT_SCHEMA_NAME(k.referenced_object_id), OBJECT_NAME(k.referenced_object_id),
    COL_NAME(c.referenced_object_id, c.referenced_column_id)
FROM sys.foreign_keys AS k
JOIN sys.foreign_key_columns AS c ON c.constraint_object_id = k.object_id
WHERE k.is_disabled = 0 AND k.is_not_trusted = 0
ORDER BY k.object_id, c.constraint_column_id;";

const DEFINITIONS: &str = "\
SELECT SCHEMA_NAME(schema_id), name, N'view', OBJECT_DEFINITION(object_id) FROM sys.views WHERE is_ms_shipped = 0
UNION ALL
SELECT SCHEMA_NAME(schema_id), name, N'view', OBJECT_DEFINITION(object_id) FROM sys.objects
WHERE type IN ('IF', 'TF') AND is_ms_shipped = 0
UNION ALL
SELECT SCHEMA_NAME(schema_id), name, N'synonym', base_object_name COLLATE DATABASE_DEFAULT FROM sys.synonyms;";
