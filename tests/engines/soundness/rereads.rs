//! Rows that a keyed load reads again must do the target no harm.

use crono::__private::Value;
use crono_core::model::{Name, Parameter, SqlType};

use super::{ADD_NEXT_DAY, ADD_SAME_DAY, Trials, since};
use crate::harness::Database;

cases![
    a_value_from_the_target_is_not_taken_twice,
    an_old_row_with_no_cursor_never_replaces_a_later_one,
    a_row_that_is_read_again_gives_way_to_a_later_row_of_its_key,
    filling_a_new_column_leaves_the_other_values_alone,
    each_feed_fills_a_column_that_another_has_added,
    each_value_of_a_parameter_fills_a_new_column_in_its_own_rows,
    a_run_that_skips_a_load_leaves_its_new_column_to_the_next,
];

async fn a_value_from_the_target_is_not_taken_twice(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = "MERGE mart.W SELECT s.Id #Id, s.Qty, w.Qty Before int, s.Day
        FROM src.Sale s LEFT JOIN mart.W w ON w.Id = s.Id WHERE s.Day > @hi";
    trials.start(&[&since("Day", load)]).await;
    trials.after(&[ADD_SAME_DAY]).await;
    trials.after(&["UPDATE src.Sale SET Qty = 99, Day = '2026-03-05' WHERE Id = 1"]).await;
    trials.expect("SELECT Id, Qty, Before FROM mart.W ORDER BY Id", &["1|99|5", "2|5|NULL", "4|1|NULL"]).await;
}

async fn an_old_row_with_no_cursor_never_replaces_a_later_one(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&[&since("Seq", "MERGE mart.W SELECT #Id, Qty, Seq FROM src.Sale WHERE Seq > @hi")]).await;
    for row in ["(3, NULL, 1)", "(3, 7, 2)", "(4, 8, 3)"] {
        trials.after(&[&format!("INSERT INTO src.Sale (Id, Seq, Qty) VALUES {row}")]).await;
    }
    // A key's only row is its latest, even once its cursor is NULL.
    trials.after(&["UPDATE src.Sale SET Seq = NULL, Qty = 6 WHERE Id = 1"]).await;
    trials.expect("SELECT Id, Qty FROM mart.W ORDER BY Id", &["1|6", "2|5", "3|2", "4|3"]).await;
}

async fn a_row_that_is_read_again_gives_way_to_a_later_row_of_its_key(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = "MERGE mart.W SELECT s.Id #Id, City, Seq FROM src.Sale s LEFT JOIN src.Person USING Id WHERE Seq > @hi";
    trials.start(&[&since("Seq", load)]).await;
    trials.after(&["UPDATE src.Person SET City = 'Bern'", "INSERT INTO src.Sale (Id, Seq) VALUES (2, 3)"]).await;
    trials.expect("SELECT Id, City, Seq FROM mart.W ORDER BY Id", &["1|Lyon|1", "2|Bern|3"]).await;
}

async fn filling_a_new_column_leaves_the_other_values_alone(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = |more| {
        let join = "FROM src.Sale s LEFT JOIN src.Person USING Id WHERE Seq > @hi";
        since("Seq", &format!("MERGE mart.W SELECT s.Id #Id, City, Seq {more} {join}"))
    };
    trials.start(&[&load("")]).await;
    trials.edit(&[&load(", Qty")]);
    trials.after(&["UPDATE src.Person SET City = 'Bern' WHERE Id = 1", ADD_NEXT_DAY]).await;
    trials.expect("SELECT Id, City, Qty FROM mart.W ORDER BY Id", &["1|Lyon|5", "2|Oslo|5", "3|NULL|5"]).await;
}

async fn each_feed_fills_a_column_that_another_has_added(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let feed = |name: &str, more: &str| {
        format!(
            "DECLARE @hi int = (SELECT max(Seq) FROM mart.W WHERE Feed = '{name}')
             MERGE mart.W SELECT #Id, '{name}' Feed, Seq {more} FROM src.{name} WHERE Seq > @hi"
        )
    };
    trials.start(&[&feed("North", ""), &feed("South", "")]).await;
    trials.after(&["INSERT INTO src.North VALUES (3, 101)", "INSERT INTO src.South VALUES (4, 8)"]).await;
    trials.edit(&[&feed("North", ", -Id Rank"), &feed("South", ", -Id Rank")]);
    trials.after(&[]).await;
    trials.expect("SELECT Rank FROM mart.W ORDER BY Id", &["-1", "-2", "-3", "-4"]).await;
}

async fn each_value_of_a_parameter_fills_a_new_column_in_its_own_rows(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.parameters = vec![Parameter { name: Name::new("Id"), ty: SqlType::Int, nullable: false }];
    for (number, query) in [
        "SELECT #Id, @Id Feed, {columns} FROM src.Sale WHERE Id = @Id AND Seq > @hi",
        "SELECT Id + 10 * @Id #Id, @Id Feed, {columns} FROM src.Sale WHERE Seq > @hi",
    ]
    .into_iter()
    .enumerate()
    {
        trials.number = number;
        trials.db.fill("src.Sale", super::SALES).await;
        // The last edit brings back a definition that has run before.
        for (columns, change) in [("Seq", 0), ("Seq, Qty", 0), ("Seq", 1), ("Seq, Code, Qty", 0)] {
            let watermark = "DECLARE @hi int = (SELECT max(Seq) FROM mart.W WHERE Feed = @Id)";
            trials.edit(&[&format!("{watermark} MERGE mart.W {}", query.replace("{columns}", columns))]);
            trials.db.execute(&format!("UPDATE src.Sale SET Seq = Seq + {change}")).await;
            for id in [1, 2] {
                let report = trials.db.try_run(&trials.loads[0], &[Value::Integer(id)]).await.unwrap();
                assert_eq!(super::warnings_beyond_edit(&report), [""; 0]);
            }
        }
        trials.expect("SELECT count(*) - count(Qty), count(*) - count(Code) FROM mart.W", &["0|0"]).await;
        // Once each value has run, its watermark hides the old rows again.
        trials.db.execute("UPDATE src.Sale SET Seq = 0, Qty = 6").await;
        trials.db.execute(&trials.placed("UPDATE mart.W SET Qty = NULL")).await;
        let report = trials.db.try_run(&trials.loads[0], &[Value::Integer(2)]).await.unwrap();
        assert_eq!(report.source_rows, Some(0));
        trials.expect("SELECT count(Qty) FROM mart.W", &["0"]).await;
    }
}

async fn a_run_that_skips_a_load_leaves_its_new_column_to_the_next(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.parameters =
        ["Id", "Skips"].map(|name| Parameter { name: Name::new(name), ty: SqlType::Int, nullable: false }).into();
    trials.db.fill("src.Sale", super::SALES).await;
    for (number, (picking, filter)) in [
        ("SET @own = 0", "1 = 1"),
        ("SET @own = @Id", "Id = @own"),
        ("SELECT @own = min(Id) FROM src.Sale WHERE Id = @Id", "Id = @own"),
        ("IF @Id = 1 SET @own = 1 ELSE SET @own = 2", "Id = @own"),
    ]
    .into_iter()
    .enumerate()
    {
        trials.number = number;
        for (columns, runs) in [("Seq", &[[1, 0], [2, 0]][..]), ("Seq, Qty", &[[1, 1], [2, 1], [1, 0], [2, 0]])] {
            trials.edit(&[&format!(
                "DECLARE @own int, @hi int; PRINT @Id; {picking}; SELECT @hi = max(Seq) FROM mart.W WHERE {filter};
                 IF @Skips = 0 MERGE mart.W SELECT #Id, {columns} FROM src.Sale WHERE {filter} AND Seq > @hi"
            )]);
            for arguments in runs {
                trials.db.try_run(&trials.loads[0], &arguments.map(Value::Integer)).await.unwrap();
            }
            // The source's rows now lie below the watermark, and so do not tie with it.
            trials.db.execute(&trials.placed("UPDATE mart.W SET Seq = 9")).await;
        }
        trials.expect("SELECT count(*), count(Qty) FROM mart.W", &["2|2"]).await;
    }
}
