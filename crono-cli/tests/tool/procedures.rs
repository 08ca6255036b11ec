//! Pipelines of loads that write several tables, against live databases.

use std::fs;
use std::sync::{Arc, Mutex};

use crono::__private::{create_table, pipeline_of};
use crono::pipeline::{Options, Pipeline, Progress, RunReport};
use crono_core::model::listed;
use crono_core::project::Project;

use crate::programs::{Site, assert_contains, exits};
use crate::{crono, write};

const TABLES: &str = "
    CREATE TABLE src.Item (Id int NOT NULL);
    CREATE TABLE dwh.A (Id int NOT NULL);
    CREATE TABLE dwh.B (Id int NOT NULL);
    CREATE TABLE dwh.Log (LogId int IDENTITY NOT NULL PRIMARY KEY, Status varchar(9));";

fn create(site: &Site, tables: &str) {
    let mut warehouse = site.connect();
    for table in Project::from_text("", tables).unwrap().catalog.tables() {
        site.runtime.block_on(create_table(&mut warehouse, table)).unwrap();
    }
}

fn set_up(site: &Site, loads: &[(&str, &str)]) {
    let (folder, engine) = (site.path(""), site.engine.key());
    write(&folder, "crono.toml", &format!("loads = 'loads'\nengines = ['{engine}']\n[aliases]\nmart = 'dwh'"));
    write(&folder, "schema.sql", TABLES);
    loads.iter().for_each(|(name, text)| write(&folder, &format!("loads/{name}.sql"), text));
    create(site, TABLES);
    site.execute(&["INSERT INTO src.Item VALUES (1), (2)"]);
}

fn compiled(site: &Site) -> Pipeline {
    let compilation = crono_core::pipeline::compile(&site.path(""));
    pipeline_of("test", compilation.pipeline().unwrap_or_else(|errors| panic!("{}", listed(errors))).clone())
}

fn run(site: &Site, pipeline: &Pipeline, options: &Options) -> RunReport {
    site.runtime.block_on(pipeline.run(&mut site.connect(), options)).unwrap()
}

fn statuses(report: &RunReport) -> String {
    listed(report.loads.iter().map(|load| format!("{} {}", load.name, load.status)))
}

pub fn are_planned_and_resumed(site: &Site) {
    let first = "CREATE PROCEDURE dwh.First @Least int = 1 AS
        IF @Least = 0 RETURN;
        MERGE made.One SELECT #Id FROM src.Item WHERE Id >= @Least;
        INSERT made.One (Id) VALUES (9);
        INSERT dwh.A (Id) SELECT Id FROM made.One;
        MERGE made.Two SELECT #Id FROM src.Item;
        PRINT 'loaded'";
    let second = "CREATE PROCEDURE dwh.Second @Divisor int = 1 AS
        MERGE made.Three SELECT #Id, 6 / @Divisor Share FROM made.Two;
        MERGE made.One SELECT Id + 10 #Id FROM src.Item";
    set_up(site, &[("first", first), ("second", second)]);
    let (pipeline, all) = (compiled(site), Options::new());
    let verify = || site.runtime.block_on(pipeline.verify(&mut site.connect(), &all)).unwrap();
    let verification = verify();
    assert!(verification.problems.is_empty(), "{verification:?}");
    assert_eq!(verification.pending, ["create made.One", "create made.Two", "create made.Three"]);

    let plans = site.runtime.block_on(pipeline.plan(&mut site.connect(), &all)).unwrap();
    let tables = &plans[0].changes.as_ref().unwrap_or_else(|| panic!("{plans:?}")).tables;
    assert_eq!(
        listed(tables.iter().map(|it| format!("{} {}", it.table, it.inserted))),
        "made.One 3, dwh.A 3, made.Two 2"
    );
    assert_eq!([&plans[0].messages[..], &plans[1].depends_on].concat(), ["loaded", "first"]);
    let ddl = plans[1].ddl.concat().to_lowercase();
    assert!(ddl.contains("three") && !ddl.contains("one") && !ddl.contains("create schema"), "{ddl}");
    assert_eq!(site.rows("SELECT count(*) FROM dwh.A"), ["0"]);
    assert_eq!(verify().pending, verification.pending);

    let report = run(site, &pipeline, &Options::new().param("least", 2).param("divisor", 0));
    assert_eq!(statuses(&report), "first ok, second failed");
    assert_eq!(report.loads[0].targets, ["made.One", "made.Two", "dwh.A"]);
    assert_contains(&report.loads[0].to_string(), &["\n  dwh.A: 2 inserted, 0 updated", "\n  printed: loaded"]);
    assert_eq!(statuses(&run(site, &pipeline, &Options::new().resume().param("divisor", 2))), "second ok");
    assert_eq!(site.rows("SELECT Id, Share FROM made.Three ORDER BY Id"), ["1|3", "2|3"]);
    let history =
        site.runtime.block_on(pipeline.history(&mut site.connect(), &all.clone().select("dwh.A"), 9)).unwrap();
    assert_eq!(history.iter().map(|it| (&*it.target, it.inserted)).collect::<Vec<_>>(), [("made.One", Some(6))]);

    let idle = site.runtime.block_on(pipeline.plan(&mut site.connect(), &all.clone().param("least", 0))).unwrap();
    assert_eq!(idle[0].changes.as_ref().map(|changes| changes.inserted), Some(0));

    site.execute(&["DROP TABLE dwh.A", "CREATE TABLE dwh.A (Other int)"]);
    assert_contains(&listed(verify().problems), &["dwh.A.Id no longer exists"]);
    site.execute(&["DROP TABLE dwh.A"]);
    assert_contains(&listed(verify().problems), &["dwh.A"]);
}

pub fn take_turns_at_their_log(site: &Site) {
    let logged = |work: &str| {
        format!(
            "DECLARE @id int
             INSERT dwh.Log (Status) VALUES ('running');
             SELECT @id = MAX(LogId) FROM dwh.Log
             BEGIN TRY {work}; UPDATE dwh.Log SET Status = 'ok' WHERE LogId = @id END TRY
             BEGIN CATCH UPDATE dwh.Log SET Status = 'failed' WHERE LogId = @id END CATCH"
        )
    };
    let a = logged("INSERT dwh.A (Id) SELECT 1 / (Id - 1) FROM src.Item");
    let (b, c) = (logged("INSERT dwh.B (Id) SELECT Id FROM src.Item"), logged("MERGE dwh.C SELECT #Id FROM dwh.A"));
    set_up(site, &[("a", &a), ("b", &b), ("c", &c), ("d", &logged("MERGE dwh.D SELECT #Id FROM src.Item"))]);
    let turns = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&turns);
    let options = Options::new().jobs(4).on_progress(move |progress| {
        if let Progress::Step { load, .. } = progress {
            heard.lock().unwrap().push(load.to_owned());
        }
    });
    assert_eq!(statuses(&run(site, &compiled(site), &options)), "a failed, b ok, c skipped, d ok");
    assert_eq!(site.rows("SELECT Status FROM dwh.Log ORDER BY LogId"), ["failed", "ok", "ok"]);
    let mut turns = turns.lock().unwrap();
    turns.dedup();
    assert_eq!(*turns, ["a", "b", "d"]);
}

pub fn move_whole_or_not_at_all(site: &Site) {
    let whole = "INSERT @@mart.A (Id) SELECT Id FROM src.Item;
        SET IDENTITY_INSERT @@mart.Log ON;
        INSERT @@mart.Log (LogId, Status) VALUES (50, 'given');
        SET IDENTITY_INSERT @@mart.Log OFF;
        INSERT @@mart.Log (Status) VALUES ('next')";
    let half = "MERGE @@mart.C SELECT #Id FROM src.Item; INSERT dwh.B (Id) VALUES (1)";
    set_up(site, &[("whole", whole), ("half", half)]);
    create(site, &TABLES.replace("dwh.", "trial.").replace("src.", "trial."));
    let (pipeline, moved) = (compiled(site), Options::new().alias("mart", "trial"));
    let error = site.runtime.block_on(pipeline.run(&mut site.connect(), &moved)).unwrap_err();
    assert_contains(&error.to_string(), &["dwh.B stays where it is, but its load also writes dwh.C, which moves"]);

    let loads = run(site, &pipeline, &moved.select("whole")).into_result().unwrap();
    assert_eq!(loads[0].targets, ["trial.A", "trial.Log"]);
    assert_eq!(site.rows("SELECT LogId FROM trial.Log ORDER BY LogId"), ["50", "51"]);
    site.execute(&["INSERT INTO dwh.Log (Status) VALUES ('real')"]);
    assert_eq!(site.rows("SELECT LogId FROM dwh.Log UNION ALL SELECT Id FROM dwh.A"), ["1"]);
}

pub fn keep_their_declarations(site: &Site) {
    let body = "ALLOW EXEC DECLARE @twice int
        EXEC dwh.Twice 21, @Result = @twice OUTPUT;
        INSERT dwh.A (Id) SELECT @twice FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id
        WHERE s.name = 'src'";
    set_up(site, &[("a", body)]);
    site.execute(&["CREATE PROCEDURE dwh.Twice @Value int, @Result int OUTPUT AS SET @Result = 2 * @Value"]);
    let snapshot =
        |flags: &str| exits(0, crono(&site.path(""), &format!("snapshot {flags}")).env("CRONO_URL", &site.url));
    let written = || fs::read_to_string(site.path("schema.sql")).unwrap();
    let heading = "CREATE PROCEDURE dwh.Twice @Value int, @Result int OUTPUT";
    write(&site.path(""), "schema.sql", &format!("{TABLES}\n{heading}"));
    assert_contains(&snapshot("").err, &["not kept", "dwh.Twice"]);

    let views = "CREATE TABLE sys.tables (schema_id int NOT NULL);
        CREATE VIEW sys.schemas AS SELECT cast(NULL AS sysname) name, cast(NULL AS int) schema_id;";
    write(&site.path(""), "schema.sql", &format!("{}\n{views}\nGO\n{heading}", written()));
    assert_contains(&snapshot("--check").out, &["up to date"]);
    site.execute(&["ALTER TABLE src.Item ADD Weight int"]);
    snapshot("");
    assert_contains(&written().to_lowercase(), &["[weight]", &views.to_lowercase(), &heading.to_lowercase()]);
    assert_contains(&snapshot("--check").out, &["up to date"]);

    let pipeline = compiled(site);
    let verification = site.runtime.block_on(pipeline.verify(&mut site.connect(), &Options::new())).unwrap();
    assert!(verification.problems.is_empty(), "{verification:?}");
    run(site, &pipeline, &Options::new()).into_result().unwrap();
    assert_eq!(site.rows("SELECT Id FROM dwh.A"), ["42"]);
}
