//! Crono's shorthands, each against rows worked out by hand from `queries::shop`.

use crate::harness::Database;
use crate::queries::check;

cases![
    filter_columns_and_materialize,
    semi_and_anti_joins,
    alias_reuse_and_calculate,
    inferred_groups,
    top_over,
    stacked_selects,
    combine_by,
    versions_of_a_history_table,
    shorthands_nest,
];

async fn filter_columns_and_materialize(db: &mut Database) {
    let cases = [
        (
            "SELECT Name, Qty FROM s.Item LEFT JOIN s.Sale FILTER (Qty > 1) USING Id WHERE Kind > 0",
            "axe|2; axe|5; bat|NULL; cup|NULL",
        ),
        ("SELECT i.* FROM s.Item COLUMNS (Id Code, Price * 2 Twice) FILTER (Twice > 10 AND i.Kind = 10) i", "2|15"),
        ("SELECT Item.Id FROM s.Item WHERE EXISTS (SELECT * FROM s.Item FILTER (z.Id = Item.Id + 2) z)", "1; 2"),
        ("SELECT Sale.Qty FROM s.Sale FILTER (Sale.Id = 3) MATERIALIZE", "1"),
        (
            "DECLARE @id int = 1 SELECT Name, x.Qty FROM s.Item JOIN s.Sale COLUMNS (Id, Qty) FILTER (Id = @id) MATERIALIZE x USING Id",
            "axe|2; axe|5",
        ),
        (
            "WITH k AS (SELECT * FROM s.Kind) SELECT Label FROM s.Item LEFT JOIN k MATERIALIZE USING Kind CHECK SNOWFLAKE WHERE Id = 1",
            "tool",
        ),
        ("SELECT * FROM (SELECT Id, count(*) N FROM s.Sale MATERIALIZE) MATERIALIZE counted WHERE N > 1", "1|2"),
        ("SELECT Name FROM s.Item i WHERE EXISTS (SELECT * FROM s.Sale FILTER (Id = i.Id AND Qty = 1))", "cup"),
    ];
    check(db, &cases).await;
    let load = db.compile(
        "MERGE CLONE dwh.T SELECT #Id, Label FROM s.Item LEFT JOIN s.Kind MATERIALIZE USING Kind CHECK SNOWFLAKE",
    );
    assert_eq!([db.run(&load).await.inserted, db.run(&load).await.inserted], [4, 0]);
}

async fn semi_and_anti_joins(db: &mut Database) {
    let cases = [
        ("SELECT * FROM s.Item SEMI JOIN s.Sale USING Id", "1|axe|10|5; 3|cup|20|7.5"),
        ("SELECT Label FROM s.Kind k ANTI JOIN s.Item i ON i.Kind = k.Kind", "all"),
        (
            "SELECT Id, Label FROM s.Item ANTI JOIN s.Sale FILTER (Qty > 1) USING Id LEFT JOIN s.Kind USING Kind WHERE Id > 2 OR Id = 1",
            "3|home; 4|NULL",
        ),
    ];
    check(db, &cases).await;
}

async fn alias_reuse_and_calculate(db: &mut Database) {
    let cases = [
        ("SELECT Id + 1 Next, Next * Next Square FROM s.Item WHERE Square > 9", "4|16; 5|25"),
        ("SELECT Id % 2 Odd, count(*) N, N * 10 Tens FROM s.Sale GROUP BY Odd HAVING N > 1", "1|4|40"),
        // A name that fits one source column means that column, and one that fits two means the alias.
        ("SELECT Id + 100 Id FROM s.Item WHERE Id = 1", "101"),
        ("SELECT i.Id, Qty FROM s.Item i JOIN s.Sale x ON x.Id > i.Id WHERE Id = 4", "4|4"),
        (
            "SELECT Price * 2 Twice, (SELECT count(*) FROM s.Kind WHERE Kind <= Twice) Below FROM s.Item WHERE Id = 1",
            "10|1",
        ),
        (
            "SELECT Name, c.Worth FROM s.Item JOIN s.Sale USING Id CALCULATE (Price * Qty Worth, Worth + 1 More) c WHERE More > 9",
            "axe|10; axe|25",
        ),
        ("SELECT Label FROM s.Item CALCULATE JOIN (Id * 10 Tens) c JOIN s.Kind USING c(Tens Kind) WHERE Id = 3", "all"),
        ("SELECT Odd, count(*) N FROM s.Item CALCULATE (Id % 2 Odd) c", "0|2; 1|2"),
    ];
    check(db, &cases).await;
}

async fn inferred_groups(db: &mut Database) {
    let cases = [
        ("SELECT Kind, 'x' Constant, count(*) N FROM s.Item", "10|x|2; 20|x|1; NULL|x|1"),
        (
            "SELECT Price, Kind + 1 Next, Price + max(Id) Mixed FROM s.Item WHERE Id < 3 GROUP BY ALL",
            "5|11|6; 7.5|11|9.5",
        ),
        ("SELECT Price FROM s.Item GROUP BY ALL", "1; 5; 7.5"),
        ("SELECT Id FROM s.Sale HAVING count(*) > 1", "1"),
    ];
    check(db, &cases).await;
}

async fn top_over(db: &mut Database) {
    let cases = [
        ("SELECT TOP 1 OVER (PARTITION BY Id ORDER BY Day DESC) Id, Qty FROM s.Sale", "1|5; 3|1; 9|4"),
        (
            "SELECT TOP 1 OVER (PARTITION BY Kind ORDER BY Price DESC) Name FROM s.Item ORDER BY Id DESC",
            "dye; cup; bat",
        ),
        ("SELECT TOP 1 OVER (PARTITION BY 1 ORDER BY 2 DESC) Id, Qty FROM s.Sale", "1|5; 3|1; 9|4"),
        ("SELECT TOP 2 OVER (ORDER BY Most DESC) Id, max(Qty) Most FROM s.Sale", "1|5; 9|4"),
        ("SELECT DISTINCT TOP 2 OVER (ORDER BY Price DESC) Price FROM s.Item", "7.5; 5"),
    ];
    check(db, &cases).await;
}

async fn stacked_selects(db: &mut Database) {
    let cases = [
        ("SELECT max(N) Most SELECT Id, count(*) N FROM s.Sale", "2"),
        ("SELECT WHERE N = 1 SELECT Id, count(*) N FROM s.Sale ORDER BY Id DESC", "9|1; 3|1"),
        ("SELECT Id + 1 Id SELECT WHERE Id > 3 SELECT TOP 2 Id FROM s.Item ORDER BY Id DESC", "5"),
        ("SELECT TOP 1 Name ORDER BY Price SELECT * FROM s.Item", "dye"),
        ("SELECT count(*) N SELECT Id FROM s.Item UNION SELECT Id FROM s.Sale", "5"),
    ];
    check(db, &cases).await;
    // The marks of the lower query hold if the upper one passes all its columns on.
    let load = db.compile("MERGE CLONE dwh.T SELECT WHERE N > 1 SELECT #Id, count(*) N NOT NULL FROM s.Sale");
    db.run(&load).await;
    assert_eq!(
        (db.rows("SELECT Id, N FROM dwh.T").await, load.target().unwrap().key.len()),
        (vec!["1|2".to_owned()], 1)
    );
}

async fn combine_by(db: &mut Database) {
    let cases = [
        (
            "COMBINE BY Kind items (SELECT Kind, count(*) Items FROM s.Item), children AS (SELECT max(Label) Child, Parent Kind FROM s.Kind)",
            "10|2|home; 20|1|NULL; 30|NULL|tool; NULL|1|all",
        ),
        (
            "SELECT Id, A, C WHERE Id > 2 COMBINE BY Id, One
             MATERIALIZE a (SELECT Id, 1 One, Name A FROM s.Item), b (SELECT 7 Id, 1 One), c (SELECT Id, 1 One, max(Qty) C FROM s.Sale)
             ORDER BY Id",
            "3|cup|1; 4|dye|NULL; 7|NULL|NULL; 9|NULL|4",
        ),
    ];
    check(db, &cases).await;
}

async fn versions_of_a_history_table(db: &mut Database) {
    const HISTORY: &str = "MERGE HISTORY dwh.Item(Sid) CLOSE ABSENT SELECT #Id, Price FROM s.Item";
    crate::queries::shop(db).await;
    let load = db.compile(HISTORY);
    db.day(2);
    db.run(&load).await;
    db.execute("UPDATE s.Item SET Price = 6 WHERE Id = 1; DELETE FROM s.Item WHERE Id = 3").await;
    db.day(3);
    db.run(&load).await;
    let cases = [
        (
            "SELECT Qty, Price FROM s.Sale LEFT JOIN dwh.Item CURRENT USING Id CHECK SNOWFLAKE",
            "2|6; 5|6; 1|NULL; 4|NULL",
        ),
        ("SELECT Id FROM dwh.Item i CURRENT", "1; 2; 4"),
        // The first sale comes before any version, and the third at the instant at which its key closed.
        (
            "SELECT Qty, h.Price FROM s.Sale LEFT JOIN dwh.Item h AS OF (Day) USING Id CHECK SNOWFLAKE",
            "2|5; 5|6; 1|NULL; 4|NULL",
        ),
        ("SELECT Qty, Price FROM s.Sale JOIN dwh.Item AS OF ('2026-01-02 23:59') USING Id", "2|5; 5|5; 1|7.5"),
        (
            "SELECT Qty, h.* FROM s.Sale JOIN dwh.Item COLUMNS (Id, Price P) FILTER (Price > 5) MATERIALIZE h AS OF (Day) USING Id",
            "5|1|6",
        ),
        ("SELECT Qty FROM s.Sale ANTI JOIN dwh.Item AS OF (Day) USING Id", "1; 4"),
    ];
    db.check_answers(&[HISTORY], &cases).await;
}

async fn shorthands_nest(db: &mut Database) {
    let text = "
        WITH best AS (
            SELECT TOP 1 OVER (PARTITION BY Kind ORDER BY Worth DESC) Kind, Name, Worth
            FROM s.Item FILTER (Kind IN (SELECT Kind FROM s.Kind ANTI JOIN s.Item FILTER (Id = 4) USING Kind))
            JOIN (SELECT WHERE Most > 0 SELECT Id, max(Qty) Most FROM s.Sale MATERIALIZE) sold USING Id
            CALCULATE (Price * Most Worth) c
        )
        SELECT Label, Name, Worth * 2 Twice WHERE Twice > 15 OR Name IS NULL
        COMBINE BY Kind b (SELECT * FROM best), k (SELECT * FROM s.Kind COLUMNS (Kind, Label) UNION ALL SELECT 40, 'new')";
    check(db, &[(text, "tool|axe|50; all|NULL|NULL; new|NULL|NULL")]).await;
}
