//! Order, failures, resuming and stopping.

use std::sync::{Arc, Mutex};

use crono::Error;
use crono::chrono::{TimeZone, Utc};
use crono::pipeline::{Options, Progress, Status, Stopper};
use crono_core::model::Engine;
use tokio::sync::Notify;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::{Layer, Registry};

use super::{DIM, FACT, run, shop, statuses};
use crate::harness::Database;

cases![
    a_failure_skips_only_its_dependants_and_resume_runs_what_is_left,
    a_resumed_run_keeps_its_selection_and_its_settings,
    two_attempts_of_one_run_load_nothing_twice,
    a_resume_that_would_leave_a_table_stale_is_refused,
    a_stored_request_is_read_as_it_was_written,
    a_mistake_in_the_options_runs_nothing,
    jobs_overlap_but_never_with_a_dependency,
    a_stopped_run_rolls_back_and_can_be_resumed,
    each_step_is_a_span,
];

const TOTAL: (&str, &str) = ("total", "MERGE dwh.Total SELECT #Sid, sum(Amount) Amount FROM dwh.Fact");
const NOTE: (&str, &str) = ("note", "DECLARE @NoteText varchar(20)\nINSERT src.Note (Line) VALUES (@NoteText)");

async fn shop_with_notes(db: &mut Database) {
    shop(db).await;
    db.create_tables("CREATE TABLE src.Note (Line varchar(20))").await;
}

fn noted(text: &str) -> Options {
    Options::new().param("note_text", text)
}

async fn a_failure_skips_only_its_dependants_and_resume_runs_what_is_left(db: &mut Database) {
    shop_with_notes(db).await;
    db.execute("INSERT INTO src.Sale VALUES (12, 3, 1)").await;
    let pipeline = db.pipeline(&[TOTAL, FACT, DIM, NOTE]);
    let first = run(db, &pipeline, noted("it's")).await;
    assert_eq!(statuses(&first), "dim ok, fact failed, note ok, total skipped");
    assert_eq!(first.loads[3].blocked_by.as_deref(), Some("fact"));
    let run_id = first.run_id;
    let error = first.into_result().unwrap_err();
    assert!(matches!(error, Error::Snowflake { .. }), "{error}");
    assert_eq!(error.details().location(), Some(("loads/fact.sql", 1)));

    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "fact failed, total skipped");
    db.execute("DELETE FROM src.Sale WHERE Id = 12").await;
    let resumed = run(db, &pipeline, Options::new().resume()).await;
    assert_eq!((statuses(&resumed).as_str(), resumed.run_id), ("fact ok, total ok", run_id));
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "");
    assert_eq!(db.rows("SELECT Amount FROM dwh.Total ORDER BY Amount").await, ["5", "7"]);
    assert_eq!(db.rows("SELECT Line FROM src.Note").await, ["it's"]);

    let history = pipeline.history(&mut db.warehouse, &Options::new().select("fact+"), 4).await.unwrap();
    let rows: Vec<_> = history.iter().map(|row| (row.name.as_str(), row.status, row.inserted)).collect();
    assert_eq!(rows[..2], [("total", Status::Ok, Some(2)), ("fact", Status::Ok, Some(2))]);
    assert_eq!(rows[2..], [("total", Status::Skipped, None), ("fact", Status::Failed, None)]);
    assert!(history[3].error.as_ref().unwrap().contains("CHECK SNOWFLAKE") && history[3].run_id == run_id);
    assert_eq!(pipeline.history(&mut db.warehouse, &Options::new(), usize::MAX).await.unwrap().len(), 8);
}

async fn a_resumed_run_keeps_its_selection_and_its_settings(db: &mut Database) {
    shop_with_notes(db).await;
    let tagged = ("tagged", "DECLARE @Tag int\nMERGE dwh.Tagged SELECT #Id, @Tag Tag FROM dwh.Dim");
    let pipeline = db.pipeline(&[DIM, FACT, NOTE, tagged]);
    db.execute("INSERT INTO src.Customer VALUES (1, 'again')").await;
    let options =
        Options::new().select("+tagged").param("tag", 7).as_of(Utc.with_ymd_and_hms(2026, 1, 2, 0, 0, 0).unwrap());
    assert_eq!(statuses(&run(db, &pipeline, options).await), "dim failed, tagged skipped");

    db.execute("DELETE FROM src.Customer WHERE Name = 'again'").await;
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume().select("dim")).await), "dim ok");
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "tagged ok");
    assert_eq!(db.rows("SELECT DISTINCT Tag, FechaAlta FROM dwh.Tagged").await, ["7|2026-01-02"]);
}

async fn two_attempts_of_one_run_load_nothing_twice(db: &mut Database) {
    shop_with_notes(db).await;
    let (pipeline, mut other) = (db.pipeline(&[NOTE]), db.warehouse.try_clone().await.unwrap());
    let reached = Arc::new(Notify::new());
    let notifier = reached.clone();
    let options = noted("once").on_progress(move |progress| {
        if let Progress::Step { step: "begin", .. } = progress {
            notifier.notify_one();
        }
    });
    // The first attempt stands still before its transaction, while a second does the load.
    let mut first = Box::pin(pipeline.run(&mut other, &options));
    tokio::select! { biased; () = reached.notified() => {}, _ = &mut first => panic!("it did not wait") }
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "note ok");

    let report = first.await.unwrap().into_result().unwrap().remove(0).report.unwrap();
    assert!(report.inserted == 0 && report.warnings[0].to_string().contains("another attempt"), "{report}");
    assert_eq!(db.rows("SELECT Line FROM src.Note").await, ["once"]);
    assert_eq!(db.rows("SELECT status FROM crono.load_log").await, ["ok"]);
}

async fn a_resume_that_would_leave_a_table_stale_is_refused(db: &mut Database) {
    db.config = "[aliases]\nmart = 'dwh'".to_owned();
    shop(db).await;
    db.execute("INSERT INTO src.Customer VALUES (1, 'again')").await;
    let [dim, fact] = [DIM, FACT].map(|(_, text)| text.replace("dwh.", "@@mart."));
    let pipeline = db.pipeline(&[("dim", &dim), ("fact", &fact)]);
    assert_eq!(statuses(&run(db, &pipeline, Options::new().alias("mart", "trial")).await), "dim failed, fact skipped");

    let renamed = db.pipeline(&[("customers", &dim), ("fact", &fact)]);
    db.config.clear();
    for (pipeline, options, expected) in [
        (&pipeline, Options::new().select("fact"), "select `+fact`"),
        (&renamed, Options::new(), "no longer has its load `dim`"),
        (&db.pipeline(&[DIM, FACT]), Options::new(), "no longer has its alias `mart`"),
    ] {
        let error = pipeline.run(&mut db.warehouse, &options.resume()).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

/// Users' tables hold this text, so it must never change. A later release may add keys.
async fn a_stored_request_is_read_as_it_was_written(db: &mut Database) {
    const REQUEST: &str = r#"{"loads":["note"],"parameters":[["note_text","x"]],"aliases":[["erp","src"]],"as_of":"2026-01-02T00:00:00Z"}"#;
    db.config = "[aliases]\nerp = 'src'".to_owned();
    shop_with_notes(db).await;
    let pipeline = db.pipeline(&[("dim", &DIM.1.replace("src.", "@@erp.")), NOTE]);
    let options =
        noted("x").select("note").alias("erp", "src").as_of(Utc.with_ymd_and_hms(2026, 1, 2, 0, 0, 0).unwrap());
    run(db, &pipeline, options).await.into_result().unwrap();
    assert_eq!(db.rows("SELECT pipeline, request FROM crono.load_log_runs").await, [format!("test|{REQUEST}")]);

    let later = REQUEST.replace(r#"["note"]"#, r#"["note","dim"],"added":1"#);
    db.execute(&format!("UPDATE crono.load_log_runs SET request = '{later}'")).await;
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "dim ok");
}

async fn a_mistake_in_the_options_runs_nothing(db: &mut Database) {
    shop_with_notes(db).await;
    let pipeline = db.pipeline(&[DIM, NOTE]);
    for (options, expected) in [
        (Options::new(), "the parameter `NoteText` has no value"),
        (noted("more than twenty characters"), "at most 20 characters"),
        (noted("").param("note_txet", 1), "did you mean `NoteText`?"),
        (noted("").select("dims+"), "did you mean `dim`?"),
        (noted("").jobs(0), "0 jobs"),
        (noted("").as_of(Utc.with_ymd_and_hms(0, 1, 1, 0, 0, 0).unwrap()), "years 1 to 9999"),
        (noted("").alias("erp", "x"), "no alias is called `erp`"),
        (noted("").resume(), "has no run of `test` to resume"),
    ] {
        let error = pipeline.run(&mut db.warehouse, &options).await.unwrap_err();
        assert!(matches!(error, Error::Parameter { .. } | Error::Configuration { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(pipeline.history(&mut db.warehouse, &Options::new(), 10).await.unwrap().is_empty());
}

async fn jobs_overlap_but_never_with_a_dependency(db: &mut Database) {
    shop_with_notes(db).await;
    let pipeline = db.pipeline(&[DIM, FACT, NOTE, TOTAL]);
    for (jobs, most) in [(3, if db.engine == Engine::DuckDb { 1 } else { 2 }), (1, 1)] {
        let overlaps = Arc::new(Mutex::new((Vec::<String>::new(), Vec::new())));
        let seen = overlaps.clone();
        let options = noted("").jobs(jobs).on_progress(move |progress| {
            let (running, all) = &mut *seen.lock().unwrap();
            match progress {
                Progress::Step { load, .. } if !running.iter().any(|name| name == load) => {
                    running.push(load.to_owned())
                }
                Progress::Ended { load, .. } => running.retain(|name| name != load),
                _ => {}
            }
            all.push(running.clone());
        });
        run(db, &pipeline, options).await.into_result().unwrap();
        let all = &overlaps.lock().unwrap().1;
        assert_eq!(all.iter().map(Vec::len).max(), Some(most));
        assert!(all.iter().all(|running| running.iter().filter(|name| *name != "note").count() <= 1), "{all:?}");
    }
    // Leaving out the load between two does not free their order.
    db.execute("INSERT INTO src.Customer VALUES (1, 'again')").await;
    assert_eq!(
        statuses(&run(db, &pipeline, Options::new().select("dim").select("total")).await),
        "dim failed, total skipped"
    );
}

async fn a_stopped_run_rolls_back_and_can_be_resumed(db: &mut Database) {
    shop(db).await;
    let pipeline = db.pipeline(&[DIM, FACT, TOTAL]);
    let stopper = Stopper::new();
    let options = Options::new().stopper(stopper.clone()).on_progress(move |progress| {
        if let Progress::Step { load: "fact", step: "count", .. } = progress {
            stopper.stop();
        }
    });
    let report = run(db, &pipeline, options).await;
    assert_eq!(statuses(&report), "dim ok, fact failed, total skipped");
    assert!(matches!(report.into_result(), Err(Error::Interrupted { .. })));
    assert_eq!(db.rows("SELECT status FROM crono.load_log ORDER BY id").await, ["ok", "failed"]);

    let resumed = run(db, &pipeline, Options::new().resume()).await.into_result().unwrap();
    let report = resumed[0].report.as_ref().unwrap();
    assert_eq!((report.inserted, report.schema_changes[0].to_string().as_str()), (2, "created table dwh.Fact"));
}

struct Paths(Arc<Mutex<Vec<String>>>);

impl Layer<Registry> for Paths {
    fn on_new_span(&self, span: &Attributes, id: &Id, context: Context<Registry>) {
        if span.metadata().target().starts_with("crono") {
            let names: Vec<&str> = context.span_scope(id).unwrap().from_root().map(|span| span.name()).collect();
            self.0.lock().unwrap().push(names.join("/"));
        }
    }
}

async fn each_step_is_a_span(db: &mut Database) {
    shop(db).await;
    let (pipeline, paths) = (db.pipeline(&[DIM]), Arc::default());
    // With a single subscriber, tracing would ask that of whichever thread first meets a span.
    let _second = tracing::Dispatch::new(Registry::default());
    let _subscriber = tracing::subscriber::set_default(Registry::default().with(Paths(Arc::clone(&paths))));
    run(db, &pipeline, Options::new()).await.into_result().unwrap();
    let read = if matches!(db.engine, Engine::DuckDb | Engine::Trino) { "keys" } else { "read keys" };
    let steps = format!("begin lock drift upkeep prepare proofs checks {read} apply constraints count log commit");
    let expected = ["run", "run/load"]
        .map(String::from)
        .into_iter()
        .chain(steps.split(' ').map(|step| format!("run/load/{step}")));
    assert_eq!(*paths.lock().unwrap(), expected.collect::<Vec<_>>());
}
