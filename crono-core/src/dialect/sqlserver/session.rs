//! The T-SQL that every load sends: its transaction, locks, clock and catalog reads.

use super::{SQL_SERVER, unless_babelfish};
use crate::dialect::union_of;
use crate::model::{Length, Name, SqlType, WantedKey};

/// A plain batch, since `SET` options and transactions do not outlive `sp_executesql`. Filtered
/// indexes need these options. Returns the depth of transactions, which is 1 unless the caller
/// had one open, and whether this is Babelfish. Then come the language, the first day of the week
/// and the order of dates that the session had before.
const BEGIN: &str = "\
DECLARE @language nvarchar(128) = @@LANGUAGE, @first_day int = @@DATEFIRST, @date_order nvarchar(3);
SELECT @date_order = date_format FROM sys.dm_exec_sessions WHERE session_id = @@SPID;
SET LANGUAGE us_english;
SET DATEFIRST 7;
SET DATEFORMAT mdy;
SET ANSI_NULLS, ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, CONCAT_NULL_YIELDS_NULL, QUOTED_IDENTIFIER ON;
SET NOCOUNT, XACT_ABORT ON;
SET NUMERIC_ROUNDABORT OFF;
SET ROWCOUNT 0;
BEGIN TRANSACTION;
SELECT @@TRANCOUNT, CAST(SERVERPROPERTY('Babelfish') AS int), @language, @first_day, @date_order;";

/// Returns the batch that gives a session these settings back, or None if `BEGIN` left them as they were.
pub fn restore_language(language: &str, first_day: i64, date_order: Option<&str>) -> Option<String> {
    let order = ["mdy", "dmy", "ymd", "ydm", "myd", "dym"].into_iter().find(|order| Some(*order) == date_order);
    (language != "us_english" || first_day != 7 || order.is_some_and(|order| order != "mdy")).then(|| {
        let language = SQL_SERVER.text(language, SqlType::NVarChar(Length::Of(128)));
        let order = order.map(|order| format!("\nSET DATEFORMAT {order};")).unwrap_or_default();
        // Babelfish takes no Unicode constant after `SET LANGUAGE`.
        format!(
            "DECLARE @language nvarchar(128) = {language};\nSET LANGUAGE @language;\nSET DATEFIRST {first_day};{order}"
        )
    })
}

/// Returns the batch that begins a transaction. With no limit on a wait for a lock, it waits for ever. The
/// transaction's end lifts the limit.
pub fn begin(lock_milliseconds: Option<i32>) -> String {
    format!("SET LOCK_TIMEOUT {};\n{BEGIN}", lock_milliseconds.unwrap_or(-1))
}

pub const COMMIT: &str = "COMMIT TRANSACTION;\nSET LOCK_TIMEOUT -1;";

pub const ROLL_BACK: &str = "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;\nSET LOCK_TIMEOUT -1;";

/// Takes the lock's name, the milliseconds to wait or -1, and the mode. Returns a negative number unless the lock was granted.
/// On Babelfish, databases would otherwise share their locks.
pub const LOCK: &str = "\
DECLARE @result int, @limit int = @P2, @mode varchar(32) = @P3, @name nvarchar(255) = CONCAT(DB_ID(), N':', @P1);
EXEC @result = sp_getapplock @Resource = @name, @LockMode = @mode, @LockOwner = 'Transaction', @LockTimeout = @limit;
SELECT @result;";

/// Returns the time in UTC, and the server's offset from it in minutes.
pub const CLOCK: &str = "SELECT CAST(SYSUTCDATETIME() AS datetime2(6)), DATEPART(tzoffset, SYSDATETIMEOFFSET());";

/// Takes a schema's name. Returns a row if it exists. On Babelfish `SCHEMA_ID` alone can miss a
/// schema that has just been committed, and the name alone a long one.
pub const SCHEMA: &str = "SELECT 1 FROM sys.schemas WHERE name = @P1 OR schema_id = SCHEMA_ID(@P1);";

/// Takes a table's quoted name, as do the queries below.
pub const COLUMNS: &str = "\
SELECT c.column_id, c.name, TYPE_NAME(c.system_type_id), c.max_length, c.precision, c.scale, c.collation_name,
    c.is_nullable, c.is_identity, c.is_computed, c.generated_always_type, c.default_object_id
FROM sys.columns AS c
WHERE c.object_id = OBJECT_ID(@P1)
ORDER BY c.column_id;";

/// `COLUMNS` for a table of this database, or of another, whose catalog is its own.
pub fn columns(database: Option<&Name>) -> String {
    let prefix = database.map(|database| format!("{}.", SQL_SERVER.quote(database))).unwrap_or_default();
    COLUMNS.replacen("sys.columns", &format!("{prefix}sys.columns"), 1)
}

/// Takes a table's quoted name, and a query of the table. For a view or a synonym it describes that query's columns as
/// they now are, since the catalog keeps a view's types as they were when it was made. A row with a message says why it
/// cannot.
pub const RESULT_COLUMNS: &str = concat!(
    unless_babelfish!(),
    " AND COALESCE(OBJECT_ID(@P1, N'V'), OBJECT_ID(@P1, N'SN')) IS NOT NULL
SELECT error_message, TYPE_NAME(system_type_id), max_length, precision, scale, collation_name, is_nullable
FROM sys.dm_exec_describe_first_result_set(@P2, NULL, 0)
ORDER BY column_ordinal;"
);

/// Returns the columns that were made under `ANSI_PADDING OFF`, and that trim what they store. Babelfish
/// says so of every `varchar`, and trims none.
pub const TRIMMED_COLUMNS: &str = concat!(
    unless_babelfish!(),
    "
SELECT name FROM sys.columns
WHERE object_id = OBJECT_ID(@P1) AND is_ansi_padded = 0 AND max_length > 0
    AND (TYPE_NAME(system_type_id) IN (N'varchar', N'varbinary')
        OR TYPE_NAME(system_type_id) IN (N'char', N'binary') AND is_nullable = 1);"
);

/// Returns a row if the name is that of any object, such as a constraint.
pub const OBJECT: &str = "SELECT 1 WHERE OBJECT_ID(@P1) IS NOT NULL;";

/// Takes the schema's name, the table's, and both quoted. Babelfish shortens long names in `sys.columns`.
pub const COLUMN_NAMES: &str = "\
SELECT COLUMN_NAME
FROM INFORMATION_SCHEMA.COLUMNS
WHERE TABLE_SCHEMA = @P1 AND TABLE_NAME IN (@P2, OBJECT_NAME(OBJECT_ID(@P3)))
ORDER BY ORDINAL_POSITION;";

pub const INDEXES: &str = "\
SELECT i.index_id, i.is_primary_key, i.is_unique, i.has_filter, c.column_id
FROM sys.indexes AS i
JOIN sys.index_columns AS c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.object_id = OBJECT_ID(@P1) AND c.object_id = OBJECT_ID(@P1) AND c.key_ordinal > 0 AND i.is_disabled = 0
ORDER BY i.index_id, c.key_ordinal;";

/// Takes a table's quoted name, and that of the table that its keys point to.
pub const FOREIGN_KEYS: &str = "\
SELECT k.constraint_object_id, k.parent_column_id
FROM sys.foreign_key_columns AS k
WHERE k.parent_object_id = OBJECT_ID(@P1) AND k.referenced_object_id = OBJECT_ID(@P2)
ORDER BY k.constraint_object_id, k.constraint_column_id;";

/// Only joins on numbers, dates and identifiers rely on this, so collations do not matter.
pub fn find_keys(wanted: &[WantedKey]) -> String {
    union_of(wanted, find_key)
}

fn find_key(position: usize, WantedKey { table, among }: &WantedKey) -> String {
    let sql = SQL_SERVER;
    format!(
        "SELECT {position}, CASE WHEN EXISTS (
    SELECT 1 FROM sys.indexes AS i
    WHERE i.object_id = OBJECT_ID({name}) AND i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0
        AND i.is_hypothetical = 0 AND NOT EXISTS (
            SELECT 1 FROM sys.index_columns AS k
            WHERE k.object_id = OBJECT_ID({name}) AND k.index_id = i.index_id AND k.key_ordinal > 0
                AND COL_NAME(k.object_id, k.column_id) NOT IN ({})
        )
) THEN 1 ELSE 0 END
WHERE OBJECT_ID({name}, N'U') IS NOT NULL",
        sql.texts(among.iter().map(Name::to_string)),
        name = sql.text(&sql.table(table), SqlType::NVarChar(Length::Of(4000))),
    )
}

/// Returns a row if the database has `ALLOW_SNAPSHOT_ISOLATION ON`. On Azure SQL Database, `DB_ID()` need not be
/// the database's number in this view.
pub const ALLOWS_SNAPSHOTS: &str =
    "SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1;";

/// Comes before a source's transaction, and on Babelfish in a batch of its own.
pub const READ_ONE_SNAPSHOT: &str = "SET TRANSACTION ISOLATION LEVEL SNAPSHOT;";

pub const ROW_VERSION_HORIZON: &str = "SELECT CAST(MIN_ACTIVE_ROWVERSION() AS binary(8));";

pub const LAST_ROW_VERSION: &str = "SELECT CAST(@@DBTS AS binary(8));";

/// Takes a collation's name, or an empty text for the database's own. Returns its name and its code page.
pub const COLLATION: &str = "\
DECLARE @name nvarchar(128) = COALESCE(NULLIF(@P1, N''), CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)));
SELECT @name, CAST(COLLATIONPROPERTY(@name, 'CodePage') AS int);";

pub const ALL: &[&str] = &[
    ALLOWS_SNAPSHOTS,
    READ_ONE_SNAPSHOT,
    ROW_VERSION_HORIZON,
    LAST_ROW_VERSION,
    COLLATION,
    BEGIN,
    COMMIT,
    ROLL_BACK,
    LOCK,
    CLOCK,
    SCHEMA,
    COLUMNS,
    RESULT_COLUMNS,
    TRIMMED_COLUMNS,
    OBJECT,
    COLUMN_NAMES,
    INDEXES,
    FOREIGN_KEYS,
];
