//! A load leaves out work only where the live tables prove it needless.

use crono::Error;
use crono_core::model::{CompiledLoad, Engine};

use crate::faults::watched::{Verdict, Watched};
use crate::harness::{Database, counts};

cases![
    a_key_that_only_the_snapshot_has_proves_nothing,
    a_lookup_whose_key_is_not_enforced_is_checked,
    enforced_keys_do_not_hide_a_lost_row,
    any_repeated_number_is_found_without_a_key,
    a_repeat_that_comes_at_any_step_is_not_loaded,
    a_unique_column_may_still_be_null,
    keyed_and_bare_sources_load_alike,
    a_key_that_covers_some_rows_proves_nothing,
    a_few_changed_rows_keep_all_else,
    a_row_that_is_skipped_still_needs_its_required_values,
    a_first_load_ends_with_its_keys_enforced,
    a_materialized_table_is_filled_although_its_check_is_left_out,
    each_joined_table_answers_for_its_own_key,
    a_key_is_not_borrowed_from_a_name_in_another_case,
];

const KEYED: &str = "
    CREATE TABLE src.Sale (Id int NOT NULL PRIMARY KEY, Shop int, Amount int);
    CREATE TABLE src.Shop (Shop int NOT NULL PRIMARY KEY, Size int);";
const FACT: &str =
    "MERGE CLONE dwh.T(Sid) SELECT #Id, Size, Amount FROM src.Sale JOIN src.Shop USING Shop CHECK SNOWFLAKE";

/// The snapshot has the keys, and the database has not.
async fn create_without_keys(db: &mut Database) {
    db.create_tables(&KEYED.replace(" PRIMARY KEY", "")).await;
    db.forget_tables();
    db.declare(KEYED);
}

/// A first load and a later one take different routes.
async fn first_and_later_refusals(
    db: &mut Database,
    load: &CompiledLoad,
    table: &str,
    [bad, good]: [&str; 2],
) -> Vec<Error> {
    let mut errors = Vec::new();
    for _ in 0..2 {
        db.fill(table, bad).await;
        errors.push(db.refusal(load).await);
        db.fill(table, good).await;
        db.run(load).await;
    }
    errors
}

async fn a_key_that_only_the_snapshot_has_proves_nothing(db: &mut Database) {
    create_without_keys(db).await;
    let load = db.compile("MERGE dwh.T SELECT #Id, Amount FROM src.Sale");
    // Identical rows, of which a later diff holds neither.
    let errors = first_and_later_refusals(db, &load, "src.Sale", ["(1, 1, 10), (1, 1, 10)", "(1, 1, 10)"]).await;
    assert!(errors.iter().all(|error| matches!(error, Error::DuplicateKey { .. })), "{errors:?}");
}

async fn a_lookup_whose_key_is_not_enforced_is_checked(db: &mut Database) {
    create_without_keys(db).await;
    let load = db.compile(FACT);
    db.fill("src.Sale", "(1, 1, 10), (2, 2, 20)").await;
    // One row is doubled and one lost, so the count is right.
    let errors = first_and_later_refusals(db, &load, "src.Shop", ["(1, 100), (1, 100)", "(1, 100), (2, 200)"]).await;
    assert!(errors.iter().all(|error| matches!(error, Error::Snowflake { .. })), "{errors:?}");
}

async fn any_repeated_number_is_found_without_a_key(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K bigint NOT NULL)").await;
    let load = db.compile("MERGE dwh.T SELECT #K FROM src.T");
    let numbers = [i64::MIN + 1, -65, -64, -1, 0, 63, 64, i64::MAX];
    let all = numbers.map(|number| format!("({number})")).join(", ");
    db.fill("src.T", &all).await;
    db.run(&load).await;
    assert_eq!(counts(&db.run(&load).await), [0, 0, 0, 8, 0]);
    for number in numbers {
        db.fill("src.T", &format!("{all}, ({number})")).await;
        assert!(matches!(db.refusal(&load).await, Error::DuplicateKey { .. }), "{number}");
    }
}

/// The repeat doubles one sale and loses the other, so the count of rows stays right.
async fn a_repeat_that_comes_at_any_step_is_not_loaded(db: &mut Database) {
    if db.skips_on(&[Engine::SqlServer], "SQL Server does not look whether rows fit a missing key") {
        return;
    }
    create_without_keys(db).await;
    let (load, mut watched) = (db.compile(FACT), Watched::beside(&db.warehouse).await);
    db.fill("src.Sale", "(1, 1, 10), (2, 2, 20)").await;
    for step in 1.. {
        db.fill("src.Shop", "(1, 100), (2, 200)").await;
        db.run(&load).await;
        let mut count = 0;
        let change = async |_: &str| {
            count += 1;
            if count == step {
                db.execute("UPDATE src.Shop SET Shop = 1, Size = 100").await;
            }
            Verdict::Proceed
        };
        let outcome = watched.run(&load, change).await.unwrap();
        assert!(matches!(outcome, Ok(_) | Err(Error::Snowflake { .. })), "{outcome:?}");
        assert_eq!(db.rows("SELECT Id, Size FROM dwh.T ORDER BY Id").await, ["1|100", "2|200"], "at step {step}");
        if count < step {
            return;
        }
    }
}

async fn enforced_keys_do_not_hide_a_lost_row(db: &mut Database) {
    db.create_tables(KEYED).await;
    let load = db.compile(FACT);
    db.fill("src.Shop", "(1, 100), (2, 200)").await;
    for _first_and_later in 0..2 {
        for shop in ["3", "NULL"] {
            db.fill("src.Sale", &format!("(1, 1, 10), (2, {shop}, 20)")).await;
            let error = db.refusal(&load).await;
            assert!(matches!(error, Error::Snowflake { .. }), "{error}");
        }
        db.fill("src.Sale", "(1, 1, 10), (2, 2, 20)").await;
        db.run(&load).await;
        assert_eq!(db.rows("SELECT Id FROM dwh.T ORDER BY Id").await, ["1", "2"]);
    }
}

async fn a_unique_column_may_still_be_null(db: &mut Database) {
    db.create_tables("CREATE TABLE src.Code (K int UNIQUE, V int)").await;
    let load = db.compile("MERGE CLONE dwh.T SELECT #K, V FROM src.Code");
    let errors = first_and_later_refusals(db, &load, "src.Code", ["(1, 1), (NULL, 2)", "(1, 1)"]).await;
    assert!(errors.iter().all(|error| matches!(error, Error::NullKey { .. })), "{errors:?}");
}

async fn keyed_and_bare_sources_load_alike(db: &mut Database) {
    db.create_tables(KEYED).await;
    db.create_tables(&KEYED.replace(" PRIMARY KEY", "").replace("src.", "bare.")).await;
    let days = [
        "(1, 1, 10), (2, 2, NULL), (3, 1, 30)",
        "(1, 2, 10), (2, 2, 20), (4, NULL, NULL), (5, 1, -1)",
        "(1, 2, 10), (3, 1, 30), (4, NULL, NULL)",
    ];
    for (day, rows) in (1..).zip(days) {
        db.day(day);
        for schema in ["src", "bare"] {
            db.fill(&format!("{schema}.Shop"), "(1, 100), (2, 200)").await;
            db.fill(&format!("{schema}.Sale"), rows).await;
        }
        for (place, strategy) in ["CLONE", "UPSERT", "HISTORY", "SOFT DELETE"].into_iter().enumerate() {
            let mut outcomes = Vec::new();
            for schema in ["src", "bare"] {
                let target = format!("dwh.{schema}{place}");
                let from = format!("{schema}.Sale LEFT JOIN {schema}.Shop USING Shop WHERE isnull(Amount, 0) >= 0");
                let load = db.compile(&format!("MERGE {strategy} {target}(Sid) SELECT #Id, Size, Amount FROM {from}"));
                let report = db.run(&load).await;
                let sql = format!("SELECT Id, Size, Amount, FechaAlta, FechaBaja FROM {target} ORDER BY Id, Sid");
                outcomes.push((counts(&report), db.rows(&sql).await));
            }
            assert_eq!(outcomes[0], outcomes[1], "{strategy} on day {day}");
        }
    }
    assert_eq!(db.rows("SELECT Id FROM dwh.src0 ORDER BY Id").await, ["1", "3", "4"]);
}

async fn a_key_that_covers_some_rows_proves_nothing(db: &mut Database) {
    create_without_keys(db).await;
    db.fill("src.Sale", "(1, 1, 10)").await;
    let load = db.compile("MERGE dwh.T SELECT #Id, Amount FROM src.Sale");
    db.run(&load).await;
    db.execute(match db.engine {
        Engine::SqlServer => "CREATE UNIQUE INDEX part ON src.Sale (Id) WHERE Shop = 1",
        Engine::Trino => return db.skipped = Some("Iceberg has no indexes"),
        Engine::DuckDb => "CREATE UNIQUE INDEX part ON src.Sale (Id, Shop)",
        Engine::Postgres => "ALTER TABLE src.Sale ADD PRIMARY KEY (Id); CREATE TABLE src.More () INHERITS (src.Sale)",
    })
    .await;
    let table = if db.engine == Engine::Postgres { "src.More" } else { "src.Sale" };
    db.execute(&format!("INSERT INTO {table} VALUES (1, 2, 10)")).await;
    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::DuplicateKey { .. }), "{error}");
}

/// DuckDB deletes such rows and inserts them again, unless another table would notice.
async fn a_few_changed_rows_keep_all_else(db: &mut Database) {
    db.create_tables(KEYED).await;
    let rows =
        |amount| (1..=30).map(|id| format!("({id}, 1, {})", if id == 7 { amount } else { 0 })).collect::<Vec<_>>();
    let load = db.compile("MERGE CLONE dwh.T(Sid) SELECT #Id, Amount FROM src.Sale");
    db.fill("src.Sale", &rows(0).join(", ")).await;
    db.run(&load).await;
    db.execute("ALTER TABLE dwh.T ADD Remark int").await;
    db.execute("UPDATE dwh.T SET Remark = 5").await;
    let kept = "SELECT Sid, Id, Remark, FechaAlta FROM dwh.T ORDER BY Id";
    let before = db.rows(kept).await;
    for amount in [1, 2] {
        db.day(amount + 1);
        db.fill("src.Sale", &rows(amount).join(", ")).await;
        assert_eq!(counts(&db.run(&load).await), [0, 1, 0, 29, 0]);
        assert_eq!(db.rows(kept).await, before);
        assert_eq!(db.rows("SELECT Amount FROM dwh.T WHERE Id = 7").await, [amount.to_string()]);
        db.execute(&format!("CREATE TABLE dwh.Child{amount} (Sid bigint REFERENCES dwh.T (Sid))")).await;
        db.execute(&format!("INSERT INTO dwh.Child{amount} SELECT Sid FROM dwh.T")).await;
    }
}

async fn a_row_that_is_skipped_still_needs_its_required_values(db: &mut Database) {
    db.create_tables(KEYED).await;
    let load = db.compile("MERGE INCREMENTAL dwh.T SELECT #Id, Amount NOT NULL FROM src.Sale");
    let errors = first_and_later_refusals(db, &load, "src.Sale", ["(1, 1, NULL)", "(1, 1, 10)"]).await;
    assert!(errors.iter().all(|error| matches!(error, Error::NullValue { .. })), "{errors:?}");
}

/// A first load builds its table's indexes after the rows are in.
async fn a_first_load_ends_with_its_keys_enforced(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Iceberg enforces no keys") {
        return;
    }
    db.create_tables(KEYED).await;
    db.fill("src.Sale", "(1, 1, 10), (2, 1, 20)").await;
    let load = db.compile("MERGE dwh.T(Sid) SELECT #Id, Amount FROM src.Sale");
    let changes: Vec<String> = db.run(&load).await.schema_changes.iter().map(ToString::to_string).collect();
    assert_eq!(changes, ["created schema dwh", "created table dwh.T"]);
    assert!(db.warehouse.execute("INSERT INTO dwh.T (Id) VALUES (2)").await.is_err());
    assert!(db.run(&load).await.schema_changes.is_empty());
    assert_eq!(db.rows("SELECT Sid, Id FROM dwh.T ORDER BY Id").await, ["1|1", "2|2"]);
}

async fn a_materialized_table_is_filled_although_its_check_is_left_out(db: &mut Database) {
    db.create_tables(KEYED).await;
    db.fill("src.Shop", "(1, 100)").await;
    db.fill("src.Sale", "(1, 1, 10), (2, 2, 20)").await;
    let load = |join: &str| {
        format!(
            "DECLARE @least int = 5
             MERGE dwh.T SELECT #Id, Size
             FROM src.Sale FILTER (Amount > @least) MATERIALIZE s
             {join} src.Shop USING Shop CHECK SNOWFLAKE"
        )
    };
    let [inner, left] = ["JOIN", "LEFT JOIN"].map(|join| db.compile(&load(join)));
    let error = db.refusal(&inner).await;
    assert!(matches!(error, Error::Snowflake { lost: 1, .. }), "{error}");
    assert_eq!(counts(&db.run(&left).await), [2, 0, 0, 0, 0]);
}

/// The catalog is asked about all of them at once.
async fn each_joined_table_answers_for_its_own_key(db: &mut Database) {
    db.create_tables(KEYED).await;
    db.create_tables("CREATE TABLE bare.Shop (Shop int NOT NULL, Size int)").await;
    db.fill("src.Sale", "(1, 1, 10)").await;
    db.fill("src.Shop", "(1, 100)").await;
    for (number, [first, second]) in [["src", "bare"], ["bare", "src"]].into_iter().enumerate() {
        let load = db.compile(&format!(
            "MERGE dwh.T{number} SELECT #Id, a.Size FROM src.Sale s
             LEFT JOIN {first}.Shop a ON a.Shop = s.Shop LEFT JOIN {second}.Shop b ON b.Shop = s.Shop CHECK SNOWFLAKE"
        ));
        let errors = first_and_later_refusals(db, &load, "bare.Shop", ["(1, 100), (1, 100)", "(1, 100)"]).await;
        assert!(errors.iter().all(|error| matches!(error, Error::Snowflake { .. })), "{errors:?}");
    }
}

/// To DuckDB, only ASCII letters are the same in either case.
async fn a_key_is_not_borrowed_from_a_name_in_another_case(db: &mut Database) {
    db.create_tables("CREATE TABLE src.año (Id int NOT NULL)").await;
    if db.engine == Engine::DuckDb {
        db.execute("CREATE TABLE src.AÑO (Id int PRIMARY KEY); CREATE TABLE src.DÍA (Other int)").await;
    }
    let load = db.compile("MERGE src.día SELECT #Id FROM src.año");
    let errors = first_and_later_refusals(db, &load, r#"src."año""#, ["(1), (1)", "(1)"]).await;
    assert!(errors.iter().all(|error| matches!(error, Error::DuplicateKey { .. })), "{errors:?}");
}
