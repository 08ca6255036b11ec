//! Cascades, foreign keys that are not enforced, and row security on SQL Server.

use std::sync::LazyLock;

use super::{SQL_SERVER as SQL, SqlServer, unless_babelfish};
use crate::dialect::Surroundings;
use crate::model::{SqlType, TableName};

const UNUSUAL_REFERENCES: &str = "\
SELECT k.object_id,
    CASE WHEN k.parent_object_id = OBJECT_ID(@P1) THEN 1 ELSE 0 END,
    CASE WHEN k.referenced_object_id = OBJECT_ID(@P1) THEN 1 ELSE 0 END,
    CASE WHEN k.delete_referential_action <> 0 AND k.is_disabled = 0 THEN 1 ELSE 0 END, k.is_disabled, k.is_not_trusted,
    OBJECT_SCHEMA_NAME(k.parent_object_id), OBJECT_NAME(k.parent_object_id),
    COL_NAME(c.parent_object_id, c.parent_column_id),
    OBJECT_SCHEMA_NAME(k.referenced_object_id), OBJECT_NAME(k.referenced_object_id),
    COL_NAME(c.referenced_object_id, c.referenced_column_id)
FROM sys.foreign_keys AS k
JOIN sys.foreign_key_columns AS c ON c.constraint_object_id = k.object_id
WHERE (k.parent_object_id = OBJECT_ID(@P1) OR k.referenced_object_id = OBJECT_ID(@P1))
    AND (k.delete_referential_action <> 0 OR k.is_disabled = 1 OR k.is_not_trusted = 1)
ORDER BY k.object_id, c.constraint_column_id;";

/// Runs in the database of `@P1`. It follows views by `dm_sql_referenced_entities`, because only the
/// database's owners may read `sql_expression_dependencies`.
pub const FILTERED_TABLES: &str = "\
DECLARE @filtered TABLE (id int);
DECLARE @reached TABLE (id int);
INSERT INTO @filtered
SELECT p.target_object_id
FROM sys.security_predicates AS p
JOIN sys.security_policies AS y ON y.object_id = p.object_id
WHERE p.predicate_type = 0 AND y.is_enabled = 1;
INSERT INTO @reached SELECT OBJECT_ID(@P1) WHERE EXISTS (SELECT 1 FROM @filtered);
WHILE @@ROWCOUNT > 0
INSERT INTO @reached
SELECT e.referenced_id
FROM @reached AS r
CROSS APPLY sys.dm_sql_referenced_entities(
QUOTENAME(OBJECT_SCHEMA_NAME(r.id)) + N'.' + QUOTENAME(OBJECT_NAME(r.id)), N'OBJECT') AS e
WHERE e.referenced_class = 1 AND e.referenced_id IS NOT NULL AND e.referenced_server_name IS NULL
AND COALESCE(DB_ID(e.referenced_database_name), DB_ID()) = DB_ID() AND OBJECTPROPERTY(r.id, 'IsUserTable') = 0
UNION
SELECT OBJECT_ID(s.base_object_name)
FROM @reached AS r
JOIN sys.synonyms AS s ON s.object_id = r.id
WHERE COALESCE(DB_ID(PARSENAME(s.base_object_name, 3)), DB_ID()) = DB_ID()
EXCEPT
SELECT id FROM @reached;
SELECT OBJECT_SCHEMA_NAME(id), OBJECT_NAME(id) FROM @reached WHERE id IN (SELECT id FROM @filtered);";

/// Babelfish has no catalog of security policies, and may miss this database's tables after reading another's.
const UNLESS_BABELFISH: &str = unless_babelfish!();

static FILTERED_TABLES_ANYWHERE: LazyLock<String> = LazyLock::new(|| in_its_database(FILTERED_TABLES));

/// Runs a question about the object `@P1` in the database that has it, or that has what it is a synonym for.
pub(super) fn in_its_database(question: &str) -> String {
    format!(
        "DECLARE @sql nvarchar(max) = {}, @name nvarchar(4000) = @P1;
SELECT @name = base_object_name FROM sys.synonyms WHERE PARSENAME(@P1, 3) IS NULL AND object_id = OBJECT_ID(@P1);
DECLARE @procedure nvarchar(400) = CONCAT(QUOTENAME(PARSENAME(@name, 3)) + N'.', N'sys.sp_executesql');
{UNLESS_BABELFISH} AND PARSENAME(@name, 4) IS NULL AND OBJECT_ID(@name) IS NOT NULL
    EXEC @procedure @sql, N'@P1 nvarchar(4000)', @name;",
        SQL.text(&question.replace('\n', " "), SqlType::LONG_TEXT),
    )
}

impl Surroundings for SqlServer {
    fn unusual_references(&self, table: &TableName) -> String {
        let Some(database) = &table.database else { return UNUSUAL_REFERENCES.to_owned() };
        // The functions that give names know only the database in which they run.
        format!(
            "DECLARE @sql nvarchar(max) = {};\n{UNLESS_BABELFISH}\n    EXEC {}.sys.sp_executesql @sql, N'@P1 nvarchar(4000)', @P1;",
            SQL.text(&UNUSUAL_REFERENCES.replace('\n', " "), SqlType::LONG_TEXT),
            SQL.quote(database)
        )
    }

    fn filtered_tables(&self) -> &'static str {
        &FILTERED_TABLES_ANYWHERE
    }

    fn may_discard_rows(&self) -> Option<&'static str> {
        None
    }

    fn may_misreport_rows(&self) -> Option<&'static str> {
        Some("SELECT 1 FROM sys.triggers WHERE parent_id = OBJECT_ID(@P1) AND is_instead_of_trigger = 1;")
    }

    fn temporary_name(&self, stem: &str) -> String {
        format!("#{stem}")
    }

    fn keep(&self, name: &str, items: &str, rest: &str) -> String {
        format!("SELECT {items}\nINTO {name}\n{rest};")
    }

    fn hold_references(&self, _: &TableName) -> (Option<String>, &'static str) {
        (None, " WITH (HOLDLOCK)")
    }
}
