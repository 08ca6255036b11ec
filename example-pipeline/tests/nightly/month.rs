//! A month in which the example takes over from an earlier build of itself.

use std::fs;
use std::path::Path;

use crono::__private::pipeline_of;
use crono::pipeline::Options;
use serde_json::json;

use crate::programs::{Printed, Site, assert_contains, exits};
use crate::{nightly, parsed};

/// Each is a file of the example, a piece of it, and what the earlier build had there.
const EDITS: [(&str, &str, &str); 3] = [
    ("src/loads.rs", "Name Product RENAMED FROM ProductName", "Name ProductName"),
    ("src/loads.rs", "ProductName, ListPrice", "ProductName, ListPrice + ListPrice ListPrice"),
    ("loads/daily_sales.sql", "sum(SubTotal)", "max(SubTotal)"),
];

const DAYS: &str = "SELECT DaySid, Sales FROM dwh.DailySales ORDER BY OrderDay";
const PRODUCTS: &str = "SELECT ProductSid, Product, ListPrice FROM dwh.DimProduct ORDER BY ProductSid";

pub fn a_month(site: &Site) {
    site.stage_the_example();
    site.execute(&["INSERT INTO staging.SalesOrderHeader VALUES
        (5002, '2025-01-02', NULL, '1', 11, 1, 7), (5003, '2025-01-03', NULL, '1', 11, 1, 4)"]);
    fs::write(site.path("refunds_2025-01-05.csv"), "SalesOrderID,Refund\n5001,3\n").unwrap();
    run_the_earlier_build(site);
    let [first_day, second_day] = &site.rows("SELECT DaySid FROM dwh.DailySales ORDER BY OrderDay")[..] else {
        panic!()
    };

    try_the_edits_in_an_environment(site);

    let printed = ends(0, site, "run --exclude dim_product");
    assert_contains(&(printed.out + &printed.err), &["the older rows of dwh.DailySales were not recomputed"]);
    assert_eq!(site.rows(DAYS), [format!("{first_day}|10"), format!("{second_day}|4")]);
    ends(0, site, "run daily_sales --full-refresh");
    assert_eq!(site.rows(DAYS), [format!("{first_day}|17"), format!("{second_day}|4")]);
    ends(0, site, "run dim_product --restate");
    assert_eq!(site.rows(PRODUCTS), ["1|Bell|5", "2|Lamp|8"]);

    fail_a_test(site);
    load_a_late_file(site);
    assert_eq!(site.rows(PRODUCTS), ["1|Bell|5", "2|Lamp|8"]);
    assert_eq!(site.rows("SELECT Territory, Orders, Sales FROM mart.TerritorySales"), ["North|3|21"]);
}

#[track_caller]
fn ends(code: i32, site: &Site, arguments: &str) -> Printed {
    exits(code, nightly(site, arguments).env("CRONO_SOURCE_FILES", site.path("")))
}

fn run_the_earlier_build(site: &Site) {
    let (example, copy) = (Path::new(env!("CARGO_MANIFEST_DIR")), site.path("earlier"));
    let loads = ["loads/daily_sales.sql", "loads/dim_offer.sql", "loads/fact_refunds.sql"];
    for file in ["crono.toml", "schema.sql", "src/lib.rs", "src/loads.rs", "src/queries.rs"].into_iter().chain(loads) {
        let mut text = fs::read_to_string(example.join(file)).unwrap();
        for (_, now, earlier) in EDITS.iter().filter(|(edited, ..)| *edited == file) {
            assert!(text.contains(now), "{now}");
            text = text.replace(now, earlier);
        }
        fs::create_dir_all(copy.join(file).parent().unwrap()).unwrap();
        fs::write(copy.join(file), text).unwrap();
    }
    let pipeline = pipeline_of("example-pipeline", crono_core::pipeline::compile(&copy).pipeline().unwrap().clone());
    let mut warehouse = site.connect();
    warehouse.set_source("files", site.path(""));
    site.runtime.block_on(pipeline.run(&mut warehouse, &Options::new())).unwrap().into_result().unwrap();
}

/// Returns the name and the rows of each table that is not the environment's.
fn production(site: &Site) -> Vec<(String, Vec<String>)> {
    let names = site.rows(
        "SELECT concat(table_schema, '.', table_name) FROM information_schema.tables
         WHERE lower(table_schema) IN ('staging', 'dwh', 'mart', 'crono') ORDER BY 1",
    );
    assert!(names.len() > 20, "{names:?}");
    let with_rows = |name: String| {
        let mut rows = site.rows(&format!("SELECT * FROM {name}"));
        rows.sort();
        (name, rows)
    };
    names.into_iter().map(with_rows).collect()
}

fn try_the_edits_in_an_environment(site: &Site) {
    let before = production(site);
    let spares_production = |arguments: &str| {
        let printed = ends(0, site, &format!("{arguments} --env ann"));
        assert_eq!(production(site), before, "{arguments}");
        printed
    };
    spares_production("run daily_sales dim_product --full-refresh --restate");
    let diff = parsed(spares_production("diff --json"));
    let [products, days] = &diff["tables"].as_array().unwrap()[..] else { panic!("{diff}") };
    assert_contains(&products["schema_changes"].to_string().to_lowercase(), &["renamed column productname to product"]);
    assert_eq!([&products["changed"], &days["changed"], &days["unchanged"]], [&json!(2), &json!(1), &json!(1)]);
    let sample = &days["columns"][0]["samples"][0];
    assert_eq!([&sample["production"], &sample["environment"]], [&json!("10"), &json!("17")]);

    spares_production("run");
    assert_eq!(site.rows("SELECT Orders FROM mart_ann.TerritorySales"), ["3"]);
    assert_eq!(parsed(spares_production("drop --json"))["kept"], json!([]));
    assert_contains(&ends(2, site, "diff --env ann").err, &["there is no environment `ann`"]);
}

fn fail_a_test(site: &Site) {
    let ship = |day: &str| {
        site.execute(&[&format!("UPDATE staging.SalesOrderHeader SET ShipDate = '{day}' WHERE SalesOrderID = 5003")])
    };
    ship("2024-01-04");
    let printed = ends(4, site, "run");
    assert_contains(&printed.err, &["an order ships before it is placed (1 row)", "SalesOrderID = 5003"]);
    assert_contains(&printed.out, &["12 ok, 1 failed"]);
    ship("2025-01-04");
    ends(0, site, "run +tests/");
}

fn load_a_late_file(site: &Site) {
    fs::write(site.path("refunds_2025-01-04.csv"), "Refund;SalesOrderID\n1;5001\n2;5002\n").unwrap();
    let run = parsed(ends(0, site, "run fact_refunds --json"));
    assert_eq!(run["loads"][0]["report"]["copied"][0]["rows"], 2);
    assert_eq!(site.rows("SELECT SalesOrderID, Refund FROM dwh.FactRefunds ORDER BY 1"), ["5001|3", "5002|2"]);
}
