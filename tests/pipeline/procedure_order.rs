//! The order of loads that have several statements.

use crate::{Crate, SNAPSHOT};

const TABLES: &str = "
    CREATE TABLE stg.Sale (Id int NOT NULL, Done bit);
    CREATE TABLE dwh.A (Id int NOT NULL, Flag int);
    CREATE TABLE dwh.B (Id int NOT NULL, Flag int);
    CREATE TABLE dwh.C (Id int NOT NULL, Flag int);
    CREATE TABLE etl.Log (LogId int IDENTITY PRIMARY KEY, Status varchar(9), Total int);";

const STAGE: &str = "TRUNCATE TABLE stg.Sale; INSERT stg.Sale (Id) SELECT SaleID FROM src.Sale";

/// Puts each body in a file. The files' names, `a`, `b` and so on, give the written order.
pub fn procedures(bodies: &[&str]) -> Crate {
    let package = Crate::new(&[("schema.sql", &format!("{SNAPSHOT}{TABLES}"))]);
    bodies.iter().zip('a'..).for_each(|(body, name)| package.write(&format!("loads/{name}.sql"), body));
    package
}

fn copy(from: &str, to: &str) -> String {
    format!("INSERT {to} (Id) SELECT Id FROM {from};")
}

fn fill(table: &str) -> String {
    format!("INSERT {table} (Id) SELECT SaleID FROM src.Sale;")
}

pub fn logged(work: &str) -> String {
    format!(
        "DECLARE @id int
         INSERT etl.Log (Status) VALUES ('running');
         SELECT @id = MAX(LogId) FROM etl.Log
         BEGIN TRY
             {work}
             UPDATE etl.Log SET Status = 'ok' WHERE LogId = @id
         END TRY
         BEGIN CATCH
             UPDATE etl.Log SET Status = 'failed' WHERE LogId = @id
         END CATCH"
    )
}

/// Returns the loads in their order, each with those that it directly follows.
#[track_caller]
fn links(bodies: &[&str]) -> String {
    let loads = procedures(bodies).pipeline().loads;
    let names = |after: &[usize]| after.iter().map(|&at| format!("<{}", loads[at].load.name)).collect::<String>();
    loads.iter().map(|load| load.load.name.clone() + &names(&load.after)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_reader_of_staging_follows_its_filler_in_either_order() {
    let read = copy("stg.Sale", "dwh.A");
    for reader in [
        read.clone(),
        format!("SELECT Id INTO #s FROM stg.Sale; {}", copy("#s", "dwh.A")),
        format!("IF EXISTS (SELECT * FROM stg.Sale) {}", fill("dwh.A")),
        format!("DECLARE @n int; SELECT @n = count(*) FROM stg.Sale; {} PRINT @n", fill("dwh.A")),
        format!("{read} TRUNCATE TABLE stg.Sale"),
        format!("{read} UPDATE stg.Sale SET Done = 1 WHERE Done IS NULL"),
        format!("SELECT Id INTO #s FROM stg.Sale; DELETE stg.Sale; {}", copy("#s", "dwh.A")),
        "DELETE stg.Sale OUTPUT deleted.Id INTO dwh.A (Id)".to_owned(),
    ] {
        assert_eq!(links(&[STAGE, &reader]), "a b<a", "{reader}");
        assert_eq!(links(&[&reader, STAGE]), "b a<b", "{reader}");
        assert_eq!(links(&[&logged(&reader), &logged(STAGE)]), "b a<b", "{reader}");
    }
}

#[test]
fn each_table_of_a_procedure_has_its_readers_wait() {
    let readers = ["MERGE dwh.X SELECT #Id FROM dwh.A", "MERGE dwh.Y SELECT #Id FROM dwh.B"];
    for writer in [
        fill("dwh.A") + &fill("dwh.B"),
        "INSERT dwh.A (Id) OUTPUT inserted.Id INTO dwh.B (Id) SELECT SaleID FROM src.Sale".to_owned(),
        fill("dwh.A") + "INSERT dwh.B (Id) VALUES (1)",
        fill("dwh.A") + "INSERT dwh.B (Id) SELECT count(*) FROM src.Sale",
    ] {
        assert_eq!(links(&[readers[0], readers[1], &writer]), "c a<c b<c", "{writer}");
    }
}

#[test]
fn procedures_that_only_share_a_log_are_not_chained() {
    let grouped = format!(
        "BEGIN TRY {} INSERT etl.Log (Total) SELECT count(*) FROM dwh.C GROUP BY Flag END TRY
         BEGIN CATCH INSERT etl.Log (Status) VALUES ('failed') END CATCH",
        fill("dwh.C")
    );
    let stamped = logged("INSERT dwh.A (Id, Flag) SELECT SaleID, (SELECT max(LogId) FROM etl.Log) FROM src.Sale;");
    let updating = logged("UPDATE dwh.B SET Flag = 1 WHERE Id > 0;");
    assert_eq!(links(&[&stamped, &updating, &grouped, &logged(STAGE)]), "a b c d");
    let summary = "MERGE dwh.Runs SELECT #LogId FROM etl.Log";
    assert_eq!(links(&[summary, &stamped, &updating]), "b c a<b<c");
}

#[test]
fn a_procedure_that_adds_to_a_table_that_it_reads_follows_the_other_filler() {
    for addition in ["INSERT dwh.A (Id) VALUES (-1);".to_owned(), fill("dwh.A")] {
        let fact = logged(&(addition + &copy("dwh.A", "dwh.B")));
        assert_eq!(links(&[&fact, &logged(&fill("dwh.A"))]), "b a<b");
    }
}

#[test]
fn a_procedure_that_changes_a_noted_row_and_reads_it_follows_its_writer() {
    let reader = copy("dwh.A", "dwh.B") + "UPDATE dwh.A SET Flag = 1 WHERE Id = 1";
    assert_eq!(links(&[&reader, &(fill("dwh.C") + "INSERT dwh.A (Id) VALUES (1)")]), "b a<b");
}

#[test]
fn procedures_that_refill_one_table_keep_their_written_order() {
    let through = |table| format!("{STAGE}; {}", copy("stg.Sale", table));
    assert_eq!(links(&[&through("dwh.A"), &through("dwh.B")]), "a b<a");
    assert_eq!(links(&[STAGE, "INSERT ALL stg.Sale NO_AUDIT SELECT CustomerID Id FROM src.Customer"]), "a b<a");
}

#[test]
fn a_dispute_between_procedures_needs_after() {
    let (reader, remover) = (logged(&copy("dwh.A", "dwh.B")), logged("DELETE dwh.A WHERE Id < 0;"));
    procedures(&[&reader, &remover]).assert_error(&["`b` removes rows of `dwh.A`, which `a`", "`AFTER a`"]);
    assert_eq!(links(&[&reader, &format!("AFTER a {remover}")]), "a b<a");
    assert_eq!(links(&[&format!("AFTER b {reader}"), &remover]), "b a<b");

    let reseeding = copy("dwh.A", "dwh.C") + "DELETE dwh.A; INSERT dwh.A (Id) VALUES (-1)";
    procedures(&[&reader, &reseeding]).assert_error(&["`b` empties `dwh.A`, which `a`", "`AFTER a`"]);
    assert_eq!(links(&[&reader, &format!("AFTER a {reseeding}")]), "a b<a");

    let updater = logged("UPDATE dwh.A SET Flag = 1 WHERE Id > 0;");
    procedures(&[&updater, &logged(&fill("dwh.A"))]).assert_error(&["`a` changes rows of `dwh.A`, which `b`"]);
}

#[test]
fn procedures_that_need_each_others_tables_are_refused() {
    let marking = |from, to| logged(&format!("{} UPDATE {from} SET Flag = 1;", copy(from, to)));
    for [first, second] in [
        [logged(&copy("dwh.A", "dwh.B")), logged(&copy("dwh.B", "dwh.A"))],
        [marking("dwh.A", "dwh.B"), marking("dwh.B", "dwh.A")],
    ] {
        procedures(&[&first, &second]).assert_error(&["need each other's tables", "before it is filled"]);
        assert_eq!(links(&[&first, &format!("AFTER a {second}")]), "a b<a");
    }
}
