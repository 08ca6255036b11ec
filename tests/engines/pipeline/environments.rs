//! `--env`, `diff` and `drop`.

use crono::Error;
use crono::pipeline::{Options, Pipeline};
use crono_core::model::Engine;

use super::{DIM, FACT, assert_has, deploy, failure, notes, run, shop, statuses};
use crate::harness::Database;

cases![
    a_load_is_tried_on_a_copy_and_production_stays_as_it_is,
    every_statement_of_a_procedure_writes_to_the_environment,
    a_copy_has_the_history_and_the_memory_of_its_original,
    an_edit_that_a_watermark_hides_is_told_in_a_new_environment,
    the_name_of_an_environment_is_quoted,
    what_cannot_be_moved_is_refused,
    its_views_follow_its_tables_and_hold_back_none_of_productions,
    a_fact_is_not_copied_beside_an_older_copy_of_its_dimension,
    a_key_that_is_spelled_anew_counts_as_changed,
];

const VIEW: (&str, &str) = ("view", "CREATE VIEW mart.V AS SELECT Id, Name, charindex('a', Name) Place FROM dwh.Dim");
const TOTAL: (&str, &str) = ("total", "MERGE CLONE mart.Total SELECT #Name, count(*) Customers FROM mart.V");
const LOUD: (&str, &str) = ("dim", "MERGE dwh.Dim(Sid) SELECT #Id, upper(Name) Name FROM src.Customer");

fn ann() -> Options {
    Options::new().env("ann")
}

/// Returns the name of each table and view, and all rows of those outside the environments.
async fn contents(db: &mut Database) -> (Vec<String>, Vec<Vec<String>>) {
    let sql = "SELECT lower(table_schema), lower(table_name) FROM information_schema.tables
        WHERE table_schema LIKE 'dwh%' OR table_schema LIKE 'mart%' OR table_schema LIKE 'crono%' OR table_schema LIKE 'src%'";
    let (mut names, mut rows) =
        (Vec::from_iter(db.rows(sql).await.iter().map(|row| row.replace('|', "."))), Vec::new());
    names.sort();
    // On Trino, production and its environments share the journal.
    for name in names.iter().filter(|name| !name.contains("_ann.") && !name.starts_with("crono_work.")) {
        rows.push(db.rows(&format!("SELECT * FROM {name}")).await);
        rows.last_mut().unwrap().sort();
    }
    (names, rows)
}

async fn differences(db: &mut Database, pipeline: &Pipeline) -> Vec<String> {
    let diffs = pipeline.diff(&mut db.warehouse, &ann()).await.unwrap();
    diffs
        .iter()
        .map(|it| format!("{} +{} -{} ~{} ={}", it.table, it.added, it.removed, it.changed, it.unchanged))
        .collect()
}

async fn a_load_is_tried_on_a_copy_and_production_stays_as_it_is(db: &mut Database) {
    shop(db).await;
    deploy(db, &[DIM, FACT, VIEW, TOTAL]).await;
    db.execute("INSERT INTO src.Customer VALUES (0, 'C')").await;
    db.execute("INSERT INTO src.Sale VALUES (12, 1, 9)").await;
    let (before, pipeline) = (contents(db).await, db.pipeline(&[LOUD, FACT, VIEW, TOTAL]));
    let plan = pipeline.plan(&mut db.warehouse, &ann().select("dim")).await.unwrap().remove(0);
    assert_eq!((plan.target.as_str(), plan.changes.map(|it| it.updated)), ("dwh_ann.Dim", Some(2)), "{:?}", plan.error);
    assert_eq!(
        pipeline.verify(&mut db.warehouse, &ann().select("dim")).await.unwrap().pending,
        ["copy dwh.Dim to dwh_ann.Dim"]
    );
    assert_eq!(contents(db).await, before);

    assert_eq!(statuses(&run(db, &pipeline, ann().select("fact").select("total")).await), "fact ok, total ok");
    assert_eq!(differences(db, &pipeline).await, ["dwh_ann.Fact +1 -0 ~0 =2", "mart_ann.Total +0 -0 ~0 =2"]);
    assert_has(&notes(db, &pipeline, ann().select("dim")).await, "copied dwh.Dim to dwh_ann.Dim");
    assert_eq!(db.rows("SELECT Sid, Name FROM dwh_ann.Dim ORDER BY Id").await, ["3|C", "1|A", "2|B"]);
    assert_eq!(statuses(&run(db, &pipeline, ann().select("total")).await), "view ok, total ok");
    assert_eq!(db.rows("SELECT Name FROM mart_ann.Total ORDER BY Name").await, ["A", "B", "C"]);

    let diffs = pipeline.diff(&mut db.warehouse, &ann().select("dim").select("view")).await.unwrap();
    let ([dim, view], name) = (&diffs[..], &diffs[0].columns[0]) else { panic!("{diffs:?}") };
    assert_eq!(
        (dim.added, dim.changed, dim.added_keys[0].values(), view.added, view.removed),
        (1, 2, &["0".to_owned()][..], 3, 2)
    );
    assert_eq!(
        (name.changed, name.samples[0].production.as_str(), name.samples[0].environment.as_str()),
        (2, "'a'", "'A'")
    );
    assert_eq!(pipeline.history(&mut db.warehouse, &ann(), 50).await.unwrap().len(), 5);
    assert_eq!(contents(db).await.1, before.1);

    db.execute("CREATE TABLE dwh_ann.Mine (Id int)").await;
    assert_eq!(pipeline.drop_env(&mut db.warehouse, &ann()).await.unwrap().kept, ["dwh_ann"]);
    db.execute("DROP TABLE dwh_ann.Mine").await;
    db.execute("DROP SCHEMA dwh_ann").await;
    assert_eq!(contents(db).await, before);
    assert_has(&pipeline.drop_env(&mut db.warehouse, &ann()).await.unwrap_err(), "no environment `ann`");
    notes(db, &pipeline, Options::new()).await;
    assert_eq!(db.rows("SELECT Sid FROM dwh.Dim WHERE Id = 0").await, ["3"]);
}

async fn every_statement_of_a_procedure_writes_to_the_environment(db: &mut Database) {
    shop(db).await;
    db.create_tables(
        "CREATE TABLE dwh.Log (Id int IDENTITY, Note varchar(9) NOT NULL); CREATE TABLE dwh.Plain (Id int NOT NULL)",
    )
    .await;
    db.execute(match db.engine {
        Engine::SqlServer => "ALTER TABLE dwh.Log ADD Kind int NOT NULL DEFAULT 7",
        Engine::Postgres => "ALTER TABLE dwh.Log ADD Kind int NOT NULL DEFAULT 7, ADD Turn serial",
        Engine::Trino => return db.skipped = Some("Iceberg has no defaults"),
        Engine::DuckDb => "ALTER TABLE dwh.Log ADD Kind int DEFAULT 7",
    })
    .await;
    let text = "BEGIN TRY
            TRUNCATE TABLE dwh.Plain;
            INSERT dwh.Plain (Id) OUTPUT inserted.Id INTO dwh.Log (Note) SELECT 10 / dwh.Id FROM src.Customer dwh;
        END TRY BEGIN CATCH INSERT dwh.Log (Note) VALUES ('failed'); END CATCH";
    let pipeline = db.pipeline(&[("procedure", text)]);
    notes(db, &pipeline, Options::new()).await;
    db.fill("src.Customer", "(0, 'x')").await;
    let before = contents(db).await.1;
    failure(db, &pipeline, ann()).await;
    assert_eq!(db.rows("SELECT Id, Note, Kind FROM dwh_ann.Log WHERE Id > 2").await, ["3|failed|7"]);
    assert_eq!(contents(db).await.1, before);
    db.fill("src.Customer", "(5, 'x')").await;
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "");
    assert_eq!(statuses(&run(db, &pipeline, ann().resume()).await), "procedure ok");
    assert_eq!(differences(db, &pipeline).await, ["dwh_ann.Plain +1 -2 ~0 =0", "dwh_ann.Log +2 -0 ~0 =2"]);
    if db.engine == Engine::Postgres {
        assert_eq!(db.rows("SELECT last_value FROM dwh.log_turn_seq").await, ["2"]);
    }
}

async fn a_copy_has_the_history_and_the_memory_of_its_original(db: &mut Database) {
    db.replace_source("Id int NOT NULL, V int, Seq int NOT NULL", "(1, 1, 5), (2, 2, 6)").await;
    let load =
        |head: &str, value: &str| format!("MERGE HISTORY {head} SEQUENCE BY (Seq) SELECT #Id, {value} FROM src.T");
    deploy(db, &[("load", &load("dwh.T(Sid)", "V"))]).await;
    db.fill("src.T", "(1, 9, 4), (2, 3, 7)").await;
    let (before, pipeline) = (
        contents(db).await,
        db.pipeline(&[("load", &load("dwh.New(Sid) RENAMED FROM dwh.T", "V W RENAMED FROM V, 1 One"))]),
    );
    notes(db, &pipeline, ann()).await;
    assert_eq!(db.rows("SELECT Sid, W FROM dwh_ann.New ORDER BY Sid").await, ["1|1", "2|2", "3|3"]);
    let diff = pipeline.diff(&mut db.warehouse, &ann()).await.unwrap().remove(0);
    assert_eq!((diff.changed, diff.unchanged, diff.production.as_deref()), (1, 1, Some("dwh.T")));
    assert_eq!(diff.schema_changes.join("; ").to_lowercase(), "renamed column v to w; added column one int");
    assert!(pipeline.drop_env(&mut db.warehouse, &ann()).await.unwrap().kept.is_empty());
    assert_eq!(contents(db).await, before);
}

async fn an_edit_that_a_watermark_hides_is_told_in_a_new_environment(db: &mut Database) {
    shop(db).await;
    let load =
        |value: &str| format!("MERGE dwh.T SELECT #Id, {value} V FROM src.Sale WHERE Id > (SELECT max(Id) FROM dwh.T)");
    deploy(db, &[("load", &load("Amount"))]).await;
    let pipeline = db.pipeline(&[("load", &load("Amount * 2"))]);
    assert_has(&notes(db, &pipeline, ann()).await, "were not recomputed");
    notes(db, &pipeline, ann().full_refresh()).await;
    assert_eq!(differences(db, &pipeline).await, ["dwh_ann.T +0 -0 ~2 =0"]);
}

async fn the_name_of_an_environment_is_quoted(db: &mut Database) {
    shop(db).await;
    // Babelfish's `IDENTITY_INSERT` does not find a table of such a schema.
    let dim = if db.is_babelfish().await { DIM.1.replace("(Sid)", "") } else { DIM.1.to_owned() };
    let (pipeline, options) = (db.pipeline(&[("dim", &dim), VIEW]), Options::new().env("a-b'; --$body$"));
    notes(db, &pipeline, Options::new()).await;
    notes(db, &pipeline, options.clone()).await;
    assert_eq!(db.rows("SELECT Place FROM \"mart_a-b'; --$body$\".V ORDER BY Id").await, ["1", "0"]);
    assert_eq!(pipeline.diff(&mut db.warehouse, &options).await.unwrap().len(), 2);
    assert!(pipeline.drop_env(&mut db.warehouse, &options).await.unwrap().kept.is_empty());
}

async fn what_cannot_be_moved_is_refused(db: &mut Database) {
    shop(db).await;
    db.create_tables("CREATE TABLE dwh_ann.Dim (Id int); CREATE TABLE dwh.Plain (Id int NOT NULL)").await;
    db.declare("GO\nCREATE VIEW src.Seen AS SELECT Id FROM dwh.Plain\nGO");
    let pipeline = db.pipeline(&[DIM]);
    assert_has(&failure(db, &pipeline, ann()).await, "no run of the environment `ann` has made it");
    assert_eq!(pipeline.drop_env(&mut db.warehouse, &ann()).await.unwrap().kept, [""; 0]);
    assert_eq!(db.rows("SELECT count(*) FROM dwh_ann.Dim").await, ["0"]);
    let filling = ("fill", "INSERT dwh.Plain (Id) VALUES (1)");
    db.engines = vec![db.engine];
    let mut cases = vec![
        ("MERGE dwh.T SELECT #Id FROM src.Seen", "src.Seen would give it production's dwh.Plain"),
        ("MERGE dwh.T SELECT #isnull(Id, 0) Id FROM dwh_ann.Dim", "production has that one"),
    ];
    cases.extend(
        (db.engine == Engine::SqlServer)
            .then_some(("ALLOW EXEC MERGE dwh.T SELECT #Id FROM src.Sale; EXEC dwh.P", "`EXEC`")),
    );
    for (text, words) in cases {
        let error = db.pipeline(&[filling, ("load", text)]).run(&mut db.warehouse, &ann()).await.map(drop).unwrap_err();
        assert!(matches!(error, Error::Configuration { .. }));
        assert_has(&error, words);
    }
    for name in ["", " ", "a\nb", &"x".repeat(126)] {
        assert!(matches!(failure(db, &pipeline, Options::new().env(name)).await, Error::Configuration { .. }));
    }
}

async fn its_views_follow_its_tables_and_hold_back_none_of_productions(db: &mut Database) {
    shop(db).await;
    let upper = |columns: &str| format!("CREATE VIEW mart.W AS SELECT {columns} FROM mart.V");
    let (wide, narrow) = (upper("Name, Place"), upper("Name"));
    deploy(db, &[DIM, VIEW, ("upper", &wide)]).await;
    let pipeline = db.pipeline(&[LOUD, VIEW, ("upper", &wide)]);
    notes(db, &pipeline, ann().select("upper")).await;
    if !db.is_babelfish().await {
        deploy(db, &[DIM, ("view", "CREATE VIEW mart.V AS SELECT Id, Name FROM dwh.Dim"), ("upper", &narrow)]).await;
    }
    assert_eq!(statuses(&run(db, &pipeline, ann().select("dim")).await), "dim ok, view ok, upper ok");
    assert_eq!(db.rows("SELECT Name FROM mart_ann.W ORDER BY Name").await, ["A", "B"]);
}

async fn a_fact_is_not_copied_beside_an_older_copy_of_its_dimension(db: &mut Database) {
    shop(db).await;
    let dim = "MERGE HISTORY dwh.Dim(Sid) SELECT #Id, Name FROM src.Customer";
    let view = "CREATE VIEW mart.V AS SELECT Id, Sid FROM dwh.Dim CURRENT";
    let fact = "MERGE INCREMENTAL dwh.Fact SELECT #s.Id, v.Sid FROM src.Sale s JOIN mart.V v ON v.Id = s.Customer";
    let mart = "MERGE CLONE mart.Sale SELECT #f.Id, d.Name FROM dwh.Fact f JOIN dwh.Dim d ON d.Sid = f.Sid";
    let pipeline = db.pipeline(&[("dim", dim), ("view", view), ("fact", fact), ("mart", mart)]);
    notes(db, &pipeline, Options::new()).await;
    notes(db, &pipeline, ann().select("dim")).await;
    db.execute("UPDATE src.Customer SET Name = 'B' WHERE Id = 2").await;
    notes(db, &pipeline, Options::new()).await;
    notes(db, &pipeline, ann().select("mart")).await;
    db.execute("INSERT INTO src.Sale VALUES (12, 2, 1)").await;
    notes(db, &pipeline, Options::new()).await;
    for options in [ann(), ann().full_refresh(), ann().select("mart")] {
        assert_has(&failure(db, &pipeline, options).await, "has surrogates that dwh.Dim gave after");
    }
    pipeline.drop_env(&mut db.warehouse, &ann()).await.unwrap();
    notes(db, &pipeline, ann()).await;
    assert_eq!(db.rows("SELECT Name FROM mart_ann.Sale ORDER BY Id").await, ["a", "b", "B"]);
}

async fn a_key_that_is_spelled_anew_counts_as_changed(db: &mut Database) {
    db.config += "collation = 'SQL_Latin1_General_CP1_CI_AS'\n";
    db.replace_source("S varchar(9) NOT NULL, V int", "('a', 1)").await;
    let pipeline = db.pipeline(&[("load", "MERGE CLONE dwh.T SELECT #S, V FROM src.T")]);
    notes(db, &pipeline, Options::new()).await;
    db.fill("src.T", "('A', 1)").await;
    notes(db, &pipeline, ann()).await;
    assert_has(&differences(db, &pipeline).await.concat(), "+0 -0 ~1");
}
