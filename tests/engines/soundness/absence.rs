//! Queries that give rows although their extract is empty.

use crono::Error;

use super::Trials;
use crate::harness::Database;

cases![
    rows_that_come_from_no_table_remove_nothing,
    an_empty_feed_removes_nothing,
    an_anti_join_to_an_empty_table_removes_nothing,
    a_view_gives_no_rows_of_its_own_either,
    an_empty_result_over_a_filled_table_is_loaded,
    a_test_of_one_side_in_a_merge_draws_a_warning,
];

/// Empties `src.Person` under the loads, whose last must then be refused until it says `ALLOW EMPTY`.
async fn refuses_until_allowed(trials: &mut Trials<'_>, first: &str, last: &str) {
    trials.start(&[first, last][usize::from(first.is_empty())..]).await;
    let before = trials.db.rows(&trials.placed("SELECT * FROM mart.W ORDER BY 1")).await;
    trials.db.fill("src.Person", "").await;
    let error = trials.try_run().await.expect_err(last);
    let advises = error.details().help().contains("ALLOW EMPTY") && error.to_string().contains("src.Person");
    assert!(matches!(error, Error::DeleteGuard { .. }) && advises, "{last}\n{error}");
    assert_eq!(trials.db.rows(&trials.placed("SELECT * FROM mart.W ORDER BY 1")).await, before);

    trials.edit(&[first, &format!("ALLOW EMPTY {last}")][usize::from(first.is_empty())..]);
    trials.run().await;
    assert_ne!(trials.db.rows(&trials.placed("SELECT * FROM mart.W ORDER BY 1")).await, before, "{last}");
}

async fn rows_that_come_from_no_table_remove_nothing(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for load in [
        "MERGE CLONE mart.W(Sid) SELECT #Id, City FROM src.Person UNION ALL SELECT -1, 'Unknown'",
        "MERGE HISTORY mart.W(Sid) CLOSE ABSENT SELECT -1 #Id UNION SELECT Id FROM src.Person",
        "MERGE SOFT DELETE mart.W WITH p AS (SELECT Id FROM src.Person UNION ALL SELECT Id FROM (VALUES (0), (-1)) v(Id)) SELECT #Id FROM p",
        "INSERT OVERWRITE mart.W SELECT sum(Tier) Tiers FROM src.Person",
        "MERGE mart.W SELECT 1 #Id, count(*) People FROM src.Person",
        "MERGE mart.W SELECT 1 #Id, (SELECT max(Tier) FROM src.Person) Tier",
        "DECLARE @people int = (SELECT count(*) FROM src.Person) MERGE mart.W SELECT 1 #Id, @people People",
        "MERGE CLONE mart.W SELECT v.Id #Id, City FROM (VALUES (1), (2)) v(Id) LEFT JOIN src.Person USING Id",
    ] {
        refuses_until_allowed(&mut trials, "", load).await;
    }
}

async fn an_empty_feed_removes_nothing(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let feeds = "SELECT #Id FROM src.Person UNION ALL SELECT Id + 10 FROM src.Crm";
    for load in [
        &format!("MERGE CLONE mart.W {feeds}"),
        &format!("TRUNCATE AND INSERT mart.W {feeds}"),
        "MERGE SOFT DELETE mart.W SELECT #Id FROM (SELECT Id FROM src.North UNION SELECT Id FROM src.Person) f",
        "MERGE CLONE mart.W SELECT isnull(n.Id, p.Id) #Id FROM src.North n FULL JOIN src.Person p ON p.Id = n.Id",
    ] {
        refuses_until_allowed(&mut trials, "", load).await;
    }
    // A feed that has stayed empty takes nothing from a reload.
    let reload = "TRUNCATE AND INSERT mart.W SELECT #Id FROM src.North UNION SELECT Id FROM src.Person";
    trials.start(&[reload]).await;
    trials.db.fill("src.North", "").await;
    trials.run().await;
    trials.expect("SELECT Id FROM mart.W ORDER BY Id", &["1", "2"]).await;
}

async fn an_anti_join_to_an_empty_table_removes_nothing(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let mut removals = vec![
        "DELETE mart.W SELECT #Id FROM mart.W ANTI JOIN src.Person USING Id",
        "DELETE mart.W SELECT #Id FROM mart.W EXCEPT SELECT Id FROM src.Person",
        "DELETE mart.W SELECT w.Id #Id FROM mart.W w LEFT JOIN src.Person p ON p.Id = w.Id WHERE p.Id IS NULL",
        "DELETE FROM mart.W WHERE Id NOT IN (SELECT Id FROM src.Person)",
        "DELETE w FROM mart.W w WHERE (SELECT count(*) FROM src.Person p WHERE p.Id = w.Id) = 0",
        "UPDATE w SET Tier = 0 FROM mart.W w WHERE NOT EXISTS (SELECT * FROM src.Person p WHERE p.Id = w.Id)",
    ];
    if !trials.db.is_babelfish().await {
        removals.push("MERGE mart.W t USING src.Person s ON t.Id = s.Id WHEN NOT MATCHED BY SOURCE THEN DELETE;");
    }
    for removal in removals {
        refuses_until_allowed(&mut trials, "MERGE mart.W SELECT #Id, Tier FROM src.Person", removal).await;
    }
}

async fn a_view_gives_no_rows_of_its_own_either(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for view in [
        "CREATE VIEW src.Member AS SELECT Id FROM src.Person UNION ALL SELECT -1",
        "CREATE VIEW src.Best AS SELECT max(Tier) AS Tier FROM src.Person",
    ] {
        trials.db.declare(&format!("GO\n{view}\nGO"));
        trials.db.execute(view).await;
    }
    refuses_until_allowed(&mut trials, "", "MERGE CLONE mart.W SELECT #Id FROM src.Member").await;
    refuses_until_allowed(&mut trials, "", "MERGE mart.W SELECT 1 #Id, Tier FROM src.Best").await;
    let purge = "DELETE mart.W SELECT #Id FROM mart.W ANTI JOIN src.Member USING Id";
    refuses_until_allowed(&mut trials, "MERGE mart.W SELECT #Id FROM src.Person", purge).await;
}

async fn an_empty_result_over_a_filled_table_is_loaded(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&["MERGE mart.W SELECT 1 #Id, count(*) People FROM src.Person WHERE Tier = 2"]).await;
    trials.after(&["DELETE FROM src.Person WHERE Id = 2"]).await;
    trials.expect("SELECT People FROM mart.W", &["0"]).await;

    trials.start(&["MERGE CLONE mart.W SELECT #Id, City FROM src.Person UNION ALL SELECT -1, 'Unknown'"]).await;
    trials.after(&["DELETE FROM src.Person WHERE Id = 2"]).await;
    trials.expect("SELECT Id FROM mart.W ORDER BY Id", &["-1", "1"]).await;

    let purge = "DELETE mart.W SELECT #Id FROM mart.W ANTI JOIN src.Person USING Id";
    trials.start(&["MERGE mart.W SELECT #Id FROM src.Person", purge]).await;
    trials.after(&["DELETE FROM src.Person WHERE Id = 2"]).await;
    trials.expect("SELECT Id FROM mart.W", &["1"]).await;
}

async fn a_test_of_one_side_in_a_merge_draws_a_warning(db: &mut Database) {
    let trials = Trials::new(db).await;
    let merge = |on, when| {
        format!(
            "MERGE src.North t USING src.South s ON t.Id = s.Id {on} WHEN MATCHED {when} THEN UPDATE SET Seq = s.Seq
             WHEN NOT MATCHED THEN INSERT (Id, Seq) VALUES (s.Id, s.Seq) WHEN NOT MATCHED BY SOURCE THEN DELETE;"
        )
    };
    for test in ["AND t.Seq = 1", "AND s.Seq IS NOT NULL"] {
        trials.objects(&[&merge(test, "")], "warning|`WHEN ... AND`");
        assert_eq!(trials.diagnostics(&[&merge("", test)]), [""; 0]);
    }
}
