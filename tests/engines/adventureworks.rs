//! The known answers in the README of `../shared/adventureworks`, which were computed without Crono.
//!
//! The data is an extract of Microsoft's AdventureWorks sample (MIT licence, copyright Microsoft
//! Corporation), and is no part of this repository.

use std::path::Path;
use std::{env, fs};

use crono::__private::Value;
use crono::Error;
use crono::chrono::{NaiveDate, NaiveTime};
use crono_core::model::{Name, Parameter, SqlType, listed};

use crate::harness::{Database, counts};
use crate::properties::dice::Dice;

cases![
    products,
    orders,
    orders_without_a_person,
    order_lines,
    price_history,
    price_history_close_absent,
    prices_as_events
];

/// Creates and fills these staging tables, or marks the case as skipped and returns false.
async fn stage(db: &mut Database, names: &[&str]) -> bool {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/adventureworks");
    if !folder.is_dir() {
        assert!(env::var_os("CI").is_none(), "CI needs the data in {}", folder.display());
        db.skipped = Some("../shared/adventureworks is absent");
        return false;
    }
    let snapshot = fs::read_to_string(folder.join("schema.sql")).unwrap();
    let tables = db.create_tables(&snapshot).await;
    db.config += "[sources.files]\nkind = 'csv'\nschemas = ['landing']";
    db.declare(&snapshot.replace("staging.", "landing."));
    db.warehouse.set_source("files", folder);
    for table in tables.iter().filter(|table| names.contains(&table.name.table.as_str())) {
        let columns = listed(table.columns.iter().map(|column| format!("[{}]", column.name)));
        db.run(&db.compile(&format!("INSERT {} ({columns}) SELECT * FROM landing.{}", table.name, table.name.table)))
            .await;
    }
    true
}

/// The rows that `CHECK SNOWFLAKE` finds lost and duplicated.
async fn snowflake_failure(db: &mut Database, text: &str) -> (u64, u64) {
    match db.refusal(&db.compile(text)).await {
        Error::Snowflake { lost, duplicated, .. } => (lost, duplicated),
        other => panic!("{other}"),
    }
}

async fn products(db: &mut Database) {
    if !stage(db, &["Product", "ProductSubcategory"]).await {
        return;
    }
    let text = "MERGE CLONE dwh.Product(Sid) SELECT #ProductID, p.Name Product, s.Name Subcategory
                FROM staging.Product p LEFT JOIN staging.ProductSubcategory s USING ProductSubcategoryID
                CHECK SNOWFLAKE";
    let loaded = "SELECT count(*), count(*) - count(Subcategory) FROM dwh.Product";
    assert_eq!(counts(&db.run(&db.compile(text)).await), [504, 0, 0, 0, 0]);
    assert_eq!(db.rows(loaded).await, ["504|209"]);

    assert_eq!(snowflake_failure(db, &text.replace("LEFT", "INNER")).await, (209, 0));
    assert_eq!(db.rows(loaded).await, ["504|209"]);
}

async fn orders(db: &mut Database) {
    if !stage(db, &["SalesOrderHeader"]).await {
        return;
    }
    let load =
        db.compile("MERGE dwh.Orders(Sid) SELECT #SalesOrderID, OrderDate, SubTotal FROM staging.SalesOrderHeader");
    assert_eq!(counts(&db.run(&load).await), [1566, 0, 0, 0, 0]);
    assert_eq!(counts(&db.run(&load).await), [0, 0, 0, 1566, 0]);
    assert_eq!(db.rows("SELECT count(*), sum(SubTotal) FROM dwh.Orders").await, ["1566|12527981.9927"]);
}

async fn orders_without_a_person(db: &mut Database) {
    if !stage(db, &["SalesOrderHeader", "Customer", "Person"]).await {
        return;
    }
    let text = "MERGE CLONE dwh.Orders(Sid) SELECT #SalesOrderID, LastName
                FROM staging.SalesOrderHeader
                JOIN staging.Customer c USING CustomerID
                LEFT JOIN staging.Person USING c(PersonID BusinessEntityID)
                CHECK SNOWFLAKE";
    db.run(&db.compile(text)).await;
    assert_eq!(snowflake_failure(db, &text.replace("LEFT", "INNER")).await, (13, 0));
    assert_eq!(db.rows("SELECT count(*), count(*) - count(LastName) FROM dwh.Orders").await, ["1566|13"]);
}

async fn order_lines(db: &mut Database) {
    if !stage(db, &["SalesOrderHeader", "SalesOrderDetail"]).await {
        return;
    }
    let text = "MERGE INCREMENTAL dwh.Lines(Sid) SELECT #d.SalesOrderID, #SalesOrderDetailID, OrderDate, LineTotal
                FROM staging.SalesOrderDetail d LEFT JOIN staging.SalesOrderHeader USING SalesOrderID
                CHECK SNOWFLAKE";
    assert_eq!(snowflake_failure(db, &text.replace("LEFT", "INNER")).await, (41, 0));
    assert_eq!(counts(&db.run(&db.compile(text)).await), [5716, 0, 0, 0, 0]);
    let loaded = db.rows("SELECT count(*), sum(LineTotal), count(*) - count(OrderDate) FROM dwh.Lines").await;
    assert_eq!(loaded, ["5716|12641672.212954|41"]);
}

/// A date, with its source rows, inserted, updated and deleted, and then all rows and current ones.
type Day = (&'static str, [u64; 4], &'static str);

async fn price_history(db: &mut Database) {
    let days = [
        ("2011-05-31", [72, 72, 0, 0], "72|72"),
        ("2012-05-30", [128, 85, 35, 0], "192|157"),
        ("2013-05-30", [195, 136, 59, 0], "387|293"),
    ];
    replay_prices(db, "", days).await;
}

async fn price_history_close_absent(db: &mut Database) {
    let days = [
        ("2011-05-31", [72, 72, 0, 0], "72|72"),
        ("2012-05-30", [128, 85, 35, 29], "192|128"),
        ("2013-05-30", [195, 136, 59, 69], "387|195"),
    ];
    replay_prices(db, "CLOSE ABSENT", days).await;
}

async fn replay_prices(db: &mut Database, options: &str, days: [Day; 3]) {
    if !stage(db, &["ProductListPriceHistory"]).await {
        return;
    }
    let text = format!(
        "MERGE HISTORY dwh.Price(Sid) {options} SELECT #ProductID, ListPrice FROM staging.ProductListPriceHistory
         WHERE StartDate <= @day AND (EndDate IS NULL OR EndDate >= @day)"
    );
    let [load] = db.compile_all([&text], &[Parameter { name: Name::new("day"), ty: SqlType::Date, nullable: false }]);
    for (day, expected, table) in days {
        let date: NaiveDate = day.parse().unwrap();
        db.warehouse.set_as_of(date.and_time(NaiveTime::MIN).and_utc());
        let report = db.try_run(&load, &[Value::Date(date)]).await.unwrap_or_else(|error| panic!("{error}"));
        let [inserted, updated, deleted, ..] = counts(&report);
        assert_eq!([report.source_rows.unwrap(), inserted, updated, deleted], expected, "on {day}");

        let rows = "SELECT count(*), count(CASE WHEN FechaFinVigencia = '9999-12-31' THEN 1 END) FROM dwh.Price";
        assert_eq!(db.rows(rows).await, [table], "on {day}");
        let newest = "SELECT FechaInicioVigencia, count(*) FROM dwh.Price GROUP BY FechaInicioVigencia ORDER BY 1 DESC";
        assert_eq!(db.rows(newest).await[0], format!("{day}|{}", inserted + updated));
    }
}

/// Each `EndDate` that no row follows gives a deletion on the next day.
const PRICE_EVENTS: &str = "
    SELECT ProductID, StartDate, ListPrice, 0 Op FROM staging.ProductListPriceHistory
    UNION ALL
    SELECT ProductID, EndDate + 1, NULL, 1 FROM staging.ProductListPriceHistory p
    WHERE EndDate IS NOT NULL AND NOT EXISTS
        (SELECT * FROM staging.ProductListPriceHistory n WHERE n.ProductID = p.ProductID AND n.StartDate = p.EndDate + 1)";

async fn prices_as_events(db: &mut Database) {
    if !stage(db, &["ProductListPriceHistory"]).await {
        return;
    }
    let staging = format!(
        "TRUNCATE AND INSERT dwh.Feed SELECT *, row_number() OVER (ORDER BY ProductID, StartDate) Place, 0 Batch FROM ({PRICE_EVENTS}) e"
    );
    for (last_op, events, expected) in [(0, 395, "387|293|216792.59"), (1, 395 + 98, "387|195|126580.52")] {
        let text = format!(
            "MERGE HISTORY dwh.Price(Sid) EFFECTIVE (StartDate) DELETE WHEN (Op = 1)
             SELECT #ProductID, ListPrice FROM dwh.Feed WHERE Batch = @batch AND Op <= {last_op}"
        );
        let batch = [Parameter { name: Name::new("batch"), ty: SqlType::Int, nullable: false }];
        let [_, load] = db.compile_all([&staging, &text], &batch);
        for batches in [1, 3, 7] {
            db.run(&db.compile(&staging)).await;
            let (mut dice, mut read) = (Dice::new(batches as u64), 0);
            let drawn: Vec<usize> = (0..395 + 98).map(|_| dice.below(batches)).collect();
            for batch in 1..batches {
                let places = listed((1..).zip(&drawn).filter(|(_, it)| **it == batch).map(|(place, _)| place));
                db.execute(&format!("UPDATE dwh.Feed SET Batch = {batch} WHERE Place IN ({places})")).await;
            }
            for batch in 0..batches {
                read += db.try_run(&load, &[Value::Integer(batch as i64)]).await.unwrap().source_rows.unwrap();
            }
            let current = "CASE WHEN FechaFinVigencia = '9999-12-31' THEN ListPrice END";
            let totals = db.rows(&format!("SELECT count(*), count({current}), sum({current}) FROM dwh.Price")).await;
            assert_eq!((read, &*totals[0]), (events, expected), "in {batches} batches");
            let helmet = "SELECT ListPrice, FechaInicioVigencia FROM dwh.Price WHERE ProductID = 707 ORDER BY 2";
            assert_eq!(db.rows(helmet).await, ["33.6442|2011-05-31", "34.99|2013-05-30"]);
            db.execute("DROP TABLE dwh.Price").await;
        }
    }
}
