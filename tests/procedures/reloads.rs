//! A procedure that removes rows and puts them back must put back all of them.

use crate::{assert_quiet, assert_refused};

const ABSENT: &str = "for absent";

#[test]
fn a_standard_statement_must_not_replace_a_table_with_what_is_past_its_watermark() {
    let (last, emptying) = ("DECLARE @last int; SELECT @last = max(Id) FROM d.Plain;", "TRUNCATE TABLE d.Plain;");
    let rows = "SELECT Id, Amount FROM s.Sale WHERE Id > isnull(@last, 0)";
    let merge = |source: &str| {
        format!(
            "MERGE d.Plain t USING {source} s ON s.Id = t.Id WHEN NOT MATCHED THEN INSERT VALUES (s.Id, s.Amount) \
             WHEN NOT MATCHED BY SOURCE THEN DELETE;"
        )
    };
    for body in [
        format!("{last} {emptying} INSERT d.Plain {rows}"),
        format!("{last} SELECT Id, Amount INTO #s FROM s.Sale WHERE Id > @last; {}", merge("#s")),
        format!("DECLARE @last int = (SELECT max(Id) FROM d.Plain); {}", merge(&format!("({rows})"))),
    ] {
        assert_refused(&[&body], ABSENT);
        assert_quiet(&[&format!("ALLOW FILTERED {body}")]);
    }
    assert_quiet(&[&format!("{emptying} {last} INSERT d.Plain {rows}")]);
    assert_quiet(&[&format!("{last} IF day(getdate()) = 1 BEGIN {emptying} SET @last = 0; END INSERT d.Plain {rows}")]);
    let kept = "SELECT Id, Amount INTO #old FROM d.Plain;";
    assert_quiet(&[&format!("{last} {kept} {emptying} INSERT d.Plain {rows} UNION ALL SELECT * FROM #old")]);
}

#[test]
fn every_way_of_clearing_a_table_counts_against_its_old_watermark() {
    let last = "DECLARE @last int, @full bit = day(getdate()) / 28; SELECT @last = max(Id) FROM d.Plain;";
    let rows = "SELECT Id, Amount FROM s.Sale WHERE Id > isnull(@last, 0)";
    for filling in [format!("INSERT d.Plain {rows}"), format!("MERGE d.Plain KEY (Id) {rows}")] {
        for body in [
            "DELETE d.Plain WHERE Id > 0; {};",
            "DELETE d.Plain WHERE Id > isnull(@last, 0) - 15; {};",
            "DELETE p FROM d.Plain p WHERE 0 < p.Id; {};",
            "IF @full = 1 BEGIN TRUNCATE TABLE d.Plain; {}; END",
            "IF @full = 1 TRUNCATE TABLE d.Plain; {};",
            "IF @full = 0 PRINT 1 ELSE IF @full = 1 DELETE d.Plain; {};",
        ] {
            assert_refused(&[&format!("{last} {}", body.replace("{}", &filling))], ABSENT);
        }
        for body in [
            "DELETE d.Plain WHERE Id < 5; {};",
            "DELETE d.Plain WHERE Amount = -1; {};",
            "DELETE d.Plain WHERE Amount IS NULL; {};",
            "DELETE d.Plain WHERE Id > @last; {};",
            "DELETE d.Plain WHERE Id > 5; SELECT @last = max(Id) FROM d.Plain; {};",
            "DELETE d.Plain WHERE Amount = 0; {} AND Amount <> 0;",
            "IF @full = 1 TRUNCATE TABLE d.Plain ELSE {};",
            "IF @full = 1 BEGIN TRUNCATE TABLE d.Plain; RETURN; END {};",
            "SET @last = iif(@full = 1, 0, @last); IF @full = 1 TRUNCATE TABLE d.Plain; {};",
        ] {
            assert_quiet(&[&format!("ALLOW GAPS {last} {}", body.replace("{}", &filling))]);
        }
    }
}

#[test]
fn the_rows_at_a_watermark_must_be_read_again_if_they_are_deleted() {
    let body = |operator: &str| {
        format!(
            "DECLARE @last int; SELECT @last = isnull(max(Id), 0) FROM d.Plain; DELETE d.Plain WHERE Id >= @last; \
             INSERT d.Plain SELECT Id, Amount FROM s.Sale WHERE Id {operator} @last"
        )
    };
    assert_refused(&[&body(">")], ABSENT);
    assert_quiet(&[&body(">=")]);
}

#[test]
fn two_procedures_must_not_each_reload_one_part_of_a_table() {
    let reload = |filter: &str, source: &str| {
        format!(
            "DECLARE @feed int = 1; DELETE d.Plain WHERE {filter}; INSERT d.Plain SELECT Id, Amount FROM s.{source}"
        )
    };
    for filter in ["Id IS NOT NULL", "Id > 0", "Amount = 1", "Id BETWEEN @feed AND 9"] {
        assert_refused(&[&reload(filter, "Sale"), &reload(filter, "Refund")], "would delete the rows");
        assert_quiet(&[&reload(filter, "Sale"), &format!("ALLOW SHARED {}", reload(filter, "Refund"))]);
    }
    assert_quiet(&[&reload("Amount = 1", "Sale"), &reload("Amount = 2", "Refund")]);
    for filter in ["Amount = @feed", "Id < 5", "Amount = 1 AND 5 > Id", "datediff(day, Id, getdate()) > 90"] {
        assert_quiet(&[&reload(filter, "Sale"), &reload(filter, "Refund")]);
    }
    let note = "DELETE d.Plain WHERE Id > 0; INSERT d.Plain VALUES (1, 2)";
    assert_quiet(&[note, note]);
}

#[test]
fn only_a_reset_on_the_runs_that_empty_the_table_counts() {
    let start = "DECLARE @last int, @full bit = day(getdate()) / 28, @mode char(1) = left(suser_sname(), 1);
        SELECT @last = isnull(max(Id), 0) FROM d.Plain;";
    let body = |text: &str| {
        let text = text.replace("EMPTY", "TRUNCATE TABLE d.Plain").replace("RESET", "SET @last = 0");
        format!("{start} {text}; INSERT d.Plain SELECT Id, Amount FROM s.Sale WHERE Id > @last")
    };
    for text in [
        "IF @full = 1 EMPTY ELSE RESET",
        "IF @full = 1 EMPTY; IF @full = 0 RESET",
        "IF @full = 1 EMPTY; IF @mode = 'F' RESET",
        "IF @mode <> 'I' EMPTY; IF @mode = 'F' RESET",
        "IF @full = 1 BEGIN EMPTY; IF @mode = 'F' RESET; END",
        "IF @full = 1 EMPTY; SET @last = iif(@full = 0, 0, @last)",
        "IF @full = 1 OR @mode = 'F' EMPTY; IF @full = 1 RESET",
        "IF @last > 100 EMPTY",
    ] {
        assert_refused(&[&body(text)], ABSENT);
    }
    for text in [
        "IF @full = 1 RESET; IF @full = 1 EMPTY",
        "IF @full = 0 PRINT 1 ELSE EMPTY; IF @full = 1 RESET",
        "IF @mode = 'F' EMPTY; IF @mode <> 'I' RESET",
        "IF @mode IN ('F', 'R') EMPTY; IF @mode = 'I' PRINT 1 ELSE RESET",
        "IF @full = 1 EMPTY; IF @full = 1 OR @mode = 'F' RESET",
        "IF @mode = 'F' EMPTY; SET @last = CASE @mode WHEN 'F' THEN 0 ELSE @last END",
        "IF @full = 1 RESET; IF @last = 0 EMPTY",
        "IF EXISTS (SELECT 1 FROM s.Code) BEGIN EMPTY; RESET; END",
    ] {
        assert_quiet(&[&body(text)]);
    }
    assert_quiet(&[&(body("IF @full = 1 EMPTY") + " OR @full = 1")]);
    assert_quiet(&[&body("IF @full = 1 EMPTY").replace("; INSERT", "; IF @full = 0 INSERT")]);
}

#[test]
fn a_delete_may_reach_no_further_back_than_its_query() {
    let body = |removed: &str, read: &str| {
        format!(
            "DECLARE @last datetime2, @from datetime2; SELECT @last = isnull(max(Seen), '2000-01-01') FROM d.Line;
             SET @from = dateadd(day, -7, @last); DELETE d.Line WHERE {removed};
             INSERT d.Line SELECT Code, Id, Seen FROM s.Sale WHERE {read}"
        )
    };
    for removed in
        ["Seen > @from", "Seen >= cast(@last AS date)", "cast(Seen AS date) = cast(@last AS date)", "Seen <= @last"]
    {
        assert_refused(&[&body(removed, "Seen > @last")], ABSENT);
    }
    assert_refused(&[&body("Seen > dateadd(day, -9, @last)", "Seen > @from")], ABSENT);
    for (removed, read) in [
        ("Seen > @from", "Seen > dateadd(day, -7, @last)"),
        ("Seen BETWEEN @from AND getdate()", "Seen >= @from"),
        ("Seen >= cast(@last AS date)", "Day >= cast(@last AS date)"),
        ("Seen < dateadd(year, -2, @last)", "Seen > @last"),
    ] {
        assert_quiet(&[&body(removed, read)]);
    }
}

#[test]
fn a_watermark_in_the_procedures_own_log_is_one_too() {
    let body = |clearing: &str, end: &str| {
        format!(
            "DECLARE @last datetime2; {clearing} SELECT @last = max(Seen) FROM d.Mark;
             INSERT d.Plain SELECT Id, Amount FROM s.Sale WHERE Seen > @last; INSERT d.Mark VALUES (getdate()); {end}"
        )
    };
    let emptying = "TRUNCATE TABLE d.Plain;";
    assert_refused(&[&body(emptying, "")], ABSENT);
    assert_quiet(&[&body("", "")]);
    assert_quiet(&[&body(
        "IF day(getdate()) = 1 BEGIN DELETE d.Plain; UPDATE d.Mark SET Seen = '1900-01-01'; END",
        "",
    )]);

    assert_quiet(&[&body(emptying, "MERGE UPSERT d.T SELECT #Id, Amount FROM d.Plain")]);
    for reader in
        ["MERGE CLONE d.T SELECT #Id, Amount FROM d.Plain", "DELETE d.Dim; INSERT d.Dim SELECT Id FROM d.Plain"]
    {
        assert_refused(&[&body(emptying, reader)], "holds only the rows past a watermark");
    }
}

#[test]
fn a_deleted_group_must_be_read_whole() {
    let body = |removal: &str, filter: &str| {
        format!(
            "DECLARE @last datetime2; SELECT @last = isnull(max(Seen), '2000-01-01') FROM d.Line;
             SELECT * INTO #new FROM s.Sale WHERE Seen > @last; {removal};
             INSERT d.Line SELECT Code, Id, Seen FROM {filter}"
        )
    };
    for removal in [
        "DELETE d.Line WHERE Code IN (SELECT Code FROM #new)",
        "DELETE l FROM d.Line l JOIN s.Sale s ON s.Code = l.Code WHERE s.Seen > @last",
        "DELETE l FROM d.Line l WHERE EXISTS (SELECT 1 FROM #new n WHERE l.Code = n.Code)",
    ] {
        assert_refused(&[&body(removal, "#new")], "some rows of a group");
        assert_refused(&[&body(removal, "s.Sale WHERE Seen > @last")], "some rows of a group");
        assert_quiet(&[&body(removal, "s.Sale WHERE Code IN (SELECT Code FROM #new)")]);
        assert_quiet(&[&format!("ALLOW PARTIAL {}", body(removal, "#new"))]);
    }
    assert_quiet(&[&body("DELETE l FROM d.Line l JOIN #new n ON n.Code = l.Code AND n.Id = l.Id", "#new")]);
    assert_quiet(&[&body("DELETE d.Line WHERE Code IN (SELECT Code FROM s.Code)", "#new")]);
}

#[test]
fn two_procedures_must_not_each_reload_the_rows_below_a_bound() {
    let reload = |source: &str, filter: &str| {
        format!("DELETE d.Plain WHERE Id < 1000; INSERT d.Plain SELECT Id, Amount FROM s.{source} WHERE {filter}")
    };
    for filter in ["Id < 1000", "Id <= 999", "Id BETWEEN 1 AND 999"] {
        assert_refused(&[&reload("Sale", filter), &reload("Refund", filter)], "would delete the rows");
    }
}

const LOGGED: &str = "DECLARE @last datetime2 = (SELECT Seen FROM d.Marks WHERE Job = 'sale');";
const MOVE: &str = "UPDATE d.Marks SET Seen = (SELECT max(Seen) FROM s.Sale) WHERE Job = 'sale';";
const NEW: &str = "SELECT Id, Amount FROM s.Sale WHERE Seen > @last";

#[test]
fn the_rows_that_the_changes_lack_are_not_absent() {
    let body =
        |removal: &str| format!("{LOGGED} SELECT Id, Code INTO #new FROM s.Sale WHERE Seen > @last; {removal}; {MOVE}");
    for removal in [
        "DELETE d.Plain WHERE Id NOT IN (SELECT Id FROM #new)",
        "DELETE p FROM d.Plain p WHERE Amount > 0 AND NOT EXISTS (SELECT 1 FROM #new n WHERE n.Id = p.Id)",
        "DELETE p FROM d.Plain p LEFT JOIN #new n ON n.Id = p.Id WHERE n.Id IS NULL",
        "UPDATE d.Plain SET Amount = 0 WHERE Id NOT IN (SELECT Id FROM s.Sale WHERE Seen > @last)",
    ] {
        assert_refused(&[&body(removal)], ABSENT);
    }
    for removal in [
        "DELETE d.Plain WHERE Id NOT IN (SELECT Id FROM s.Sale)",
        "DELETE d.Line WHERE Seen > @last AND Id NOT IN (SELECT Id FROM #new)",
        "DELETE d.Line WHERE Code IN (SELECT Code FROM #new) AND Id NOT IN (SELECT Id FROM #new)",
    ] {
        assert_quiet(&[&body(removal)]);
    }
}

#[test]
fn a_total_of_the_new_rows_does_not_replace_that_of_all_rows() {
    let body = |change: &str| {
        format!(
            "{LOGGED} SELECT Code, sum(Amount) Amount INTO #new FROM s.Sale WHERE Seen > @last GROUP BY Code; {change}; {MOVE}"
        )
    };
    let merge = "MERGE d.Plain p USING #new n ON n.Code = p.Id WHEN MATCHED THEN UPDATE SET Amount =";
    for change in [
        "DELETE d.Plain WHERE Id IN (SELECT Code FROM #new); INSERT d.Plain SELECT * FROM #new",
        "UPDATE p SET Amount = n.Amount FROM d.Plain p JOIN #new n ON n.Code = p.Id",
        &format!("{merge} n.Amount"),
    ] {
        assert_refused(&[&body(change)], "replaces the value for all rows");
    }
    assert_quiet(&[&body(&format!("{merge} p.Amount + n.Amount"))]);
    assert_quiet(&[&body("INSERT d.Plain SELECT * FROM #new")]);
}

#[test]
fn an_insertion_reads_no_further_back_than_its_removal() {
    let body = |removed: &str, read: &str| {
        format!(
            "DECLARE @last int = (SELECT isnull(max(Id), 0) FROM d.Plain); DELETE d.Plain WHERE Id {removed}; \
             INSERT d.Plain SELECT Id, Amount FROM s.Sale WHERE Id {read}"
        )
    };
    assert_refused(&[&body("> @last", ">= @last")], "there twice");
    assert_refused(&[&body(">= @last", ">= @last - 40")], "there twice");
    assert_quiet(&[&body(">= @last - 40", ">= @last - 40")]);
    assert_quiet(&[&body(">= @last", ">= @last - 40 AND Id NOT IN (SELECT Id FROM d.Plain)")]);
}

#[test]
fn whoever_empties_a_table_resets_its_watermark() {
    let (filling, reset) =
        (format!("INSERT d.Plain {NEW}; {MOVE}"), "UPDATE d.Marks SET Seen = '1900-01-01' WHERE Job =");
    let emptying = |rest: &str| format!("IF day(getdate()) = 1 BEGIN DELETE d.Plain; {rest} END");
    assert_refused(&[&emptying(""), &format!("{LOGGED} {filling}")], ABSENT);
    assert_quiet(&[&emptying(&format!("{reset} 'sale';")), &format!("{LOGGED} {filling}")]);
    assert_refused(&[&format!("{} {LOGGED} {filling}", emptying(&format!("{reset} 'other';")))], ABSENT);
    assert_quiet(&[&format!("{} {LOGGED} {filling}", emptying(&format!("{reset} 'sale';")))]);
}

#[test]
fn a_table_may_be_rebuilt_from_its_earliest_changed_row_and_purged() {
    let last = "DECLARE @last datetime2 = (SELECT isnull(max(Seen), '1900-01-01') FROM d.Line);";
    let (from, rows) = (
        "DECLARE @from int = (SELECT min(Code) FROM s.Sale WHERE Seen > @last);",
        "INSERT d.Line SELECT Code, Id, Seen FROM s.Sale",
    );
    assert_quiet(&[&format!("{last} {from} DELETE d.Line WHERE Code >= @from; {rows} WHERE Code >= @from")]);
    assert_refused(&[&format!("{last} {from} DELETE d.Line WHERE Code >= @from; {rows} WHERE Code > @from")], ABSENT);
    assert_quiet(&[&format!(
        "{last} DELETE d.Line WHERE Seen < '2020-01-01' OR Seen IS NULL; {rows} WHERE Seen > @last"
    )]);
}

#[test]
fn a_switch_that_sets_the_watermark_aside_must_empty_the_table() {
    let start = "DECLARE @last int, @full bit = day(getdate()) / 28; SELECT @last = isnull(max(Id), 0) FROM d.Plain;";
    let all = "INSERT d.Plain SELECT Id, Amount FROM s.Sale";
    let rows = &format!("{all} WHERE Id > @last");
    for text in [
        "IF @full = 1 SET @last = 0; {}",
        "IF @full = 0 PRINT 1 ELSE SET @last = 0; {}",
        "SET @last = iif(@full = 1, 0, @last); {}",
        "{} OR @full = 1",
        "{all} WHERE Id > CASE WHEN @full = 1 THEN 0 ELSE @last END",
        "IF @full = 1 {all} ELSE {}",
        "IF @full = 0 {} ELSE {all}",
        "IF @full = 1 BEGIN {all}; RETURN END {}",
        "SELECT Id, Amount INTO #s FROM s.Sale WHERE @full = 1 OR Id > @last; INSERT d.Plain SELECT * FROM #s",
        "DELETE d.Plain WHERE Id < -5; {} OR @full = 1",
        "IF @full = 0 DELETE d.Plain WHERE Amount IS NULL; {} OR @full = 1",
        "DECLARE @seen datetime2 = (SELECT max(Seen) FROM d.Mark); IF @full = 1 SET @seen = '1900-01-01';
         {all} WHERE Seen > @seen; UPDATE d.Mark SET Seen = (SELECT max(Seen) FROM s.Sale)",
    ] {
        let body = format!("{start} {}", text.replace("{}", rows).replace("{all}", all));
        assert_refused(&[&body], "append the rows of `d.Plain` again");
        assert_quiet(&[&format!("ALLOW REPEATS {body}")]);
    }
    for text in [
        "IF @last IS NULL SET @last = 0; {}",
        "IF NOT EXISTS (SELECT 1 FROM d.Plain) SET @last = 0; {}",
        "IF @full = 1 SET @last = 0; IF @full = 0 {}",
        "IF @full = 1 SET @last = 0; {} AND Id NOT IN (SELECT Id FROM d.Plain)",
        "IF @full = 1 BEGIN TRUNCATE TABLE d.Plain; {all} END ELSE {}",
        "IF NOT EXISTS (SELECT 1 FROM d.Plain) {all} ELSE {}",
        "DECLARE @first bit = 0; IF NOT EXISTS (SELECT 1 FROM d.Plain) SET @first = 1; {} OR @first = 1",
    ] {
        assert_quiet(&[&format!("{start} {}", text.replace("{}", rows).replace("{all}", all))]);
    }
    let start = "DECLARE @last int = (SELECT max(Id) FROM d.Plain) DECLARE @full bit = day(getdate()) / 28";
    for verb in ["INSERT d.Plain (Id, Amount)", "MERGE INCREMENTAL d.Plain"] {
        let body = |other: &str| format!("{start} {verb} SELECT Id, Amount FROM s.Sale WHERE {other} OR Id > @last");
        assert_refused(&[&body("@full = 1")], "append the rows of `d.Plain` again");
        assert_quiet(&[&body("@last IS NULL")]);
    }
}

#[test]
fn refilling_an_emptied_table_appends_nothing_again() {
    assert_quiet(&["CREATE PROC p AS TRUNCATE TABLE d.Plain; INSERT INTO d.Plain SELECT Id, Amount FROM s.Sale;"]);
}

#[test]
fn totals_and_percentiles_need_the_rows_that_a_watermark_hides() {
    let last = "DECLARE @last date = (SELECT max(Day) FROM d.Totals)";
    let load = |query: &str| format!("{last} MERGE UPSERT d.Totals {query}");
    let totals = "SELECT #Day NULL, sum(Amount) Amount FROM s.Sale WHERE Day >= @last GROUP BY";
    assert_quiet(&[&load(&format!("{totals} Day"))]);
    for query in [
        &format!("{totals} ROLLUP (Day)"),
        &format!("{totals} GROUPING SETS ((Day), ())"),
        "SELECT #Id, Day, percentile_disc(0.5) WITHIN GROUP (ORDER BY Amount) OVER () Middle FROM s.Sale WHERE Day >= @last",
        "SELECT TOP 10 PERCENT #Id, Day FROM s.Sale WHERE Day >= @last ORDER BY Amount",
    ] {
        assert_refused(&[&load(query)], "watermark");
    }
    let last = "DECLARE @last int = (SELECT max(Id) FROM d.Totals) MERGE UPSERT d.Totals";
    assert_quiet(&[&format!("{last} SELECT value #Id int FROM GENERATE_SERIES(isnull(@last, 0) + 1, 9)")]);
    assert_refused(&[&format!("{last} SELECT value #Id int FROM s.Above(@last)")], "would never start");
    let total = "SELECT #Code NULL, max(value) Id int, sum(Amount) Amount FROM s.Above(isnull(@last, 0))";
    assert_refused(&[&format!("{last} {total}")], "watermark");
}
