//! A live source that differs from the snapshot.

use crono::Error;

use crate::harness::Database;

cases![
    harmful_differences_are_named_before_any_write,
    harmless_differences_pass,
    a_view_is_compared_too,
    a_target_that_is_finer_than_its_load_is_not_rounded,
    a_null_is_drift_only_where_the_sql_counts_on_there_being_none,
    a_key_that_the_load_relies_on_is_compared,
    a_plain_column_does_not_stand_in_for_an_identity,
];

async fn harmful_differences_are_named_before_any_write(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K bigint, Price decimal(8,4), Ratio int, Name nvarchar(200))").await;
    db.fill("src.T", "(1, 1.2345, 1, 'a')").await;
    db.forget_tables();
    db.declare("CREATE TABLE src.T (K int, Price decimal(8,2), Ratio decimal(12,2), Name nvarchar(50), Gone int)");
    let load = db.compile("MERGE dwh.T SELECT #K, Price, Ratio / 2 Half, Name FROM src.T WHERE Gone IS NULL");

    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::SchemaDrift { .. }), "{error}");
    let text = if db.has_lengths_and_indexes() { "src.T.Name is nvarchar(200), not nvarchar(50); " } else { "" };
    let expected = format!(
        "the database has drifted from the snapshot: src.T.K is bigint, not int; src.T.Price is decimal(8,4), not decimal(8,2); \
         src.T.Ratio is int, not decimal(12,2); {text}src.T.Gone no longer exists"
    );
    assert_eq!(error.details().cause(), expected);
    assert!(error.details().help().contains("`crono snapshot`"), "{error}");
    assert_eq!(db.live_table(&load).await, None);
}

async fn harmless_differences_pass(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (Added date, name nvarchar(5), K int, Price decimal(6,1), Unread bigint)")
        .await;
    db.fill("src.T", "(NULL, 'a', 1, 1.5, 0)").await;
    db.forget_tables();
    db.declare("CREATE TABLE src.T (K bigint NOT NULL, Name nvarchar(50), Price decimal(8,2), Unread int, Gone int)");
    db.run(&db.compile("MERGE dwh.T SELECT #K, Name, Price FROM src.T")).await;
    assert_eq!(db.rows("SELECT K, Name, Price FROM dwh.T").await, ["1|a|1.5"]);
}

async fn a_view_is_compared_too(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K bigint)").await;
    db.execute("CREATE VIEW src.V AS SELECT K FROM src.T").await;
    db.declare("CREATE TABLE src.V (K int)");
    let error = db.refusal(&db.compile("MERGE dwh.T SELECT #K FROM src.V")).await;
    assert!(error.details().cause().ends_with("src.V.K is bigint, not int"), "{error}");
}

async fn a_null_is_drift_only_where_the_sql_counts_on_there_being_none(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int, A int, B int)").await;
    db.fill("src.T", "(1, 5, 4)").await;
    db.forget_tables();
    db.declare("CREATE TABLE src.T (K int NOT NULL, A int NOT NULL, B int NOT NULL)");
    let greatest = db.compile("MERGE dwh.G SELECT #K, greatest(A, B) Most FROM src.T");
    db.run(&greatest).await;

    db.fill("src.T", "(1, 6, NULL)").await;
    let error = db.refusal(&greatest).await;
    assert!(error.details().cause().ends_with("src.T.B holds NULL, and should not"), "{error}");
    db.run(&db.compile("MERGE dwh.Copy SELECT #K, B FROM src.T")).await;
    assert_eq!(db.rows("SELECT Most, B FROM dwh.G, dwh.Copy").await, ["5|NULL"]);
}

async fn a_key_that_the_load_relies_on_is_compared(db: &mut Database) {
    let table = |keys: &str| {
        let periods = "FechaInicioVigencia datetime2(6), FechaFinVigencia datetime2(6)";
        format!(
            "CREATE TABLE src.H (Id int NOT NULL, K int, Shop int, {periods}, {keys}) CREATE TABLE src.T (K int, Day date)"
        )
    };
    db.create_tables(&table("UNIQUE (K, Shop, FechaInicioVigencia)")).await;
    db.forget_tables();
    db.declare(&table("PRIMARY KEY (Id), UNIQUE (K, FechaInicioVigencia)"));
    for (text, cause) in [
        (
            "MERGE dwh.F SELECT #K, K Id REFERENCES src.H FROM src.T",
            "(Id) is not a key of src.H, which dwh.F references",
        ),
        (
            "MERGE dwh.F SELECT #t.K, h.Id FROM src.T t JOIN src.H h AS OF (t.Day) USING K",
            "not (K, FechaInicioVigencia)",
        ),
    ] {
        let error = db.refusal(&db.compile(text)).await;
        assert!(matches!(error, Error::SchemaDrift { .. }) && error.details().cause().ends_with(cause), "{error}");
    }
    db.run(&db.compile("MERGE dwh.F SELECT #Id, K FROM src.H")).await;
}

async fn a_target_that_is_finer_than_its_load_is_not_rounded(db: &mut Database) {
    let (first, second) = ("MERGE dwh.A SELECT #K, V FROM src.T", "MERGE dwh.B SELECT #K, V FROM dwh.A");
    db.replace_source("K bigint, V decimal(8,4)", "(1, 1.2345)").await;
    db.run(&db.compile(first)).await;
    db.replace_source("K int, V decimal(6,2)", "(2, 1.25)").await;
    let [writer, reader] = db.compile_all([first, second], &[]);
    db.run(&writer).await;
    let error = db.refusal(&reader).await;
    assert!(matches!(error, Error::SchemaDrift { .. }), "{error}");
    assert!(error.details().help().starts_with("write `decimal(8,4)` after V in the load of dwh.A"), "{error}");

    for load in db.compile_all([&first.replace(", V", ", V decimal(8,4)"), second], &[]) {
        db.run(&load).await;
    }
    assert_eq!(db.rows("SELECT V FROM dwh.B ORDER BY K").await, ["1.2345", "1.25"]);
}

async fn a_plain_column_does_not_stand_in_for_an_identity(db: &mut Database) {
    db.replace_source("Id int, K int NOT NULL, V int", "(1, 1, 1)").await;
    db.forget_tables();
    db.declare("CREATE TABLE src.T (Id int IDENTITY, K int NOT NULL, V int)");
    for text in ["INSERT src.T (K) VALUES (2)", "MERGE UPSERT src.T NO_AUDIT SELECT 2 #K"] {
        let error = db.refusal(&db.compile(text)).await;
        assert!(error.to_string().contains("new rows would have NULL there"), "{error}");
    }
    db.run(&db.compile("UPDATE src.T SET V = 2")).await;
    assert_eq!(db.rows("SELECT Id, K, V FROM src.T").await, ["1|1|2"]);
}
