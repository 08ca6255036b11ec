//! A table that is made of all the files that match a pattern.

use crono::pipeline::Options;

use super::files::packed;
use super::{Folder, assert_says};
use crate::harness::Database;

cases![all_matches_are_one_table, an_error_names_its_file, no_match_removes_no_rows];

const CLONE: &str = "MERGE CLONE dwh.Sales SELECT #Id, Amount, FileName, Line FROM landing.Sales";

async fn all_matches_are_one_table(db: &mut Database) {
    let folder = Folder::of_sales(db);
    folder.add("sales_1.csv", "Id,Amount\n1,10\n\n2,20\n");
    folder.add("Sales_2.CSV", "\u{feff}Sales of the day\n\nNote;amount;id\n\"two\nlines\";30;3\nx;40;4\n");
    folder.add("sales_3.csv.gz", packed(b"Amount\tId\n50\t5\n"));
    for stray in ["sales_4.csv.part", "._sales_1.csv", "returns_1.csv"] {
        folder.add(stray, "Id,Amount\n9,9\n");
    }
    let report = db.run(&db.compile(CLONE)).await;
    assert_eq!((report.copied[0].rows, report.copied[0].lines_passed_over, report.warnings.len()), (5, 1, 0));
    assert_eq!(
        db.rows("SELECT Id, Amount, FileName, Line FROM dwh.Sales ORDER BY Id").await,
        ["1|10|sales_1.csv|2", "2|20|sales_1.csv|4", "3|30|Sales_2.CSV|4", "4|40|Sales_2.CSV|6", "5|50|sales_3.csv|2"]
    );
    let query = db.compile_query("SELECT count(*) Sales FROM landing.Sales GROUP BY FileName ORDER BY 1", &[]);
    assert_eq!(db.fetch(&query).await.unwrap(), ["1", "2", "2"]);
}

async fn an_error_names_its_file(db: &mut Database) {
    let (folder, load, pipeline) = (Folder::of_sales(db), db.compile(CLONE), db.pipeline(&[("sales", CLONE)]));
    folder.add("sales_1.csv", "Id,Amount\n1,10\n");
    folder.add("sales_3.csv", "Id,Amount\n3,30\n");
    for (name, contents, expected) in [
        ("sales_2.csv", "Id,Amount\n2,much\n", "sales_2.csv, line 2, column Amount: 'much'"),
        ("sales_2.csv", "Id,Amount,Line\n2,20,7\n", "sales_2.csv, line 1: the header has a column Line"),
        ("sales_1.csv.gz", "Id,Amount\n1,10\n", "sales_1.csv.gz count as one file"),
        ("sales_of_a_very_long_day.csv", "Id,Amount\n2,20\n", "long_day.csv, line 2, column FileName"),
    ] {
        folder.add(name, contents);
        assert_says(&db.refusal(&load).await, &[expected]);
        folder.remove(name);
    }
    folder.add("sales_2.csv", "Id,Total\n2,20\n");
    let problems = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap().problems;
    assert_says(&problems[0], &["sales_2.csv, line 1: the header has no column Amount"]);
}

async fn no_match_removes_no_rows(db: &mut Database) {
    let folder = Folder::of_sales(db);
    db.create_tables("CREATE TABLE dwh.Ids (Id int)").await;
    let reload = "TRUNCATE TABLE dwh.Ids; INSERT INTO dwh.Ids (Id) SELECT Id FROM landing.Sales";
    for text in [CLONE, reload] {
        assert_says(&db.refusal(&db.compile(text)).await, &["no file matches", "sales_*.csv", "removes rows"]);
    }
    let problems = db.pipeline(&[("sales", CLONE)]).verify(&mut db.warehouse, &Options::new()).await.unwrap().problems;
    assert_says(&problems[0], &["no file matches"]);

    let upsert = db.compile(&CLONE.replace("CLONE", "UPSERT"));
    assert!(db.run(&upsert).await.warnings[0].to_string().starts_with("no file matches"));
    folder.add("sales_1.csv", "Id,Amount\n");
    assert!(db.run(&upsert).await.warnings.is_empty());
}
