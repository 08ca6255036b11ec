//! Finding the columns that Dynamic Data Masking hides from this login.

use super::surroundings::in_its_database;

/// Runs in the database of `@P1`. Only from SQL Server 2022 can `UNMASK` be granted on less than a database.
/// A computed column is masked with those that it is made from. The catalog does not say which columns a view
/// names through a synonym, so the column -1 stands for all of them.
pub const MASKED_COLUMNS: &str = "\
DECLARE @masked TABLE (id int, column_id int);
DECLARE @reached TABLE (id int, column_id int);
INSERT INTO @masked
SELECT c.object_id, c.column_id
FROM sys.masked_columns AS c
WHERE c.is_masked = 1 AND 0 = COALESCE(CASE
WHEN EXISTS (SELECT 1 FROM sys.fn_builtin_permissions(N'OBJECT') WHERE permission_name = N'UNMASK')
THEN HAS_PERMS_BY_NAME(QUOTENAME(OBJECT_SCHEMA_NAME(c.object_id)) + N'.' + QUOTENAME(OBJECT_NAME(c.object_id)),
N'OBJECT', N'UNMASK', c.name, N'COLUMN') END,
HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'UNMASK'), 0);
INSERT INTO @masked
SELECT DISTINCT c.object_id, c.column_id
FROM @masked AS m
JOIN sys.computed_columns AS c ON c.object_id = m.id
WHERE CHARINDEX(QUOTENAME(COL_NAME(m.id, m.column_id)), c.definition COLLATE DATABASE_DEFAULT) > 0;
INSERT INTO @reached SELECT OBJECT_ID(@P1), -1 WHERE EXISTS (SELECT 1 FROM @masked);
WHILE @@ROWCOUNT > 0
INSERT INTO @reached
SELECT e.referenced_id, e.referenced_minor_id
FROM (SELECT DISTINCT id FROM @reached WHERE OBJECTPROPERTY(id, 'IsUserTable') = 0) AS r
CROSS APPLY sys.dm_sql_referenced_entities(
QUOTENAME(OBJECT_SCHEMA_NAME(r.id)) + N'.' + QUOTENAME(OBJECT_NAME(r.id)), N'OBJECT') AS e
WHERE e.referenced_class = 1 AND e.referenced_id IS NOT NULL AND e.referenced_server_name IS NULL
AND COALESCE(DB_ID(e.referenced_database_name), DB_ID()) = DB_ID()
UNION
SELECT OBJECT_ID(s.base_object_name), -1
FROM @reached AS r
JOIN sys.synonyms AS s ON s.object_id = r.id
WHERE COALESCE(DB_ID(PARSENAME(s.base_object_name, 3)), DB_ID()) = DB_ID()
EXCEPT
SELECT id, column_id FROM @reached;
SELECT CASE WHEN m.id = OBJECT_ID(@P1) THEN 1 ELSE 0 END,
OBJECT_SCHEMA_NAME(m.id), OBJECT_NAME(m.id), COL_NAME(m.id, m.column_id)
FROM @masked AS m
WHERE EXISTS (SELECT 1 FROM @reached AS r WHERE r.id = m.id AND r.column_id IN (-1, m.column_id))
ORDER BY m.id, m.column_id;";

/// Takes the quoted name of a table, view or synonym in any database. Returns a row for each masked column at or behind
/// it: whether it is that table's own, and its schema, table and name. Babelfish has no masks.
pub fn masked_columns() -> String {
    in_its_database(MASKED_COLUMNS)
}
