//! The unknown member, and the placeholders of `MERGE INFERRED`.

use crono::Error;

use super::{FEED, VERSIONS};
use crate::harness::{Database, counts};

cases![
    no_verb_takes_the_member_for_absent,
    the_member_is_valid_at_every_instant,
    a_member_gets_fillers_and_follows_its_definition,
    the_key_of_the_member_is_refused,
    a_positive_member_takes_no_surrogate_of_a_real_row,
    a_placeholder_is_never_absent_and_is_filled_in_place,
    a_placeholder_gets_fillers_and_what_the_fact_knows,
    a_load_that_only_adds_columns_leaves_a_placeholder_waiting,
    the_member_is_no_part_of_a_watermark,
    a_member_that_is_older_than_its_history_has_always_held,
    another_number_for_the_member_is_refused,
    a_table_with_only_its_member_is_an_empty_source,
    a_filler_is_no_watermark,
    no_standard_statement_takes_the_member_for_absent,
];

const SALE: &str = "CREATE TABLE src.Sale (Id int, K int)";
const INFERRED: &str = "MERGE INFERRED dwh.T SELECT #K FROM src.Sale";

async fn no_verb_takes_the_member_for_absent(db: &mut Database) {
    db.create_tables(FEED).await;
    for head in [
        "MERGE CLONE dwh.T(Sid)",
        "MERGE SOFT DELETE dwh.T(Sid)",
        "MERGE HISTORY dwh.T(Sid) CLOSE ABSENT",
        "TRUNCATE AND INSERT dwh.T(Sid)",
    ] {
        let load = db.compile(&format!("{head} UNKNOWN MEMBER 0 (V = 'Unknown') SELECT #K, V FROM src.Feed"));
        db.day(1);
        assert_eq!(db.feed(&load, "(1, NULL, NULL, 'a', 0)").await, [1, 0, 0, 0, 0]);
        let member = db.rows("SELECT * FROM dwh.T WHERE Sid = 0").await;
        assert!(member[0].starts_with("0|0|Unknown|"), "{member:?}");
        db.day(2);
        assert_eq!(db.feed(&load, "(2, NULL, NULL, 'b', 0)").await, [1, 0, 1, 0, 0]);
        assert_eq!(db.rows("SELECT * FROM dwh.T WHERE Sid = 0").await, member);
        assert!(matches!(db.refuses(&load, "", "1 live row").await, Error::DeleteGuard { .. }));
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn the_member_is_valid_at_every_instant(db: &mut Database) {
    db.create_tables(FEED).await;
    let text = "MERGE HISTORY dwh.T(Sid) UNKNOWN MEMBER -1 (V = '?') SELECT #K, V FROM src.Feed";
    db.feed(&db.compile(text), "").await;
    db.has(VERSIONS, "-1|?|0001-01-01|open").await;
    let at = |day| format!("SELECT Sid FROM (SELECT -1 K) k JOIN dwh.T AS OF ('{day}') USING K");
    db.check_answers(
        &[text],
        &[(&at("1066-10-14"), "-1"), (&at("2199-01-01"), "-1"), ("SELECT Sid FROM dwh.T CURRENT", "-1")],
    )
    .await;
}

async fn a_member_gets_fillers_and_follows_its_definition(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = |member| format!("MERGE dwh.T(Sid) {member} SELECT #V, K NOT NULL, Day NOT NULL, Seq FROM src.Feed");
    let rows = "SELECT Sid, V, K, Day, Seq FROM dwh.T ORDER BY Sid";
    db.feed(&db.compile(&load("")), "(1, '2025-01-01', 1, 'a', 0)").await;
    db.run(&db.compile(&load("UNKNOWN MEMBER -1"))).await;
    db.has(rows, "-1||0|1900-01-01|NULL; 1|a|1|01|1").await;
    db.run(&db.compile(&load("UNKNOWN MEMBER -1 (V = 'N/A', Seq = 7)"))).await;
    db.has(rows, "-1|N/A|0|1900-01-01|7; 1|a|1|01|1").await;
}

async fn the_key_of_the_member_is_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    let (text, rows) = ("MERGE dwh.T(Sid) UNKNOWN MEMBER -1 SELECT #K, V FROM src.Feed", "(-1, NULL, NULL, 'real', 0)");
    assert!(matches!(db.refuses(&db.compile(text), rows, "give the member a key").await, Error::DuplicateKey { .. }));
    db.feed(&db.compile(&text.replace("-1", "-1 (K = -999)")), rows).await;
    db.has("SELECT K, V FROM dwh.T ORDER BY Sid", "-999|NULL; -1|real").await;
}

async fn a_positive_member_takes_no_surrogate_of_a_real_row(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = |member| format!("MERGE dwh.T(Sid) {member} SELECT #K, V FROM src.Feed");
    let with_member = db.compile(&load("UNKNOWN MEMBER 1 (K = 0)"));
    db.feed(&with_member, "(5, NULL, NULL, 'a', 0)").await;
    db.has("SELECT Sid, K FROM dwh.T ORDER BY Sid", "1|0; 2|5").await;
    let too_late = db.compile(&load("UNKNOWN MEMBER 2 (K = 9)"));
    assert!(matches!(db.refusal(&too_late).await, Error::SchemaConflict { .. }));
}

async fn a_placeholder_is_never_absent_and_is_filled_in_place(db: &mut Database) {
    db.create_tables(&format!("{FEED}; {SALE}")).await;
    db.fill("src.Sale", "(1, 1), (2, 7), (3, 7), (4, NULL)").await;
    for head in [
        "CLONE dwh.T(Sid)",
        "ALL dwh.T(Sid)",
        "INCREMENTAL dwh.T(Sid)",
        "SOFT DELETE dwh.T(Sid)",
        "HISTORY dwh.T(Sid) CLOSE ABSENT",
        "HISTORY dwh.T(Sid) EFFECTIVE (Day)",
    ] {
        let text = format!("MERGE {head} SELECT #K, V FROM src.Feed");
        // The dimension's load is compiled alone, as it would be in another program.
        let (load, [_, inferring]) = (db.compile(&text), db.compile_all([&text, INFERRED], &[]));
        db.feed(&load, "(1, '2025-01-01', NULL, 'a', 0)").await;
        assert_eq!(counts(&db.run(&inferring).await), [1, 0, 0, 0, 3], "{head}");
        assert_eq!([db.run(&load).await.deleted, db.run(&inferring).await.inserted], [0, 0], "{head}");
        db.has("SELECT K, V FROM dwh.T WHERE InferredAt IS NOT NULL AND FechaBaja IS NULL", "7|NULL").await;
        let surrogates = db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await;
        assert_eq!(
            db.feed(&load, "(7, '2025-01-02', NULL, 'real', 0), (1, '2025-01-01', NULL, 'a', 0)").await[..3],
            [0, 1 + u64::from(head.starts_with("ALL")), 0],
            "{head}"
        );
        db.has("SELECT K, V, InferredAt FROM dwh.T ORDER BY K", "1|a|NULL; 7|real|NULL").await;
        assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, surrogates, "{head}");
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn a_placeholder_gets_fillers_and_what_the_fact_knows(db: &mut Database) {
    db.create_tables(&format!("{FEED}; {SALE}")).await;
    db.fill("src.Sale", "(3, 7), (2, 7)").await;
    let dimension = "MERGE CLONE dwh.T(Sid) UNKNOWN MEMBER -1 SELECT #K, V NOT NULL, Seq FROM src.Feed";
    let [load, inferring] = db.compile_all([dimension, "MERGE INFERRED dwh.T SELECT #K, Id Seq FROM src.Sale"], &[]);
    db.run(&load).await;
    db.run(&inferring).await;
    db.has("SELECT K, V, Seq FROM dwh.T ORDER BY Sid", "-1||NULL; 7||2").await;
    // The real row may have the very values of its placeholder.
    assert_eq!(db.feed(&load, "(7, NULL, 2, '', 0)").await, [0, 1, 0, 0, 0]);
    db.has("SELECT count(InferredAt) FROM dwh.T", "0").await;
}

async fn a_load_that_only_adds_columns_leaves_a_placeholder_waiting(db: &mut Database) {
    db.create_tables(&format!("{FEED}; {SALE}")).await;
    db.fill("src.Sale", "(5, 7)").await;
    for (owning, enriching) in [("HISTORY", "HISTORY"), ("INCREMENTAL", "UPSERT")] {
        let owner = format!("MERGE {owning} dwh.T(Sid) SELECT #K, V FROM src.Feed");
        let enricher = format!("MERGE {enriching} dwh.T(Sid) SELECT #K, Id FROM src.Sale");
        let [owner, enricher, inferring] = db.compile_all([&owner, &enricher, INFERRED], &[]);
        db.feed(&owner, "").await;
        db.run(&inferring).await;
        db.run(&enricher).await;
        db.feed(&owner, "(7, NULL, NULL, 'real', 0)").await;
        db.has("SELECT K, V, Id, InferredAt FROM dwh.T", "7|real|5|NULL").await;
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn the_member_is_no_part_of_a_watermark(db: &mut Database) {
    db.create_tables(FEED).await;
    for items in ["#K, Day NOT NULL", "K, Day"] {
        let load = db.compile(&format!(
            "DECLARE @last date = (SELECT isnull(max(Day), '2025-01-03') FROM dwh.T)
             MERGE INCREMENTAL dwh.T(Sid) UNKNOWN MEMBER -1 ALLOW GAPS SELECT {items} FROM src.Feed WHERE Day > @last"
        ));
        db.feed(&load, "").await;
        db.feed(&load, "(1, '2025-01-01', NULL, 'a', 0), (2, '2025-01-05', NULL, 'b', 0)").await;
        db.has("SELECT K FROM dwh.T WHERE Sid > 0", "2").await;
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn a_member_that_is_older_than_its_history_has_always_held(db: &mut Database) {
    db.create_tables(FEED).await;
    for verb in ["UPSERT", "HISTORY"] {
        db.feed(&db.compile(&format!("MERGE {verb} dwh.T(Sid) UNKNOWN MEMBER -1 SELECT #K, V FROM src.Feed")), "")
            .await;
    }
    db.has(VERSIONS, "-1|NULL|0001-01-01|open").await;
}

async fn another_number_for_the_member_is_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = |number| format!("MERGE CLONE dwh.T(Sid) UNKNOWN MEMBER {number} SELECT #K, V FROM src.Feed");
    db.feed(&db.compile(&load(-1)), "(1, NULL, NULL, 'a', 0)").await;
    db.refuses(&db.compile(&load(0)), "(1, NULL, NULL, 'a', 0)", "unknown member with another surrogate").await;
    db.has("SELECT Sid FROM dwh.T WHERE Sid < 1", "-1").await;
}

async fn a_table_with_only_its_member_is_an_empty_source(db: &mut Database) {
    db.create_tables(FEED).await;
    let text = "MERGE CLONE dwh.T(Sid) UNKNOWN MEMBER -1 ALLOW EMPTY SELECT #K, V FROM src.Feed";
    let [dimension, copy] = db.compile_all([text, "MERGE CLONE dwh.Copy SELECT #K, V FROM dwh.T"], &[]);
    db.feed(&dimension, "(1, NULL, NULL, 'a', 0)").await;
    db.run(&copy).await;
    db.feed(&dimension, "").await;
    db.refuses(&copy, "", "dwh.T gave no rows").await;
    db.has("SELECT K FROM dwh.Copy ORDER BY K", "-1; 1").await;
}

async fn a_filler_is_no_watermark(db: &mut Database) {
    db.create_tables(&format!("{FEED}; {SALE}")).await;
    let text = "DECLARE @last int = (SELECT max(Seq) FROM dwh.T)
        MERGE dwh.T(Sid) SELECT #K, V, Seq NOT NULL FROM src.Feed WHERE Seq > @last";
    let [dimension, inferred] = db.compile_all([text, INFERRED], &[]);
    db.feed(&dimension, "(1, NULL, -9, 'a', 0)").await;
    db.fill("src.Sale", "(1, 2)").await;
    db.run(&inferred).await;
    db.feed(&dimension, "(1, NULL, -9, 'a', 0), (2, NULL, -8, 'b', 0)").await;
    db.has("SELECT K, V, Seq FROM dwh.T ORDER BY K", "1|a|-9; 2|b|-8").await;
}

async fn no_standard_statement_takes_the_member_for_absent(db: &mut Database) {
    db.create_tables(FEED).await;
    for removal in [
        "DELETE dwh.T WHERE K NOT IN (SELECT K FROM src.Feed)",
        "DELETE t FROM dwh.T t LEFT JOIN src.Feed f ON f.K = t.K WHERE f.K IS NULL",
        "MERGE dwh.T t USING src.Feed f ON f.K = t.K WHEN NOT MATCHED BY SOURCE THEN DELETE",
    ] {
        if removal.starts_with("MERGE") && db.is_babelfish().await {
            continue;
        }
        let load = db.compile(&format!("MERGE dwh.T(Sid) UNKNOWN MEMBER -1 SELECT #K, V FROM src.Feed; {removal};"));
        for rows in ["(1, NULL, NULL, 'a', 0)", "(2, NULL, NULL, 'b', 0)"] {
            db.fill("src.Feed", rows).await;
            db.run(&load).await;
        }
        db.has("SELECT K FROM dwh.T ORDER BY K", "-1; 2").await;
    }
}
