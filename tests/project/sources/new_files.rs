//! What a load can and cannot do with `NEW FILES`.

use crono_core::compile::{Compiler, Definition};
use crono_core::dialect::printed;
use crono_core::model::{FileChoice, Name, Parameter, SecondReading, SqlType};
use crono_core::project::Project;

use crate::{assert_mentions, compile};

const CONFIG: &str = "[sources.files]\nkind = 'csv'\nschemas = ['landing']
    [sources.files.tables.Sales]\nfiles = 'sales_*.csv'\nfile_column = 'FileName'\nline_column = 'Line'";
const SNAPSHOT: &str = "
    CREATE TABLE landing.Sales (Id int NOT NULL, ShopId int NOT NULL, Amount int, FileName nvarchar(255) NOT NULL, Line bigint NOT NULL);
    CREATE TABLE landing.Budget (Id int NOT NULL);
    CREATE TABLE s.Shop (ShopId int PRIMARY KEY, Region int, New int, Files int);
    CREATE TABLE s.Totals (ShopId int PRIMARY KEY, Amount int);
    CREATE TABLE s.Ids (Id int);
    CREATE TABLE s.Others (Id int)";
const STAGE: &str = "SELECT Id, ShopId, Amount INTO #new FROM landing.Sales NEW FILES;";

fn project() -> Project {
    Project::from_text(CONFIG, SNAPSHOT).unwrap()
}

/// `SALES` stands for the new files, and `STAGE` for a statement that puts them in `#new`.
fn expanded(text: &str) -> String {
    text.replace("SALES", "landing.Sales NEW FILES").replace("STAGE", STAGE)
}

#[track_caller]
fn assert_each_refused(cases: &[(&str, &str)]) {
    let (project, parameters) = (project(), [Parameter { name: Name::new("shop"), ty: SqlType::Int, nullable: false }]);
    let faults = cases.iter().filter_map(|(text, expected)| {
        let parameters = if text.contains("@shop") { &parameters[..] } else { &[] };
        let outcome = Compiler::new(&project).compile(Definition { name: "load", text: &expanded(text), parameters });
        let messages: Vec<String> = outcome.diagnostics.iter().map(|it| it.text()).collect();
        let is_refused = outcome.load.is_none() && matches!(&messages[..], [only] if only.contains(expected));
        (!is_refused).then(|| format!("{text}\n{messages:?}\n"))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn a_sound_load_draws_no_message_and_knows_whether_it_can_read_again() {
    use SecondReading::*;
    for (text, expected) in [
        ("INSERT INTO dwh.T SELECT Id, Amount FROM SALES", Repeats),
        ("INSERT INTO s.Ids (Id) SELECT Id FROM SALES FILTER (Amount > 0) n", Repeats),
        ("INSERT INTO dwh.T SELECT FileName, sum(Amount) Amount FROM SALES GROUP BY FileName", Repeats),
        ("INSERT INTO dwh.T SELECT Id, Region FROM SALES LEFT JOIN s.Shop USING ShopId", Repeats),
        ("INSERT INTO dwh.T SELECT Id, Region FROM SALES JOIN s.Shop USING ShopId CHECK SNOWFLAKE", Repeats),
        ("MERGE UPSERT dwh.T SEQUENCE BY (Line) SELECT #Id, Amount FROM SALES", Harmless),
        ("MERGE HISTORY dwh.T SELECT #Id, Amount FROM SALES", Harmless),
        (
            "MERGE UPSERT s.Totals SELECT #n.ShopId, isnull(t.Amount, 0) + n.Amount Amount
             FROM (SELECT ShopId, sum(Amount) Amount FROM SALES GROUP BY ShopId) n LEFT JOIN s.Totals t USING ShopId",
            Repeats,
        ),
        ("DELETE AND INSERT dwh.T GROUP BY (FileName) SELECT FileName, Id FROM SALES", Harmless),
        ("STAGE IF EXISTS (SELECT * FROM #new) MERGE UPSERT dwh.T SELECT #Id, Amount FROM #new", Harmless),
        ("STAGE DELETE FROM #new WHERE Amount = 0; INSERT INTO s.Ids (Id) SELECT Id FROM #new", Repeats),
    ] {
        let outcome = compile(&project(), &expanded(text));
        assert!(outcome.diagnostics.is_empty(), "{text}\n{:?}", outcome.diagnostics);
        let files = outcome.load.unwrap().imports().next().unwrap().files;
        assert!(matches!(files, FileChoice::New(intake) if intake.second_reading == expected), "{text}");
    }
}

#[test]
fn the_words_are_still_names() {
    for text in [
        "MERGE dwh.T SELECT #new.ShopId, New, Files FROM s.Shop new",
        "MERGE dwh.T SELECT #files.ShopId, New files FROM s.Shop files",
        "MERGE UPSERT dwh.T SELECT #files.Id FROM landing.Sales new files files",
    ] {
        assert!(compile(&project(), text).load.is_some(), "{text}");
    }
}

#[test]
fn the_listing_shows_the_pattern() {
    let load = compile(&project(), &expanded("INSERT INTO dwh.T SELECT Id FROM SALES")).load.unwrap();
    let sql = printed(&load.programs.iter().next().unwrap(), &load.outputs, &load.sources);
    assert_mentions(&sql, &["-- files: Id FROM landing.Sales (new files sales_*.csv)"]);
}

#[test]
fn only_a_load_of_a_pattern_has_new_files() {
    assert_each_refused(&[
        ("MERGE UPSERT dwh.T SELECT #ShopId FROM s.Shop NEW FILES", "no table of a source of CSV files"),
        ("MERGE UPSERT dwh.T SELECT #Id FROM landing.Budget NEW FILES", "`files = \"Budget_*.csv\"`"),
        ("MERGE UPSERT dwh.T SELECT #Id FROM SALES WHERE Id IN (SELECT Id FROM landing.Sales)", "both with"),
    ]);
    let (project, text) = (project(), &expanded("SELECT Id FROM SALES"));
    let outcome = Compiler::new(&project).compile_query(Definition { name: "query", text, parameters: &[] });
    assert_mentions(&outcome.diagnostics[0].text(), &["a query loads no files"]);
}

#[test]
fn the_snapshot_must_have_the_columns_of_the_settings() {
    for (from, to, expected) in
        [("FileName", "Name", "`FileName`, which `landing.Sales` lacks"), ("bigint", "date", "make it `bigint`")]
    {
        let project = Project::from_text(CONFIG, &SNAPSHOT.replace(from, to)).unwrap();
        let outcome = compile(&project, "MERGE dwh.T SELECT #Id FROM landing.Sales");
        assert_mentions(&outcome.diagnostics[0].text(), &[expected]);
    }
}

#[test]
fn the_rows_of_older_files_are_not_taken_for_absent() {
    assert_each_refused(&[
        ("MERGE CLONE dwh.T SELECT #Id FROM SALES", "for absent"),
        ("MERGE SOFT DELETE dwh.T SELECT #Id FROM SALES", "for absent"),
        ("MERGE HISTORY dwh.T CLOSE ABSENT SELECT #Id FROM SALES", "`CLOSE ABSENT` would"),
        ("TRUNCATE AND INSERT dwh.T SELECT Id FROM SALES", "for absent"),
        ("STAGE MERGE CLONE dwh.T SELECT #Id FROM #new", "for absent"),
        ("DELETE AND INSERT dwh.T GROUP BY (ShopId) SELECT ShopId, Id FROM SALES", "rows in older files"),
        ("TRUNCATE TABLE s.Ids; INSERT INTO s.Ids (Id) SELECT Id FROM SALES", "only new files fill it again"),
        ("STAGE INSERT INTO s.Ids (Id) SELECT Id FROM #new; DELETE FROM s.Ids", "only new files fill it again"),
        (
            "MERGE s.Ids t USING SALES n ON t.Id = n.Id WHEN NOT MATCHED BY SOURCE THEN DELETE;",
            "only `INSERT ... SELECT`",
        ),
    ]);
}

#[test]
fn an_earlier_load_of_the_table_must_not_outdate_the_record() {
    let messages = |earlier: &str| {
        let project = project();
        let mut compiler = Compiler::new(&project);
        let [_, outcome] = [earlier, "INSERT INTO dwh.T SELECT Id FROM SALES"]
            .map(|text| compiler.compile(Definition { name: "load", text: &expanded(text), parameters: &[] }));
        outcome.diagnostics.iter().map(|it| it.text()).collect::<String>()
    };
    assert_mentions(&messages("TRUNCATE AND INSERT dwh.T SELECT Id FROM s.Ids"), &["lacks the rows of older files"]);
    assert_mentions(&messages("INSERT ALL dwh.T SELECT Id FROM s.Ids"), &["still count as loaded"]);
    assert_eq!(messages("INSERT INTO dwh.T SELECT Id FROM SALES"), "");
}

#[test]
fn nothing_is_computed_across_files() {
    assert_each_refused(&[
        ("MERGE UPSERT dwh.T SELECT #ShopId, sum(Amount) Amount FROM SALES GROUP BY ShopId", "across files"),
        ("INSERT INTO dwh.T SELECT count(*) Sales FROM SALES", "across files"),
        ("INSERT INTO dwh.T SELECT Id, row_number() OVER (ORDER BY Id) Place FROM SALES", "across files"),
        ("STAGE INSERT INTO s.Ids (Id) SELECT max(Id) FROM #new", "across files"),
        ("INSERT INTO dwh.T SELECT DISTINCT ShopId FROM SALES", "that are alike"),
        ("INSERT INTO dwh.T SELECT TOP (5) Id FROM SALES ORDER BY FileName", "picks among"),
        ("MERGE UPSERT dwh.T SELECT #h.ShopId, Amount FROM s.Shop h LEFT JOIN SALES USING ShopId", "only looked up"),
        ("INSERT INTO dwh.T SELECT Id FROM SALES UNION ALL SELECT Id FROM s.Ids", "each run would add again"),
    ]);
}

#[test]
fn no_row_of_a_new_file_is_lost() {
    assert_each_refused(&[
        ("INSERT INTO dwh.T SELECT Id FROM SALES WHERE ShopId = @shop", "a parameter drops rows"),
        ("INSERT INTO dwh.T SELECT Id FROM SALES JOIN s.Shop USING ShopId", "`CHECK SNOWFLAKE`"),
        ("INSERT INTO dwh.T SELECT Id FROM SALES n JOIN s.Shop h ON n.Amount > h.Region", "`CHECK SNOWFLAKE`"),
        ("INSERT INTO dwh.T SELECT Id FROM SALES WHERE ShopId IN (SELECT ShopId FROM s.Shop)", "drops rows"),
        ("INSERT INTO dwh.T SELECT Id FROM SALES WHERE Amount < year(getdate())", "the clock"),
        ("INSERT TOP (5) INTO s.Ids (Id) SELECT Id FROM SALES", "picks among"),
        ("MERGE UPDATE dwh.T SELECT #Id, Amount FROM SALES", "new only once"),
        ("STAGE INSERT INTO s.Ids (Id) SELECT Id FROM #new WHERE ShopId = @shop", "a parameter drops rows"),
        (
            "STAGE DELETE n FROM #new n JOIN s.Shop h ON h.ShopId = n.ShopId; INSERT INTO s.Ids (Id) SELECT Id FROM #new",
            "can drop rows",
        ),
    ]);
}

#[test]
fn a_procedure_stores_new_files_in_one_statement() {
    assert_each_refused(&[
        ("STAGE INSERT INTO s.Ids (Id) VALUES (1)", "no statement stores"),
        ("STAGE INSERT INTO s.Ids (Id) SELECT Id FROM #new; INSERT INTO s.Others (Id) SELECT Id FROM #new", "only one"),
        (
            "CREATE TABLE #ids (Id int); IF @shop = 1 INSERT INTO #ids (Id) SELECT Id FROM SALES;
             INSERT INTO s.Ids (Id) SELECT Id FROM #ids",
            "only some runs",
        ),
        ("STAGE IF @shop = 1 TRUNCATE TABLE #new; INSERT INTO s.Ids (Id) SELECT Id FROM #new", "only some runs"),
    ]);
}
