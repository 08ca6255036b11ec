//! Loads that share a target.

use super::Trials;
use crate::harness::Database;

cases![
    a_new_version_carries_the_other_loads_columns,
    a_closed_key_stays_closed_until_its_closer_opens_it,
    a_marked_row_stays_marked_until_its_marker_restores_it,
    a_load_that_stops_marking_still_restores,
    loads_that_would_remove_each_others_work_do_not_compile,
    partitions_keep_loads_apart,
    two_feeds_of_one_history_need_keys_of_their_own,
    a_reload_and_the_loads_that_follow_it_fill_one_table,
];

const CITIES: &str = "MERGE HISTORY mart.Client(Sid) SELECT #Id, City FROM src.Person";
const PHONES: &str = "MERGE HISTORY mart.Client(Sid) SELECT #Id, Phone FROM src.Crm";
const CURRENT: &str = "SELECT Id, City, Phone FROM mart.Client WHERE FechaFinVigencia > '9000-01-01' ORDER BY Id";
const DELETE_SECOND: &str = "DELETE FROM src.Person WHERE Id = 2";
const RETURN_SECOND: &str = "INSERT INTO src.Person VALUES (2, 'Bern', 2)";

async fn a_new_version_carries_the_other_loads_columns(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&[CITIES, PHONES]).await;
    trials.after(&["UPDATE src.Person SET City = 'Nice' WHERE Id = 1"]).await;
    trials.after(&["UPDATE src.Crm SET Phone = '111' WHERE Id = 1"]).await;
    let versions = "SELECT City, Phone FROM mart.Client WHERE Id = 1 ORDER BY FechaInicioVigencia";
    trials.expect(versions, &["Lyon|555", "Nice|555", "Nice|111"]).await;

    // On a day that is replayed, both loads change a key at the same `as_of`.
    trials.db.day(1);
    trials.start(&[CITIES, PHONES]).await;
    trials.db.day(2);
    trials.after(&["UPDATE src.Person SET City = 'Nice'", "UPDATE src.Crm SET Phone = '111'"]).await;
    trials.expect(CURRENT, &["1|Nice|111", "2|Nice|111"]).await;
}

async fn a_closed_key_stays_closed_until_its_closer_opens_it(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&[&CITIES.replace("SELECT", "CLOSE ABSENT SELECT"), PHONES]).await;
    trials.after(&[DELETE_SECOND, "INSERT INTO src.Crm VALUES (3, '999')"]).await;
    trials.expect(CURRENT, &["1|Lyon|555"]).await;
    trials.after(&[RETURN_SECOND, "INSERT INTO src.Person VALUES (3, 'Rome', 1)"]).await;
    trials.expect(CURRENT, &["1|Lyon|555", "2|Bern|777", "3|Rome|999"]).await;
}

async fn a_marked_row_stays_marked_until_its_marker_restores_it(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let marker = "MERGE SOFT DELETE mart.Member SELECT #Id, City FROM src.Person";
    let phones = |verb| format!("MERGE {verb} mart.Member SELECT #Id, Phone FROM src.Crm");
    let live = "SELECT Id, City, Phone FROM mart.Member WHERE FechaBaja IS NULL ORDER BY Id";
    for loads in [[marker, &phones("UPSERT")], [marker, &phones("UPDATE")], [&phones("UPSERT"), marker]] {
        trials.start(&loads).await;
        trials.after(&[DELETE_SECOND, "INSERT INTO src.Crm VALUES (3, '999')"]).await;
        trials.after(&["UPDATE src.Crm SET Phone = '111' WHERE Id = 2"]).await;
        trials.expect(live, &["1|Lyon|555"]).await;
        trials.after(&[RETURN_SECOND]).await;
        trials.expect(live, &["1|Lyon|555", "2|Bern|111"]).await;
    }
}

async fn a_load_that_stops_marking_still_restores(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials.start(&["MERGE SOFT DELETE mart.Member SELECT #Id, City FROM src.Person"]).await;
    trials.after(&[DELETE_SECOND]).await;
    trials.edit(&["MERGE mart.Member SELECT #Id, City FROM src.Person"]);
    trials.after(&[RETURN_SECOND]).await;
    trials.expect("SELECT Id FROM mart.Member WHERE FechaBaja IS NULL ORDER BY Id", &["1", "2"]).await;
}

async fn loads_that_would_remove_each_others_work_do_not_compile(db: &mut Database) {
    let trials = Trials::new(db).await;
    let feed = |verb, name| format!("{verb} mart.W SELECT #Id, Seq FROM src.{name}");
    for verbs in [
        ["MERGE CLONE"; 2],
        ["TRUNCATE AND INSERT"; 2],
        ["MERGE", "TRUNCATE AND INSERT"],
        ["MERGE SOFT DELETE", "MERGE"],
    ] {
        trials.objects(&[&feed(verbs[0], "North"), &feed(verbs[1], "South")], "error|`a`|`b`|`PARTITION`|ALLOW SHARED");
    }
    let people = |verb| format!("{verb} mart.W(Sid) SELECT #Id, City FROM src.Person");
    for (verb, second, parts) in [
        (
            "MERGE CLONE",
            "INSERT IF NEW mart.W(Sid) SELECT -1 #Id, 'Unknown' City",
            "`a` would delete the rows that `b`",
        ),
        ("MERGE CLONE", "INSERT INTO mart.W (Id, City) VALUES (-1, 'Unknown')", "`a` would delete the rows that `b`"),
        ("MERGE CLONE", "MERGE mart.W SELECT #Id, Phone FROM src.Crm", "`MERGE UPDATE`"),
        ("MERGE SOFT DELETE", "MERGE CLONE mart.W(Sid) SELECT #Id, Tier FROM src.Person", "delete the marked rows"),
        ("MERGE", "DELETE AND INSERT mart.W(Sid) SELECT #Id, Phone FROM src.Crm", "without the `City`|write `MERGE`"),
        (
            "MERGE",
            "MERGE CLONE mart.W PARTITION (Id > 1) SELECT #Id, Phone FROM src.Crm WHERE Id > 1",
            "`b` would delete",
        ),
    ] {
        trials.objects(&[&people(verb), second], &format!("error|{parts}"));
    }
}

async fn partitions_keep_loads_apart(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let zone = |mark, name| {
        format!("MERGE CLONE mart.W PARTITION (Zone = '{name}') SELECT #Id, '{name}' {mark}Zone, Seq FROM src.{name}")
    };
    trials.objects(&[&zone("", "North"), &zone("", "South")], "warning|mark `Zone` with `#`");
    trials.start(&[&zone("#", "North"), &zone("#", "South")]).await;
    trials.after(&["INSERT INTO src.South VALUES (1, 7)"]).await;
    trials
        .expect("SELECT Id, Zone, Seq FROM mart.W ORDER BY Id, Zone", &["1|North|100", "1|South|7", "2|South|7"])
        .await;

    trials
        .start(&[
            "MERGE CLONE mart.W(Sid) PARTITION (Id > 0) SELECT #Id, City FROM src.Person",
            "INSERT IF NEW mart.W(Sid) SELECT -1 #Id, 'Unknown' City",
            "MERGE UPDATE mart.W SELECT #Id, Phone FROM src.Crm",
        ])
        .await;
    trials.after(&[DELETE_SECOND]).await;
    trials.expect("SELECT Sid, Id, Phone FROM mart.W ORDER BY Sid", &["1|1|555", "3|-1|NULL"]).await;

    let half = |rest| {
        format!("MERGE CLONE mart.W PARTITION (Id % 2 = {rest}) SELECT #Id, Qty FROM src.Sale WHERE Id % 2 = {rest}")
    };
    trials.start(&[&half(0), &half(1)]).await;
    trials.after(&[super::ADD_NEXT_DAY]).await;
    trials.expect("SELECT Id FROM mart.W ORDER BY Id", &["1", "2", "3"]).await;
}

async fn two_feeds_of_one_history_need_keys_of_their_own(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    let feed = |name, more: &str| format!("MERGE HISTORY mart.W(Sid) SELECT #Id, {more} Seq FROM src.{name}");
    trials.objects(&[&feed("North", ""), &feed("South", "")], "warning|new versions|names the feed");
    trials.start(&[&feed("North", "'n' #Feed,"), &feed("South", "'s' #Feed,")]).await;
    trials.after(&["INSERT INTO src.South VALUES (1, 7)"]).await;
    trials.expect("SELECT Feed, Seq FROM mart.W WHERE Id = 1 ORDER BY Feed", &["n|100", "s|7"]).await;
}

async fn a_reload_and_the_loads_that_follow_it_fill_one_table(db: &mut Database) {
    let mut trials = Trials::new(db).await;
    trials
        .start(&[
            "INSERT OVERWRITE mart.W SELECT Id, Seq FROM src.North",
            "INSERT ALL mart.W SELECT Id, Seq FROM src.South",
        ])
        .await;
    trials.run().await;
    trials.expect("SELECT Id FROM mart.W ORDER BY Id", &["1", "2"]).await;
}
