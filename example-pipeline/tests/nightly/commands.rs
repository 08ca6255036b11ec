//! Each command's output and exit code.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::programs::{Site, assert_contains, exits};
use crate::{nightly, offline, parsed};

fn field(document: &Value, pointer: &str) -> Value {
    document["loads"]
        .as_array()
        .unwrap()
        .iter()
        .map(|load| load.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

pub fn that_need_no_database() {
    let printed = |arguments| exits(0, &mut offline(arguments)).out;
    assert_contains(
        &printed("list"),
        &["\nship_dates\tUPDATE\tdwh.FactOrders\tordered_since date NULL\tsrc/loads.rs:"],
    );
    let list = parsed(exits(0, &mut offline("list --json fact_orders+ --exclude mart/ --exclude tests/")));
    assert_eq!(field(&list, "/after"), json!([["dim_territory", "dim_customer"], ["fact_orders"]]));
    assert_eq!(printed("graph fact_orders ship_d*"), "fact_orders\nship_dates <- fact_orders\n");
    assert!(printed("graph --format mermaid").starts_with("flowchart LR\n"));
    assert!(printed("graph --format dot").starts_with("digraph {\n"));
    assert_contains(&printed("sql price_list --alias erp=Erp.dbo"), &["FROM [Erp].[dbo].[Product]", "\nGO\n"]);
    assert_contains(&printed("sql price_list --engine postgres"), &["FROM \"staging\".\"product\""]);
    assert_contains(&printed("--version"), &["example-pipeline 0."]);

    let folder = tempfile::tempdir().unwrap();
    exits(0, offline("docs --output").arg(folder.path().join("page.html")));
    assert_eq!(fs::read_to_string(folder.path().join("page.html")).unwrap(), printed("docs"));
    assert_contains(&printed("docs"), &["<svg", "staging.Person.FirstName", "a new price does not rewrite the past"]);
    assert_contains(&printed("docs"), &["mart.TerritorySales", "ships_after_ordering"]);
    assert_contains(&exits(1, offline("docs --output").arg(folder.path().join("no/page.html"))).err, &["cannot write"]);
}

pub fn mistakes_have_their_own_exit_codes() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let url = format!("sqlserver://etl:s3cret@127.0.0.1:{port}/dwh");
    for (code, arguments, expected) in [
        (2, "", "Usage:"),
        (2, "run", "set CRONO_URL"),
        (2, "run dim_prodcut --url URL", "did you mean `dim_product`?"),
        (2, "run dim_prod --url URL", "did you mean `dim_product`?"),
        (2, "run --param ordered_since=yesterday --url URL", "--param ordered_since=2026-01-31"),
        (2, "run --exclude dim_x* --url URL", "no load matches"),
        (2, "run price_list --restate --url URL", "no selected load keeps a history"),
        (2, "run --env= --url URL", "the environment has no name"),
        (2, "diff --url URL", "--env"),
        (2, "run --as-of 31/01/2026 --url URL", "write it like 2026-01-31"),
        (2, "run --url oracle://etl:s3cret@host", "names no engine"),
        (2, "URL", "unrecognized subcommand"),
        (2, "run URL", "no load is called"),
        (2, "run --jobs=URL", "invalid value"),
        (2, "run --param URL", "write a name"),
        (3, "run --url URL", "127.0.0.1"),
        (3, "verify --url URL", "127.0.0.1"),
    ] {
        let printed = exits(code, &mut offline(&arguments.replace("URL", &url)));
        assert!(
            printed.err.contains(expected) && !printed.err.contains("s3cret") && printed.out.is_empty(),
            "{}",
            printed.err
        );
    }
    assert!(!exits(0, offline("run --help").env("CRONO_URL", &url)).out.contains("s3cret"));
    assert_eq!(parsed(exits(3, offline("run --json").env("CRONO_URL", &url)))["error"]["kind"], "connection");
}

pub fn two_nights(site: &Site) {
    site.stage_the_example();
    let printed = |arguments| exits(0, &mut nightly(site, arguments)).out;
    assert_contains(&printed("verify"), &["The next run will create dwh.DimProduct.", "The database fits"]);
    assert_contains(
        &printed("plan"),
        &["2 to insert", "ProductID = 101; ProductID = 102", "CREATE TABLE", "depends on dim_product"],
    );
    assert_eq!(printed("history").lines().count(), 1);
    assert_contains(
        &printed("run --as-of 2025-01-03"),
        &["ok      dim_product: 2 inserted", "13 ok, 0 failed, 0 skipped"],
    );

    site.execute(&["UPDATE staging.Product SET ListPrice = 6 WHERE ProductID = 101"]);
    let plan = parsed(exits(0, &mut nightly(site, "plan dim_product+ --json")));
    assert_eq!(field(&plan, "/changes/updated_keys/0/values"), json!([["101"], null]));
    assert_eq!(field(&plan, "/depends_on"), json!([[], ["dim_product"]]));

    let second =
        "run dim_product ship_dates --json --jobs 2 --as-of 2025-01-04T02:00:00+01:00 --param ordered_since=2025-02-01";
    let run = parsed(exits(0, &mut nightly(site, second)));
    assert_eq!((field(&run, "/report/updated"), field(&run, "/report/source_rows")), (json!([1, 0]), json!([2, 0])));
    let versions =
        site.rows("SELECT ListPrice, ValidFrom FROM dwh.DimProduct WHERE ProductID = 101 ORDER BY ValidFrom");
    assert_eq!(versions, ["5|2025-01-03 00:00:00", "6|2025-01-04 01:00:00"]);

    let history = parsed(exits(0, &mut nightly(site, "history dim_product --json")));
    assert_eq!((field(&history, "/updated"), &history["loads"][0]["run_id"]), (json!([1, 0]), &run["run_id"]));
    assert_eq!(printed("history --limit 3").lines().count(), 4);
}

pub fn refusals_and_resuming(site: &Site) {
    site.stage_the_example();
    site.execute(&["UPDATE staging.SalesTerritory SET CountryRegionCode = 'XX'"]);
    assert_contains(&exits(4, &mut nightly(site, "plan dim_territory")).out, &["would fail", "CHECK SNOWFLAKE"]);
    let printed = exits(4, &mut nightly(site, "run"));
    assert_contains(&printed.out, &["skipped ship_dates: dim_territory failed", "8 ok, 1 failed, 4 skipped"]);
    assert_contains(&printed.err, &["error: `dim_territory` (src/loads.rs:", "TerritoryID = 1", "help:"]);
    assert_contains(&exits(0, &mut nightly(site, "history dim_territory")).out, &["\tfailed\t", "CHECK SNOWFLAKE"]);

    site.execute(&["UPDATE staging.SalesTerritory SET CountryRegionCode = 'ES'"]);
    let resumed = parsed(exits(0, &mut nightly(site, "run --resume --json")));
    assert_eq!(
        field(&resumed, "/name"),
        json!(["dim_territory", "fact_orders", "ship_dates", "territory_sales", "ships_after_ordering"])
    );
    assert_eq!(site.rows("SELECT SalesOrderID FROM dwh.FactOrders"), ["5001"]);
    assert_contains(&exits(0, &mut nightly(site, "run --resume")).out, &["No load is left"]);

    site.execute(&["ALTER TABLE staging.Product DROP COLUMN SellEndDate"]);
    assert_contains(&exits(5, &mut nightly(site, "verify")).err, &["staging.Product.SellEndDate no longer exists"]);
    assert_eq!(
        field(&parsed(exits(5, &mut nightly(site, "run price_list --json"))), "/error/kind"),
        json!(["schema_drift"])
    );
    exits(1, &mut nightly(site, "run dim_offer --alias erp=nowhere"));
}

pub fn a_missing_file_is_made_only_by_run(site: &Site) {
    for (code, command) in [(3, "history"), (3, "verify"), (1, "plan"), (1, "run")] {
        assert!(!site.path("warehouse.duckdb").exists());
        exits(code, &mut nightly(site, command));
    }
    assert!(site.path("warehouse.duckdb").exists());
}
