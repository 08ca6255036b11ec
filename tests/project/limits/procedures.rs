//! Twice the statements give about twice the SQL, and blocks that nest too deeply are refused.

use super::growth::assert_in_step;
use super::{assert_refused, nested, numbered, outcome};

#[test]
fn a_thousand_assignments_and_temporary_tables() {
    assert_in_step(1000, |count| {
        let steps = numbered(count, " ", |n| format!("SET @total += {n};"));
        format!("DECLARE @total int = 0; {steps} MERGE T SELECT #ID, @total N FROM s.Item")
    });
    assert_in_step(1000, |count| {
        let copies = numbered(count, " ", |n| format!("SELECT ID INTO #t{n} FROM #t{};", n - 1));
        format!("SELECT ID INTO #t0 FROM s.Item; {copies} MERGE T SELECT #ID FROM #t{count}")
    });
}

#[test]
fn a_thousand_statements_in_blocks() {
    assert_in_step(500, |count| numbered(count, " ", |n| format!("IF @@ROWCOUNT > 0 DELETE s.Item WHERE ID = {n};")));
    assert_in_step(334, |count| {
        numbered(count, " ", |n| format!("BEGIN TRY DELETE s.Item WHERE ID = {n} END TRY BEGIN CATCH THROW END CATCH"))
    });
}

#[test]
fn a_thousand_statements_among_loads() {
    assert_in_step(500, |count| {
        let loads = numbered(count, " ", |n| format!("SET @step += 1; INSERT RAW T SELECT {n} N, @step Step;"));
        format!("DECLARE @step int = 0; {loads}")
    });
}

#[test]
fn blocks_nest_only_so_deep() {
    for pattern in
        ["BEGIN $ END", "IF 1 = 1 $", "IF 1 = 1 PRINT 1 ELSE $", "BEGIN TRY $ END TRY BEGIN CATCH THROW END CATCH"]
    {
        let body = |depth| nested(pattern, "DELETE s.Item", depth);
        assert_eq!(outcome(&body(128)).err(), None, "{pattern}");
        assert_refused(&body(129), "nested more than 128 levels deep");
        assert_refused(&body(2000), "nested more than 128 levels deep");
        assert_refused(&body(20_000), "more than 4000 `IF`s and `BEGIN`s");
    }
    assert_refused(&"BEGIN ".repeat(4000), "this `BEGIN` has no `END`");
    assert_refused(&"IF 1 = 1 ".repeat(4000), "expected a statement");
}

#[test]
fn variables_are_limited() {
    let declarations = numbered(1001, " ", |n| format!("DECLARE @v{n} int = {n};"));
    assert_refused(&format!("{declarations} PRINT 1; DELETE s.Item"), "more than 1000 variables");
}
