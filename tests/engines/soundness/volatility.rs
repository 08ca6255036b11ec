//! Unchanged sources change nothing.

use super::Trials;
use crate::harness::Database;

cases![
    the_time_of_the_run_is_no_change,
    a_key_may_not_be_random,
    a_sum_of_floats_wants_a_decimal,
    a_list_has_the_same_order_on_every_run,
    a_kept_surrogate_must_keep_its_row,
    a_position_is_no_surrogate,
];

async fn the_time_of_the_run_is_no_change(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = |verb, value| {
        format!("DECLARE @now datetime2 = sysdatetime() MERGE {verb} mart.W(Sid) SELECT #Id, {value} FROM src.Person")
    };
    for value in
        ["sysutcdatetime() Loaded", "dateadd(hour, 1, @now) Loaded", "concat(City, getdate()) Note", "newid() Tag"]
    {
        trials.objects(&[&load("HISTORY", value.to_owned())], "error|new version|`UNTRACKED`");
        trials.objects(&[&load("UPSERT", value.to_owned())], "warning|`UNTRACKED`");
        trials.start(&[&load("HISTORY", format!("{value} UNTRACKED"))]).await;
        trials.after(&[]).await;
    }
    for value in ["datediff(year, '2000-01-01', getdate()) Age", "iif(@now > '2000-01-01', 1, 0) IsDue"] {
        trials.start(&[&load("HISTORY", value.to_owned())]).await;
        trials.after(&[]).await;
    }
}

async fn a_key_may_not_be_random(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for load in [
        "MERGE HISTORY mart.W(Sid) SELECT newid() #Uid, City FROM src.Person",
        "MERGE INCREMENTAL mart.W SELECT #Uid FROM (SELECT cast(newid() AS varchar(36)) Uid FROM src.Person) p",
        "MERGE mart.W SELECT #Id, sysdatetime() #Loaded FROM src.Person",
    ] {
        trials.objects(&[load], "error|the key|ALLOW VOLATILE");
    }
    trials.start(&["MERGE HISTORY mart.W(Sid) SELECT #Id, newid() Uid UNTRACKED, City FROM src.Person"]).await;
    trials.after(&[]).await;
}

async fn a_sum_of_floats_wants_a_decimal(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let load = |total| format!("MERGE HISTORY mart.W(Sid) SELECT Id % 5 #Part, {total} Total FROM src.Event");
    for total in ["sum(Weight)", "100 * avg(Weight)"] {
        trials.objects(&[&load(total)], "warning|`decimal`");
    }
    for total in ["sum(cast(Weight AS decimal(18, 6)))", "max(Weight)"] {
        trials.start(&[&load(total)]).await;
        trials.after(&[]).await;
    }
}

async fn a_list_has_the_same_order_on_every_run(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    for order in ["", "WITHIN GROUP (ORDER BY Tier)"] {
        let lists = format!("string_agg(City, ',') {order} Cities, string_agg(Id, ',') {order} Ids");
        trials.start(&[&format!("MERGE HISTORY mart.W(Sid) SELECT #Tier, {lists} FROM src.Person")]).await;
        for rows in ["(1, 'oslo', 3), (2, 'Oslo', 3), (3, 'Bern', 3)", "(3, 'Bern', 3), (2, 'Oslo', 3), (1, 'oslo', 3)"]
        {
            trials.db.fill("src.Person", rows).await;
            trials.after(&[]).await;
            trials.expect("SELECT Cities, Ids FROM mart.W WHERE Tier = 3", &["Bern,Oslo,oslo|3,2,1"]).await;
        }
    }
}

async fn a_kept_surrogate_must_keep_its_row(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let dimension = |verb| format!("{verb} mart.Dim(DimSid) SELECT #Id, City FROM src.Person");
    let fact = |verb| {
        format!(
            "{verb} mart.Fact SELECT s.Id #Id, isnull(d.DimSid, -1) Person FROM src.Sale s LEFT JOIN mart.Dim d USING Id"
        )
    };
    trials
        .objects(&[&dimension("TRUNCATE AND INSERT"), &fact("MERGE INCREMENTAL")], "error|`a` gives out|`MERGE CLONE`");
    trials.objects(&[&dimension("DELETE AND INSERT"), &fact("MERGE")], "warning|`a` gives out");
    for verbs in [["MERGE CLONE", "MERGE INCREMENTAL"], ["TRUNCATE AND INSERT", "MERGE CLONE"]] {
        trials.start(&[&dimension(verbs[0]), &fact(verbs[1])]).await;
        trials.run().await;
        trials.expect("SELECT count(*) FROM mart.Fact f JOIN mart.Dim d ON d.DimSid = f.Person", &["2"]).await;
    }
}

async fn a_position_is_no_surrogate(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let fact = |verb| format!("{verb} mart.Fact SELECT s.Id #Id, d.DimSid FROM src.Sale s JOIN mart.Dim d USING Id");
    for number in ["row_number() OVER (ORDER BY City)", "cast(100 + row_number() OVER (ORDER BY Id) AS int)"] {
        let dimension = format!("MERGE CLONE mart.Dim SELECT #Id, {number} DimSid, City FROM src.Person");
        trials.objects(&[&dimension, &fact("MERGE INCREMENTAL")], "warning|by position|.Dim(DimSid)`");
        assert_eq!(trials.diagnostics(&[&dimension, &fact("MERGE CLONE")]), [""; 0]);
        trials.objects(
            &[&format!("MERGE INCREMENTAL mart.W SELECT {number} #N, City FROM src.Person")],
            "warning|position",
        );
    }
    trials.start(&["MERGE CLONE mart.Dim(DimSid) SELECT #Id, City FROM src.Person", &fact("MERGE INCREMENTAL")]).await;
    trials.after(&["INSERT INTO src.Person VALUES (0, 'Bern', 1)"]).await;
    trials
        .expect("SELECT count(*) FROM mart.Fact f JOIN mart.Dim d ON d.DimSid = f.DimSid AND d.Id = f.Id", &["2"])
        .await;
}
