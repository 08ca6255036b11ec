//! Whole runs, on DuckDB.

use std::path::{Path, PathBuf};

use crate::scratch::{Scratch, assert_contains, demo, failure, success};

/// The rows of the printed tables that start with this cell, as their other cells between `|`.
fn printed(output: &str, first: &str) -> Vec<String> {
    let rows = output.lines().map(|line| line.trim_matches('│').split('┆').map(str::trim).collect::<Vec<_>>());
    rows.filter(|cells| cells[0] == first).map(|cells| cells[1..].join("|")).collect()
}

pub fn sample_in_memory() {
    let output = success(&mut demo());
    for (load, days) in [
        ("dim_territory", ["UPSERT|3|0|0|0|0|4", "UPSERT|0|1|0|2|0|4"]),
        ("dim_customer", ["ALL|3|0|0|0|0|3", "ALL|1|3|0|0|0|4"]),
        ("dim_product", ["HISTORY|5|0|0|0|0|5", "HISTORY|0|1|0|4|0|6"]),
        ("dim_price", ["HISTORY|2|1|0|1|0|3", "HISTORY|1|0|0|4|0|4"]),
        ("dim_offer", ["SOFT DELETE|3|0|0|0|0|3", "SOFT DELETE|0|0|1|2|0|3"]),
        ("price_list", ["CLONE|4|0|0|0|0|4", "CLONE|0|1|1|2|0|3"]),
        // The watermark leaves just one of the four old orders to be skipped.
        ("fact_orders", ["INCREMENTAL|4|0|0|0|0|4", "INCREMENTAL|1|0|0|0|1|5"]),
        ("daily_sales", ["UPSERT|4|0|0|0|0|4", "UPSERT|0|1|0|0|0|4"]),
        ("fact_refunds", ["UPSERT|1|0|0|0|0|1", "UPSERT|0|0|0|0|0|1"]),
        ("ship_dates", ["UPDATE|0|0|0|4|0|4", "UPDATE|0|1|0|4|0|5"]),
        ("fact_order_lines", ["INCREMENTAL|5|0|0|0|0|5", "INCREMENTAL|1|0|0|0|5|6"]),
    ] {
        assert_eq!(printed(&output, load), days, "{load}");
    }
    assert_eq!(printed(&output, "5"), ["105|City Bike|480|2025-01-06 02:00:00|2025-01-07 02:00:00"]);
    assert_eq!(printed(&output, "6"), ["105|City Bike|500|2025-01-07 02:00:00|9999-12-31 00:00:00"]);
}

pub fn sample_read_back() {
    let scratch = Scratch::new();
    success(demo().args(["--url", &scratch.url()]));
    let orders = "SELECT SalesOrderID, Customer, Territory, Channel, CAST(ShipDate AS date), SubTotal
                  FROM dwh.FactOrders JOIN dwh.DimCustomer USING (CustomerSid)
                  JOIN dwh.DimTerritory USING (TerritorySid) ORDER BY 1";
    let expected = [
        "5001|Sample Buyer|Catalonia|web|2025-01-03|515",
        "5002|NULL|Andalusia|shop|2025-01-04|123.5",
        "5003|Cliente Número Dos|Unknown|web|2025-01-05|33.8",
        "5004|Sample Buyer|Atlantic Coast|shop|2025-01-06|480",
        "5005|NULL|Unknown|web|NULL|500",
    ];
    assert_eq!(scratch.rows(orders), expected);
    let bikes = "SELECT SalesOrderID, ListPrice FROM dwh.FactOrderLines JOIN dwh.DimProduct USING (ProductSid)
                 WHERE ProductID = 105 ORDER BY 1";
    assert_eq!(scratch.rows(bikes), ["5001|480", "5004|480", "5005|500"]);
    let withdrawn = "SELECT Offer, Discount, DeletedAt FROM dwh.DimOffer WHERE DeletedAt IS NOT NULL";
    assert_eq!(scratch.rows(withdrawn), ["Winter Sale|20|2025-01-07 02:00:00"]);
    let prices = scratch.rows("SELECT Product, ListPrice FROM dwh.PriceList ORDER BY ProductID");
    assert_eq!(prices, ["Helmet, Red|35", "Saddle|42.25", "City Bike|500"]);
}

pub fn files_as_a_spreadsheet_saves_them() {
    let scratch = Scratch::new();
    scratch.write(
        "SpecialOffer.csv",
        "\u{feff}DISCOUNTPCT,Notes, description ,specialofferid\r\n\
         0,,None,1\r\n .125 ,x,\"Señor's \"\"club\"\", 1st\",2\r\n\r\n0.20000,,Winter,3\r\n,,,\r\n",
    );
    success(&mut scratch.demo());
    let offers = scratch.rows("SELECT OfferID, Offer, Discount FROM dwh.DimOffer ORDER BY 1");
    assert_eq!(offers, ["1|None|0", "2|Señor's \"club\", 1st|12.5", "3|Winter|20"]);
}

const TABLES: &str = "SELECT table_schema || '.' || table_name FROM information_schema.tables ORDER BY 1";

pub fn a_bad_file_leaves_nothing_behind() {
    let scratch = Scratch::new();
    scratch.write("Product.csv", "ProductID,Name,ListPrice,SellEndDate\n1,Bell,free,\n");
    let place = format!("{}, line 2, column ListPrice: 'free'", scratch.path("Product.csv").display());
    assert_contains(&failure(&mut scratch.demo()), &place);
    assert_eq!(scratch.rows(TABLES), [""; 0]);
}

pub fn second_run_is_refused() {
    let scratch = Scratch::new();
    success(&mut scratch.demo());
    let message = failure(&mut scratch.demo());
    assert_contains(&message, "help: give --url a new, empty database");

    let mut named: Vec<&str> = message.lines().next().unwrap().rsplit(": ").next().unwrap().split(", ").collect();
    named.sort_unstable();
    assert_eq!(named, scratch.rows(TABLES), "the refusal must know every table that the demo creates");
    assert_eq!(scratch.rows("SELECT count(*) FROM crono.load_log"), ["44"]);
    assert_eq!(scratch.rows("SELECT ListPrice FROM staging.Product WHERE ProductID = 105"), ["500"]);
}

pub fn existing_target_is_left_alone() {
    let scratch = Scratch::new();
    scratch.rows("CREATE SCHEMA DWH");
    scratch.rows("CREATE TABLE DWH.pricelist AS SELECT 7 AS ProductID");
    assert_contains(&failure(&mut scratch.demo()), "would create: DWH.pricelist\n");
    assert_eq!(scratch.rows(TABLES), ["DWH.pricelist"]);
    assert_eq!(scratch.rows("SELECT * FROM DWH.pricelist"), ["7"]);
}

/// An extract of Microsoft's AdventureWorks sample (MIT licence), kept outside the repository.
pub fn adventureworks_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/adventureworks")
}

pub fn adventureworks() {
    let scratch = Scratch::new();
    let output = success(demo().arg("--data").arg(adventureworks_folder()).args(["--url", &scratch.url()]));
    assert_eq!(printed(&output, "dim_product"), ["HISTORY|504|0|0|0|0|504", "HISTORY|0|1|0|503|0|505"]);
    assert_eq!(printed(&output, "dim_price"), ["HISTORY|293|94|0|8|0|387", "HISTORY|1|0|0|395|0|388"]);
    assert_eq!(printed(&output, "ship_dates"), ["UPDATE|0|0|0|1566|0|1566", "UPDATE|0|1|0|1566|0|1567"]);

    // The known answers of the folder's README, which are about the first day's rows.
    let orders = "SELECT count(*), sum(SubTotal), count(*) - count(Customer)
                  FROM dwh.FactOrders o JOIN dwh.DimCustomer USING (CustomerSid) WHERE o.InsertedAt < '2025-01-07'";
    assert_eq!(scratch.rows(orders), ["1566|12527981.9927|13"]);
    let lines = "SELECT count(*), sum(LineTotal) FROM dwh.FactOrderLines WHERE InsertedAt < '2025-01-07'";
    assert_eq!(scratch.rows(lines), ["5716|12641672.212954"]);
}
