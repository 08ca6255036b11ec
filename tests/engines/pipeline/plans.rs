//! Dry runs, and verifying.

use crono::pipeline::{LoadPlan, Options, Pipeline};
use crono::{Error, Sample};

use super::{DIM, FACT, run, shop};
use crate::harness::Database;

cases![
    a_first_plan_shows_the_ddl_and_creates_nothing,
    a_plan_counts_what_the_run_then_does,
    a_plan_tells_a_refusal_from_a_wait_for_upstream,
    a_plan_shows_alterations_and_undoes_them,
    standard_statements_are_counted_without_using_up_an_identity,
    verify_names_every_problem_and_writes_nothing,
    verify_finds_a_missing_parent,
];

async fn plan(db: &mut Database, pipeline: &Pipeline, options: Options) -> Vec<LoadPlan> {
    pipeline.plan(&mut db.warehouse, &options).await.unwrap()
}

/// Each count, with its keys.
fn changes(plan: &LoadPlan) -> String {
    let rows = plan.changes.as_ref().unwrap_or_else(|| panic!("{plan:?}"));
    let keys = |keys: &[Sample]| keys.iter().flat_map(Sample::values).cloned().collect::<Vec<_>>().join(" ");
    let [inserted, updated, deleted] = [&rows.inserted_keys, &rows.updated_keys, &rows.deleted_keys].map(|it| keys(it));
    format!("+{}({inserted}) ~{}({updated}) -{}({deleted})", rows.inserted, rows.updated, rows.deleted)
}

async fn own_tables(db: &mut Database) -> Vec<String> {
    db.rows("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA IN ('dwh', 'crono')").await
}

async fn a_first_plan_shows_the_ddl_and_creates_nothing(db: &mut Database) {
    shop(db).await;
    let pipeline = db.pipeline(&[DIM, FACT, ("fix", "MERGE UPDATE dwh.Fact SELECT #Id, Amount FROM src.Sale")]);
    let plans = plan(db, &pipeline, Options::new()).await;
    let count = |at: usize, words: &str| plans[at].ddl.iter().filter(|sql| sql.contains(words)).count();
    assert_eq!(changes(&plans[0]), "+2(1 2) ~0() -0()");
    assert!(count(0, "CREATE TABLE") == 1 && count(0, "CREATE SCHEMA") == 1, "{:?}", plans[0].ddl);
    assert!(plans[1].ddl.iter().any(|sql| sql.starts_with("CREATE TABLE")) && !plans[1].ddl.contains(&plans[0].ddl[0]));
    assert_eq!(
        (&plans[1].depends_on[..], &plans[2].depends_on[..]),
        (&["dim".to_owned()][..], &["fact".to_owned()][..])
    );
    assert!(plans[1..].iter().all(|plan| plan.changes.is_none() && plan.error.is_none()) && plans[2].ddl.is_empty());

    let alone = plan(db, &pipeline, Options::new().select("fact")).await;
    assert_eq!(alone[0].depends_on, ["dim"]);
    assert_eq!(own_tables(db).await, [""; 0]);
}

async fn a_plan_counts_what_the_run_then_does(db: &mut Database) {
    shop(db).await;
    let load = |verb: &str, name: &str| format!("MERGE {verb} dwh.{name}(Sid) SELECT #Id, Name FROM src.Customer");
    let texts = [load("CLONE", "A"), load("HISTORY", "B"), load("SOFT DELETE", "C"), load("INCREMENTAL", "D")];
    let reload = "DELETE AND INSERT dwh.E SELECT #Id, Name FROM src.Customer";
    let pipeline =
        db.pipeline(&[("a", &texts[0]), ("b", &texts[1]), ("c", &texts[2]), ("d", &texts[3]), ("e", reload)]);
    run(db, &pipeline, Options::new()).await.into_result().unwrap();
    db.fill("src.Customer", "(2, 'B'), (3, 'c'), (4, ''), (5, ''), (6, ''), (7, ''), (8, '')").await;

    let before = db.rows("SELECT * FROM dwh.B ORDER BY Sid").await;
    let plans = plan(db, &pipeline, Options::new()).await;
    let expected = [
        "+6(3 4 5 6 7) ~1(2) -1(1)",
        "+6(3 4 5 6 7) ~1(2) -0()",
        "+6(3 4 5 6 7) ~1(2) -1(1)",
        "+6(3 4 5 6 7) ~0() -0()",
        "+7(2 3 4 5 6) ~0() -1(2)",
    ];
    assert_eq!(plans.iter().map(changes).collect::<Vec<_>>(), expected);
    assert_eq!(db.rows("SELECT * FROM dwh.B ORDER BY Sid").await, before);
    assert_eq!(db.rows("SELECT count(*) FROM crono.load_log").await, ["5"]);

    for (plan, load) in plans.iter().zip(run(db, &pipeline, Options::new()).await.into_result().unwrap()) {
        let (planned, done) = (plan.changes.as_ref().unwrap(), load.report.unwrap());
        assert!(plan.ddl.is_empty() && plan.depends_on.is_empty());
        assert_eq!(
            (planned.inserted, planned.updated, planned.deleted, planned.unchanged, planned.skipped),
            (done.inserted, done.updated, done.deleted, done.unchanged, done.skipped)
        );
    }
    assert_eq!(db.rows("SELECT max(Sid) FROM dwh.A").await, ["8"]);
}

async fn a_plan_tells_a_refusal_from_a_wait_for_upstream(db: &mut Database) {
    shop(db).await;
    let pipeline = db.pipeline(&[DIM, FACT]);
    run(db, &pipeline, Options::new()).await.into_result().unwrap();
    db.execute("INSERT INTO src.Sale VALUES (12, 3, 1)").await;
    let plans = plan(db, &pipeline, Options::new()).await;
    assert!(matches!(plans[1].error, Some(Error::Snowflake { .. })) && plans[1].depends_on.is_empty(), "{plans:?}");

    db.execute("INSERT INTO src.Customer VALUES (3, 'c')").await;
    let plans = plan(db, &pipeline, Options::new()).await;
    assert!(plans[1].error.is_none() && plans[1].changes.is_none() && plans[1].depends_on == ["dim"], "{plans:?}");
    assert!(plans[1].warnings[0].to_string().contains("CHECK SNOWFLAKE"));
    assert_eq!(db.rows("SELECT count(*) FROM crono.load_log").await, ["2"]);

    // No new row upstream mends a source's columns.
    db.execute("ALTER TABLE src.Sale DROP COLUMN Amount").await;
    let plans = plan(db, &pipeline, Options::new()).await;
    assert!(matches!(plans[1].error, Some(Error::SchemaDrift { .. })), "{plans:?}");
}

async fn a_plan_shows_alterations_and_undoes_them(db: &mut Database) {
    shop(db).await;
    let old = db.pipeline(&[("sale", "MERGE dwh.Sale SELECT #Id, Amount FROM src.Sale")]);
    run(db, &old, Options::new()).await.into_result().unwrap();
    let new =
        db.pipeline(&[("sale", "MERGE dwh.Sale SELECT #Id, Amount Amount bigint, Customer UNIQUE FROM src.Sale")]);
    let before = db.rows("SELECT * FROM dwh.Sale ORDER BY Id").await;

    let plans = plan(db, &new, Options::new()).await;
    let ddl = plans[0].ddl.join("\n").to_lowercase();
    assert!(ddl.contains("customer") && ddl.contains("bigint"), "{ddl}");
    assert_eq!(changes(&plans[0]), "+0() ~2(10 11) -0()");
    assert!(plans[0].warnings[0].to_string().contains("must be unique"), "{plans:?}");
    assert_eq!(db.rows("SELECT * FROM dwh.Sale ORDER BY Id").await, before);

    let found = new.verify(&mut db.warehouse, &Options::new()).await.unwrap();
    assert_eq!(
        found.pending,
        ["add the column Customer int in dwh.Sale", "widen Amount from int to bigint in dwh.Sale"]
    );
    assert_eq!(
        run(db, &new, Options::new()).await.into_result().unwrap()[0].report.as_ref().unwrap().schema_changes.len(),
        3
    );
}

async fn standard_statements_are_counted_without_using_up_an_identity(db: &mut Database) {
    shop(db).await;
    db.create_tables("CREATE TABLE src.Log (Number int IDENTITY, Id int)").await;
    let pipeline = db.pipeline(&[
        ("a", "DECLARE @least int = 1\nWITH c AS (SELECT Id FROM src.Customer) INSERT src.Log (Id) SELECT Id FROM c WHERE Id >= @least ORDER BY Id"),
        ("b", "INSERT src.Log (Id) VALUES (7), (8), (9)"),
        ("c", "DELETE FROM src.Sale WHERE Amount > 5"),
    ]);
    let plans = plan(db, &pipeline, Options::new()).await;
    assert_eq!(plans.iter().map(changes).collect::<Vec<_>>(), ["+2() ~0() -0()", "+3() ~0() -0()", "+0() ~0() -1()"]);
    assert_eq!(db.rows("SELECT count(*) FROM src.Sale").await, ["2"]);

    let merge = "MERGE src.Log t USING src.Customer s ON s.Id = t.Id WHEN NOT MATCHED THEN INSERT (Id) VALUES (s.Id)";
    let merging = db.pipeline(&[("m", merge)]);
    let plans = plan(db, &merging, Options::new()).await;
    assert!(plans[0].changes.is_none() && plans[0].warnings[0].to_string().contains("identity"), "{plans:?}");
    run(db, &pipeline, Options::new()).await.into_result().unwrap();
    assert_eq!(db.rows("SELECT min(Number), max(Number) FROM src.Log").await, ["1|5"]);
}

async fn verify_names_every_problem_and_writes_nothing(db: &mut Database) {
    shop(db).await;
    let pipeline = db.pipeline(&[DIM, FACT, ("fix", "UPDATE dwh.Fact SET Amount = 0")]);
    let found = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap();
    assert!(found.problems.is_empty() && found.pending == ["create dwh.Dim", "create dwh.Fact"], "{found:?}");
    assert_eq!(own_tables(db).await, [""; 0]);

    db.execute("DROP TABLE src.Customer").await;
    db.execute("ALTER TABLE src.Sale DROP COLUMN Amount").await;
    db.execute("CREATE SCHEMA dwh").await;
    db.execute("CREATE TABLE dwh.Fact (Id date NOT NULL)").await;
    let problems = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap().problems;
    let expected = [
        ("dim", "src.Customer cannot be read"),
        ("fact", "src.Sale.Amount no longer exists"),
        ("fact", "cannot hold every int"),
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:?}");
    for (problem, (load, cause)) in problems.iter().zip(expected) {
        assert!(problem.details().load() == Some(load) && problem.details().cause().contains(cause), "{problem}");
    }
}

async fn verify_finds_a_missing_parent(db: &mut Database) {
    shop(db).await;
    db.declare("CREATE TABLE src.Gone (Id int PRIMARY KEY)");
    let pipeline = db.pipeline(&[("dim", "MERGE dwh.Dim SELECT #Id REFERENCES src.Gone FROM src.Customer")]);
    let problems = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap().problems;
    assert!(problems[0].details().cause().contains("src.Gone"), "{problems:?}");
}
