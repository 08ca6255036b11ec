//! T-SQL's own statements.

use crono::Error;
use crono_core::model::Engine;

use crate::harness::Database;
use crate::options::{SOURCE, refused, stored};
use crate::strategies::has_merge;

cases![
    merge_with_every_clause,
    merge_from_values_and_joins,
    merge_by_source_beside_subqueries,
    insert_values_and_queries,
    insert_gives_identities_in_its_order,
    update_with_and_without_joins,
    delete_with_and_without_joins,
    a_row_matched_twice_is_refused,
    a_column_may_be_named_rowid,
    truncate_counts_and_keeps_surrogates_apart,
    foreign_keys_hold,
    the_keys_of_loads_hold,
    the_target_must_exist,
];

async fn tables(db: &mut Database, source: &str) {
    db.create_tables(SOURCE).await;
    let table = "CREATE TABLE dwh.T (K int NOT NULL PRIMARY KEY, N int DEFAULT 7, V varchar(10))";
    if db.engine == Engine::Trino {
        db.create_tables(&table.replace(" DEFAULT 7", "")).await;
    } else {
        db.declare(table);
        db.execute("CREATE SCHEMA dwh").await;
        db.execute(table).await;
    }
    db.fill("dwh.T", "(1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c'), (4, 40, 'd')").await;
    db.fill("src.T", source).await;
}

/// Puts the default of `N` in the place of each `?`. A column has none on Trino.
fn with_default<const N: usize>(db: &Database, rows: [&str; N]) -> [String; N] {
    rows.map(|row| row.replace('?', if db.engine == Engine::Trino { "NULL" } else { "7" }))
}

/// Inserted, updated and deleted, after checking the rest of the report and the control row.
async fn run(db: &mut Database, text: &str) -> [u64; 3] {
    let report = db.run(&db.compile(text)).await;
    let (inserted, updated, deleted) = (report.inserted, report.updated, report.deleted);
    assert_eq!([report.source_rows, report.unchanged, report.skipped], [None; 3]);
    let rows = stored(db, "*").await.len();
    let log =
        db.rows("SELECT status, inserted, updated, deleted, target_rows FROM crono.load_log ORDER BY id DESC").await;
    assert_eq!(log[0], format!("ok|{inserted}|{updated}|{deleted}|{rows}"));
    [inserted, updated, deleted]
}

async fn merge_with_every_clause(db: &mut Database) {
    let text = "
        WITH fresh AS (SELECT K, P, V FROM src.T WITH (NOLOCK))
        MERGE INTO dwh.T WITH (HOLDLOCK) AS t USING fresh AS s ON t.K = s.K
        WHEN MATCHED AND s.P = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET t.N += s.P, V = s.V
        WHEN NOT MATCHED BY TARGET AND s.P > 0 THEN INSERT VALUES (s.K, DEFAULT, s.V)
        WHEN NOT MATCHED BY SOURCE AND N > 30 THEN UPDATE SET N = DEFAULT
        WHEN NOT MATCHED BY SOURCE THEN DELETE;";
    tables(db, "(1, 5, 'A'), (2, 0, 'x'), (5, 1, 'e'), (6, 0, 'f')").await;
    db.compile(text);
    if has_merge(db).await {
        assert_eq!(run(db, text).await, [1, 2, 2]);
        assert_eq!(stored(db, "*").await, with_default(db, ["1|15|A", "4|?|d", "5|?|e"]));
        assert!(matches!(refused(db, "(1, 1, 'x'), (1, 2, 'y')", text).await, Error::DuplicateKey { .. }));
    }
}

async fn merge_from_values_and_joins(db: &mut Database) {
    let text = "
        MERGE dwh.T USING (VALUES (1, 'one'), (9, 'nine')) v (Id, Word) LEFT JOIN src.T s ON s.K = v.Id ON T.K = Id
        WHEN MATCHED AND EXISTS (SELECT Word EXCEPT SELECT T.V) THEN UPDATE SET V = Word, N = N / P
        WHEN NOT MATCHED THEN INSERT (K, V) VALUES (Id, Word)";
    tables(db, "(1, 4, 'x')").await;
    db.compile(text);
    if has_merge(db).await {
        assert_eq!([run(db, text).await, run(db, text).await], [[1, 1, 0], [0; 3]]);
        assert_eq!(stored(db, "*").await, with_default(db, ["1|2|one", "2|20|b", "3|30|c", "4|40|d", "9|?|nine"]));
    }
}

async fn merge_by_source_beside_subqueries(db: &mut Database) {
    let in_branches = "
        MERGE dwh.T t USING src.T s ON t.K = s.K
        WHEN MATCHED AND EXISTS (SELECT s.P EXCEPT SELECT t.N) THEN UPDATE SET N = s.P
        WHEN NOT MATCHED THEN INSERT (K, V) VALUES (s.K, (SELECT max(x.V) FROM src.T x WHERE x.K < s.K))
        WHEN NOT MATCHED BY SOURCE AND t.K = 3 OR t.K = 1 THEN UPDATE SET N = DEFAULT
        WHEN NOT MATCHED BY SOURCE THEN DELETE";
    let in_on = "
        MERGE dwh.T t USING src.T s LEFT JOIN (VALUES (1)) v (K) ON v.K = s.K
        ON t.K = s.K AND EXISTS (SELECT * FROM src.T x WHERE x.K = t.K AND x.P = s.P)
        WHEN NOT MATCHED BY SOURCE THEN DELETE";
    tables(db, "(1, 10, 'x'), (2, NULL, 'y'), (5, 1, 'z')").await;
    db.compile(in_branches);
    if has_merge(db).await {
        assert_eq!(run(db, in_branches).await, [1, 2, 1]);
        assert_eq!(stored(db, "*").await, with_default(db, ["1|10|a", "2|NULL|b", "3|?|c", "5|?|y"]));
    }
    db.compile(in_on);
    if has_merge(db).await {
        assert_eq!(run(db, in_on).await, [0, 0, 2]);
        assert_eq!(stored(db, "K").await, ["1", "5"]);
    }
}

async fn insert_values_and_queries(db: &mut Database) {
    tables(db, "(8, 1, 'h'), (8, 1, 'h')").await;
    assert_eq!(run(db, "DELETE dwh.T").await, [0, 0, 4]);
    assert_eq!(run(db, "INSERT dwh.T VALUES (5, DEFAULT, 'e'), (6, '60', NULL)").await, [2, 0, 0]);
    assert_eq!(run(db, "INSERT INTO dwh.T WITH (TABLOCK) (V, K) VALUES (70, 7.9)").await, [1, 0, 0]);
    let text = "WITH s AS (SELECT * FROM src.T) INSERT INTO dwh.T (K, V) SELECT K, V FROM s UNION SELECT 9, 'i'";
    assert_eq!(run(db, text).await, [2, 0, 0]);
    assert_eq!(run(db, "INSERT dwh.T (K, N) SELECT min(K) - 1, count(*) FROM dwh.T").await, [1, 0, 0]);
    assert_eq!(stored(db, "*").await, with_default(db, ["4|5|NULL", "5|?|e", "6|60|NULL", "7|?|70", "8|?|h", "9|?|i"]));
}

async fn insert_gives_identities_in_its_order(db: &mut Database) {
    db.create_tables(&format!("{SOURCE}; CREATE TABLE dwh.T (Id int IDENTITY, K int)")).await;
    db.fill("src.T", "(1, 1, 'a'), (3, 1, 'a'), (2, 1, 'a'), (3, 1, 'a')").await;
    assert_eq!(run(db, "INSERT dwh.T (K) SELECT DISTINCT K FROM src.T ORDER BY K DESC").await, [3, 0, 0]);
    assert_eq!(run(db, "INSERT dwh.T VALUES (9)").await, [1, 0, 0]);
    assert_eq!(run(db, "INSERT dwh.T DEFAULT VALUES").await, [1, 0, 0]);
    assert_eq!(stored(db, "*").await, ["1|3", "2|2", "3|1", "4|9", "5|NULL"]);
}

async fn update_with_and_without_joins(db: &mut Database) {
    tables(db, "(1, 2, 'x'), (2, 3, 'y'), (9, 1, 'z'), (9, 1, 'z')").await;
    assert_eq!(run(db, "DECLARE @by int = 4 UPDATE dwh.T SET N /= @by, V += '!' WHERE K = 3").await, [0, 1, 0]);
    assert_eq!(run(db, "UPDATE d SET d.N *= s.P FROM src.T s LEFT JOIN dwh.T d ON d.K = s.K").await, [0, 2, 0]);
    let text = "UPDATE dwh.T SET V = s.V FROM src.T s WHERE s.K = T.K AND s.P = 3";
    assert_eq!(run(db, text).await, [0, 1, 0]);
    let text = "
        WITH s AS (SELECT K FROM src.T)
        UPDATE dwh.T SET N = DEFAULT FROM dwh.T d LEFT JOIN s ON s.K = d.K WHERE s.K IS NULL AND d.K > 3";
    assert_eq!(run(db, text).await, [0, 1, 0]);
    assert_eq!(stored(db, "*").await, with_default(db, ["1|20|a", "2|60|y", "3|7|c!", "4|?|d"]));
    assert_eq!(run(db, "UPDATE t SET N = s.N FROM dwh.T s JOIN dwh.T t ON t.K = s.K + 1").await, [0, 3, 0]);
    assert_eq!(run(db, "DELETE t FROM src.T s JOIN dwh.T t ON t.K = s.K WHERE s.P = 2").await, [0, 0, 1]);
    assert_eq!(stored(db, "K, N").await, ["2|20", "3|60", "4|7"]);
    assert_eq!(db.rows("SELECT V FROM src.T ORDER BY K").await, ["x", "y", "z", "z"]);
}

async fn delete_with_and_without_joins(db: &mut Database) {
    tables(db, "(1, 1, 'x'), (1, 1, 'x'), (2, 2, 'y')").await;
    assert_eq!(
        run(db, "DELETE d FROM dwh.T d WITH (ROWLOCK) JOIN src.T s ON s.K = d.K WHERE s.P = 1").await,
        [0, 0, 1]
    );
    assert_eq!(run(db, "DELETE FROM dwh.T WHERE N > 30 OR K IN (SELECT K FROM src.T)").await, [0, 0, 2]);
    assert_eq!(stored(db, "*").await, ["3|30|c"]);
}

async fn a_row_matched_twice_is_refused(db: &mut Database) {
    tables(db, "").await;
    let text = "UPDATE d SET V = s.V FROM dwh.T d JOIN src.T s ON s.K = d.K";
    let error = refused(db, "(1, 1, 'x'), (2, 1, 'y'), (2, 1, 'z')", text).await;
    assert!(matches!(error, Error::DuplicateKey { .. }), "{error}");
    assert_eq!(error.details().samples()[0].to_string(), "K = 2 (2 rows)");

    // A target with no key, two of whose rows are alike.
    db.fill("src.T", "(1, 1, 'x'), (1, 1, 'x')").await;
    let text = |on| format!("UPDATE s SET P = d.N FROM src.T s JOIN dwh.T d ON {on}");
    let error = db.refusal(&db.compile(&text("d.K > s.K"))).await;
    assert_eq!(error.details().cause(), "the statement matches 2 rows of src.T more than once");
    assert_eq!(db.run(&db.compile(&text("d.K = s.K"))).await.updated, 2);
    assert_eq!(db.rows("SELECT * FROM src.T").await, ["1|10|x", "1|10|x"]);
}

async fn a_column_may_be_named_rowid(db: &mut Database) {
    db.create_tables(&format!("{SOURCE}; CREATE TABLE dwh.T (RowId int, K int)")).await;
    db.fill("src.T", "(1, 5, 'x')").await;
    db.fill("dwh.T", "(0, 1), (0, 1), (0, 2)").await;
    assert_eq!(run(db, "UPDATE d SET K = s.P FROM dwh.T d JOIN src.T s ON s.K = d.K").await, [0, 2, 0]);
    assert_eq!(stored(db, "*").await, ["0|2", "0|5", "0|5"]);
}

async fn truncate_counts_and_keeps_surrogates_apart(db: &mut Database) {
    tables(db, "(1, 1, 'a')").await;
    assert_eq!(run(db, "TRUNCATE TABLE dwh.T").await, [0, 0, 4]);
    assert!(stored(db, "*").await.is_empty());
    let [load, truncate] = db.compile_all(["MERGE dwh.S(Sid) SELECT #K FROM src.T", "TRUNCATE TABLE dwh.S"], &[]);
    db.run(&load).await;
    assert_eq!(db.run(&truncate).await.deleted, 1);
    db.run(&load).await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.S").await, ["2|1"]);
}

async fn foreign_keys_hold(db: &mut Database) {
    db.create_tables(SOURCE).await;
    db.fill("src.T", "(1, 1, 'a')").await;
    let [parent, child, orphan, removal] = db.compile_all(
        [
            "MERGE dwh.Parent SELECT #P FROM src.T",
            "MERGE dwh.T SELECT #K, P REFERENCES dwh.Parent FROM src.T",
            "INSERT dwh.T (K, P) VALUES (2, 2)",
            "DELETE dwh.Parent WHERE P = 1",
        ],
        &[],
    );
    db.run(&parent).await;
    db.run(&child).await;
    for statement in [orphan, removal] {
        assert!(matches!(db.refusal(&statement).await, Error::ForeignKey { .. }));
    }
    assert_eq!(db.rows("SELECT c.K, p.P FROM dwh.T c LEFT JOIN dwh.Parent p ON p.P = c.P").await, ["1|1"]);
}

async fn the_keys_of_loads_hold(db: &mut Database) {
    db.create_tables(SOURCE).await;
    db.fill("src.T", "(1, NULL, 'a'), (2, 2, 'b')").await;
    let [history, by_null, ended, breaking @ ..] = db.compile_all(
        [
            "MERGE HISTORY dwh.H SELECT #K, V FROM src.T",
            "MERGE dwh.T SELECT #P NULL, V FROM src.T",
            "INSERT dwh.H (K, FechaInicioVigencia, FechaFinVigencia) VALUES (1, '2020-01-01', '2021-01-01')",
            "UPDATE dwh.H SET FechaFinVigencia = '9999-12-31'",
            "INSERT dwh.T (V) VALUES ('c')",
            "UPDATE dwh.T SET P = NULL",
            "INSERT ALL dwh.T SELECT P, V FROM src.T WHERE K = 1",
        ],
        &[],
    );
    for load in [history, by_null, ended] {
        db.run(&load).await;
    }
    for statement in breaking {
        db.refusal(&statement).await;
    }
    assert_eq!(db.rows("SELECT K FROM dwh.H WHERE FechaFinVigencia = '9999-12-31' ORDER BY K").await, ["1", "2"]);
    assert_eq!(db.rows("SELECT P, V FROM dwh.T ORDER BY V").await, ["NULL|a", "2|b"]);
}

async fn the_target_must_exist(db: &mut Database) {
    db.declare(SOURCE);
    let error = db.refusal(&db.compile("INSERT src.T DEFAULT VALUES")).await;
    assert!(matches!(error, Error::SchemaConflict { .. }), "{error}");
    assert_eq!(db.rows("SELECT strategy, status FROM crono.load_log").await, ["STANDARD INSERT|failed"]);
}
