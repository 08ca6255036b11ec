//! PostgreSQL keeps a view from losing a column, and a column from changing its type under a view. These statements
//! drop such views and make them again.

use super::POSTGRES as SQL;
use crate::model::{SqlType, TableName};

/// Takes a quoted name, and stored names of its columns a line each, or no text for all. Returns each view that
/// depends on those, after the views that it reads: its schema, its name, whether it can be made again, its query,
/// and a select list of NULLs that have its columns' names and types. A view depends on itself.
pub const DEPENDENTS: &str = "\
WITH RECURSIVE uses AS NOT MATERIALIZED (
    SELECT r.ev_class AS reader, d.refobjid AS relation, d.refobjsubid AS attnum
    FROM pg_catalog.pg_depend AS d
    JOIN pg_catalog.pg_rewrite AS r ON r.oid = d.objid
    WHERE d.classid = CAST('pg_catalog.pg_rewrite' AS regclass) AND d.refclassid = CAST('pg_catalog.pg_class' AS regclass)
), dependents (reader, depth) AS (
    SELECT reader, 1 FROM uses
    WHERE relation = pg_catalog.to_regclass($1) AND ($2 = '' OR attnum IN (
        SELECT a.attnum FROM pg_catalog.pg_attribute AS a
        WHERE a.attrelid = relation AND a.attname = ANY (string_to_array($2, chr(10)))
    ))
    UNION
    SELECT u.reader, d.depth + 1 FROM dependents AS d JOIN uses AS u ON u.relation = d.reader AND u.reader <> d.reader
    WHERE d.depth < 1000
)
SELECT n.nspname, c.relname,
    c.relkind = 'v' AND NOT c.relhastriggers
        AND NOT EXISTS (SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = c.oid AND rulename <> '_RETURN')
        AND NOT EXISTS (SELECT FROM pg_catalog.pg_attrdef WHERE adrelid = c.oid),
    coalesce(pg_catalog.pg_get_viewdef(c.oid), ''),
    (
        SELECT string_agg(format('CAST(NULL AS %s) AS %I', format_type(atttypid, atttypmod), attname), ', ' ORDER BY attnum)
        FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    )
FROM (SELECT reader, max(depth) AS depth FROM dependents GROUP BY reader) AS d
JOIN pg_catalog.pg_class AS c ON c.oid = d.reader
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
ORDER BY d.depth, c.oid;";

/// Takes a view's quoted name. Returns the statement that sets its options, which even `CREATE OR REPLACE` forgets.
pub const OPTIONS: &str = "\
SELECT format('ALTER VIEW %s SET (%s);', CAST($1 AS text), array_to_string(reloptions, ', '))
FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass($1) AND reloptions IS NOT NULL;";

/// Takes a view's quoted name. Returns the statements that give it its grants, its comments and its owner, each after
/// the stored name of the column that it is about, if there is one.
pub const BELONGINGS: &str = "\
WITH parts AS (
    SELECT NULL AS attname, relacl AS acl, obj_description(oid, 'pg_class') AS comment, relowner
    FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass($1)
    UNION ALL
    SELECT CAST(attname AS text), attacl, col_description(attrelid, attnum), NULL
    FROM pg_catalog.pg_attribute WHERE attrelid = pg_catalog.to_regclass($1) AND attnum > 0
)
SELECT attname, statement
FROM (
    SELECT 1, attname, format(
        'GRANT %s%s ON %s TO %s%s;', privilege_type, ' (' || quote_ident(attname) || ')', CAST($1 AS text),
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END
    )
    FROM parts CROSS JOIN aclexplode(acl) WHERE grantee IS DISTINCT FROM relowner
    UNION ALL
    SELECT 2, attname, format(
        'COMMENT ON %s %s%s IS %L;', CASE WHEN attname IS NULL THEN 'VIEW' ELSE 'COLUMN' END, CAST($1 AS text),
        '.' || quote_ident(attname), comment
    )
    FROM parts WHERE comment IS NOT NULL
    UNION ALL
    SELECT 3, NULL, format('ALTER VIEW %s OWNER TO %I;', CAST($1 AS text), pg_get_userbyid(relowner))
    FROM parts WHERE pg_get_userbyid(relowner) <> current_user AND attname IS NULL
) AS statements (place, attname, statement)
ORDER BY place, statement;";

/// Takes a new view's quoted name. Returns the statements that take back what default privileges have granted on it.
pub const DEFAULT_GRANTS: &str = "\
SELECT DISTINCT format(
    'REVOKE ALL ON %s FROM %s;', CAST($1 AS text),
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END
)
FROM pg_catalog.pg_class CROSS JOIN aclexplode(relacl) WHERE oid = pg_catalog.to_regclass($1) AND grantee <> relowner;";

pub const SAVE: &str = "SAVEPOINT crono_view;";
pub const TAKE_BACK: &str = "ROLLBACK TO SAVEPOINT crono_view;";

/// `query` ends with its semicolon.
pub fn create(view: &TableName, query: &str) -> String {
    format!("CREATE VIEW {} AS\n{query}", SQL.table(view))
}

/// Returns a query with the columns of a view that no longer fits what it reads. It fails whenever it is read.
pub fn stand_in(columns: &str) -> String {
    let message = SQL.text("this view is out of date until its load has run", SqlType::LONG_TEXT);
    format!("SELECT {columns}\nWHERE CAST(CAST({message} AS text) AS boolean);")
}
