//! Mistakes that show only through a view, a staging table or a later load.

use crono_core::pipeline::compile;

use super::{Crate, printed};

const SCHEMA: &str = "
    CREATE TABLE src.Sale (Id int NOT NULL, Shop int NOT NULL, Qty int, Seq int NOT NULL, Op char(1));
    CREATE TABLE src.Other (Id int NOT NULL, Shop int NOT NULL, Qty int, Seq int NOT NULL);
    CREATE TABLE src.Mark (Seq int);
    CREATE TABLE mart.Total (Shop int NOT NULL PRIMARY KEY, Qty int, Seq int);
    GO
    CREATE VIEW src.Stamped AS SELECT Id, getdate() AS Loaded FROM src.Sale
    GO
    CREATE VIEW src.Both AS SELECT Id, Seq FROM src.Sale UNION ALL SELECT -Id, Seq FROM src.Other
    GO
    CREATE VIEW mart.Latest (Hi) AS SELECT max(Seq) FROM mart.Total
    GO";

/// The loads are named `a`, `b` and `c`. `expected` is part of their one error or warning, or empty for none.
#[track_caller]
fn check(loads: &[&str], expected: &str) {
    let folder = Crate::new(&[("schema.sql", SCHEMA)]);
    ["a", "b", "c"].iter().zip(loads).for_each(|(name, text)| folder.write(&format!("loads/{name}.sql"), text));
    let compilation = compile(folder.root());
    let found =
        [compilation.pipeline().err().map(printed).unwrap_or_default(), printed(&compilation.warnings)].concat();
    match &found[..] {
        [] => assert_eq!(expected, "", "{loads:#?}"),
        [only] => assert!(!expected.is_empty() && only.contains(expected), "{loads:#?}\n{only}"),
        _ => panic!("{loads:#?}\n{}", found.join("\n")),
    }
}

const TOTALS: &str = "MERGE mart.Total SELECT #Shop, sum(s.Qty) Qty, max(s.Seq) Seq";
const HIDES: &str = "the watermark hides some of them";

#[test]
fn a_view_hides_no_mistake() {
    check(&["MERGE HISTORY mart.H SELECT #Id, Loaded FROM src.Stamped"], "each run starts a new version");
    check(&["MERGE HISTORY mart.H SELECT #Id, Loaded UNTRACKED FROM src.Stamped"], "");
    check(&["MERGE mart.W SELECT #Id, Seq FROM src.Both WHERE Seq > (SELECT max(Seq) FROM mart.W)"], "several feeds");
    check(&[&format!("{TOTALS} FROM src.Sale s WHERE s.Seq > (SELECT Hi FROM mart.Latest)")], HIDES);
}

#[test]
fn a_staging_table_passes_on_what_is_wrong_with_its_values() {
    let stage = |value| format!("INSERT OVERWRITE mart.Stage SELECT Id, {value} Tag FROM src.Sale");
    check(&[&stage("getdate()"), "MERGE HISTORY mart.H SELECT #Id, Tag FROM mart.Stage"], "new version");
    check(&[&stage("Qty"), "MERGE HISTORY mart.H SELECT #Id, FechaAlta Staged FROM mart.Stage"], "new version");
    check(&[&stage("newid()"), "MERGE INCREMENTAL mart.H SELECT #Tag FROM mart.Stage"], "the key `Tag` is random");
    check(&[&stage("Qty"), "MERGE HISTORY mart.H SELECT #Id, Tag FROM mart.Stage"], "");

    let rest = [
        "INSERT OVERWRITE mart.Stage SELECT s.Id, d.Sid FROM src.Sale s JOIN mart.Dim d USING Id",
        "MERGE INCREMENTAL mart.Fact SELECT #Id, Sid FROM mart.Stage",
    ];
    for (verb, expected) in [("TRUNCATE AND INSERT", "`a` gives out `mart.Dim.Sid` anew"), ("MERGE CLONE", "")] {
        check(&[&format!("{verb} mart.Dim(Sid) SELECT #Id FROM src.Other"), rest[0], rest[1]], expected);
    }
}

#[test]
fn a_staging_table_of_changes_is_no_whole_source() {
    let stage = "INSERT OVERWRITE mart.Stage ALLOW EMPTY SELECT Shop, Qty, Seq FROM src.Sale
        WHERE Seq > (SELECT max(t.Seq) FROM mart.Total t)";
    check(&[stage, &format!("AFTER a {TOTALS} FROM mart.Stage s")], HIDES);
    check(
        &[stage, "AFTER a MERGE CLONE mart.Total SELECT #Shop, Qty, Seq FROM mart.Stage"],
        "holds only the rows past",
    );
    check(&[stage, "AFTER a MERGE mart.Total SELECT #Shop, Qty, Seq FROM mart.Stage"], "");
}

#[test]
fn a_mark_in_a_control_table_is_a_watermark() {
    let filter = "FROM src.Sale s WHERE s.Seq > (SELECT m.Seq FROM src.Mark m)";
    let moves = "AFTER a UPDATE src.Mark SET Seq = (SELECT max(Seq) FROM src.Sale)";
    check(&[&format!("{TOTALS} {filter}"), moves], HIDES);
    check(&[&format!("MERGE CLONE mart.W SELECT #Id {filter}"), moves], "every row below it for absent");
    let sound = format!("MERGE mart.W SELECT #Id {filter}");
    check(&[&sound, moves], "");
    for early in [
        "MERGE src.Mark NO_AUDIT SELECT TOP 1 #Seq FROM src.Sale ORDER BY Seq DESC",
        "DECLARE @until int INSERT INTO src.Mark (Seq) VALUES (@until)",
    ] {
        check(&[&sound, early], "`AFTER a`");
    }
}

#[test]
fn no_other_writer_moves_a_watermark() {
    let since = "DECLARE @hi int = (SELECT max(Seq) FROM mart.W)";
    let load = format!("{since} MERGE mart.W SELECT #Id, Seq FROM src.Sale WHERE Seq > @hi AND Op <> 'D'");
    check(
        &[&load, &format!("{since} DELETE mart.W SELECT #Id FROM src.Sale WHERE Op = 'D' AND Seq > @hi")],
        "also fills",
    );
    check(&[&load, "UPDATE mart.W SET Seq = Seq + 1"], "also fills");
    check(&[&load, "INSERT IF NEW mart.W SELECT -1 #Id, 999999 Seq"], "also fills");
    check(&[&load, "INSERT IF NEW mart.W SELECT -1 #Id, 0 Seq"], "");
}

#[test]
fn a_watermark_covers_the_rows_of_its_own_load() {
    let pinned = |pin, load| format!("DECLARE @hi int = (SELECT max(Seq) FROM mart.W WHERE {pin}) {load} Seq > @hi");
    check(&[&pinned("Feed = 's'", "MERGE mart.W SELECT #Id, 'n' Feed, Seq FROM src.Sale WHERE")], "other rows");
    check(&[&pinned("Op = 'I'", "MERGE INCREMENTAL mart.W SELECT Op, Seq FROM src.Sale WHERE")], "take those again");
    check(&[&pinned("Op = 'I'", "MERGE INCREMENTAL mart.W SELECT Op, Seq FROM src.Sale WHERE Op = 'I' AND")], "");
    for (pin, expected) in [("1 = 1", "moves the watermark past the rows of another"), ("Shop = @shop", "")] {
        let load = pinned(pin, "MERGE mart.W SELECT #Id, Shop, Seq FROM src.Sale WHERE Shop = @shop AND");
        check(&[&format!("DECLARE @shop int {load}")], expected);
    }
}

#[test]
fn a_partition_must_have_each_changing_condition_of_its_query() {
    let load = |partition, filter| {
        format!(
            "DECLARE @from int, @shop int
             MERGE CLONE mart.W PARTITION ({partition}) SELECT #Id, Shop, Seq FROM src.Sale WHERE {filter}"
        )
    };
    check(&[&load("Seq >= @from", "Seq >= @from AND Shop = @shop")], "a parameter picks the rows");
    check(&[&load("Seq >= @from AND Shop = @shop", "Seq > @from AND Shop = @shop")], "a parameter picks the rows");
    check(&[&load("Seq >= @from AND Shop = @shop", "@shop = Shop AND @from <= Seq")], "");
}

#[test]
fn two_loads_may_not_give_a_version_the_same_column() {
    let history = "MERGE HISTORY mart.H SELECT #Id, Qty FROM src.Sale";
    check(&[history, "MERGE HISTORY mart.H SELECT #Id, Seq Qty FROM src.Sale"], "both set `Qty`");
    check(&[history, "UPDATE mart.H SET Qty = abs(Qty)"], "both set `Qty`");
    check(&[history, "MERGE HISTORY mart.H SELECT #Id, Qty FROM src.Other"], "both have a key");
}

#[test]
fn a_watermark_moves_only_when_the_staged_changes_have_been_taken() {
    let stage = "DECLARE @last int = (SELECT Seq FROM src.Mark); TRUNCATE TABLE mart.Total; \
                 INSERT mart.Total SELECT Id, Qty, Seq FROM src.Sale WHERE Seq > @last;";
    let take = "MERGE mart.T SELECT #Shop, Qty FROM mart.Total;";
    let advance = "UPDATE src.Mark SET Seq = isnull((SELECT max(Seq) FROM mart.Total), Seq);";
    check(&[&format!("{stage} {advance}"), take], "lost if that load fails");
    check(&[&format!("{stage} {take} {advance}")], "");
    check(&[stage, &format!("AFTER a {take} {advance}")], "");
}
