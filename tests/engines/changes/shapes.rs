//! What a run recomputes, and its guards.

use crono::{ChangesOnly, Error};
use crono_core::model::Engine;

use super::twins::{Twins, WRITERS, reason, sorted_rows};
use crate::harness::{Database, counts};

cases![
    a_change_recomputes_only_its_keys,
    a_column_that_is_not_read_affects_nothing,
    a_group_that_only_the_old_tables_name_is_found,
    a_null_in_the_list_of_not_in_affects_every_row,
    a_chain_passes_its_changes_on,
    a_version_is_followed_through_as_of,
    a_lost_or_doubled_row_is_refused,
    the_guards_see_the_whole_table,
    a_partition_and_a_member_stay_apart,
    a_filled_placeholder_is_followed,
    a_value_that_fails_only_in_the_search_loads_in_full,
    keys_of_text_follow_the_collation,
    a_with_query_and_totals_are_followed,
];

pub const JOINED: &str = "MERGE CLONE TARGET SELECT #p.K, p.B, q.T FROM ods.P p JOIN ods.Q q ON q.K = p.A";

async fn a_change_recomputes_only_its_keys(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    twins.change(db, "UPDATE src.Q SET T = 'new' WHERE K = 1").await;
    let report = twins.follow(db).await;
    assert_eq!((counts(&report), report.target_rows), ([0, 2, 0, 0, 0], Some(3)));
    assert_eq!(report.changes_only, Some(ChangesOnly::Changes { affected_keys: 2 }));

    twins.change(db, "DELETE FROM src.P WHERE K = 1; INSERT INTO src.P VALUES (4, 3, 40, 'w')").await;
    twins.change(db, "DELETE FROM src.Q WHERE K = 2").await;
    let report = twins.follow(db).await;
    assert_eq!((counts(&report), report.target_rows), ([1, 0, 2, 0, 0], Some(2)));
    assert_eq!(db.rows("SELECT K, B, T FROM dwh.Short ORDER BY K").await, ["2|20|new", "4|40|z"]);
}

async fn a_column_that_is_not_read_affects_nothing(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    twins.change(db, "UPDATE src.P SET T = 'new'; UPDATE src.Q SET B = 0").await;
    // This change is undone before the load runs.
    twins.change(db, "UPDATE src.P SET B = B + 1").await;
    twins.change(db, "UPDATE src.P SET B = B - 1").await;
    assert_eq!(twins.follow(db).await.changes_only, Some(ChangesOnly::Changes { affected_keys: 0 }));
}

async fn a_group_that_only_the_old_tables_name_is_found(db: &mut Database) {
    let text = "MERGE CLONE TARGET SELECT #q.T NULL, sum(p.B) Total FROM ods.P p JOIN ods.Q q ON q.K = p.A";
    let mut twins = Twins::start(db, text).await;
    // A row leaves while its group is renamed, and another moves twice before the load runs.
    twins.change(db, "DELETE FROM src.P WHERE K = 3; UPDATE src.Q SET T = NULL WHERE K = 2").await;
    twins.follow(db).await;
    twins.change(db, "UPDATE src.P SET A = 3 WHERE K = 1").await;
    twins.change(db, "UPDATE src.P SET A = 2 WHERE K = 1").await;
    twins.follow(db).await;
    assert_eq!(db.rows("SELECT T, Total FROM dwh.Short ORDER BY Total").await, ["NULL|10", "x|20"]);
}

async fn a_null_in_the_list_of_not_in_affects_every_row(db: &mut Database) {
    let text = "MERGE CLONE TARGET ALLOW EMPTY SELECT #K FROM ods.P WHERE K NOT IN (SELECT A FROM ods.Q)";
    let mut twins = Twins::start(db, text).await;
    twins.change(db, "UPDATE src.Q SET A = NULL WHERE K = 1").await;
    assert_eq!(twins.follow(db).await.deleted, 1);
}

async fn a_chain_passes_its_changes_on(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    let total = |target| format!("MERGE HISTORY {target} CLOSE ABSENT SELECT #T, sum(B) Total FROM dwh.Short");
    let (first, own, other) = (
        JOINED.replace("TARGET", "dwh.Short CHANGES ONLY"),
        total("dwh.Sums(Sid) CHANGES ONLY"),
        total("dwh.Every(Sid)"),
    );
    let [.., short, full] = db.compile_all([WRITERS[0], WRITERS[1], &first, &own, &other], &[]);
    let steps = [
        ("UPDATE src.P SET B = 1 WHERE K = 1", false),
        ("UPDATE src.P SET A = 3 WHERE K = 2", true),
        ("UPDATE src.Q SET T = 'x' WHERE K = 3", true),
        ("DELETE FROM src.P WHERE K = 3", true),
    ];
    for (change, follows) in steps {
        twins.change(db, change).await;
        twins.follow(db).await;
        assert_eq!(reason(&db.run(&short).await).is_none(), follows, "{change}");
        db.run(&full).await;
        assert_eq!(sorted_rows(db, "dwh.Sums").await, sorted_rows(db, "dwh.Every").await, "{change}");
    }
}

async fn a_version_is_followed_through_as_of(db: &mut Database) {
    let text = "MERGE CLONE TARGET SELECT #p.K, h.T FROM ods.P p
        LEFT JOIN ods.H h AS OF (dateadd(minute, p.B, CAST('2026-01-01' AS datetime2))) ON h.K = p.A";
    let mut twins = Twins::start(db, text).await;
    twins.change(db, "UPDATE src.P SET B = 0 WHERE K = 1; UPDATE src.H SET T = 'new' WHERE K = 1").await;
    twins.follow(db).await;
    twins.change(db, "DELETE FROM src.H WHERE K = 2").await;
    twins.follow(db).await;
    assert_eq!(db.rows("SELECT K, T FROM dwh.Short ORDER BY K").await, ["1|x", "2|new", "3|NULL"]);
}

async fn a_lost_or_doubled_row_is_refused(db: &mut Database) {
    let text =
        "MERGE CLONE TARGET SELECT #p.K, q.T FROM ods.P p JOIN ods.Q q ON q.B = p.B CHECK SNOWFLAKE WHERE p.K < 3";
    let mut twins = Twins::start(db, text).await;
    // The filter hides each of these rows, so the target has no key by which to find it.
    for (fault, cure) in [
        ("DELETE FROM src.Q WHERE K = 3", "INSERT INTO src.Q VALUES (3, 0, 30, 'z')"),
        ("INSERT INTO src.Q VALUES (4, 0, 30, 'z')", "DELETE FROM src.Q WHERE K = 3"),
        ("INSERT INTO src.P VALUES (9, 0, 99, 'z')", "UPDATE src.P SET B = 10 WHERE K = 9"),
    ] {
        twins.change(db, fault).await;
        assert!(matches!(twins.run(db).await, Err(Error::Snowflake { .. })), "{fault}");
        twins.change(db, cure).await;
        twins.follow(db).await;
    }
}

async fn the_guards_see_the_whole_table(db: &mut Database) {
    let text = "MERGE CLONE TARGET MAX DELETE 50 PERCENT SELECT #K, T UNIQUE, B NOT NULL FROM ods.P
        ASSERT NOT EXISTS OR RAISE 'too much' SELECT * FROM ods.P WHERE B >= 100";
    let mut twins = Twins::start(db, text).await;
    for (fault, cure) in [
        ("UPDATE src.P SET T = 'x' WHERE K = 3", "UPDATE src.P SET T = 'w' WHERE K = 3"),
        ("UPDATE src.P SET B = NULL WHERE K = 3", "UPDATE src.P SET B = 1 WHERE K = 3"),
        ("UPDATE src.P SET B = 100 WHERE K = 3", "UPDATE src.P SET B = 2 WHERE K = 3"),
        ("DELETE FROM src.P WHERE K > 1", "INSERT INTO src.P VALUES (2, 0, 0, 'y')"),
    ] {
        twins.change(db, fault).await;
        twins.run(db).await.expect_err(fault);
        twins.change(db, cure).await;
        twins.follow(db).await;
    }
    twins.change(db, "DELETE FROM src.P").await;
    assert!(matches!(twins.run(db).await, Err(Error::DeleteGuard { .. })));
    assert_eq!(db.rows("SELECT K FROM dwh.Short ORDER BY K").await, ["1", "2"]);
}

async fn a_partition_and_a_member_stay_apart(db: &mut Database) {
    let text = "MERGE CLONE TARGET PARTITION (A = 1) SELECT #K, A, B FROM ods.P WHERE A = 1";
    let mut twins = Twins::start(db, text).await;
    twins.change(db, "UPDATE src.P SET A = 3 - A WHERE K > 1").await;
    assert_eq!(counts(&twins.follow(db).await), [1, 0, 1, 0, 0]);

    let text = "MERGE CLONE dwh.Dim(Sid) CHANGES ONLY UNKNOWN MEMBER -1 SELECT #K, T FROM ods.P";
    let [_, load] = db.compile_all([WRITERS[0], text], &[]);
    db.run(&load).await;
    twins.change(db, "DELETE FROM src.P WHERE K = 1").await;
    let report = db.run(&load).await;
    assert_eq!((reason(&report), report.deleted, report.target_rows), (None, 1, Some(3)));
}

async fn a_filled_placeholder_is_followed(db: &mut Database) {
    super::twins::create_sources(db).await;
    let [own, early, reader] = db.compile_all(
        [
            "MERGE ods.Dim(Sid) SELECT #K, T FROM src.P",
            "MERGE INFERRED ods.Dim(Sid) SELECT DISTINCT #K FROM src.Q",
            "MERGE CLONE dwh.Short CHANGES ONLY SELECT #K, T FROM ods.Dim",
        ],
        &[],
    );
    db.fill("src.P", "(1, 0, 0, 'x')").await;
    db.run(&own).await;
    db.run(&early).await;
    db.run(&reader).await;
    for (change, writer, rows) in [
        ("INSERT INTO src.Q VALUES (2, 0, 0, NULL)", &early, ["1|x", "2|NULL"]),
        ("INSERT INTO src.P VALUES (2, 0, 0, 'y')", &own, ["1|x", "2|y"]),
    ] {
        db.execute(change).await;
        db.run(writer).await;
        assert_eq!(reason(&db.run(&reader).await), None);
        assert_eq!(db.rows("SELECT K, T FROM dwh.Short ORDER BY K").await, rows);
    }
}

async fn a_value_that_fails_only_in_the_search_loads_in_full(db: &mut Database) {
    let text = "MERGE CLONE TARGET SELECT #60 / p.B K, p.T FROM ods.P p JOIN ods.Q q ON q.K = p.A";
    let mut twins = Twins::start(db, text).await;
    // The join hides this row from the load's query, but not from the search for its keys.
    twins.change(db, "INSERT INTO src.P VALUES (4, 9, 0, 'w'), (5, 1, 60, 'v')").await;
    let report = db.try_run(&twins.short, &[]).await.unwrap();
    assert!(reason(&report).is_some_and(|it| it.contains("following the changes has failed")), "{report:?}");
    assert_eq!(db.rows("SELECT K FROM dwh.Short ORDER BY K").await, ["1", "2", "3", "6"]);
    assert_eq!(db.rows("SELECT count(*) FROM crono.load_log WHERE status <> 'ok'").await, ["0"]);
}

async fn keys_of_text_follow_the_collation(db: &mut Database) {
    if db.engine != Engine::SqlServer {
        db.config = "collation = 'Latin1_General_CI_AS'".to_owned();
    }
    let text = "MERGE CLONE TARGET SELECT #upper(rtrim(p.T)) T, count(*) N, max(q.K) Other
        FROM ods.P p LEFT JOIN ods.Q q ON q.T = p.T GROUP BY upper(rtrim(p.T))";
    let mut twins = Twins::start(db, text).await;
    for change in ["UPDATE src.P SET T = 'X ' WHERE K = 2", "UPDATE src.Q SET T = 'X' WHERE K = 3"] {
        twins.change(db, change).await;
        twins.follow(db).await;
    }
    assert_eq!(db.rows("SELECT T, N, Other FROM dwh.Short ORDER BY T").await, ["X|4|3", "Z|1|NULL"]);
}

async fn a_with_query_and_totals_are_followed(db: &mut Database) {
    let text = "MERGE CLONE TARGET WITH big AS (SELECT * FROM ods.P WHERE B > 10)
        SELECT #x.A, #y.T NULL, sum(x.B) Total FROM big x JOIN big y ON y.K = x.K GROUP BY x.A, ROLLUP (y.T)";
    let mut twins = Twins::start(db, text).await;
    for change in ["UPDATE src.P SET B = 15 WHERE K = 1", "UPDATE src.P SET A = 2 WHERE K = 2"] {
        twins.change(db, change).await;
        twins.follow(db).await;
    }
    assert_eq!(db.rows("SELECT A, Total FROM dwh.Short WHERE T IS NULL ORDER BY A").await, ["1|15", "2|50"]);
}
