//! Completion, hover and definitions.

use lsp_types::Location;
use serde_json::{Value, from_value};

use crate::editor::split;
use crate::{in_macro, shop};

const NEW: &str = "loads/new.sql";

fn labels(items: &Value) -> Vec<&str> {
    items.as_array().into_iter().flatten().filter_map(|item| item["label"].as_str()).collect()
}

#[test]
fn a_qualifier_gives_just_its_columns_however_little_is_written() {
    let mut editor = shop();
    for text in [
        "MERGE dwh.New SELECT #c.| FROM src.Customer c",
        "MERGE dwh.New SELECT #CustomerID, c.Na|\n c.Name Other FROM src.Customer AS c",
        "MERGE dwh.New SELECT #SaleID FROM src.Sale s JOIN src.Customer c ON c.|",
        "MERGE dwh.New SELECT #SaleID, coalesce(upper(c.| FROM src.Sale JOIN src.Customer c USING CustomerID",
        "MERGE dwh.New SELECT #SaleID, CASE WHEN c.| FROM (SELECT * FROM src.Customer) c",
        "MERGE dwh.New WITH c AS (SELECT * FROM src.Customer) SELECT #Name FROM c WHERE (Name = c.| AND",
        "MERGE dwh.New SELECT #1 FROM src.Sale c WHERE EXISTS (SELECT 1 FROM src.Customer c WHERE 1 = 1 AND Customer.|",
        "MERGE SELECT , , c.| FROM src.Customer c JOIN",
        "SELECT c.| FROM src.Customer c",
        "UPDATE c SET Name = c.| FROM src.Customer c",
    ] {
        assert_eq!(labels(&editor.ask("completion", NEW, text)), ["CustomerID", "Name", "[Post Code]"], "{text}");
    }
}

#[test]
fn each_place_gets_its_own_kinds() {
    let mut editor = shop();
    for (text, wanted, unwanted) in [
        ("|", "MERGE HISTORY", "upper"),
        ("MERGE |", "SOFT DELETE", "upper"),
        ("MERGE CLONE dwh.New CH|", "CHANGES ONLY", "WHERE"),
        ("MERGE dwh.New SELECT #Sid FROM |", "dwh.Dim", "upper"),
        ("MERGE dwh.New SELECT #Sid FROM src.Cu|", "Customer", "Dim"),
        ("MERGE dwh.New WITH big AS (SELECT 1 One) SELECT #One FROM b|", "big", "One"),
        ("MERGE dwh.New SELECT #Sid, | FROM dwh.Dim", "Customer", "Amount"),
        ("MERGE dwh.New SELECT #Sid, upp| FROM dwh.Dim", "upper", "dwh.Dim"),
        ("MERGE dwh.New SELECT #Sid, Sid * 2 Twice, | FROM dwh.Dim", "Twice", "Amount"),
        ("MERGE dwh.New SELECT #SaleID FROM src.Sale JOIN dwh.Dim USING |", "CustomerID", "dwh.Dim"),
        (
            "MERGE dwh.New SELECT #SaleID FROM src.Sale JOIN dwh.Dim USING CustomerID CHE|",
            "CHECK SNOWFLAKE",
            "CHANGES ONLY",
        ),
        ("DECLARE @least int = 1 MERGE dwh.New SELECT #Sid FROM dwh.Dim WHERE Sid > @|", "@least", "Sid"),
        ("MERGE dwh.New SELECT #Sid, CAST(Sid AS | FROM dwh.Dim", "datetime2", "Sid"),
        ("SELECT Sid INTO #work FROM dwh.Dim; SELECT * FROM |", "#work", "Sid"),
        ("AFTER |", "fact", "upper"),
    ] {
        let items = editor.ask("completion", NEW, text);
        assert!(
            labels(&items).contains(&wanted) && !labels(&items).contains(&unwanted),
            "{text}: {:?}",
            labels(&items)
        );
    }
    for text in ["-- |\nMERGE", "MERGE dwh.New SELECT 'a |' Text"] {
        assert_eq!(editor.ask("completion", NEW, text), Value::Null, "{text}");
    }
}

#[test]
fn a_proposal_replaces_the_word_in_a_macro() {
    let mut editor = shop();
    for body in [
        "MERGE dwh.Own SELECT \"🦀\" Crab, upper(d.Cu|st FROM dwh.Dim d",
        "r\"MERGE dwh.Own SELECT d.Cu|st FROM dwh.Dim d\"",
    ] {
        let items = editor.ask("completion", "src/lib.rs", &in_macro("crono_merge", body));
        assert_eq!(labels(&items)[..3], ["Sid", "CustomerID", "Customer"], "{body}");
        assert_eq!(
            split(&editor.text("src/lib.rs"), from_value(items[0]["textEdit"]["range"].clone()).unwrap())[1],
            "Cust"
        );
    }
    let query = in_macro("crono_query", "SELECT Sid FROM dwh.Dim WHERE Sid > @|");
    assert_eq!(labels(&editor.ask("completion", "src/lib.rs", &query)), ["@since"]);
    assert_eq!(
        editor.ask("completion", "src/lib.rs", &format!("fn main() {{ | }}{}", query.replace('|', "since"))),
        Value::Null
    );
}

#[test]
fn hovering_tells_a_columns_type_and_origin() {
    let mut editor = shop();
    let load = "MERGE dwh.New SELECT #s.SaleID, d.Customer, d.Sid, upper(c.[Post Code]) Code, x.Twice FROM src.Sale s
        LEFT JOIN dwh.Dim d USING CustomerID JOIN src.Customer c ON c.CustomerID = s.CustomerID
        CROSS APPLY (SELECT s.SaleID * 2 Twice) x";
    for (place, wanted) in [
        ("s.Sale|ID", "SaleID int NOT NULL\nIt is a column of src.Sale."),
        (
            "d.|Customer",
            "Customer nvarchar(50) NULL\nIt is a column of dwh.Dim.\nThe load dim fills it from src.Customer.Name.",
        ),
        ("d.Si|d", "Sid bigint NULL\nIt is a column of dwh.Dim. It can be NULL here because of an outer join."),
        ("[Post |Code]", "Post Code char(5) NULL\nIt is a column of src.Customer."),
        ("x.Twice|", "Twice int NOT NULL\nIt is a column of the query x."),
        ("dwh.D|im", "dwh.Dim\nThe load dim defines it.\n\nSid bigint NOT NULL\n"),
        ("up|per", "upper("),
    ] {
        let answer = editor.ask("hover", NEW, &load.replacen(&place.replace('|', ""), place, 1));
        assert!(answer["contents"]["value"].as_str().is_some_and(|text| text.starts_with(wanted)), "{place}: {answer}");
    }
}

#[test]
fn a_definition_is_in_the_snapshot_or_in_a_load() {
    let mut editor = shop();
    let load =
        "AFTER fact MERGE dwh.New SELECT #c.CustomerID, d.Customer FROM src.Customer c JOIN dwh.Dim d USING CustomerID";
    let hiding = editor.ask("definition", NEW, "MERGE dwh.New\nWITH Sale AS (SELECT 1 One)\nSELECT #One FROM Sa|le");
    assert_eq!((&hiding["uri"], &hiding["range"]["start"]["line"]), (&editor.uri(NEW).as_str().into(), &1.into()));
    for (place, file, line, name) in [
        ("src.Cus|tomer", "schema.sql", 2, "Customer"),
        ("c.Customer|ID", "schema.sql", 3, "CustomerID"),
        ("dwh.|Dim", "loads/dim.sql", 0, "Dim"),
        ("d.Cus|tomer", "loads/dim.sql", 1, "Customer"),
        ("AFTER f|act", "loads/fact.sql", 0, ""),
    ] {
        let answer = editor.ask("definition", NEW, &load.replacen(&place.replace('|', ""), place, 1));
        let Location { uri, range } = from_value(answer).expect(place);
        assert_eq!((uri, range.start.line, split(&editor.text(file), range)[1]), (editor.uri(file), line, name));
    }
}
