//! The rules against wrong tables follow values through a body's variables and temporary tables.

use crate::{assert_quiet, assert_refused, assert_warnings, compile};

/// Each of these leaves the watermark of `d.T` in `@last`.
const KEEPINGS: [&str; 5] = [
    "SET @last = (SELECT max(Seen) FROM d.T);",
    "SELECT @last = max(Seen) FROM d.T;",
    "SELECT @last = max(Seen) FROM d.T; IF @last IS NULL SET @last = '1900-01-01';",
    "IF EXISTS (SELECT 1 FROM d.T) SELECT @last = max(Seen) FROM d.T ELSE SET @last = '1900-01-01';",
    "SELECT max(Seen) Seen INTO #mark FROM d.T; SELECT @last = Seen FROM #mark;",
];
const LAST: &str = "DECLARE @last datetime2; SELECT @last = isnull(max(Seen), '1900-01-01') FROM d.T;";

const CLONE: &str = "MERGE CLONE d.T SELECT #Id, Seen FROM";
const UPSERT: &str = "MERGE UPSERT d.T SELECT #Id, Seen FROM";
const SUM: &str = "MERGE UPSERT d.T SELECT #Day, sum(Amount) Total, max(Seen) Seen FROM";
const APPEND: &str = "MERGE INCREMENTAL d.T SELECT Id, Seen FROM";

const ABSENT: &str = "for absent";
const PARTIAL: &str = "is computed from several rows, and the watermark hides some of them";
const REPEATED: &str = "so it would append them again";

#[test]
fn a_watermark_is_known_however_it_is_kept() {
    for keeping in KEEPINGS {
        for shape in ["{load} {rows}", "SELECT * INTO #new FROM {rows}; {load} #new"] {
            let body = |load: &str, operator: &str| {
                let rows = format!("s.Sale WHERE Seen {operator} @last");
                format!("DECLARE @last datetime2; {keeping} {}", shape.replace("{load}", load).replace("{rows}", &rows))
            };
            assert_refused(&[&body(CLONE, ">")], ABSENT);
            assert_refused(&[&body(SUM, ">")], PARTIAL);
            assert_refused(&[&body(APPEND, ">=")], REPEATED);
            assert_quiet(&[&body(UPSERT, ">")]);
            assert_quiet(&[&body(APPEND, ">")]);
        }
    }
}

#[test]
fn a_variable_that_is_given_another_value_holds_no_watermark() {
    let load = format!("{CLONE} s.Sale WHERE Seen > @last");
    assert_quiet(&[&format!("{LAST} SET @last = '2020-01-01'; {load}")]);
    assert_refused(&[&format!("{LAST} IF day(getdate()) = 1 SET @last = '2020-01-01'; {load}")], ABSENT);
    let steps = "SET @last = dateadd(second, -1, @last);".repeat(30);
    assert_refused(&[&format!("{LAST} {steps} {load}")], ABSENT);
}

#[test]
fn a_watermark_may_be_in_a_table_that_a_later_statement_writes() {
    let body = |load: &str, end: &str| {
        format!("DECLARE @last datetime2; SELECT @last = Seen FROM d.Mark; {load} s.Sale WHERE Seen > @last; {end}")
    };
    let moving = "UPDATE d.Mark SET Seen = (SELECT max(Seen) FROM s.Sale)";
    assert_refused(&[&body(CLONE, moving)], ABSENT);
    assert_refused(&[&body(SUM, moving)], PARTIAL);
    assert_quiet(&[&body(UPSERT, moving)]);
    assert_quiet(&[&body(CLONE, "PRINT 'a fixed start'")]);
}

#[test]
fn the_changes_for_one_load_are_not_all_the_rows_for_another() {
    let staged = format!("{LAST} MERGE CLONE d.Stage SELECT #Id, Seen FROM s.Sale WHERE Seen > @last;");
    assert_quiet(&[&format!("{staged} {UPSERT} d.Stage")]);
    assert_refused(&[&format!("{staged} {CLONE} d.Stage")], ABSENT);
    let shared = format!("{LAST} SELECT * INTO #new FROM s.Sale WHERE Seen >= @last; {UPSERT} #new;");
    assert_refused(&[&format!("{shared} MERGE CLONE d.U SELECT #Id FROM #new")], ABSENT);
    assert_refused(&[&format!("{shared} MERGE UPSERT d.U SELECT #Day, sum(Amount) Total FROM #new")], PARTIAL);
    assert_quiet(&[&format!("{shared} MERGE UPSERT d.U SELECT #Id FROM #new")]);
    let strict = "SELECT * INTO #new FROM s.Sale WHERE «Seen > @last»; PRINT (SELECT count(*) FROM #new);";
    assert_warnings(&[(&format!("{LAST} {strict} {UPSERT} #new"), "a later row that ties with the watermark")]);
}

#[test]
fn every_statement_that_fills_or_thins_a_temporary_table_counts() {
    let thinned = |operator: &str, load: &str| {
        format!("{LAST} SELECT * INTO #new FROM s.Sale; DELETE #new WHERE Seen {operator} @last; {load} #new")
    };
    assert_refused(&[&thinned("<", CLONE)], ABSENT);
    assert_refused(&[&thinned("<=", SUM)], PARTIAL);
    assert_refused(&[&thinned("<", APPEND)], REPEATED);
    assert_quiet(&[&thinned("<", UPSERT)]);
    assert_quiet(&[&thinned("<=", APPEND)]);

    let merged = "CREATE TABLE #new (Id int, Seen datetime2); MERGE #new n USING (SELECT * FROM s.Sale \
        WHERE Seen >= @last) s ON n.Id = s.Id WHEN NOT MATCHED THEN INSERT VALUES (s.Id, s.Seen);";
    assert_refused(&[&format!("{LAST} {merged} {CLONE} #new")], ABSENT);
    assert_quiet(&[&format!("{LAST} {merged} {UPSERT} #new")]);

    let refilled = |emptying: &str| {
        let filling = "SELECT * INTO #new FROM s.Sale WHERE Seen > @last;";
        format!("{LAST} {filling} {emptying}; INSERT #new SELECT * FROM s.Sale WHERE Id < 5; {CLONE} #new")
    };
    assert_refused(&[&refilled("IF day(getdate()) = 1 TRUNCATE TABLE #new")], ABSENT);
    assert_quiet(&[&refilled("TRUNCATE TABLE #new")]);
}

#[test]
fn an_update_of_a_temporary_table_passes_on_its_values() {
    let body = |value: &str| {
        format!(
            "SELECT Id, Seen INTO #t FROM s.Sale; UPDATE #t SET Seen = {value}; MERGE HISTORY d.T SELECT #Id, Seen FROM #t"
        )
    };
    assert_refused(&[&body("sysdatetime() WHERE Id > 5")], "holds the time of the run");
    assert_quiet(&[&body("dateadd(hour, 1, Seen)")]);
}

#[test]
fn rows_from_no_table_do_not_hide_an_empty_source() {
    let is_guarded = |filling: &str| {
        let text =
            format!("CREATE TABLE #t (Id int, Amount int); {filling}; MERGE CLONE d.T SELECT #Id, Amount FROM #t");
        format!("{:?}", compile(&[&text]).load.unwrap().programs).contains("crono_witness")
    };
    let (copy, member) = ("INSERT #t SELECT Id, Amount FROM s.Sale", "INSERT #t VALUES (-1, 0)");
    let merge = "MERGE #t t USING s.Sale s ON s.Id = t.Id WHEN NOT MATCHED THEN INSERT VALUES (s.Id, s.Amount)";
    assert!(is_guarded(&format!("{copy}; {member}")));
    assert!(is_guarded(&format!("{member}; {merge}")));
    assert!(is_guarded("INSERT #t SELECT 1, sum(Amount) FROM s.Sale"));
    assert!(!is_guarded(copy));
    assert!(!is_guarded(&format!("ALLOW EMPTY {copy}; {member}")));
}

#[test]
fn two_loads_of_a_body_must_keep_each_others_rows() {
    let [sales, refunds] = ["Sale", "Refund"].map(|table| format!("MERGE CLONE d.T SELECT #Id FROM s.{table}"));
    let lost = "would delete the rows";
    assert_refused(&[&format!("{sales}; {refunds}")], lost);
    assert_refused(&[&format!("IF day(getdate()) = 1 {sales} ELSE PRINT 1; {refunds}")], lost);
    assert_quiet(&[&format!("IF day(getdate()) = 1 {sales} ELSE {refunds}")]);
    assert_quiet(&["MERGE CLONE d.T PARTITION (Kind = 1) SELECT #Id, 1 #Kind FROM s.Sale; \
        MERGE CLONE d.T PARTITION (Kind = 2) SELECT #Id, 2 #Kind FROM s.Refund"]);
}

#[test]
fn two_procedures_must_not_each_reload_one_table() {
    let [sales, refunds] = ["Sale", "Refund"].map(|table| format!("INSERT d.Plain SELECT Id, Amount FROM s.{table};"));
    let reload = |filling: &str, end: &str| format!("TRUNCATE TABLE d.Plain; {filling} {end}");
    for end in ["", "UPDATE d.Plain SET Amount = 0 WHERE Amount < 0", "INSERT d.Dim SELECT count(*) FROM d.Plain"] {
        assert_refused(&[&reload(&sales, end), &reload(&refunds, end)], "would delete the rows");
    }
    assert_quiet(&[&reload(&sales, ""), &reload(&refunds, "ALLOW SHARED")]);
    assert_quiet(&[&reload(&sales, &refunds)]);
    let [first, second] = ["A", "B"].map(|target| format!("MERGE CLONE d.{target} SELECT #Id FROM d.Plain"));
    assert_quiet(&[&reload(&sales, &first), &reload(&refunds, &second)]);
}

#[test]
fn a_kept_fact_needs_a_dimension_that_keeps_its_surrogates() {
    let filling = "INSERT d.Dim (Code) SELECT Code FROM s.Code EXCEPT SELECT Code FROM d.Dim;";
    let reload = format!("TRUNCATE TABLE d.Dim; {filling}");
    for fact in [
        "{verb} d.Fact SELECT #Id, Sid FROM s.Sale JOIN d.Dim USING Code",
        "SELECT Id, Sid INTO #f FROM s.Sale JOIN d.Dim USING Code; {verb} d.Fact SELECT #Id, Sid FROM #f",
        "SELECT Id, Code, 0 Sid INTO #f FROM s.Sale; UPDATE f SET Sid = d.Sid FROM #f f JOIN d.Dim d USING Code; \
         {verb} d.Fact SELECT #Id, Sid FROM #f",
    ] {
        let (kept, cloned) = (fact.replace("{verb}", "INSERT IF NEW"), fact.replace("{verb}", "MERGE CLONE"));
        assert_refused(&[&format!("{reload} {kept}")], "anew on each run");
        assert_refused(&[&reload, &kept], "anew on each run");
        assert_quiet(&[&format!("{reload} {cloned}")]);
        assert_quiet(&[&format!("{filling} {kept}")]);
    }
}

#[test]
fn a_load_that_logs_a_failure_needs_no_key() {
    assert_quiet(&["BEGIN TRY DELETE d.Plain END TRY \
        BEGIN CATCH MERGE INCREMENTAL d.Failure SELECT ERROR_MESSAGE() Message, sysutcdatetime() Seen END CATCH"]);
}

#[test]
fn a_failure_must_not_remove_the_rows_whose_copy_it_has_undone() {
    let copy = "INSERT d.Plain SELECT Id, Amount FROM s.Refund;";
    let caught =
        |work: &str, handler: &str| format!("{work} BEGIN TRY PRINT 1 END TRY BEGIN CATCH {handler} END CATCH");
    for removal in ["TRUNCATE TABLE s.Refund", "DELETE s.Refund WHERE Id > 0"] {
        assert_refused(&[&caught(copy, removal)], "has been undone");
        assert_refused(&[&format!("{copy} BEGIN TRAN; ROLLBACK; {removal}")], "has been undone");
        assert_quiet(&[&caught(copy, &format!("INSERT d.Dim SELECT Id FROM s.Refund; {removal}"))]);
        let scratch = format!("TRUNCATE TABLE s.Refund; INSERT s.Refund SELECT Id, Amount FROM s.Sale; {copy}");
        assert_quiet(&[&caught(&scratch, removal)]);
    }
    assert_refused(&[&format!("BEGIN TRAN; {copy} SAVE TRAN s; ROLLBACK TRAN S; COMMIT")], "since a savepoint");
    assert_quiet(&[&caught(&format!("SAVE TRAN s; {copy}"), "ROLLBACK TRAN s")]);
}

#[test]
fn a_filter_that_always_holds_is_no_filter() {
    let filling = "INSERT d.Plain SELECT Id, Amount FROM s.Sale";
    assert_refused(
        &[&format!("{filling}; PRINT 1"), &format!("DELETE d.Plain WHERE 1 = 1; {filling}")],
        "would delete the rows",
    );
}

#[test]
fn a_copied_column_stays_required() {
    let copy =
        |columns: &str, insertion: &str| format!("SELECT {columns} INTO #t FROM d.Dim; {insertion}; DELETE d.Mark");
    let outcome = compile(&[&copy("Sid, Code", "INSERT #t (Code) VALUES (7)")]);
    assert!(outcome.load.is_none() && outcome.diagnostics[0].message.contains("`#t.Sid`"), "{:?}", outcome.diagnostics);
    assert_quiet(&[&copy("Sid + 0 Sid, Code", "INSERT #t (Code) VALUES (7)")]);
}
