//! A session's settings, what a load leaves in it, and values on the wire.

use crono::__private::{Value, query};
use crono::chrono::{TimeZone, Utc};
use crono_core::model::{Name, Parameter, SqlType};

use crate::harness::Database;

cases![
    a_locked_control_table_ends_the_load,
    settings_change_no_result,
    the_local_clock_is_the_servers,
    a_zone_that_is_named_like_an_offset_keeps_its_summer_time,
    decimals_arrive_exactly
];

async fn settings_change_no_result(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL, At datetimeoffset)").await;
    db.fill("src.T", "(1, '2026-01-02 23:00+00')").await;
    db.execute(
        "CREATE FUNCTION src.reverse(text) RETURNS text RETURN 'hijacked';
         SET search_path = src, pg_catalog; SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Tokyo';
         SET standard_conforming_strings = off; SET extra_float_digits = -9; SET bytea_output = escape;
         SET default_transaction_isolation = serializable; SET statement_timeout = '1h'",
    )
    .await;
    let items = [
        (r"'a\n'", r"a\n"),
        ("reverse('ab')", "ba"),
        ("native('CAST(at AS text)')", "2026-01-02 23:00:00+00"),
        ("native('CAST(CAST(1 AS float8) / 3 AS text)')", "0.3333333333333333"),
        ("native('CAST(decode(''41'', ''hex'') AS text)')", r"\x41"),
        ("native('current_setting(''transaction_isolation'')')", "read committed"),
        ("native('current_setting(''statement_timeout'')')", "0"),
    ];
    let list: Vec<String> =
        items.iter().enumerate().map(|(at, (item, _))| format!("{item} C{at} varchar(30)")).collect();
    let parameter = Parameter { name: Name::new("day"), ty: SqlType::Date, nullable: false };
    let text = format!("MERGE dwh.T NO_AUDIT SELECT #K, @day D, {} FROM src.T", list.join(", "));
    // The load's native SQL is no T-SQL, so it is compiled for this engine alone.
    db.engines = vec![db.engine];
    let [load] = db.compile_all([&text], &[parameter]);
    db.try_run(&load, &[Value::Date("2026-01-02".parse().unwrap())]).await.unwrap();
    let expected = items.map(|(_, value)| value).join("|");
    assert_eq!(db.rows("SELECT * FROM dwh.T").await, [format!("1|2026-01-02|{expected}")]);

    // The caller's settings are back, and the work tables are gone.
    let left = "SELECT current_setting('TimeZone'), count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()";
    assert_eq!(db.rows(left).await, ["Asia/Tokyo|0"]);
}

async fn the_local_clock_is_the_servers(db: &mut Database) {
    let name = db.rows("SELECT current_database()").await.remove(0);
    db.execute(&format!("ALTER DATABASE {name} SET TimeZone = 'Asia/Tokyo'")).await;
    db.warehouse = db.warehouse.try_clone().await.unwrap();
    db.day(2);
    db.check_answers(&[], &[("SELECT getdate(), getutcdate()", "2026-01-02 09:00:00|2026-01-02")]).await;
}

async fn a_zone_that_is_named_like_an_offset_keeps_its_summer_time(db: &mut Database) {
    let name = db.rows("SELECT current_database()").await.remove(0);
    // The offset shows that the transaction is back in UTC once the clock has been read.
    let text = "MERGE dwh.T NO_AUDIT SELECT 1 #K, getdate() Seen, native('to_char(now(), ''OF'')') Shift varchar(9)";
    db.engines = vec![db.engine];
    let load = db.compile(text);
    for (zone, month, hour) in [("CET", 7, 14), ("CET", 1, 13), ("EET", 7, 15), ("Europe/Madrid", 7, 14)] {
        db.execute(&format!("ALTER DATABASE {name} SET TimeZone = '{zone}'")).await;
        db.warehouse = db.warehouse.try_clone().await.unwrap();
        db.warehouse.set_as_of(Utc.with_ymd_and_hms(2026, month, 1, 12, 0, 0).unwrap());
        db.run(&load).await;
        assert_eq!(db.rows("SELECT Seen, Shift FROM dwh.T").await, [format!("2026-0{month}-01 {hour}:00:00|+00")]);
    }
}

async fn decimals_arrive_exactly(db: &mut Database) {
    let nines = "9".repeat(38);
    for (text, digits, scale) in [
        ("0.00", 0, 2),
        ("-1.50", -150, 2),
        ("100000000", 100_000_000, 0),
        ("0.00000010", 10, 8),
        ("12345.6789012", 123_456_789_012, 7),
        (&nines, nines.parse().unwrap(), 0),
        (&format!("-0.{nines}"), -nines.parse::<i128>().unwrap(), 38),
        (&format!("2.5{}", "0".repeat(60)), 25, 1),
    ] {
        let rows = query(&mut db.warehouse, &format!("SELECT numeric '{text}'")).await.unwrap();
        assert_eq!(rows, [[Value::Decimal { digits, scale }]], "{text}");
    }
    for value in ["numeric 'NaN'", "numeric '1e40'", "time '24:00'", "date 'infinity'", "ARRAY[1]"] {
        let error = query(&mut db.warehouse, &format!("SELECT {value}")).await.unwrap_err();
        assert!(error.details().cause().contains("cannot be read"), "{error}");
    }
}

async fn a_locked_control_table_ends_the_load(db: &mut Database) {
    db.replace_source("K int", "(1)").await;
    let load = db.compile("MERGE dwh.T SELECT #K FROM src.T");
    db.run(&load).await;
    db.fill("src.T", "(2)").await;
    let mut holder = db.warehouse.try_clone().await.unwrap();
    holder.execute("BEGIN; LOCK crono.load_log").await.unwrap();
    db.warehouse.set_lock_timeout(std::time::Duration::from_millis(200));
    let error = tokio::time::timeout(std::time::Duration::from_secs(120), db.refusal(&load)).await.unwrap();
    assert!(matches!(error, crono::Error::LockTimeout { .. }), "{error}");
    holder.execute("ROLLBACK").await.unwrap();
    assert_eq!(db.rows("SELECT K FROM dwh.T").await, ["1"]);
}
