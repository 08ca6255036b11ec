//! Statements that PostgreSQL needs written another way.

use crate::harness::{Database, counts};

cases![
    a_key_that_may_be_null_is_joined_by_hash,
    rows_of_different_partitions_are_told_apart,
    a_table_made_by_hand_is_adopted,
];

async fn a_key_that_may_be_null_is_joined_by_hash(db: &mut Database) {
    db.execute("CREATE TABLE a (k varchar(5), n int); CREATE TABLE b (k text, n bigint); SET enable_mergejoin = off")
        .await;
    let on = ["k", "n"].map(|name| db.engine.dialect().null_safe_equal(&format!("a.{name}"), &format!("b.{name}")));
    let plan = db.rows(&format!("EXPLAIN SELECT * FROM a JOIN b ON {}", on.join(" AND "))).await;
    assert!(plan[0].starts_with("Hash Join") && !plan.concat().contains("Filter"), "{plan:#?}");
}

async fn rows_of_different_partitions_are_told_apart(db: &mut Database) {
    db.create_tables("CREATE TABLE src.S (K int)").await;
    db.declare("CREATE TABLE src.T (K int, V int)");
    db.execute(
        "CREATE TABLE src.T (K int, V int) PARTITION BY HASH (K);
         CREATE TABLE src.T0 PARTITION OF src.T FOR VALUES WITH (MODULUS 2, REMAINDER 0);
         CREATE TABLE src.T1 PARTITION OF src.T FOR VALUES WITH (MODULUS 2, REMAINDER 1);
         INSERT INTO src.T SELECT k, 0 FROM generate_series(1, 6) AS k; INSERT INTO src.S VALUES (1), (9)",
    )
    .await;
    let update = db.compile("UPDATE t SET V = 1 FROM src.T t JOIN src.S s ON s.K = t.K");
    assert_eq!(db.run(&update).await.updated, 1);
    // The condition of this `MERGE` cannot be hashed, and its source is a recursion.
    let merge = db.compile(
        "WITH r AS (SELECT K FROM src.S UNION ALL SELECT K + 1 FROM r WHERE K < 2)
         MERGE INTO src.T t USING r ON t.K BETWEEN r.K AND r.K OR t.K = r.K + 100
         WHEN MATCHED THEN UPDATE SET V += 10
         WHEN NOT MATCHED THEN INSERT VALUES (r.K, 99)
         WHEN NOT MATCHED BY SOURCE AND t.K > 3 THEN DELETE;",
    );
    let report = db.run(&merge).await;
    assert_eq!([report.inserted, report.updated, report.deleted], [1, 2, 3]);
    assert_eq!(db.rows("SELECT K, V FROM src.T ORDER BY K").await, ["1|11", "2|10", "3|0", "9|99"]);
}

async fn a_table_made_by_hand_is_adopted(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K varchar(3), V money)").await;
    db.execute(
        r#"CREATE DOMAIN amount AS numeric(20, 4);
        CREATE TABLE src.D (sid serial PRIMARY KEY, k char(3) COLLATE "C" UNIQUE, v amount, notes jsonb);
        INSERT INTO src.D (k, v) VALUES ('abc', 1), (NULL, 2)"#,
    )
    .await;
    db.fill("src.T", "('abc', 1), (NULL, 3), ('new', 4)").await;
    let load = db.compile("MERGE CLONE src.D(Sid) NO_AUDIT SELECT #K NULL, V FROM src.T");
    assert_eq!(counts(&db.run(&load).await), [1, 1, 0, 1, 0]);
    assert_eq!(db.rows("SELECT sid, k, v FROM src.D ORDER BY 1").await, ["1|abc|1", "2|NULL|3", "3|new|4"]);
    // The table's own constraint let NULL repeat.
    assert!(db.warehouse.execute("INSERT INTO src.D (k) VALUES (NULL)").await.is_err());
}
