//! What the compiler takes for a rename, and what it refuses.

use crate::in_files;

#[test]
fn a_rename_that_could_lose_a_column_or_a_table_does_not_compile() {
    let plain = "MERGE dwh.T SELECT #SaleID, 1 A FROM src.Sale";
    let renaming = "MERGE UPDATE dwh.T SELECT #SaleID, 1 B RENAMED FROM A FROM src.Sale";
    for (loads, words) in [
        (&["MERGE dwh.T SELECT #SaleID, 1 A RENAMED FROM a FROM src.Sale"][..], "is the same name"),
        (&["MERGE dwh.T SELECT #SaleID, 1 A, 2 B RENAMED FROM A FROM src.Sale"], "still a column that is filled"),
        (&["MERGE dwh.T(Sid) SELECT #SaleID, 2 B RENAMED FROM Sid FROM src.Sale"], "still a column that is filled"),
        (&["MERGE dwh.T SELECT #SaleID, 1 B RENAMED FROM A, 2 C RENAMED FROM A FROM src.Sale"], "renamed twice"),
        (&["MERGE dwh.T NO_ALTER SELECT #SaleID, 1 B RENAMED FROM A FROM src.Sale"], "renames nothing"),
        (&["MERGE dwh.T RENAMED FROM old.T SELECT #SaleID FROM src.Sale"], "keeps its schema"),
        (
            &["MERGE src.Client RENAMED FROM Customer SELECT #CustomerID, N'x' Name FROM src.Sale", crate::DIMENSION],
            "is renamed to",
        ),
        (&[plain, renaming], "still a column that is filled"),
        (&[plain, "MERGE dwh.U RENAMED FROM T SELECT #SaleID FROM src.Sale"], "still the target of a load"),
        (&["MERGE dwh.T SELECT #SaleID FROM (SELECT SaleID RENAMED FROM A FROM src.Sale) s"], "RENAMED FROM"),
    ] {
        in_files(loads).assert_error(&[words]);
    }
}

#[test]
fn renamed_is_still_a_name() {
    let loads = in_files(&[
        "MERGE dwh.Renamed SELECT #SaleID, 1 Renamed FROM src.Sale",
        "MERGE dwh.U SELECT #SaleID, Renamed FROM dwh.Renamed Renamed",
        "MERGE dwh.V SELECT #SaleID, Renamed Renamed FROM dwh.U WHERE Renamed > 0",
    ]);
    for load in loads.loads() {
        let target = load.target().unwrap();
        assert!(
            target.renamed_columns.is_empty() && target.table.columns.iter().any(|it| it.name.as_str() == "Renamed")
        );
    }
}
