//! Watermarks that cannot load the right rows. `bounds` runs the loads that the helps advise.

use crono::__private::Value;
use crono::Error;
use crono::chrono::NaiveDate;
use crono_core::model::{Name, Parameter, SqlType};

use super::{ADD_NEXT_DAY, Trials, since};
use crate::harness::Database;

cases![
    hidden_rows_are_not_taken_for_absent,
    a_parameter_that_hides_rows_draws_a_warning,
    a_load_that_could_never_start_does_not_compile,
    a_value_may_not_depend_on_hidden_rows,
    a_keyless_load_needs_a_strict_bound,
    the_stored_value_must_be_the_one_that_was_read,
    a_join_under_a_watermark_wants_its_check,
];

async fn hidden_rows_are_not_taken_for_absent(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let select = "SELECT #Id, Day, Seq FROM src.Sale s";
    for load in [
        format!(
            "DECLARE @hi date = (SELECT isnull(max(Day), '19000101') FROM mart.W) MERGE CLONE mart.W {select} WHERE Day > @hi"
        ),
        format!("MERGE HISTORY mart.W CLOSE ABSENT {select} WHERE Seq > (SELECT isnull(max(Seq), 0) FROM mart.W)"),
        format!("MERGE CLONE mart.W {select} WHERE NOT EXISTS (SELECT * FROM mart.W t WHERE t.Id = s.Id)"),
        format!("MERGE SOFT DELETE mart.W {select} ANTI JOIN mart.W USING Id"),
        format!("TRUNCATE AND INSERT mart.W {select} EXCEPT SELECT Id, Day, Seq FROM mart.W"),
        format!("MERGE CLONE mart.W {select} WHERE (SELECT count(*) FROM mart.W) = 0"),
        "MERGE CLONE mart.W SELECT s.Id #Id FROM src.Sale s LEFT JOIN mart.W t ON t.Id = s.Id WHERE t.Id IS NULL"
            .to_owned(),
        since(
            "Seq",
            "MERGE CLONE mart.W WITH n AS (SELECT Id, Seq FROM src.Sale WHERE Seq > @hi) SELECT #Id, Seq FROM n",
        ),
        since("Day", &format!("MERGE CLONE mart.W PARTITION (Day >= @hi) {select} WHERE Day > @hi")),
    ] {
        trials.objects(&[&load], "error|for absent|`UPSERT`|ALLOW FILTERED");
    }
    let mirrored = since("Day", &format!("MERGE CLONE mart.W PARTITION (Day >= @hi) {select} WHERE Day >= @hi"));
    trials.objects(&[&mirrored], "warning|can be NULL");
    // The target may give values, as long as it picks no rows.
    let keeps_last = "MERGE CLONE mart.W SELECT s.Id #Id, s.Seq, isnull(t.Seq, 0) Before int UNTRACKED FROM src.Sale s LEFT JOIN mart.W t USING Id";
    trials.start(&[keeps_last]).await;
    trials.after(&[ADD_NEXT_DAY, "UPDATE src.Sale SET Seq = Seq + 10"]).await;
    trials.expect("SELECT Id, Before FROM mart.W ORDER BY Id", &["1|1", "2|2", "3|0"]).await;
}

async fn a_parameter_that_hides_rows_draws_a_warning(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.parameters = vec![Parameter { name: Name::new("Since"), ty: SqlType::Date, nullable: false }];
    let load =
        |partition| format!("MERGE CLONE mart.Since {partition} SELECT #Id, Day FROM src.Sale WHERE Day >= @Since");
    trials.objects(&[&load("")], "warning|`PARTITION (...)`");
    trials
        .objects(&["INSERT OVERWRITE mart.Since SELECT Id FROM src.Sale FILTER (year(Day) = year(@Since))"], "warning");
    trials.db.fill("src.Sale", super::SALES).await;
    trials.edit(&[&load("PARTITION (Day >= @Since)")]);
    for day in [1, 2] {
        let since = Value::Date(NaiveDate::from_ymd_opt(2026, 3, day).unwrap());
        trials.db.try_run(&trials.loads[0], &[since]).await.unwrap();
    }
    trials.expect("SELECT Id FROM mart.Since ORDER BY Id", &["1", "2"]).await;
}

async fn a_load_that_could_never_start_does_not_compile(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = |rest| format!("MERGE mart.W SELECT s.Id #Id, s.Seq FROM src.Sale s {rest}");
    for rest in [
        "JOIN (SELECT Id, max(Seq) Hi FROM mart.W GROUP BY Id) w ON w.Id = s.Id WHERE s.Seq > w.Hi",
        "LEFT JOIN mart.W w ON w.Id = s.Id WHERE s.Seq > w.Seq",
        "WHERE EXISTS (SELECT * FROM mart.W w WHERE w.Seq < s.Seq)",
    ] {
        trials.objects(&[&load(rest)], "error|never start");
    }
    trials.start(&[&load("LEFT JOIN mart.W w ON w.Id = s.Id WHERE w.Id IS NULL OR s.Seq > w.Seq")]).await;
    trials.after(&["UPDATE src.Sale SET Seq = 9 WHERE Id = 1"]).await;
    trials.expect("SELECT Id, Seq FROM mart.W ORDER BY Id", &["1|9", "2|2"]).await;
}

async fn a_value_may_not_depend_on_hidden_rows(db: &mut Database) {
    let trials = Trials::new(db).await;
    for query in [
        "SELECT #Day, sum(Qty) Total, max(s.Seq) Seq FROM src.Sale s WHERE s.Seq > @hi GROUP BY Day",
        "SELECT #Day, count(*) Sales, max(s.Seq) Seq FROM src.Sale FILTER (Seq > @hi) s",
        "SELECT #Day, max(Qty) Most, max(n.Seq) Seq FROM (SELECT Day, Qty, Seq FROM src.Sale WHERE Seq > @hi) n",
        "SELECT #Id, Seq, sum(Qty) OVER (ORDER BY Seq) Running FROM src.Sale WHERE Seq > @hi",
        "SELECT #Id, Seq, lag(Qty) OVER (PARTITION BY Day ORDER BY Seq) Before FROM src.Sale WHERE Seq > @hi",
        "SELECT #Id, Seq, row_number() OVER (PARTITION BY Day ORDER BY Seq DESC) Place FROM src.Sale WHERE Seq > @hi",
        "SELECT #Day, max(s.Seq) Seq FROM src.Sale s WHERE s.Seq > @hi GROUP BY Day HAVING count(*) > 1",
        "SELECT TOP 3 #Id, Seq FROM src.Sale WHERE Seq > @hi ORDER BY Qty DESC",
        "SELECT p.Id #Id, s.Seq FROM src.Person p LEFT JOIN src.Sale s ON s.Id = p.Id AND s.Seq > @hi",
        "SELECT p.Id #Id, 1 Seq, (SELECT sum(Qty) FROM src.Sale s WHERE s.Seq > @hi) Total FROM src.Person p",
    ] {
        trials.objects(
            &[&since("Seq", &format!("MERGE mart.W ALLOW GAPS {query}"))],
            "error|the watermark hides|ALLOW PARTIAL",
        );
    }
    let ahead = "SELECT #Id, Seq, Later FROM (SELECT Id, Seq, lead(Qty) OVER (ORDER BY Seq) Later FROM src.Sale) s WHERE Seq > @hi";
    trials
        .objects(&[&since("Seq", &format!("MERGE mart.W ALLOW GAPS {ahead}"))], "error|changes `Later` in older rows");
    let merged = |fresh, total| {
        let fresh = format!("SELECT Day, {fresh} Total, max(s.Seq) Seq FROM src.Sale s WHERE s.Seq > @hi");
        let query =
            format!("SELECT n.Day #Day, {total} Total int, n.Seq FROM ({fresh}) n LEFT JOIN mart.W w USING Day");
        since("Seq", &format!("MERGE mart.W ALLOW GAPS {query}"))
    };
    trials.objects(&[&merged("sum(Qty)", "coalesce(n.Total, w.Total)")], "error|ALLOW PARTIAL");
    trials.objects(&[&merged("count(DISTINCT Qty)", "n.Total + isnull(w.Total, 0)")], "error|ALLOW PARTIAL");
    for sound in [merged("count(*)", "n.Total + isnull(w.Total, 0)"), merged("max(Qty)", "greatest(n.Total, w.Total)")]
    {
        assert_eq!(trials.diagnostics(&[&sound]), [""; 0]);
    }
}

async fn a_keyless_load_needs_a_strict_bound(db: &mut Database) {
    let trials = Trials::new(db).await;
    let load = |column, items, filter| {
        since(column, &format!("MERGE INCREMENTAL mart.W SELECT Id, {items} FROM src.Event s WHERE {filter}"))
    };
    for filter in ["Seq >= @hi", "Seq > @hi - 5", "Seq BETWEEN @hi AND 99", "Seq > @hi OR Weight IS NULL", "Seq <> @hi"]
    {
        trials.objects(&[&load("Seq", "Seq", filter)], "error|append them again|`#` key");
    }
    trials.objects(
        &[&load("Day", "s.Seen Day date", "s.Seen > @hi")
            .replace("INCREMENTAL mart.W", "INCREMENTAL mart.W ALLOW GAPS")],
        "error|cut or rounded",
    );
    trials.objects(&[&load("Day", "cast(Seen AS date) Day", "cast(Seen AS date) > @hi")], "warning|own day");
    trials.objects(&[&load("Seq", "Seq", "Seq > @hi").replace("Event", "Sale")], "warning|can be NULL");
    assert_eq!(
        trials.diagnostics(&[&load("Seq", "Seq", "Seq > @hi AND Seq IS NOT NULL").replace("Event", "Sale")]),
        [""; 0]
    );
    trials.objects(&["MERGE INCREMENTAL mart.NoKey SELECT Id, Day FROM src.Sale"], "warning|`INSERT ALL`");
    trials.objects(
        &["INSERT mart.NoKey SELECT Id, getdate() Loaded FROM src.Sale WHERE Qty > 0"],
        "warning|`INSERT ALL`",
    );
    for quiet in
        ["INSERT ALL mart.NoKey SELECT Id FROM src.Sale", "INSERT mart.Stock SELECT today() Day, Id FROM src.Sale"]
    {
        assert_eq!(trials.diagnostics(&[quiet]), [""; 0]);
    }
}

async fn the_stored_value_must_be_the_one_that_was_read(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for (column, query, parts) in [
        ("Code", "SELECT #Id, Code FROM src.Sale WHERE Code > @hi", "can sort below"),
        ("Tag", "SELECT #Id, cast(Code AS uniqueidentifier) Tag FROM src.Sale WHERE Tag > @hi", "can sort below"),
        ("FechaModificacion", "SELECT #Id, Seen FROM src.Sale WHERE Seen > @hi", "does not fill"),
        ("Loaded", "SELECT #Id, getdate() Loaded UNTRACKED FROM src.Sale WHERE Seen > @hi", "other values"),
        ("Seq", "SELECT #Id, Qty Seq FROM src.Sale s WHERE s.Seq > @hi", "other values"),
        ("Seen", "SELECT #Id, s.Seen Seen datetime2(0) FROM src.Sale s WHERE s.Seen > @hi", "stored higher"),
        ("Seen", "SELECT #Id, dateadd(hour, 2, s.Seen) Seen FROM src.Sale s WHERE s.Seen > @hi", "stored higher"),
        ("Seen", "SELECT #Id, Seen FROM src.Sale WHERE Seen > cast(@hi AS smalldatetime)", "rounded"),
        (
            "Seq",
            "SELECT #Id, Seq FROM src.North WHERE Seq > @hi UNION ALL SELECT Id, Seq FROM src.South WHERE Seq > @hi",
            "each fill",
        ),
        (
            "Seq",
            "SELECT #Id, Seq FROM src.North WHERE Seq > @hi UNION ALL SELECT Id, Seq FROM src.South",
            "other values",
        ),
        ("Seq", "SELECT TOP 10 #Id, Seq FROM src.Event WHERE Seq > @hi ORDER BY Seq", "WITH TIES"),
    ] {
        trials.objects(&[&since(column, &format!("MERGE mart.W {query}"))], &format!("error|{parts}|ALLOW GAPS"));
    }
    let feed = |name| since("Seq", &format!("MERGE mart.W SELECT #Id, Seq FROM src.{name} WHERE Seq > @hi"));
    trials.objects(&[&feed("North"), &feed("South")], "error|`b` also fills|watermark of `a`");
    trials.objects(&["MERGE mart.W SELECT #Id, Seq FROM src.South", &feed("North")], "error|`a` also fills");

    let numbered = "DECLARE @hi int = (SELECT max(cast(Code AS int)) FROM mart.W)
        MERGE mart.W SELECT #Id, Code FROM src.Sale WHERE cast(Code AS int) > @hi";
    let cut = since("Day", "MERGE mart.W SELECT #Id, s.Seen Day date FROM src.Sale s WHERE s.Seen > @hi");
    for load in [numbered, &cut] {
        trials.start(&[load]).await;
        trials.after(&[ADD_NEXT_DAY]).await;
        trials.expect("SELECT Id FROM mart.W ORDER BY Id", &["1", "2", "3"]).await;
    }
}

async fn a_join_under_a_watermark_wants_its_check(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = |join| {
        since("Seq", &format!("MERGE mart.W SELECT s.Id #Id, Seq, p.City FROM src.Sale s {join} WHERE Seq > @hi"))
    };
    for join in ["JOIN src.Person p USING Id", "JOIN (SELECT Id, City FROM src.Person) p ON p.Id = s.Id"] {
        trials.objects(&[&load(join)], "warning|`src.Person`|CHECK SNOWFLAKE");
    }
    for rest in [
        "FROM src.Person p JOIN src.Sale s ON s.Id = p.Id WHERE",
        "FROM src.Sale s, src.Person p WHERE s.Id = p.Id AND",
        "FROM src.Sale s LEFT JOIN src.Person p USING Id WHERE p.Tier = 1 AND",
        "FROM src.Person p RIGHT JOIN src.Sale s ON s.Id = p.Id WHERE p.Id IS NOT NULL AND",
        "FROM src.Sale s SEMI JOIN src.Person USING Id WHERE",
        "FROM src.Sale s WHERE Id IN (SELECT p.Id FROM src.Person p) AND",
    ] {
        trials.objects(
            &[&since("Seq", &format!("MERGE mart.W SELECT s.Id #Id, Seq {rest} Seq > @hi"))],
            "warning|`src.Person`",
        );
    }
    assert_eq!(trials.diagnostics(&[&load("LEFT JOIN src.Person p ON p.Id = s.Id AND p.Tier = 1")]), [""; 0]);
    trials.start(&[&load("JOIN src.Person p USING Id CHECK SNOWFLAKE")]).await;
    trials.db.execute(ADD_NEXT_DAY).await;
    assert!(matches!(trials.try_run().await, Err(Error::Snowflake { .. })));
    trials.after(&["INSERT INTO src.Person VALUES (3, 'Bern', 1)"]).await;
    trials.expect("SELECT Id FROM mart.W ORDER BY Id", &["1", "2", "3"]).await;
}
