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
    a_run_says_that_it_fills_only_the_rows_of_its_parameter,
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

async fn a_run_says_that_it_fills_only_the_rows_of_its_parameter(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.parameters = vec![Parameter { name: Name::new("Id"), ty: SqlType::Int, nullable: false }];
    trials.db.fill("src.Sale", super::SALES).await;
    let load = |columns| {
        format!(
            "DECLARE @hi int = (SELECT max(Seq) FROM mart.W WHERE Id = @Id)
             MERGE mart.W SELECT #Id, {columns} FROM src.Sale WHERE Id = @Id AND Seq > @hi"
        )
    };
    let mut run = async |text: &str, id: i64| {
        trials.edit(&[text]);
        trials.db.try_run(&trials.loads[0], &[Value::Integer(id)]).await.unwrap().warnings
    };
    for id in [1, 2] {
        assert_eq!(run(&load("Seq"), id).await, []);
    }
    let warnings = run(&load("Seq, Qty"), 1).await;
    assert!(matches!(&warnings[..], [only] if only.to_string().contains("`MERGE UPDATE`")), "{warnings:?}");
    run("MERGE UPDATE mart.W SELECT #Id, Seq, Qty FROM src.Sale WHERE Id = @Id", 2).await;
    trials.expect("SELECT Id, Qty FROM mart.W ORDER BY Id", &["1|5", "2|5"]).await;
}
