//! The SQL that every load sends to PostgreSQL: its transaction, locks, clock and catalog reads.

use super::{POSTGRES as SQL, stored_name};
use crate::dialect::union_of;
use crate::model::{Name, SqlType, TableName, WantedKey};

/// Returns the version as a number, such as 150004.
pub const VERSION: &str = "SELECT CAST(pg_catalog.current_setting('server_version_num') AS integer);";

/// Ends a statement, and so frees its locks, soon after its client has died.
pub const WATCH_CLIENT: &str = "SET client_connection_check_interval = '2s';";

/// Sent as a simple query. Returns `t` unless the caller has a transaction open.
pub const IS_IDLE: &str = "SELECT pg_catalog.transaction_timestamp() = pg_catalog.statement_timestamp();";

/// Each statement must see what was committed while the load waited for its lock. The settings are
/// all that could change a result or end a long load, and they last only as long as the transaction.
/// Compiling a load's long expressions just in time takes longer than it saves.
pub fn begin(major_version: i64, lock_timeout_milliseconds: Option<i32>) -> String {
    let newer =
        if major_version >= FIRST_WITH_TRANSACTION_TIMEOUT { "\nSET LOCAL transaction_timeout = 0;" } else { "" };
    format!("{BEGIN}{newer}\nSET LOCAL lock_timeout = {};", lock_timeout_milliseconds.unwrap_or(0))
}

const FIRST_WITH_TRANSACTION_TIMEOUT: i64 = 17;

const BEGIN: &str = "\
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL search_path = pg_catalog, public, pg_temp;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL standard_conforming_strings = on;
SET LOCAL array_nulls = on;
SET LOCAL transform_null_equals = off;
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL TimeZone = 'UTC';
SET LOCAL extra_float_digits = 1;
SET LOCAL bytea_output = hex;
SET LOCAL lc_monetary = 'C';
SET LOCAL lc_numeric = 'C';
SET LOCAL lc_time = 'C';
SET LOCAL jit = off;";

/// `COMMIT` alone would roll back a transaction that has failed, and report no error.
pub const COMMIT: &str = "SELECT 1; COMMIT;";

pub const ROLL_BACK: &str = "ROLLBACK;";

/// Takes the lock's name, and whether others may hold it too.
pub const LOCK: &str = "\
SELECT CASE WHEN CAST($2 AS boolean) THEN pg_advisory_xact_lock_shared(id) IS NULL ELSE pg_advisory_xact_lock(id) IS NULL END
FROM CAST(CAST('x' || left(encode(sha256(convert_to($1, 'UTF8')), 'hex'), 16) AS bit(64)) AS bigint) AS id;";

pub const CLOCK: &str = "SELECT pg_catalog.clock_timestamp() AT TIME ZONE 'UTC';";

/// Gives the transaction the zone with which the connection began. `AT TIME ZONE` cannot stand in for
/// that, because it reads a name such as `CET` as an offset that has no summer time.
pub const ENTER_LOCAL_ZONE: &str = "SET LOCAL TimeZone TO DEFAULT;";

/// Takes a time in UTC. Returns it in the transaction's zone.
pub const LOCAL_TIME: &str = "SELECT CAST(CAST($1 AS timestamp) AT TIME ZONE 'UTC' AS timestamp);";

pub const LEAVE_LOCAL_ZONE: &str = "SET LOCAL TimeZone = 'UTC';";

/// A `MERGE` tells only its total, so each of its branches draws a number from one of these.
pub const CREATE_COUNTERS: &str = "\
CREATE TEMP SEQUENCE crono_insert; CREATE TEMP SEQUENCE crono_update; CREATE TEMP SEQUENCE crono_delete;";

/// Returns the rows inserted, updated and deleted.
pub const READ_COUNTERS: &str = "\
SELECT nextval('pg_temp.crono_insert') - 1, nextval('pg_temp.crono_update') - 1, nextval('pg_temp.crono_delete') - 1;
DROP SEQUENCE pg_temp.crono_insert, pg_temp.crono_update, pg_temp.crono_delete;";

/// Takes a schema's stored name. Returns a row if it exists.
pub const SCHEMA: &str = "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = $1;";

/// Takes the schema's and the table's stored names. Returns the number, schema and name of each
/// table or view that is so called in any case.
pub const TABLES: &str = "\
SELECT CAST(c.oid AS bigint), n.nspname, c.relname
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
    AND lower(CAST(n.nspname AS text) COLLATE \"default\") = lower($1)
    AND lower(CAST(c.relname AS text) COLLATE \"default\") = lower($2)
ORDER BY 2, 3;";

/// Takes a table's number, as do the queries below. A domain counts as the type that it is made of.
/// The last column says whether old rows may hold NULL, as they may under `NOT NULL ... NOT VALID`.
pub const COLUMNS: &str = "\
SELECT a.attname, b.typname, CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END,
    a.attnotnull OR t.typnotnull, a.attidentity <> '', a.attgenerated <> '',
    coalesce(pg_catalog.pg_get_expr(d.adbin, d.adrelid), t.typdefault), nullif(o.collname, 'default'),
    EXISTS (
        SELECT FROM pg_catalog.pg_constraint AS k
        WHERE k.conrelid = a.attrelid AND k.contype = 'n' AND NOT k.convalidated AND a.attnum = ANY (k.conkey)
    )
FROM pg_catalog.pg_attribute AS a
JOIN pg_catalog.pg_type AS t ON t.oid = a.atttypid
JOIN pg_catalog.pg_type AS b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END
LEFT JOIN pg_catalog.pg_attrdef AS d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
LEFT JOIN pg_catalog.pg_collation AS o ON o.oid = a.attcollation
WHERE a.attrelid = CAST($1 AS oid) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum;";

/// An index on an expression is left out. The fourth column says whether it keeps NULL unique too.
pub const INDEXES: &str = "\
SELECT CAST(i.indexrelid AS bigint), i.indisprimary, i.indisunique, i.indnullsnotdistinct OR a.attnotnull,
    i.indpred IS NOT NULL, a.attname
FROM pg_catalog.pg_index AS i
CROSS JOIN unnest(CAST(i.indkey AS smallint[])) WITH ORDINALITY AS k (attnum, place)
JOIN pg_catalog.pg_attribute AS a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
WHERE i.indrelid = CAST($1 AS oid) AND i.indisvalid AND i.indexprs IS NULL AND k.place <= i.indnkeyatts
ORDER BY i.indexrelid, k.place;";

pub const FOREIGN_KEYS: &str = "\
SELECT CAST(f.oid AS bigint), n.nspname, p.relname, a.attname, b.attname
FROM pg_catalog.pg_constraint AS f
JOIN pg_catalog.pg_class AS p ON p.oid = f.confrelid
JOIN pg_catalog.pg_namespace AS n ON n.oid = p.relnamespace
CROSS JOIN unnest(f.conkey, f.confkey) WITH ORDINALITY AS k (child, parent, place)
JOIN pg_catalog.pg_attribute AS a ON a.attrelid = f.conrelid AND a.attnum = k.child
JOIN pg_catalog.pg_attribute AS b ON b.attrelid = f.confrelid AND b.attnum = k.parent
WHERE f.conrelid = CAST($1 AS oid) AND f.contype = 'f'
ORDER BY f.oid, k.place;";

/// Returns the most decimals that a value of a `numeric` column needs.
pub fn greatest_scale(table: &TableName, column: &Name) -> String {
    format!("SELECT coalesce(max(min_scale(t.{})), 0) FROM {} AS t;", SQL.quote(column), SQL.table(table))
}

/// Takes a table's quoted name. Returns a row if it is of a kind that `LOCK TABLE` takes, which says whether
/// this login may lock it. Grants on columns are not enough for that.
pub const CAN_BE_LOCKED: &str = "\
SELECT pg_catalog.has_table_privilege(oid, 'SELECT') FROM pg_catalog.pg_class
WHERE oid = pg_catalog.to_regclass($1) AND relkind IN ('r', 'p', 'v');";

/// Locks tables by reading them, which can only follow the snapshot. Returns a row if one was truncated or
/// replaced in between, so that the snapshot's catalog names another file than the table now has.
pub fn lock_by_reading(tables: &[String]) -> String {
    let reads: String = tables.iter().map(|table| format!("SELECT FROM {table} LIMIT 0;\n")).collect();
    format!(
        "{reads}SELECT 1 FROM pg_locks AS l LEFT JOIN pg_class AS c ON c.oid = l.relation
WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
    AND (c.oid IS NULL OR c.relfilenode <> 0 AND c.relfilenode <> pg_relation_filenode(c.oid));"
    )
}

/// Follows `begin` at a source. The locks come before the snapshot, in which a table that was
/// truncated and filled again since would look empty.
pub fn read_one_snapshot(tables: &[String]) -> String {
    let locks: String = tables.iter().map(|table| format!("\nLOCK TABLE {table} IN ACCESS SHARE MODE;")).collect();
    format!("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;{locks}")
}

pub fn copy_in(work_table: &str) -> String {
    format!("COPY {work_table} FROM STDIN (FORMAT binary);")
}

/// A key does not reach into the tables that inherit from its own, though it does into partitions.
pub fn find_keys(wanted: &[WantedKey]) -> String {
    union_of(wanted, find_key)
}

fn find_key(position: usize, WantedKey { table, among }: &WantedKey) -> String {
    format!(
        "SELECT {position}, EXISTS (
    SELECT FROM pg_index AS i
    WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
        AND NOT EXISTS (
            SELECT FROM pg_attribute AS a
            WHERE a.attrelid = c.oid AND a.attnum = ANY (CAST(i.indkey AS smallint[])) AND a.attname NOT IN ({})
        )
)
FROM pg_class AS c
WHERE c.oid = to_regclass({}) AND (c.relkind = 'p' OR c.relkind = 'r' AND NOT c.relhassubclass)
    AND NOT EXISTS (
        SELECT FROM pg_attribute AS a JOIN pg_collation AS o ON o.oid = a.attcollation
        WHERE a.attrelid = c.oid AND o.collname <> 'default'
    )",
        SQL.texts(among.iter().map(stored_name)),
        SQL.text(&SQL.table(table), SqlType::LONG_TEXT),
    )
}
