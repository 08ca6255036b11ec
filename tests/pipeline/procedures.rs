//! What the commands that need no database, and a function's documentation, say of a load with several tables.

use std::fs;

use crono::__private::pipeline_of;
use crono::pipeline::{GraphFormat, Options, Pipeline};

use crate::procedure_order::{logged, procedures};
use crate::{Crate, assert_mentions};

const BOTH: &str = "CREATE PROCEDURE dwh.LoadBoth @Least int = 1, @Tag varchar(9) AS
    INSERT etl.Log (Status) VALUES (@Tag);
    MERGE dwh.Dim(Sid) SELECT CustomerID #Id, Name FROM src.Customer;
    INSERT dwh.A (Id) SELECT SaleID FROM src.Sale WHERE SaleID >= @Least";

fn pipeline() -> Pipeline {
    pipeline_of("test", procedures(&[BOTH, "MERGE dwh.X SELECT #Id FROM dwh.A"]).pipeline())
}

#[test]
fn list_and_graph_show_every_table() {
    let (pipeline, all) = (pipeline(), Options::new());
    let load = serde_json::to_value(&pipeline.list(&all).unwrap()[0]).unwrap();
    assert_eq!(load["target"], "dwh.Dim");
    assert_eq!(load["targets"], serde_json::json!(["dwh.Dim", "etl.Log", "dwh.A"]));
    assert_eq!([0, 1].map(|at| load["parameters"][at]["optional"].as_bool().unwrap()), [true, false]);
    let graph = |format| pipeline.graph(format, &all).unwrap();
    assert_mentions(&graph(GraphFormat::Mermaid), &["a<br>dwh.Dim<br>etl.Log<br>dwh.A", "n0 --> n1"]);
    assert_mentions(&graph(GraphFormat::Dot), &[r"a\ndwh.Dim\netl.Log\ndwh.A"]);
}

#[test]
fn a_table_selects_the_loads_that_write_it() {
    let pipeline = pipeline();
    let list = |selector| pipeline.list(&Options::new().select(selector));
    for (selector, names) in [("DWH.a", "a"), ("etl.Log+", "ab"), ("+dwh.X", "ab"), ("dwh.X", "b")] {
        assert_eq!(list(selector).unwrap().into_iter().map(|load| load.name).collect::<String>(), names);
    }
    assert_mentions(&list("src.Sale").unwrap_err(), &["no load is called `src.Sale`"]);
}

#[test]
fn the_page_gives_each_table_its_own_origins() {
    let page = pipeline().docs().unwrap();
    let section = |table: &str| {
        let start = page.find(&format!("<h3>{table}</h3>")).unwrap();
        page[start..].split("</section>").next().unwrap()
    };
    assert_mentions(&page, &["2 loads, 4 targets, 2 sources"]);
    assert_eq!(page.matches("<a class=\"source\"").count(), 2);
    assert_mentions(section("dwh.Dim"), &["src.Customer.CustomerID", "<td>key</td>", "class=\"verb\""]);
    assert_mentions(section("dwh.A"), &["src.Sale.SaleID", "<b>a(", "Read by"]);
    assert!(["CustomerID", "<td>key</td>", "class=\"verb\""].iter().all(|it| !section("dwh.A").contains(it)));
    assert_mentions(section("src.Sale"), &["dwh.A.Id"]);
}

#[test]
fn a_files_function_takes_the_headings_parameters_and_describes_every_table() {
    let package = procedures(&[BOTH]);
    assert_eq!(package.build("error"), [""; 0]);
    let code = fs::read_to_string(package.path("out/crono-loads.rs")).unwrap().replace(' ', "");
    assert_mentions(&code, &["least:::core::option::Option<i32>,tag:&str"]);
    let name = code.split('"').find(|text| text.ends_with(".md")).unwrap();
    let documentation = fs::read_to_string(package.path("out").join(name)).unwrap().replace(' ', "");
    assert_mentions(&documentation, &["#Targets", "Dimwiththestrategy", "|LogId|", "|Flag|"]);
}

#[test]
fn a_type_that_no_parameter_can_have_is_one_error() {
    for (ty, message) in
        [("xml", "cannot be of type `xml`"), ("text = NULL", "of type `text`"), ("intt", "unknown type")]
    {
        let body = format!("CREATE PROCEDURE p @odd {ty} AS INSERT src.Sale VALUES (1, 1, 1); PRINT 1");
        Crate::new(&[("loads/p.sql", &body)]).assert_error(&[message]);
        crate::apart(&[("p", &body)]).assert_error(&["src/lib.rs:2:", message]);
    }
}

#[test]
fn a_load_is_known_by_the_table_that_it_is_for() {
    let fill = "INSERT dwh.A (Id) SELECT SaleID FROM src.Sale;";
    for (body, strategy) in [
        (
            format!("BEGIN TRY {fill} END TRY BEGIN CATCH INSERT ALL etl.Fail SELECT ERROR_MESSAGE() M END CATCH"),
            "STANDARD INSERT",
        ),
        (format!("INSERT ALL etl.Start SELECT 1 One; {fill}"), "STANDARD INSERT"),
        ("UPDATE dwh.A SET Flag = 1 OUTPUT inserted.Id INTO dwh.B (Id)".to_owned(), "STANDARD UPDATE"),
        (logged("INSERT dwh.A (Id) SELECT count(*) FROM src.Sale;"), "STANDARD INSERT"),
    ] {
        let load = procedures(&[&body]).loads().remove(0);
        assert_eq!([load.target().unwrap().table.name.to_string(), load.strategy], ["dwh.A", strategy], "{body}");
    }
}

#[test]
fn a_syntax_error_leaves_a_macro_its_headings_parameters() {
    let text = "async fn p() { CREATE PROCEDURE p @A AS int, @B int = 1 AS INSERT INSERT }";
    let functions = crono_core::rust::parse_functions(text.parse().unwrap()).ok().unwrap();
    assert_eq!(functions[0].parameters.iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>(), ["a", "b"]);
}
