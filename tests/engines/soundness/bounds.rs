//! Watermarks that load every row, in whatever way they are spelled.

use crono::Error;

use super::{ADD_NEXT_DAY, ADD_SAME_DAY, Trials, since};
use crate::harness::Database;

cases![
    every_spelling_loads_first_rows_ties_and_nulls,
    every_keyed_verb_reads_ties_without_rewriting_them,
    a_keyless_load_repeats_no_row,
    a_keyless_load_is_refused_while_its_watermark_is_lost,
    a_log_of_changes_keeps_the_latest_row_of_each_key,
    whole_groups_are_computed_under_a_watermark,
    the_run_that_adds_a_column_fills_the_old_rows,
    a_watermark_in_the_future_hides_nothing,
    a_look_back_finds_a_row_that_commits_late,
    each_feed_has_a_watermark_of_its_own,
    batches_take_every_row_in_turn,
    forms_of_crono_bi_keep_running,
];

const ADD_UNDATED: &str = "INSERT INTO src.Sale (Id, Qty) VALUES (5, 2)";
const IDS: &str = "SELECT Id FROM mart.W ORDER BY Id";

async fn every_spelling_loads_first_rows_ties_and_nulls(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let hi = "DECLARE @hi date = (SELECT max(Day) FROM mart.W)";
    for (declaration, rest) in [
        (hi, "WHERE Day > @hi"),
        (hi, "WHERE NOT (Day <= @hi)"),
        (hi, "WHERE NOT (Day <= @hi OR Qty < 0)"),
        (hi, "WHERE datediff(day, @hi, Day) > 0"),
        (hi, "WHERE datediff(day, Day, @hi) < 0"),
        (hi, "WHERE Day >= dateadd(day, 1, @hi)"),
        (hi, "WHERE Day BETWEEN @hi AND '2030-01-01' OR Day IS NULL"),
        (hi, "WHERE isnull(Day, '19000101') > @hi"),
        (hi, "SEMI JOIN src.Sale FILTER (Day > @hi) n USING Id"),
        ("DECLARE @hi date = (SELECT isnull(max(Day), '19000101') FROM mart.W)", "WHERE Day > @hi"),
        ("DECLARE @from date = (SELECT dateadd(day, -3, max(Day)) FROM mart.W)", "WHERE Day >= @from"),
        ("DECLARE @hi date = (SELECT TOP 1 Day FROM mart.W ORDER BY Day DESC), @from date = @hi", "WHERE @from < Day"),
        ("DECLARE @hi datetime = (SELECT isnull(max(Seen), '19000101') FROM mart.W)", "WHERE cast(Seen AS date) > @hi"),
        ("", "WHERE Day > (SELECT max(Day) FROM mart.W)"),
        ("", "CROSS JOIN (SELECT max(Day) Hi FROM mart.W) w WHERE Day > w.Hi"),
        ("", "JOIN (SELECT max(Day) Hi FROM mart.W) w ON s.Day > w.Hi"),
        ("", "LEFT JOIN (SELECT Qty Q, max(Day) Hi FROM mart.W GROUP BY Qty) w ON w.Q = s.Qty WHERE Day > w.Hi"),
        ("", "WHERE Day > (SELECT max(w.Day) FROM mart.W w WHERE w.Qty = s.Qty)"),
    ] {
        trials
            .start(&[&format!(
                "{declaration} MERGE mart.W SELECT s.Id #Id, s.Day, s.Seen, s.Qty FROM src.Sale s {rest}"
            )])
            .await;
        trials.expect(IDS, &["1", "2"]).await;
        trials.after(&[ADD_SAME_DAY, ADD_UNDATED]).await;
        trials.after(&[ADD_NEXT_DAY, "UPDATE src.Sale SET Qty = 7 WHERE Id = 5"]).await;
        trials.expect("SELECT Id, Qty FROM mart.W ORDER BY Id", &["1|5", "2|5", "3|5", "4|1", "5|7"]).await;
    }
}

async fn every_keyed_verb_reads_ties_without_rewriting_them(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for verb in ["MERGE ALL", "MERGE HISTORY", "MERGE INCREMENTAL", "DELETE AND INSERT"] {
        trials
            .start(&[&since("Day", &format!("{verb} mart.W(Sid) SELECT #Id, Day FROM src.Sale WHERE Day > @hi"))])
            .await;
        trials.after(&[ADD_SAME_DAY, ADD_UNDATED]).await;
        trials.expect("SELECT Sid, Id FROM mart.W ORDER BY Id", &["1|1", "2|2", "3|4", "4|5"]).await;
    }
}

async fn a_keyless_load_repeats_no_row(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for filter in [
        "Seq > @hi",
        "Seq >= @hi + 1",
        "Seq - @hi > 0",
        "@hi IS NULL OR Seq > @hi",
        "Seq > (SELECT isnull(max(Seq), 0) FROM mart.W)",
        "Seq > @hi - 5 AND NOT EXISTS (SELECT * FROM mart.W w WHERE w.Id = e.Id)",
    ] {
        trials
            .start(&[&since(
                "Seq",
                &format!("MERGE INCREMENTAL mart.W SELECT Id, Seq FROM src.Event e WHERE {filter}"),
            )])
            .await;
        trials.after(&["INSERT INTO src.Event VALUES (3, '2026-03-03T09:00:00', 3, 1)"]).await;
        trials.expect(IDS, &["1", "2", "3"]).await;
    }
}

async fn a_keyless_load_is_refused_while_its_watermark_is_lost(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for bound in ["(SELECT max(Seq) FROM mart.W)", "(SELECT isnull(max(w.Seq), 0) FROM mart.W w WHERE w.Id = e.Id)"] {
        trials.start(&[&format!("MERGE INCREMENTAL mart.W SELECT Id, Seq FROM src.Event e WHERE Seq > {bound}")]).await;
        trials.db.execute(&trials.placed("UPDATE mart.W SET Seq = NULL")).await;
        let error = trials.try_run().await.unwrap_err();
        assert!(matches!(error, Error::Watermark { .. }) && error.details().help().contains("fill Seq"), "{error}");
        trials.after(&["UPDATE mart.W SET Seq = Id"]).await;
        trials.expect(IDS, &["1", "2"]).await;
    }
}

async fn a_log_of_changes_keeps_the_latest_row_of_each_key(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&[&since("Seq", "MERGE mart.W SELECT #Id, Seq, Qty FROM src.Sale WHERE Seq > @hi")]).await;
    trials.after(&["INSERT INTO src.Sale (Id, Seq, Qty) VALUES (2, 3, 9)"]).await;
    trials.expect("SELECT Id, Qty FROM mart.W ORDER BY Id", &["1|5", "2|9"]).await;

    let latest = "MERGE mart.W SELECT #Id, Seq, Qty FROM (
        SELECT Id, Seq, Qty, row_number() OVER (PARTITION BY Id ORDER BY Seq DESC) Place FROM src.Sale WHERE Seq > @hi
    ) s WHERE Place = 1";
    trials.start(&[&since("Seq", latest)]).await;
    trials
        .after(&["INSERT INTO src.Sale (Id, Seq, Qty) VALUES (1, NULL, 0), (2, 3, 8), (2, 4, 9), (3, NULL, 1)"])
        .await;
    trials.expect("SELECT Id, Qty FROM mart.W ORDER BY Id", &["1|5", "2|9", "3|1"]).await;
}

async fn whole_groups_are_computed_under_a_watermark(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let by_day = "MERGE mart.W SELECT s.Day #Day, sum(s.Qty) Qty, max(s.Seq) Seq FROM src.Sale s";
    for load in [
        since("Day", &format!("{by_day} WHERE Day >= @hi")),
        since("Day", &format!("{by_day} WHERE Day > @hi")),
        since("Day", "MERGE mart.W SELECT cast(Seen AS date) #Day, sum(s.Qty) Qty FROM src.Sale s WHERE Seen >= @hi"),
        since("Seq", &format!("{by_day} WHERE Day IN (SELECT n.Day FROM src.Sale n WHERE n.Seq > @hi)")),
        since("Seq", &format!("{by_day} JOIN (SELECT DISTINCT Day FROM src.Sale WHERE Seq > @hi) n USING Day")),
        since("Seq", &format!("{by_day} GROUP BY Day HAVING max(s.Seq) > @hi")),
    ] {
        trials.start(&[&load]).await;
        trials.after(&[ADD_SAME_DAY]).await;
        trials.expect("SELECT Day, Qty FROM mart.W ORDER BY Day", &["2026-03-01|5", "2026-03-02|6"]).await;
    }
    trials.db.create_tables("CREATE TABLE src.Total (Day date NOT NULL PRIMARY KEY, Qty int, Seq int)").await;
    let adds_up = "DECLARE @hi int = (SELECT max(Seq) FROM src.Total)
        MERGE src.Total SELECT n.Day #Day, n.Qty + isnull(w.Qty, 0) Qty, n.Seq
        FROM (SELECT Day, sum(s.Qty) Qty, max(s.Seq) Seq FROM src.Sale s WHERE s.Seq > @hi AND s.Seq IS NOT NULL) n
        LEFT JOIN src.Total w ON w.Day = n.Day";
    trials.objects(&[&adds_up.replace("> @hi", ">= @hi")], "error|add them to its totals again");
    trials.start(&[adds_up]).await;
    trials.after(&[ADD_SAME_DAY]).await;
    trials.expect("SELECT Day, Qty FROM src.Total ORDER BY Day", &["2026-03-01|5", "2026-03-02|6"]).await;
    let month = "datefromparts(year(Day), month(Day), 1) #Month";
    trials
        .start(&[&since(
            "Month",
            &format!("MERGE mart.W SELECT {month}, sum(Qty) Total FROM src.Sale WHERE Day >= @hi"),
        )])
        .await;
    trials.after(&[ADD_SAME_DAY]).await;
    trials.expect("SELECT Total FROM mart.W", &["11"]).await;
    // A total over each day, and a day that is reloaded whole, are as sound.
    let shares = "MERGE mart.W SELECT #Id, Day, sum(Qty) OVER (PARTITION BY Day) Total FROM src.Sale WHERE Day >= @hi";
    let reload = "MERGE CLONE mart.W PARTITION (Day >= @hi) SELECT #Day, sum(Qty) Total FROM src.Sale WHERE Day >= @hi AND Day IS NOT NULL";
    for load in [shares, reload] {
        trials.start(&[&since("Day", load)]).await;
        trials.after(&[ADD_SAME_DAY]).await;
        trials.expect("SELECT DISTINCT Day, Total FROM mart.W ORDER BY Day", &["2026-03-01|5", "2026-03-02|6"]).await;
    }
}

async fn the_run_that_adds_a_column_fills_the_old_rows(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for verb in ["MERGE", "MERGE HISTORY", "MERGE INCREMENTAL"] {
        let load = |columns| {
            since("Seq", &format!("{verb} mart.W SELECT #Id, {columns} FROM src.Sale WHERE Seq > isnull(@hi, 0)"))
        };
        trials.start(&[&load("Seq")]).await;
        trials.edit(&[&load("Seq, Qty")]);
        trials.after(&[]).await;
        trials.expect("SELECT Id, Qty FROM mart.W ORDER BY Id", &["1|5", "2|5"]).await;
    }
    let keyless =
        |columns| since("Seq", &format!("MERGE INCREMENTAL mart.W SELECT {columns} FROM src.Event WHERE Seq > @hi"));
    trials.start(&[&keyless("Seq")]).await;
    trials.edit(&[&keyless("Seq, Id")]);
    let warnings = super::warnings_beyond_edit(&trials.run().await[0]);
    assert!(matches!(&warnings[..], [only] if only.contains("Id stays NULL")), "{warnings:?}");
}

async fn a_watermark_in_the_future_hides_nothing(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = since("Seen", "MERGE mart.W SELECT #Id, Seen FROM src.Sale WHERE Seen > @hi");
    trials.start(&[&load]).await;
    trials.db.execute("INSERT INTO src.Sale (Id, Seen) VALUES (9, '2262-03-01T00:00:00')").await;
    trials.run().await;
    trials.db.execute(ADD_NEXT_DAY).await;
    for _ in 0..2 {
        let warnings = trials.run().await.remove(0).warnings;
        assert!(matches!(&warnings[..], [only] if only.to_string().contains("2262-03-01")), "{warnings:?}");
    }
    trials.expect(IDS, &["1", "2", "3", "9"]).await;
    trials.db.execute("UPDATE src.Sale SET Seen = '2026-03-01T00:00:00' WHERE Id = 9").await;
    trials.run().await;
    trials.after(&[]).await;

    trials.start(&[&load.replace("#Id", "Id").replace("MERGE", "MERGE INCREMENTAL").replace("Sale", "Event")]).await;
    trials.db.execute("INSERT INTO src.Event VALUES (9, '2262-03-01T00:00:00', 9, 1)").await;
    trials.run().await;
    let error = trials.try_run().await.unwrap_err();
    assert!(matches!(error, Error::Watermark { .. }) && error.to_string().contains("2262-03-01"), "{error}");
    trials.after(&["DELETE FROM src.Event WHERE Id = 9", "DELETE FROM mart.W WHERE Id = 9"]).await;
}

async fn a_look_back_finds_a_row_that_commits_late(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for (column, bound) in [("Seen", "Seen >= dateadd(hour, -1, @hi)"), ("Seq", "Seq > @hi - 100")] {
        trials
            .start(&[&since(column, &format!("MERGE mart.W SELECT #Id, Seen, Seq FROM src.Sale WHERE {bound}"))])
            .await;
        trials.after(&["INSERT INTO src.Sale (Id, Seen, Seq) VALUES (3, '2026-03-02T08:30:00', 0)"]).await;
        trials.expect(IDS, &["1", "2", "3"]).await;
    }
}

async fn each_feed_has_a_watermark_of_its_own(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let feed = |name: &str| {
        format!(
            "DECLARE @hi int = (SELECT max(Seq) FROM mart.W WHERE Feed = '{name}')
             MERGE mart.W SELECT #Id, '{name}' Feed, Seq FROM src.{name} WHERE Seq > @hi"
        )
    };
    trials.start(&[&feed("North"), &feed("South")]).await;
    trials.after(&["INSERT INTO src.South VALUES (3, 8)"]).await;
    trials.expect(IDS, &["1", "2", "3"]).await;
}

async fn batches_take_every_row_in_turn(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for (column, limit) in [("Id", "TOP (1)"), ("Seq", "TOP (1) WITH TIES")] {
        let load =
            format!("MERGE mart.W SELECT {limit} #Id, Seq FROM src.Event WHERE {column} > @hi ORDER BY {column}");
        trials.start(&[&since(column, &load)]).await;
        trials.expect(IDS, &["1"]).await;
        trials.after(&[]).await;
        trials.expect(IDS, &["1", "2"]).await;
    }
}

async fn forms_of_crono_bi_keep_running(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&["MERGE INCREMENTAL mart.W SELECT Id, Day FROM src.Sale WHERE Day < today()"]).await;
    trials.expect(IDS, &["1", "2"]).await;
    trials.start(&["MERGE INCREMENTAL mart.W SELECT #Id, Day FROM src.Sale WHERE Day < getdate() - 30"]).await;
    trials.expect(IDS, &["1", "2"]).await;

    let load = since(
        "Seen",
        "MERGE INCREMENTAL mart.W SELECT s.Id, Seen, City FROM src.Sale s JOIN src.Person USING Id WHERE Seen > @hi",
    );
    let found = trials.diagnostics(&[&load]);
    assert!(found.len() == 2 && found.iter().all(|it| it.starts_with("warning")), "{found:#?}");
    let load = trials.db.compile(&load);
    assert_eq!([trials.db.run(&load).await.inserted, trials.db.run(&load).await.inserted], [2, 0]);
}
