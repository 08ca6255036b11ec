//! Views and tests as members of a pipeline.

use crate::{apart, in_files};

const VIEW: &str = "CREATE VIEW mart.V AS SELECT SaleID FROM src.Sale";

#[test]
fn a_view_that_no_engine_could_keep_does_not_compile() {
    for (loads, words) in [
        (&["CREATE VIEW mart.V AS SELECT SaleId2 FROM src.Sale"][..], "SaleId2"),
        (&["CREATE VIEW mart.V AS SELECT SaleID + 1 FROM src.Sale"], "name"),
        (&["CREATE VIEW src.Sale AS SELECT 1 A"], "is a table"),
        (&["CREATE VIEW other.mart.V AS SELECT 1 A"], "the database that the run connects to"),
        (&[VIEW, VIEW], "defines `mart.V` already"),
        (&[VIEW, "MERGE mart.V SELECT #SaleID FROM src.Sale"], "view"),
        (&[VIEW, "DELETE FROM mart.V"], "view"),
    ] {
        in_files(loads).assert_error(&[words]);
    }
}

#[test]
fn a_view_may_be_scripted_as_management_studio_does() {
    let script =
        "USE [Warehouse]\nGO\nSET ANSI_NULLS ON\nGO\nALTER VIEW [mart].[V]\nAS\nSELECT SaleID FROM src.Sale;\nGO\n";
    assert!(in_files(&[script]).loads()[0].is_view());
}

#[test]
fn views_and_tests_in_macros_follow_what_they_read() {
    let loads = apart(&[
        ("check", r#"ASSERT EXISTS OR WARN "empty" SELECT * FROM mart.V"#),
        ("view", "CREATE VIEW mart.V AS SELECT SaleID FROM dwh.T"),
        ("load", "MERGE dwh.T SELECT #SaleID FROM src.Sale"),
    ]);
    assert_eq!(loads.order(), "load view check");
}
