//! The SQL that each kind of load generates, on each engine. No engine is needed.
//!
//! After an intended change, review the snapshots with `cargo insta review`.

#[path = "support/tsql.rs"]
mod tsql;

use std::path::Path;

use crono_core::dialect::listing;
use crono_core::model::{CompiledLoad, Engine, Program};
use crono_core::project::Project;
use crono_core::rust::{compile_functions, parse_functions};
use proc_macro2::TokenStream;

const CONFIG: &str = r#"engines = ["sqlserver", "duckdb", "postgres"]"#;

const SNAPSHOT: &str = "
    CREATE TABLE staging.Country (CountryCode char(2) NOT NULL PRIMARY KEY, Name nvarchar(50) NOT NULL);
    CREATE TABLE staging.Customer (
        CustomerID int NOT NULL PRIMARY KEY, Name nvarchar(50) NOT NULL, CountryCode char(2) NULL, Credit money NULL
    );
    CREATE TABLE staging.Sale (
        SaleID int NOT NULL PRIMARY KEY, CustomerID int NOT NULL, Amount decimal(12, 2) NOT NULL,
        SoldAt datetime NOT NULL, Version rowversion
    );
    CREATE TABLE Erp.dbo.Payment (PaymentID int NOT NULL PRIMARY KEY, Amount money NOT NULL, Version rowversion);";

/// Makes a test of each name. Where `=>` joins loads, they are compiled in order and the last is kept.
macro_rules! snapshots {
    ($($name:ident($($parameters:tt)*): $($text:literal)=>+;)*) => {$(
        #[test]
        fn $name() {
            assert_snapshots(stringify!($name), CONFIG, stringify!($($parameters)*), &[$($text),+]);
        }
    )*};
}

snapshots! {
    clone(): "MERGE CLONE dwh.Customer(CustomerSid) SELECT #CustomerID, Name, Credit FROM staging.Customer";
    upsert(): "MERGE UPSERT dwh.Customer(CustomerSid) SELECT #CustomerID, Name, Credit FROM staging.Customer";
    all(): "MERGE ALL dwh.Customer(CustomerSid) SELECT #CustomerID, Name, Credit FROM staging.Customer";
    update(): "MERGE dwh.Customer(CustomerSid) SELECT #CustomerID, Name FROM staging.Customer"
        => "MERGE UPDATE dwh.Customer SELECT #CustomerID, Credit FROM staging.Customer";
    soft_delete(): "MERGE SOFT DELETE dwh.Customer(CustomerSid) SELECT #CustomerID, Name, Credit FROM staging.Customer";
    incremental(): "MERGE INCREMENTAL dwh.Sale(SaleSid) SELECT #SaleID, Amount FROM staging.Sale";
    incremental_without_a_key(): "
        DECLARE @last timestamp = (select max(SoldAt) from FactSale)
        MERGE INCREMENTAL dwh.FactSale SELECT Amount, SoldAt FROM staging.Sale WHERE SoldAt > @last";
    history(): "MERGE HISTORY dwh.Customer(CustomerSid) SELECT #CustomerID, Name, Credit FROM staging.Customer";
    history_close_absent(): "
        MERGE HISTORY dwh.Customer(CustomerSid) CLOSE ABSENT SELECT #CustomerID, Name, Credit FROM staging.Customer";
    nullable_key(): "MERGE CLONE dwh.Credit SELECT #Name, #CountryCode NULL, Credit FROM staging.Customer";
    row_version_watermark(): "
        DECLARE @last timestamp = (select max(Version) from FactSale)
        MERGE UPSERT dwh.FactSale SELECT #SaleID, Amount, Version FROM staging.Sale WHERE Version > @last";
    row_version_watermark_in_another_database(): "
        DECLARE @last timestamp = (select max(Version) from FactPayment)
        MERGE UPSERT dwh.FactPayment SELECT #PaymentID, Amount, Version FROM Erp.dbo.Payment WHERE Version > @last";
    check_snowflake(): "
        MERGE UPSERT dwh.Sale SELECT #SaleID, cu.Name Customer, co.Name Country
        FROM staging.Sale s JOIN staging.Customer cu USING CustomerID LEFT JOIN staging.Country co USING cu(CountryCode)
        CHECK SNOWFLAKE";
    parameters(since: NaiveDate, channel: &str, minimum: Option<i32>): "
        MERGE UPSERT dwh.Sale SELECT #SaleID, Amount, @channel Channel, today() LoadedOn FROM staging.Sale
        WHERE SoldAt >= @since AND SoldAt > getdate() - 30 AND (@minimum IS NULL OR Amount >= @minimum)";
    references_and_indexes(): "MERGE dwh.Customer(CustomerSid) SELECT #CustomerID, Name FROM staging.Customer"
        => "MERGE UPSERT dwh.Sale(SaleSid) SELECT #SaleID, c.CustomerSid REFERENCES dwh.Customer, SoldAt NONUNIQUE
            FROM staging.Sale JOIN dwh.Customer c USING CustomerID";
    partition_and_limit(): "
        MERGE CLONE dwh.Sale KEY (SaleID) PARTITION (SoldAt >= '2026-01-01') MAX DELETE 5 PERCENT NO_AUDIT
        SELECT SaleID, Amount NOT NULL, SoldAt FROM staging.Sale WHERE SoldAt >= '2026-01-01'";
    history_with_column_options(): "
        MERGE HISTORY dwh.Customer(CustomerSid)
        SELECT #CustomerID, Name UNIQUE OVERWRITE, CountryCode, Credit UNTRACKED FROM staging.Customer";
    dated_events(): "
        MERGE HISTORY dwh.Spending(Sid) EFFECTIVE (SoldAt) SEQUENCE BY (SaleID) DELETE WHEN (Amount = 0) UNKNOWN MEMBER -1
        SELECT #CustomerID, Amount FROM staging.Sale";
    change_feed(): "
        DECLARE @last int = (SELECT max(SaleID) FROM dwh.LastSale)
        MERGE UPSERT dwh.LastSale SEQUENCE BY (SaleID) DELETE WHEN (Amount = 0)
        SELECT #CustomerID, SaleID, Amount FROM staging.Sale WHERE SaleID > @last";
    changes_only():
        "MERGE CLONE ods.Sale SELECT #SaleID, CustomerID, Amount FROM staging.Sale"
        => "MERGE CLONE ods.Customer SELECT #CustomerID, CountryCode FROM staging.Customer"
        => "MERGE CLONE dwh.Sales CHANGES ONLY
            SELECT #CountryCode NULL, sum(Amount) Amount FROM ods.Sale JOIN ods.Customer USING CustomerID";
    full_reload(): "
        ASSERT EXISTS OR RAISE 'no sales' SELECT * FROM staging.Sale
        TRUNCATE AND INSERT dwh.Sale(SaleSid) SELECT SaleID, Amount FROM staging.Sale
        ASSERT NOT EXISTS OR RAISE 'a negative sale' SELECT * FROM dwh.Sale WHERE Amount < 0";
    delete_by_key(): "DELETE staging.Sale NO_ALTER SELECT #CustomerID FROM staging.Customer WHERE Credit IS NULL";
    standard_merge(floor: i32): "
        WITH totals AS (SELECT CustomerID, max(Amount) Amount FROM staging.Sale GROUP BY CustomerID)
        MERGE INTO staging.Customer WITH (HOLDLOCK) AS t USING totals s ON t.CustomerID = s.CustomerID
        WHEN MATCHED AND s.Amount < @floor THEN DELETE
        WHEN MATCHED THEN UPDATE SET Credit += s.Amount
        WHEN NOT MATCHED THEN INSERT VALUES (s.CustomerID, 'unknown', DEFAULT, s.Amount)
        WHEN NOT MATCHED BY SOURCE THEN UPDATE SET Credit = NULL;";
    standard_update(): "
        UPDATE c SET Name = co.Name FROM staging.Country co JOIN staging.Customer c ON c.CountryCode = co.CountryCode
        WHERE c.Credit > 0";
    procedure(): "
        DECLARE @added int;
        CREATE TABLE #actions (Kind nvarchar(10), CustomerID int);
        BEGIN TRY
            MERGE staging.Customer t USING (SELECT DISTINCT CustomerID FROM staging.Sale) s ON t.CustomerID = s.CustomerID
            WHEN MATCHED THEN UPDATE SET Credit = 0
            WHEN NOT MATCHED THEN INSERT (CustomerID, Name) VALUES (s.CustomerID, 'unknown')
            OUTPUT $action, inserted.CustomerID INTO #actions;
            CREATE UNIQUE INDEX ByCustomer ON #actions (CustomerID);
            SELECT @added = count(*) FROM #actions WHERE Kind = 'INSERT';
            IF @added > 100 THROW 50000, 'too many', 1;
        END TRY
        BEGIN CATCH
            PRINT concat(@added, ': ', ERROR_MESSAGE());
        END CATCH";
    standard_truncate_in_this_database(): "TRUNCATE TABLE staging.Sale";
    standard_truncate(): "TRUNCATE TABLE Erp.dbo.Payment";
}

#[test]
fn each_strategy_as_a_native_merge() {
    let config = format!("{CONFIG}\napply = \"merge\"");
    let load = |head| format!("MERGE {head} SELECT #CustomerID, Name, Credit FROM staging.Customer");
    for (name, head) in [
        ("clone", "CLONE dwh.Customer(CustomerSid)"),
        ("soft_delete", "SOFT DELETE dwh.Customer(CustomerSid)"),
        ("history", "HISTORY dwh.Customer(CustomerSid) CLOSE ABSENT"),
    ] {
        assert_snapshots(&format!("{name}_by_merge"), &config, "", &[&load(head)]);
    }
}

/// Babelfish has neither, so the T-SQL check is the only reader of this SQL.
#[test]
fn a_columnstore_filled_from_a_temporal_table() {
    let load = "MERGE CLONE dwh.Credit(Sid) CLUSTERED COLUMNSTORE
        SELECT #old.CustomerID, old.Credit, (SELECT count(*) FROM staging.Customer FOR SYSTEM_TIME ALL) Versions
        FROM staging.Customer FOR SYSTEM_TIME AS OF @day old
        WHERE old.CustomerID IN (SELECT CustomerID FROM staging.Customer FOR SYSTEM_TIME FROM '2026-01-01' TO @day)";
    assert_snapshots("temporal", "", "day: NaiveDateTime", &[load]);
}

/// The example's loads have no snapshots, so that it can change freely, but their T-SQL is checked.
#[test]
fn the_example_pipeline_is_recorded() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("example-pipeline");
    let project = Project::open(&example.join("crono.toml"), true).project.unwrap();
    let compilation = crono_core::pipeline::compile(&example);
    let loads: &Vec<_> = &compilation.pipeline().unwrap().loads.iter().map(|load| load.load.clone()).collect();
    tsql::record(&project, loads);
    assert_eq!(loads.iter().filter_map(|load| load.program(Engine::SqlServer)).count(), 13);
}

fn assert_snapshots(name: &str, config: &str, parameters: &str, texts: &[&str]) {
    // PostgreSQL cannot reach another database.
    let config =
        if texts.concat().contains("Erp.") { config.replace(r#", "postgres""#, "") } else { config.to_owned() };
    let project = Project::from_text(&config, SNAPSHOT).unwrap();
    let function = |(number, text)| format!("async fn load_{number}({parameters}) {{ r#\"{text}\"# }}");
    let functions: String = texts.iter().enumerate().map(function).collect();
    let load = compile(&project, functions.parse().unwrap()).pop().unwrap();
    let text = texts[texts.len() - 1].trim().lines().map(|line| format!("-- {}\n", line.trim())).collect::<String>();
    for program in load.programs.iter() {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{name}.{}", program.engine.key()), text.clone() + &printed(&load, &program));
        });
    }
}

fn compile(project: &Project, functions: TokenStream) -> Vec<CompiledLoad> {
    let compiled = compile_functions(&parse_functions(functions).unwrap(), project);
    let loads: Vec<CompiledLoad> =
        compiled.into_iter().map(|one| one.load.unwrap_or_else(|| panic!("{:#?}", one.messages.errors))).collect();
    tsql::record(project, &loads);
    loads
}

fn printed(load: &CompiledLoad, program: &Program) -> String {
    let mut text = String::new();
    for step in listing(program, &load.outputs, &[]).chunk_by(|left, right| left.0 == right.0) {
        let statements: Vec<&str> = step.iter().map(|(_, sql)| sql.as_str()).collect();
        text += &format!("\n-- {}\n{}\n", step[0].0, statements.join("\n\n"));
    }
    text
}
