//! What a pipeline tells with no connection.

use std::fs;

use crono::__private::{embedded_pipeline, pipeline_of, query, test_warehouse};
use crono::pipeline::{GraphFormat, Options, Pipeline};
use crono_core::dialect::listing;
use crono_core::project::Project;

use crate::{Crate, DIMENSION, FACT, assert_mentions};

const ODD: &str =
    "-- <script>alert(1)</script> & `<b>`\nMERGE dwh.[<i>\"x\\] SELECT #SaleID, Name [</td>] FROM dwh.Fact";

fn pipeline() -> Pipeline {
    let other = "MERGE dwh.Other SELECT #SaleID FROM src.Sale";
    let files =
        [("loads/dim.sql", DIMENSION), ("loads/fact.sql", FACT), ("loads/odd.sql", ODD), ("loads/other.sql", other)];
    pipeline_of("a-crate", Crate::new(&files).pipeline())
}

#[test]
fn selectors_add_what_is_upstream_and_downstream() {
    let pipeline = pipeline();
    for (selectors, expected) in [
        ("", "dim fact odd other"),
        ("+fact", "dim fact"),
        ("fact+", "fact odd"),
        ("+fact+", "dim fact odd"),
        ("other odd odd", "odd other"),
    ] {
        let options = selectors.split_whitespace().fold(Options::new(), Options::select);
        let names: Vec<String> = pipeline.list(&options).unwrap().into_iter().map(|load| load.name).collect();
        assert_eq!(names.join(" "), expected);
    }
    for wrong in ["", "+", "++fact", "postgres://etl:s3cret@host"] {
        let error = pipeline.list(&Options::new().select(wrong)).unwrap_err().to_string();
        assert!(error.starts_with("no load is called") && !error.contains("s3cret"), "{error}");
    }
}

#[test]
fn selectors_take_wildcards_folders_and_exclusions() {
    let other = "MERGE mart.Other SELECT #SaleID FROM src.Sale";
    let files = [("loads/star/dim.sql", DIMENSION), ("loads/star/facts/fact.sql", FACT), ("loads/other.sql", other)];
    let pipeline = pipeline_of("a-crate", Crate::new(&files).pipeline());
    let listed = |selectors: &str, exclusions: &str| {
        let options = selectors.split_whitespace().fold(Options::new(), Options::select);
        let loads = pipeline.list(&exclusions.split_whitespace().fold(options, Options::exclude));
        let mut names = loads.map_or_else(
            |error| vec![error.details().cause().to_owned()],
            |loads| loads.into_iter().map(|load| load.name).collect(),
        );
        names.sort();
        names.join(" ")
    };
    for (selectors, exclusions, expected) in [
        ("d?m o*", "", "dim other"),
        ("DWH.*", "", "dim fact"),
        ("star/", "", "dim fact"),
        ("./loads/star/facts", "", "fact"),
        ("+star\\facts\\", "", "dim fact"),
        ("loads/other.sql", "", "other"),
        ("", "dim+", "other"),
        ("star", "f*", "dim"),
        ("st*", "", "no load matches `st*`"),
        ("", "stra/", "no load matches `stra/`"),
        ("dim", "*", "every selected load is excluded"),
    ] {
        assert_eq!(listed(selectors, exclusions), expected, "{selectors} without {exclusions}");
    }
}

#[test]
fn a_graph_keeps_names_as_text() {
    let (pipeline, options) = (pipeline(), Options::new().select("dim").select("odd"));
    let graph = |format| pipeline.graph(format, &options).unwrap();
    assert_eq!(graph(GraphFormat::Text), "dim\nodd <- dim\n");
    assert_eq!(
        graph(GraphFormat::Mermaid),
        "flowchart LR\n    n0[\"dim<br>dwh.Dim\"]\n    n2[\"odd<br>dwh.#60;i#62;#34;x#92;\"]\n    n0 --> n2\n"
    );
    assert_mentions(&graph(GraphFormat::Dot), &[r#"n2 [label="odd\ndwh.<i>\"x\\"];"#, "n0 -> n2;"]);
}

#[test]
fn the_page_is_whole_and_keeps_names_as_text() {
    let page = pipeline().docs().unwrap();
    for markup in ["<script", "<i>", "<td></td></td>", "<b></code>", "http", " src="] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert_mentions(
        &page,
        &["&#60;script&#62;", "<td>&#60;/td&#62;</td>", "<code>money</code>", ">src.Sale.Amount</a>"],
    );
    for link in page.split("href=\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(page.contains(&format!("id=\"{link}\"")), "{link}");
    }
    assert!(pipeline_of("empty", Crate::new(&[]).pipeline()).docs().unwrap().contains("0 loads"));
}

#[test]
fn sql_is_for_one_of_the_engines_that_were_compiled() {
    let package =
        Crate::new(&[("crono.toml", "loads = 'loads'\nengines = ['postgres']"), ("loads/dim.sql", DIMENSION)]);
    let pipeline = pipeline_of("a-crate", package.pipeline());
    let sql = |engine| pipeline.sql(engine, &Options::new()).map(|loads| loads[0].to_string());
    assert_mentions(&sql(None).unwrap(), &["dim (postgres)", "FROM \"src\".\"customer\""]);
    assert_mentions(&sql(Some("duckdb")).unwrap_err().to_string(), &["add \"duckdb\" to `engines`"]);
    assert_mentions(&sql(Some("oracle")).unwrap_err().to_string(), &["no engine is called `oracle`"]);
}

#[test]
fn a_pipeline_that_lacks_a_broken_load_refuses_to_work() {
    let broken = "crono::crono_merge! { async fn broken() { MERGE dwh.X SELECT #Nope FROM src.Sale } }";
    let package = Crate::new(&[("src/main.rs", broken), ("loads/dim.sql", DIMENSION)]);
    assert_eq!(package.build("error"), [""; 0]);
    let pipeline =
        embedded_pipeline("a-crate", "1", &fs::read_to_string(package.path("out/crono-pipeline.json")).unwrap());
    assert_mentions(&pipeline.list(&Options::new()).unwrap_err().to_string(), &["built while a load had an error"]);
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_test_can_fill_every_kind_of_source() {
    let snapshot = "
        CREATE TABLE Erp.dbo.Item (Id int IDENTITY PRIMARY KEY, Price money NOT NULL DEFAULT 0, Twice AS Price * 2,
            Version rowversion, Place geography, Odd Unknown, Kind int REFERENCES dbo.Kind (Id));
        GO
        CREATE VIEW src.Priced AS SELECT Id, Price FROM Erp.dbo.Item";
    let tables = serde_json::to_string(&Project::from_text("", snapshot).unwrap().tables_and_views()).unwrap();
    let warehouse = &mut test_warehouse(&tables, None).await.unwrap();
    warehouse
        .execute("INSERT INTO Erp.dbo.Item (Twice, Kind) VALUES (4, 9); INSERT INTO src.Priced VALUES (1, 2)")
        .await
        .unwrap();
    let rows = query(warehouse, "SELECT Twice, p.Price FROM Erp.dbo.Item JOIN src.Priced p USING (Id)").await.unwrap();
    assert_eq!(rows.concat().iter().map(ToString::to_string).collect::<Vec<_>>(), ["4", "2"]);
}

/// SQL Server refuses such an order in a derived table, though its parser does not.
#[test]
fn the_count_of_an_insert_has_no_idle_order() {
    for (top, keeps_order) in [("", false), ("TOP (2)", true)] {
        let insert =
            format!("INSERT src.Customer (CustomerID, Name) SELECT {top} SaleID, 'x' FROM src.Sale ORDER BY Amount");
        let load = Crate::new(&[("loads/a.sql", &insert)]).loads().remove(0);
        let program = load.programs.iter().next().unwrap();
        let listed = listing(&program, &load.outputs, &[]);
        let (_, count) = listed.iter().find(|(heading, _)| heading.starts_with("In a plan")).unwrap();
        assert_eq!(count.contains("ORDER BY"), keeps_order);
    }
}

#[test]
fn the_page_says_whose_changes_a_load_follows() {
    let follower = "MERGE CLONE dwh.Copy CHANGES ONLY SELECT #SaleID FROM dwh.Other";
    let files = [("loads/other.sql", "MERGE dwh.Other SELECT #SaleID FROM src.Sale"), ("loads/copy.sql", follower)];
    let page = pipeline_of("a-crate", Crate::new(&files).pipeline()).docs().unwrap();
    assert_eq!(page.matches("CHANGES ONLY").count(), 1);
    assert_mentions(&page, &["CHANGES ONLY</span> of dwh.Other"]);
}
