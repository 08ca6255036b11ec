//! Loads written in `crono_merge!` and called as users call them.

use crono::chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use crono::rust_decimal::Decimal;
use crono::uuid::Uuid;
use crono::{ChangesOnly, Error, crono_merge};

use crate::harness::Database;

cases![
    both_forms_run_and_build_on_each_other,
    every_parameter_type_arrives,
    a_value_that_does_not_fit_is_refused,
    the_options_of_dimensions_are_tokens_too,
    a_macro_follows_the_changes_of_another,
];

crono_merge! {
    /// Attributes and comments carry over.
    async fn tokens(warehouse: &str) {
        MERGE CLONE dwh.Tokens(Sid) // Rust's comments are dropped,
        /// and so are its doc comments.
        SELECT 1 #Id, "it's \"so\"" [Odd Name], 'x' ["Unit-Price"], .5 + 1_000 Number, 0x1F Bytes, @warehouse Año
        WHERE 1 <> 2 AND 3 >= - -2
    }

    async fn verbatim(since: NaiveDate) {
        r#"
        MERGE INCREMENTAL dwh.Verbatim  -- T-SQL's comments /* and
        SELECT #Sid, [Odd Name] + N' ñ''s' "Text", /* nested /* ones */ */ @since Since
        FROM Tokens
        "#
    }

    async fn numbers(a: bool, b: u8, c: i16, d: i32, e: i64, f: f32, g: f64, h: Decimal) {
        MERGE dwh.Numbers SELECT 1 #Id, @a A, @b B, @c C, @d D, @e E, @f F, @g G, @h H
    }

    async fn others(a: Option<&str>, b: Option<String>, c: Option<&[u8]>, d: Option<Vec<u8>>, e: Option<Uuid>) {
        MERGE dwh.Others SELECT 1 #Id, @a A, @b B, @c C, @d D, cast(@e AS char(36)) E
    }

    async fn moments(a: Option<NaiveDate>, b: Option<NaiveTime>, c: Option<NaiveDateTime>, d: Option<DateTime<Utc>>, e: Option<DateTime<FixedOffset>>) {
        MERGE dwh.Moments SELECT 1 #Id, @a A, @b B, @c C, @d D, iif(@e = "2026-01-02 01:04:05+00:00", 1, 0) E
    }
}

fn is_send<T: Send>(value: T) -> T {
    value
}

async fn both_forms_run_and_build_on_each_other(db: &mut Database) {
    is_send(tokens(&mut db.warehouse, "ñ")).await.unwrap();
    let row = db.rows("SELECT \"odd name\", \"unit-price\", Number, Bytes, \"año\" FROM dwh.Tokens").await;
    assert_eq!(row, ["it's \"so\"|x|1000.5|0x1F|ñ"]);

    let report = verbatim(&mut db.warehouse, "2026-02-28".parse().unwrap()).await.unwrap();
    assert_eq!(db.rows("SELECT Sid, \"text\", Since FROM dwh.Verbatim").await, ["1|it's \"so\" ñ's|2026-02-28"]);
    assert!(report.to_string().starts_with("1 inserted, 0 updated, 0 deleted; 1 in the table ("), "{report}");
    let json = serde_json::to_value(&report).unwrap();
    assert_eq!(json["schema_changes"][0], "created table dwh.Verbatim");
    assert_eq!(json["duration_ms"], report.duration.as_millis() as u64);
    assert_eq!(db.rows("SELECT load_name FROM crono.load_log ORDER BY id").await, ["tokens", "verbatim"]);
}

async fn every_parameter_type_arrives(db: &mut Database) {
    let amount = "-123456789012345678.0000000001";
    numbers(&mut db.warehouse, true, 255, i16::MIN, i32::MAX, i64::MIN, 0.1, 0.1, amount.parse().unwrap())
        .await
        .unwrap();
    let expected = format!("1|255|-32768|2147483647|-9223372036854775808|0.1|0.1|{amount}");
    assert_eq!(db.rows("SELECT A, B, C, D, E, F, G, H FROM dwh.Numbers").await, [expected]);

    let (guid, query) = ("01234567-89AB-CDEF-0123-456789ABCDEF", "SELECT A, B, C, D, E FROM dwh.Others");
    others(&mut db.warehouse, Some(""), Some("顧".into()), Some(&[0, 255]), Some(vec![1]), guid.parse().ok())
        .await
        .unwrap();
    assert_eq!(db.rows(query).await, [format!("|顧|0x00FF|0x01|{guid}")]);
    others(&mut db.warehouse, None, None, None, None, None).await.unwrap();
    assert_eq!(db.rows(query).await, ["NULL|NULL|NULL|NULL|NULL"]);

    let (instant, query) = ("2026-01-02T03:04:05+02:00", "SELECT A, B, C, D, E FROM dwh.Moments");
    let (date, time, local) =
        ("0001-01-01".parse().ok(), "23:59:59.999999".parse().ok(), "9999-12-31T23:59:59.000001".parse().ok());
    moments(&mut db.warehouse, date, time, local, instant.parse().ok(), instant.parse().ok()).await.unwrap();
    assert_eq!(db.rows(query).await, ["0001-01-01|23:59:59.999999|9999-12-31 23:59:59.000001|2026-01-02 01:04:05|1"]);
    moments(&mut db.warehouse, None, None, None, None, None).await.unwrap();
    assert_eq!(db.rows(query).await, ["NULL|NULL|NULL|NULL|0"]);
}

async fn a_value_that_does_not_fit_is_refused(db: &mut Database) {
    let third = Decimal::ONE / Decimal::from(3);
    let errors = [
        numbers(&mut db.warehouse, true, 0, 0, 0, 0, 0.0, f64::NAN, Decimal::ONE).await.unwrap_err(),
        numbers(&mut db.warehouse, true, 0, 0, 0, 0, 0.0, 0.0, third).await.unwrap_err(),
        numbers(&mut db.warehouse, true, 0, 0, 0, 0, 0.0, 0.0, Decimal::MAX).await.unwrap_err(),
        moments(&mut db.warehouse, Some(NaiveDate::MIN), None, None, None, None).await.unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Parameter { .. })), "{errors:?}");
    let (file, line) = errors[0].details().location().unwrap();
    let written = include_str!("macros.rs").lines().nth(line as usize - 1).unwrap();
    assert!(file == file!() && written.contains("async fn numbers("), "{file}:{line}");
}

crono_merge! {
    async fn item(id: i32, step: i32, name: Option<&str>) {
        MERGE HISTORY dwh.Item(Sid) SEQUENCE BY (@step) DELETE WHEN (@name IS NULL) UNKNOWN MEMBER -1 (Name = "?")
            PERIOD (Since, Until) OPEN END "2999-12-31" CURRENT FLAG Live ('Y', "No")
        SELECT @id #Id, @name Name
    }

    async fn late_item() { MERGE INFERRED dwh.Item SELECT 7 #Id }

    async fn lines(id: i32) { DELETE AND INSERT dwh.Line GROUP BY (Id) SELECT @id Id }
}

async fn the_options_of_dimensions_are_tokens_too(db: &mut Database) {
    for (id, step, name) in [(1, 2, Some("a")), (1, 1, Some("stale")), (2, 3, Some("b")), (2, 4, None)] {
        item(&mut db.warehouse, id, step, name).await.unwrap();
        lines(&mut db.warehouse, id).await.unwrap();
    }
    late_item(&mut db.warehouse).await.unwrap();
    let rows = db.rows("SELECT Id, Name, Live FROM dwh.Item ORDER BY Id").await;
    assert_eq!(rows, ["-1|?|Y", "1|a|Y", "2|b|No", "7|NULL|Y"]);
    assert_eq!(db.rows("SELECT Id FROM dwh.Line ORDER BY Id").await, ["1", "2"]);
}

crono_merge! {
    async fn price(id: i32, amount: i32) { MERGE ods.Price SELECT @id #Id, @amount Amount }

    async fn doubled() { MERGE CLONE dwh.Doubled CHANGES ONLY SELECT #Id, Amount * 2 Amount FROM ods.Price }
}

async fn a_macro_follows_the_changes_of_another(db: &mut Database) {
    for id in 1..=3 {
        price(&mut db.warehouse, id, id).await.unwrap();
    }
    let first = doubled(&mut db.warehouse).await.unwrap();
    assert!(matches!(first.changes_only, Some(ChangesOnly::Full { .. })), "{first}");
    price(&mut db.warehouse, 2, 10).await.unwrap();
    let second = doubled(&mut db.warehouse).await.unwrap();
    assert_eq!((second.source_rows, second.updated), (Some(1), 1), "{second}");
    assert_eq!(db.rows("SELECT Id, Amount FROM dwh.Doubled ORDER BY Id").await, ["1|2", "2|20", "3|6"]);
}
